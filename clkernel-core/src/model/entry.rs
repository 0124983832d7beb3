//! An entry: the code for one input on one target. Embedded, cached and prebuilt entries
//! are the same bytes. See `docs/format.md`.

use crate::digest::Digest;
use crate::format::envelope::{self, Flaw, Kind, Record};
use crate::model::identity::Identity;
use crate::model::settings::{Setting, title};
use crate::model::signature::Signature;
use crate::wire::{Reader, Wire, put_blob};
use std::borrow::Cow;
use std::fmt;

/// Code starts at a multiple of this in its record, because drivers read it as words.
const CODE_ALIGNMENT: usize = 8;

/// Ends the level of SPIR-V in which `a * b + c` is fused.
pub const NEEDS_FMA: &str = "+fma";

/// The form that a piece of code has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    /// Whatever the driver exported.
    Native,
    /// NVIDIA machine code.
    Cubin,
    /// A linked AMD code object.
    AmdElf,
    /// NVIDIA's virtual assembly.
    Ptx,
    /// SPIR-V.
    SpirV,
}
crate::wire_enum!(Format { 0 => Native, 1 => Cubin, 2 => AmdElf, 3 => Ptx, 4 => SpirV });

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Native => "binary",
            Self::Cubin => "machine code",
            Self::AmdElf => "code object",
            Self::Ptx => "PTX",
            Self::SpirV => "SPIR-V",
        })
    }
}

/// What an entry was made for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(clippy::large_enum_variant)] // nearly every target is the large variant
pub enum Target {
    /// One device with one driver.
    Device {
        /// The device that compiled it.
        identity: Identity,
    },
    /// A family of devices; made with no device.
    Portable {
        /// The code's form.
        format: Format,
        /// `1.0` or `1.0+fma` for SPIR-V, else `sm_90` or `gfx1030`.
        level: String,
    },
}
crate::wire_enum!(Target { 0 => Device { identity }, 1 => Portable { format, level } });

impl Target {
    /// The key of `input` compiled for this target. No other function makes keys.
    pub fn key(&self, input: Digest) -> Digest {
        Digest::of_values("key", &[&input.0, &self.encode()])
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Device { identity } => identity.fmt(f),
            Self::Portable { format: Format::SpirV, level } => write!(f, "SPIR-V {level}"),
            Self::Portable { format, level } => write!(f, "{format} for {level}"),
        }
    }
}

/// What an entry says of itself. It can be read without touching the code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// The digest of source, defines and options.
    pub input: Digest,
    /// What it was compiled for.
    pub target: Target,
    /// The digest of the source and headers alone.
    pub source: Digest,
    /// The crate that the program belongs to.
    pub package: String,
    /// The program's name.
    pub program: String,
    /// The variant's or the run's settings, on top of the program's own.
    pub variant: Vec<Setting>,
    /// Whether a real run asked for it, so that it need not be one of build.rs's variants.
    pub recorded: bool,
    /// The local sizes that were asked for when it was made.
    pub work_group_sizes: Vec<[u32; 3]>,
}
crate::wire_struct!(Label {
    input,
    target,
    source,
    package,
    program,
    variant,
    recorded,
    work_group_sizes
});

impl Label {
    /// The entry's key.
    pub fn key(&self) -> Digest {
        self.target.key(self.input)
    }

    /// `blur.cl [R=2] on NVIDIA H100 (NVIDIA 580.159)`
    pub fn title(&self) -> String {
        format!("{} on {}", title(&self.program, &self.variant), self.target)
    }

    /// Reads an entry's label without checking the checksum: good for choosing, not for loading.
    pub fn peek(entry: &[u8]) -> Result<Self, Flaw> {
        let body = Record::of_kind(Kind::Entry, entry)?.unchecked_body()?;
        Ok(Reader::new(body).read()?)
    }
}

/// Bytes for a driver.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Code<'a> {
    /// Their form.
    pub format: Format,
    /// Never empty.
    pub bytes: Cow<'a, [u8]>,
}

impl Code<'static> {
    /// Code that owns its bytes.
    pub fn new(format: Format, bytes: Vec<u8>) -> Self {
        Self { format, bytes: Cow::Owned(bytes) }
    }
}

impl Wire for Code<'static> {
    fn put(&self, out: &mut Vec<u8>) {
        self.format.put(out);
        put_blob(&self.bytes, out);
    }
    fn take(reader: &mut Reader<'_>) -> Result<Self, crate::wire::Malformed> {
        Ok(Self::new(reader.read()?, reader.blob()?.to_vec()))
    }
}

/// A checked entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    /// What it is.
    pub label: Label,
    /// Its kernels.
    pub kernels: Vec<Signature>,
    /// The same program in one or more forms, best first.
    pub codes: Vec<Code<'a>>,
}

impl<'a> Entry<'a> {
    /// The entry as a record.
    pub fn seal(&self) -> Vec<u8> {
        let pad = |body: &mut Vec<u8>| body.resize(body.len().next_multiple_of(CODE_ALIGNMENT), 0);
        let mut body = self.label.encode();
        self.kernels.put(&mut body);
        (self.codes.len() as u32).put(&mut body);
        for code in &self.codes {
            code.format.put(&mut body);
            (code.bytes.len() as u32).put(&mut body);
            pad(&mut body);
            body.extend_from_slice(&code.bytes);
        }
        pad(&mut body);
        envelope::seal(Kind::Entry, &body)
    }

    /// Checks and reads an entry. This is the only way to an entry's code.
    pub fn open(bytes: &'a [u8]) -> Result<Self, Flaw> {
        let record = Record::of_kind(Kind::Entry, bytes)?;
        record.verify()?;
        let mut body = Reader::new(record.unchecked_body()?);
        let mut entry = Self { label: body.read()?, kernels: body.read()?, codes: Vec::new() };
        for _ in 0..body.read::<u32>()? {
            let (format, len): (Format, u32) = (body.read()?, body.read()?);
            body.align(CODE_ALIGNMENT)?;
            entry.codes.push(Code { format, bytes: Cow::Borrowed(body.bytes(len as usize)?) });
        }
        body.align(CODE_ALIGNMENT)?;
        body.finish()?;
        if entry.codes.is_empty() || entry.codes.iter().any(|code| code.bytes.is_empty()) {
            return Err(Flaw::Malformed);
        }
        Ok(entry)
    }

    /// The same entry, no longer tied to the bytes that it was read from.
    pub fn into_owned(self) -> Entry<'static> {
        let codes =
            self.codes.into_iter().map(|code| Code::new(code.format, code.bytes.into_owned()));
        Entry { label: self.label, kernels: self.kernels, codes: codes.collect() }
    }
}
