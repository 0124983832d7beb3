//! The envelope around everything that is stored or embedded. See `docs/format.md`.
//!
//! A record holds no pointers and starts with a fixed magic, so the same bytes serve
//! as a file and can be found inside an executable.

use crate::digest::Digest;
use crate::wire::{Malformed, Reader, Wire};
use std::borrow::Cow;
use std::fmt;

/// The first bytes of a record. The high bit and the newline expose text-mode transfers.
pub const MAGIC: [u8; 8] = *b"\x89clkrnl\n";
/// The format version that this release writes.
pub const VERSION: u16 = 1;
/// The header's length: 16 bytes of fields, then the checksum.
pub const HEADER_LEN: usize = FIELDS_LEN + 32;
const FIELDS_LEN: usize = 16;
/// No body inflates past this.
const MAX_INFLATED: usize = 64 << 20;

/// How one record refers to another: the first bytes of its checksum.
pub type Id = [u8; 12];

/// What a record holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Compiled code: [`crate::model::entry::Entry`].
    Entry = 1,
    /// A program: [`crate::program::Manifest`].
    Manifest = 2,
    /// A program's settings: [`crate::model::settings::Config`].
    Config = 3,
    /// The files that a program can include: [`crate::program::Headers`].
    Headers = 4,
    /// One source file.
    Text = 5,
    /// What compiling came to, in the build's store.
    Outcome = 6,
}

/// Why bytes are not a usable record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// The magic is absent.
    NotOurs,
    /// A format version that this release does not know.
    Version(u16),
    /// Fewer bytes than the header promises.
    Short,
    /// The checksum does not match.
    Checksum,
    /// The contents are not what was asked for.
    Malformed,
    /// A record that another refers to is absent.
    Missing,
}

impl From<Malformed> for Flaw {
    fn from(_: Malformed) -> Self {
        Self::Malformed
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotOurs => f.write_str("it does not start like clkernel's data"),
            Self::Version(n) => {
                write!(f, "it has format version {n}; this clkernel reads {VERSION}")
            }
            Self::Short => f.write_str("it is cut short"),
            Self::Checksum => f.write_str("its checksum does not match"),
            Self::Malformed => f.write_str("its contents are malformed"),
            Self::Missing => f.write_str("a part of it is missing"),
        }
    }
}

/// Wraps `body` as it is.
pub fn seal(kind: Kind, body: &[u8]) -> Vec<u8> {
    wrap(kind, false, body)
}

/// Wraps `body`, deflated if that saves a tenth.
pub fn seal_compressed(kind: Kind, body: &[u8]) -> Vec<u8> {
    if body.len() < 256 {
        return seal(kind, body);
    }
    let deflated = miniz_oxide::deflate::compress_to_vec(body, 7);
    if deflated.len() < body.len() - body.len() / 10 {
        wrap(kind, true, &deflated)
    } else {
        seal(kind, body)
    }
}

fn wrap(kind: Kind, deflated: bool, stored: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(HEADER_LEN + stored.len());
    MAGIC.put(&mut out);
    VERSION.put(&mut out);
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
    bytes: &'a [u8],
    kind: u8,
    deflated: bool,
    checksum: Digest,
}

impl<'a> Record<'a> {
    /// Reads the record at the start of `bytes`; more bytes may follow it.
    pub fn at_start_of(bytes: &'a [u8]) -> Result<Self, Flaw> {
        if !bytes.starts_with(&MAGIC) {
            return Err(if MAGIC.starts_with(bytes) { Flaw::Short } else { Flaw::NotOurs });
        }
        let mut header = Reader::new(bytes.get(MAGIC.len()..HEADER_LEN).ok_or(Flaw::Short)?);
        match header.read()? {
            VERSION => {}
            other => return Err(Flaw::Version(other)),
        }
        let (kind, deflated) = (header.read()?, header.read()?);
        let len = (header.read::<u32>()? as usize).saturating_add(HEADER_LEN);
        let checksum = header.read()?;
        let bytes = bytes.get(..len).ok_or(Flaw::Short)?;
        Ok(Self { bytes, kind, deflated, checksum })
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

    /// The whole record, header included.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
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

/// Checks and decodes a record that holds one value.
pub fn open<T: Wire>(kind: Kind, bytes: &[u8]) -> Result<T, Flaw> {
    Ok(T::decode(&Record::of_kind(kind, bytes)?.body()?)?)
}
