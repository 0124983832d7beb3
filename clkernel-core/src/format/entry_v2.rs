//! Entries of formats 2 and 3: a head record, then one record for each code, so that a load checks and
//! inflates only the code that it uses. Frozen; see `docs/format.md`.

use super::entry_v1::{Format, Kernel, Scope, Target};
use super::envelope::{self, Flaw, Kind, Record};
use super::frozen::{each, frozen_enum, frozen_struct};
use super::layout::{EntryFormat, Opened};
use crate::digest::{Digest, Id};
use crate::model::{entry, settings, sources, target};
use crate::wire::{Malformed, Reader, Wire};

const VERSION: u16 = 3;
/// Each record starts at a multiple of this, because drivers read SPIR-V as words.
const ALIGNMENT: usize = 8;

frozen_enum!(Setting {
    0 => Define { name: String, value: String },
    1 => Option { flags: String, scope: Scope },
    2 => Requires { extension: String },
    3 => Assertions { text: Id },
});
frozen_struct!(Package { name: String, version: Option<String> });
frozen_struct!(Label {
    input: Digest,
    revision: u32,
    target: Target,
    source: Digest,
    package: Option<Package>,
    program: String,
    variant: Vec<Setting>,
    recorded: bool,
    work_group_sizes: Vec<[u32; 3]>,
});
frozen_struct!(
    /// `len` and `checksum` are those of the code's record.
    Slot { format: Format, architecture: Option<String>, len: u32, checksum: Digest }
);
frozen_struct!(
    /// The head record's body is this, from format 3 on the notes, the kernels, and padding.
    Head { label: Label, slots: Vec<Slot> }
);

pub(super) fn seal(entry: &entry::Entry<'_>) -> Vec<u8> {
    let (mut slots, mut records) = (Vec::new(), Vec::new());
    for entry::Code { kind, bytes } in &entry.codes {
        // SPIR-V goes to the driver from where it lies.
        let seal = if kind.format == target::Format::SpirV {
            envelope::seal
        } else {
            envelope::seal_compressed
        };
        let record = seal(VERSION, Kind::Code, bytes);
        slots.push(Slot {
            format: kind.format.into(),
            architecture: kind.architecture.clone(),
            len: record.len() as u32,
            checksum: Record::at_start_of(&record)
                .map(|record| record.checksum())
                .unwrap_or_default(),
        });
        records.extend(record);
        pad(&mut records);
    }
    let mut body = Head { label: (&entry.label).into(), slots }.encode();
    entry.label.notes.put(&mut body);
    each::<_, Kernel>(&entry.kernels).put(&mut body);
    pad(&mut body);
    [envelope::seal(VERSION, Kind::Entry, &body), records].concat()
}

fn pad(bytes: &mut Vec<u8>) {
    bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
}

/// Reads a head record up to its kernels.
fn read_head<'a>(first: &Record<'a>) -> Result<(entry::Label, Vec<Slot>, Reader<'a>), Flaw> {
    let mut body = Reader::new(first.unchecked_body()?);
    let Head { label, slots } = body.read()?;
    let notes = if first.version() == 2 { Default::default() } else { body.read()? };
    Ok((entry::Label { notes, ..label.try_into()? }, slots, body))
}

pub(super) struct Version2;

impl EntryFormat for Version2 {
    fn key(&self, label: &entry::Label) -> Option<Digest> {
        let (revision, assertions) = (label.revision.encode(), label.assertions().encode());
        let target = Target::from(&label.target).encode();
        Some(Digest::of_values("key 2", &[&label.input.0, &revision, &assertions, &target]))
    }

    fn len(&self, first: &Record<'_>) -> Result<usize, Flaw> {
        let head: Head = Reader::new(first.unchecked_body()?).read()?;
        let lens = head.slots.iter().map(Slot::padded_len);
        Ok(lens.fold(first.bytes().len(), usize::saturating_add))
    }

    fn summary(&self, bytes: &[u8]) -> Result<entry::Summary, Flaw> {
        let (label, slots, _) = read_head(&Record::at_start_of(bytes)?)?;
        let codes = slots.into_iter().map(Slot::into_kind).collect();
        Ok(entry::Summary { label, codes, id: envelope::id_of(bytes) })
    }

