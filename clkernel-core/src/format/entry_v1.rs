//! Entries of format 1: one record that holds every code. Frozen; see `docs/format.md`.

use super::envelope::{self, Flaw, Kind, Record};
use super::frozen::{each, frozen_enum, frozen_struct};
use super::layout::{EntryFormat, Opened};
use crate::digest::Digest;
use crate::model::{entry, flags::Flags, identity, settings, signature, sources, target};
use crate::wire::{Malformed, Reader, Wire};
use std::borrow::Cow;

/// The revision of the text that every entry of this format was compiled from.
const REVISION: u32 = 1;
const ALIGNMENT: usize = 8;
/// These variables stand in this order in a key; any others are sorted.
const VARIABLE_ORDER: [&str; 5] = [
    "CL_CONFIG_CPU_TARGET_ARCH=",
    "CL_CONFIG_USE_VECTORIZER=",
    "CL_CONFIG_CPU_VECTORIZER_MODE=",
    "CL_CONFIG_USE_FAST_RELAXED_MATH=",
    "CL_CONFIG_CPU_EXPENSIVE_MEM_OPT=",
];

frozen_struct!(Identity {
    platform: String,
    vendor: String,
    platform_version: String,
    device: String,
    device_version: String,
    driver_version: String,
    device_type: u64,
    address_bits: u32,
    architecture: String,
    il_versions: String,
    host: String,
    features: Digest,
    environment: Vec<String>,
});
frozen_enum!(Format { 0 => Native, 1 => Cubin, 2 => AmdElf, 3 => Ptx, 4 => SpirV });
frozen_enum!(#[allow(clippy::large_enum_variant)] Target {
    0 => Device { identity: Identity },
    1 => Portable { format: Format, level: String },
});
frozen_enum!(Scope { 0 => All, 1 => Vendor { part: String }, 2 => Device { part: String } });
frozen_enum!(Setting {
    0 => Define { name: String, value: String },
    1 => Option { flags: String, scope: Scope },
});
frozen_struct!(Label {
    input: Digest,
    target: Target,
    source: Digest,
    package: String,
    program: String,
    variant: Vec<Setting>,
    recorded: bool,
    work_group_sizes: Vec<[u32; 3]>,
});
frozen_enum!(Space { 0 => Unknown, 1 => Global, 2 => Local, 3 => Constant, 4 => Private });
frozen_struct!(Argument { name: String, type_name: String, space: Space });
frozen_struct!(Kernel { name: String, arguments: Vec<Argument>, required: Option<[u32; 3]> });

/// The digest of a compiler's whole input: this source with these flags.
pub fn input_digest(source: Digest, flags: &Flags) -> Digest {
    let defines: String =
        flags.defines().map(|(name, value)| format!("#define {name} {value}\n")).collect();
    let options = flags.option_list().to_vec().encode();
    Digest::of_values("input", &[&source.0, defines.as_bytes(), &options])
}

/// The key of `input` compiled for `target`.
pub fn key(input: Digest, target: &target::Target) -> Digest {
    Digest::of_values("key", &[&input.0, &Target::from(target).encode()])
}

pub(super) struct Version1;

impl EntryFormat for Version1 {
    fn key(&self, label: &entry::Label) -> Option<Digest> {
        (label.revision == REVISION).then(|| key(label.input, &label.target))
    }

    fn len(&self, first: &Record<'_>) -> Result<usize, Flaw> {
        Ok(first.bytes().len())
    }

    fn summary(&self, bytes: &[u8]) -> Result<entry::Summary, Flaw> {
        let entry = read(&Record::of_kind(Kind::Entry, bytes)?)?;
        let codes = entry.codes.into_iter().map(|code| code.kind).collect();
        Ok(entry::Summary { label: entry.label, codes, id: envelope::id_of(bytes) })
    }

    fn open<'a>(&self, bytes: &'a [u8], only: Option<usize>) -> Opened<'a> {
        let record = Record::of_kind(Kind::Entry, bytes)?;
        record.verify()?;
        let mut entry = read(&record)?;
        if let Some(index) = only {
            entry.codes = vec![entry.codes.into_iter().nth(index).ok_or(Flaw::Missing)?];
        }
        Ok(entry)
    }
}

