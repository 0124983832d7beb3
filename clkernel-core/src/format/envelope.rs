//! The envelope around everything that is stored or embedded. See `docs/format.md`.
//!
//! A record holds no pointers and starts with a fixed magic, so the same bytes serve
//! as a file and can be found inside an executable.

use crate::digest::{Digest, Id};
use crate::wire::{Malformed, Reader, Wire};
use std::borrow::Cow;

/// The first bytes of a record. The high bit and the newline expose text-mode transfers.
pub const MAGIC: [u8; 8] = *b"\x89clkrnl\n";
/// The latest format version that this release reads.
pub const LATEST: u16 = 3;
/// The header's length: 16 bytes of fields, then the checksum.
pub const HEADER_LEN: usize = FIELDS_LEN + 32;
const FIELDS_LEN: usize = 16;
/// No body inflates past this; a larger one is stored as it is.
const MAX_INFLATED: usize = 64 << 20;

/// [`MAGIC`], for code that ends up in users' executables. There the constant itself would be
/// followed by whatever the linker put next, which can pass for a damaged record's header.
pub fn magic() -> [u8; 8] {
    (!std::hint::black_box(const { !u64::from_le_bytes(MAGIC) })).to_le_bytes()
}

/// What a record holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An entry's label and kernels; in version 1, its codes too.
    Entry = 1,
    /// A program.
    Manifest = 2,
    /// A program's settings.
    Config = 3,
    /// The files that a program can include.
    Headers = 4,
    /// One source file.
    Text = 5,
    /// What compiling came to, in the build's store.
    Outcome = 6,
    /// One of the codes that follow an entry.
    Code = 7,
    /// How a program's files make its pasted text.
    Layout = 8,
    /// What a search chose, in the run-time cache.
    Tuned = 9,
    /// How far a search has come, in the run-time cache.
    Journal = 10,
}

/// Why bytes are not a usable record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("it does not start like clkernel's data")]
    NotOurs,
    #[error("it has format version {0}; this clkernel reads up to {LATEST}")]
    Version(u16),
    #[error("an earlier clkernel built it; use that release's cargo-clkernel, or build it again")]
    OtherRelease,
    #[error("it is cut short")]
    Short,
    #[error("its checksum does not match")]
    Checksum,
    #[error("its contents are malformed")]
    Malformed,
    #[error("a part of it is missing")]
    Missing,
}

impl From<Malformed> for Flaw {
    fn from(_: Malformed) -> Self {
        Self::Malformed
    }
}

/// Wraps `body` as it is.
pub fn seal(version: u16, kind: Kind, body: &[u8]) -> Vec<u8> {
    wrap(version, kind, false, body)
}

/// Wraps `body`, deflated if that saves a tenth.
pub fn seal_compressed(version: u16, kind: Kind, body: &[u8]) -> Vec<u8> {
    if !(256..=MAX_INFLATED).contains(&body.len()) {
        return seal(version, kind, body);
    }
    let deflated = miniz_oxide::deflate::compress_to_vec(body, 7);
    if deflated.len() < body.len() - body.len() / 10 {
        wrap(version, kind, true, &deflated)
    } else {
        seal(version, kind, body)
    }
}

fn wrap(version: u16, kind: Kind, deflated: bool, stored: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(HEADER_LEN + stored.len());
    magic().put(&mut out);
    version.put(&mut out);
    (kind as u8).put(&mut out);
    deflated.put(&mut out);
    (stored.len() as u32).put(&mut out);
    Digest::of_bytes(&[&out, stored]).put(&mut out);
    out.extend_from_slice(stored);
    out
}

/// The identifier of a sealed record, read without any check.
pub fn id_of(record: &[u8]) -> Id {
    let rest = record.get(FIELDS_LEN..).unwrap_or_default();
    rest.first_chunk().copied().unwrap_or_default()
}

/// A record whose header has been read and whose checksum has not been checked.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    /// The whole record, header included.
    pub bytes: &'a [u8],
    /// The format version of its body.
    pub version: u16,
    kind: u8,
    deflated: bool,
    /// The checksum that its header holds.
    pub checksum: Digest,
}

impl<'a> Record<'a> {
    /// Reads the record at the start of `bytes`; more bytes may follow it.
    pub fn at_start_of(bytes: &'a [u8]) -> Result<Self, Flaw> {
        if !bytes.starts_with(&magic()) {
            return Err(if magic().starts_with(bytes) { Flaw::Short } else { Flaw::NotOurs });
        }
        let mut header = Reader::new(bytes.get(magic().len()..HEADER_LEN).ok_or(Flaw::Short)?);
        let version = header.read()?;
        if !(1..=LATEST).contains(&version) {
            return Err(Flaw::Version(version));
        }
        let (kind, deflated) = (header.read()?, header.read()?);
        let len = (header.read::<u32>()? as usize).saturating_add(HEADER_LEN);
        let checksum = header.read()?;
        let bytes = bytes.get(..len).ok_or(Flaw::Short)?;
        Ok(Self { bytes, version, kind, deflated, checksum })
    }

    /// Reads a record of this kind that fills `bytes`.
    pub fn of_kind(kind: Kind, bytes: &'a [u8]) -> Result<Self, Flaw> {
        let record = Self::at_start_of(bytes)?;
        if record.is(kind) && record.bytes.len() == bytes.len() {
            Ok(record)
        } else {
            Err(Flaw::Malformed)
        }
    }

    /// Whether the header names this kind.
    pub fn is(&self, kind: Kind) -> bool {
        self.kind == kind as u8
    }

    /// Checks the checksum, which covers the header's fields and the stored body.
    pub fn verify(&self) -> Result<(), Flaw> {
        let actual = Digest::of_bytes(&[&self.bytes[..FIELDS_LEN], &self.bytes[HEADER_LEN..]]);
        (actual == self.checksum).then_some(()).ok_or(Flaw::Checksum)
    }

    /// The body of an uncompressed record, unchecked.
    pub fn unchecked_body(&self) -> Result<&'a [u8], Flaw> {
        (!self.deflated).then(|| &self.bytes[HEADER_LEN..]).ok_or(Flaw::Malformed)
    }

    /// The body, checked and inflated.
    pub fn body(&self) -> Result<Cow<'a, [u8]>, Flaw> {
        self.verify()?;
        let stored = &self.bytes[HEADER_LEN..];
        if !self.deflated {
            return Ok(Cow::Borrowed(stored));
        }
        miniz_oxide::inflate::decompress_to_vec_with_limit(stored, MAX_INFLATED)
            .map(Cow::Owned)
            .map_err(|_| Flaw::Malformed)
    }
}