    fn open<'a>(&self, bytes: &'a [u8], only: Option<usize>) -> Opened<'a> {
        let first = Record::at_start_of(bytes)?;
        first.verify()?;
        let (label, slots, mut body) = read_head(&first)?;
        let kernels: Vec<Kernel> = body.read()?;
        body.align(ALIGNMENT)?;
        body.finish()?;
        let (mut rest, mut codes) = (Reader::new(&bytes[first.bytes().len()..]), Vec::new());
        for (index, slot) in slots.into_iter().enumerate() {
            let stored = rest.bytes(slot.padded_len()).map_err(|_| Flaw::Short)?;
            if only.is_none_or(|wanted| wanted == index) {
                codes.push(slot.open(stored)?);
            }
        }
        rest.finish()?;
        if codes.is_empty() {
            return Err(Flaw::Malformed);
        }
        Ok(entry::Entry { label, kernels: each(kernels), codes })
    }
}

impl Slot {
    fn padded_len(&self) -> usize {
        (self.len as usize).checked_next_multiple_of(ALIGNMENT).unwrap_or(usize::MAX)
    }

    fn into_kind(self) -> entry::CodeKind {
        entry::CodeKind { format: self.format.into(), architecture: self.architecture }
    }

    fn open(self, stored: &[u8]) -> Result<entry::Code<'_>, Flaw> {
        let (record, padding) = stored.split_at(self.len as usize);
        // The head's checksum covers this one, which covers every byte of the record.
        let record = Record::of_kind(Kind::Code, record).ok();
        let is_sound = |record: &Record<'_>| {
            record.checksum() == self.checksum && padding.iter().all(|&byte| byte == 0)
        };
        let bytes = record.filter(is_sound).ok_or(Flaw::Checksum)?.body()?;
        if bytes.is_empty() {
            Err(Flaw::Malformed)
        } else {
            Ok(entry::Code { kind: self.into_kind(), bytes })
        }
    }
}

impl From<&entry::Label> for Label {
    fn from(label: &entry::Label) -> Self {
        Self {
            input: label.input,
            revision: label.revision,
            target: (&label.target).into(),
            source: label.source,
            package: label.package.clone().map(Package::from),
            program: label.program.clone(),
            variant: each(label.variant.clone()),
            recorded: label.recorded,
            work_group_sizes: label.work_group_sizes.clone(),
        }
    }
}

impl TryFrom<Label> for entry::Label {
    type Error = Malformed;

    fn try_from(label: Label) -> Result<Self, Malformed> {
        Ok(Self {
            input: label.input,
            revision: label.revision,
            target: label.target.try_into()?,
            source: label.source,
            package: label.package.map(Into::into),
            program: label.program,
            variant: each(label.variant),
            recorded: label.recorded,
            work_group_sizes: label.work_group_sizes,
            notes: Default::default(),
        })
    }
}

impl From<Package> for sources::Package {
    fn from(package: Package) -> Self {
        Self { name: package.name, version: package.version }
    }
}

impl From<sources::Package> for Package {
    fn from(package: sources::Package) -> Self {
        Self { name: package.name, version: package.version }
    }
}

impl From<Setting> for settings::Setting {
    fn from(setting: Setting) -> Self {
        match setting {
            Setting::Define { name, value } => Self::Define { name, value },
            Setting::Option { flags, scope } => Self::Option { flags, scope: scope.into() },
            Setting::Requires { extension } => Self::Requires { extension },
            Setting::Assertions { text } => Self::Assertions { text },
        }
    }
}

impl From<settings::Setting> for Setting {
    fn from(setting: settings::Setting) -> Self {
        match setting {
            settings::Setting::Define { name, value } => Self::Define { name, value },
            settings::Setting::Option { flags, scope } => {
                Self::Option { flags, scope: scope.into() }
            }
            settings::Setting::Requires { extension } => Self::Requires { extension },
            settings::Setting::Assertions { text } => Self::Assertions { text },
        }
    }
}