fn read<'a>(record: &Record<'a>) -> Opened<'a> {
    let mut body = Reader::new(record.unchecked_body()?);
    let label = body.read::<Label>()?.try_into()?;
    let (kernels, mut codes) = (each(body.read::<Vec<Kernel>>()?), Vec::new());
    for _ in 0..body.read::<u32>()? {
        let (format, len): (Format, u32) = (body.read()?, body.read()?);
        body.align(ALIGNMENT)?;
        let kind = entry::CodeKind { format: format.into(), architecture: None };
        codes.push(entry::Code { kind, bytes: Cow::Borrowed(body.bytes(len as usize)?) });
    }
    body.align(ALIGNMENT)?;
    body.finish()?;
    if codes.is_empty() || codes.iter().any(|code| code.bytes.is_empty()) {
        return Err(Flaw::Malformed);
    }
    Ok(entry::Entry { label, kernels, codes })
}

impl TryFrom<Label> for entry::Label {
    type Error = Malformed;

    fn try_from(label: Label) -> Result<Self, Malformed> {
        Ok(Self {
            input: label.input,
            revision: REVISION,
            target: label.target.try_into()?,
            source: label.source,
            package: Some(sources::Package { name: label.package, version: None }),
            program: label.program,
            variant: each(label.variant),
            recorded: label.recorded,
            work_group_sizes: label.work_group_sizes,
            notes: Default::default(),
        })
    }
}

impl From<&identity::Identity> for Identity {
    fn from(identity: &identity::Identity) -> Self {
        let identity::Identity {
            platform,
            vendor,
            platform_version,
            device,
            device_version,
            driver_version,
            device_type,
            address_bits,
            architecture,
            il_versions,
            host,
            features,
            mut environment,
        } = identity.clone();
        environment.sort_by_key(|setting| {
            VARIABLE_ORDER.iter().position(|name| setting.starts_with(name))
        });
        Self {
            platform,
            vendor,
            platform_version,
            device,
            device_version,
            driver_version,
            device_type,
            address_bits,
            architecture,
            il_versions,
            host,
            features,
            environment,
        }
    }
}

impl From<Identity> for identity::Identity {
    fn from(identity: Identity) -> Self {
        let Identity {
            platform,
            vendor,
            platform_version,
            device,
            device_version,
            driver_version,
            device_type,
            address_bits,
            architecture,
            il_versions,
            host,
            features,
            mut environment,
        } = identity;
        environment.sort();
        Self {
            platform,
            vendor,
            platform_version,
            device,
            device_version,
            driver_version,
            device_type,
            address_bits,
            architecture,
            il_versions,
            host,
            features,
            environment,
        }
    }
}

/// A GPU's level reads `mtl-h 0x7d55 0x7dd5, driver 26.27.39122 or later`.
const DRIVER: &str = ", driver ";
const LATER: &str = " or later";

fn machine_code(format: target::Format, level: String) -> target::Family {
    match (format, level.split_once(DRIVER)) {
        (target::Format::Native | target::Format::AmdElf, Some((gpu, release))) => {
            let mut words = gpu.split(' ').map(str::to_owned);
            target::Family::Gpu(Box::new(target::Gpu {
                format,
                name: words.next().unwrap_or_default(),
                ids: words.collect(),
                release: release.strip_suffix(LATER).unwrap_or(release).to_owned(),
                serves_later: release.ends_with(LATER),
            }))
        }
        // clang made these.
        (target::Format::AmdElf, None) => target::Family::Withdrawn { format, level },
        _ => target::Family::Machine { format, architecture: level },
    }
}

impl From<&target::Target> for Target {
    fn from(target: &target::Target) -> Self {
        let family = match target {
            target::Target::Device(identity) => return Self::Device { identity: identity.into() },
            target::Target::Portable(family) => family,
        };
        let level = match family {
            target::Family::SpirV => "1.0".to_owned(),
            target::Family::Withdrawn { level, .. } => level.clone(),
            target::Family::Ptx { capability } => format!("sm_{capability}"),
            target::Family::Machine { architecture, .. } => architecture.clone(),
            target::Family::Gpu(gpu) => {
                let target::Gpu { name, ids, release, serves_later, .. } = &**gpu;
                let gpu = [std::slice::from_ref(name), ids].concat().join(" ");
                format!("{gpu}{DRIVER}{release}{}", if *serves_later { LATER } else { "" })
            }
        };
        Self::Portable { format: family.format().into(), level }
    }
}

impl TryFrom<Target> for target::Target {
    type Error = Malformed;

    fn try_from(target: Target) -> Result<Self, Malformed> {
        Ok(Self::Portable(match target {
            Target::Device { identity } => return Ok(Self::Device(identity.into())),
            Target::Portable { format: Format::SpirV, level } => match level.as_str() {
                "1.0" => target::Family::SpirV,
                "1.0+fma" => target::Family::Withdrawn { format: target::Format::SpirV, level },
                _ => return Err(Malformed),
            },
            Target::Portable { format: Format::Ptx, level } => {
                let capability = level.strip_prefix("sm_").and_then(|digits| digits.parse().ok());
                target::Family::Ptx { capability: capability.ok_or(Malformed)? }
            }
            Target::Portable { format, level } => machine_code(format.into(), level),
        }))
    }
}

impl From<Format> for target::Format {
    fn from(format: Format) -> Self {
        match format {
            Format::Native => Self::Native,
            Format::Cubin => Self::Cubin,
            Format::AmdElf => Self::AmdElf,
            Format::Ptx => Self::Ptx,
            Format::SpirV => Self::SpirV,
        }
    }
}

impl From<target::Format> for Format {
    fn from(format: target::Format) -> Self {
        match format {
            target::Format::Native => Self::Native,
            target::Format::Cubin => Self::Cubin,
            target::Format::AmdElf => Self::AmdElf,
            target::Format::Ptx => Self::Ptx,
            target::Format::SpirV => Self::SpirV,
        }
    }
}

impl From<Space> for signature::AddressSpace {
    fn from(space: Space) -> Self {
        match space {
            Space::Unknown => Self::Unknown,
            Space::Global => Self::Global,
            Space::Local => Self::Local,
            Space::Constant => Self::Constant,
            Space::Private => Self::Private,
        }
    }
}

impl From<signature::AddressSpace> for Space {
    fn from(space: signature::AddressSpace) -> Self {
        match space {
            signature::AddressSpace::Unknown => Self::Unknown,
            signature::AddressSpace::Global => Self::Global,
            signature::AddressSpace::Local => Self::Local,
            signature::AddressSpace::Constant => Self::Constant,
            signature::AddressSpace::Private => Self::Private,
        }
    }
}

impl From<Scope> for settings::Scope {
    fn from(scope: Scope) -> Self {
        match scope {
            Scope::All => Self::All,
            Scope::Vendor { part } => Self::Vendor { part },
            Scope::Device { part } => Self::Device { part },
        }
    }
}

impl From<settings::Scope> for Scope {
    fn from(scope: settings::Scope) -> Self {
        match scope {
            settings::Scope::All => Self::All,
            settings::Scope::Vendor { part } => Self::Vendor { part },
            settings::Scope::Device { part } => Self::Device { part },
        }
    }
}

impl From<Setting> for settings::Setting {
    fn from(setting: Setting) -> Self {
        match setting {
            Setting::Define { name, value } => Self::Define { name, value },
            Setting::Option { flags, scope } => Self::Option { flags, scope: scope.into() },
        }
    }
}

impl From<&signature::Signature> for Kernel {
    fn from(kernel: &signature::Signature) -> Self {
        let argument = |argument: &signature::Argument| Argument {
            name: argument.name.clone(),
            type_name: argument.type_name.clone(),
            space: argument.address_space.into(),
        };
        Self {
            name: kernel.name.clone(),
            arguments: kernel.arguments.iter().map(argument).collect(),
            required: kernel.required_work_group_size.map(|size| size.map(|n| n as u32)),
        }
    }
}

impl From<Kernel> for signature::Signature {
    fn from(kernel: Kernel) -> Self {
        let argument = |it: Argument| signature::argument(it.name, it.type_name, it.space.into());
        let required = kernel.required.map(|size| size.map(|n| n as usize));
        signature::signature(
            kernel.name,
            kernel.arguments.into_iter().map(argument).collect(),
            required,
        )
    }
}
