//! SHA-256 digests, for keys and checksums.

use crate::wire::put_blob;
use sha2::{Digest as _, Sha256};
use std::fmt;

/// A SHA-256 digest. It prints as 64 hexadecimal digits.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    /// The digest of the parts, joined with nothing between them.
    pub fn of_bytes(parts: &[&[u8]]) -> Self {
        let mut hasher = Sha256::new();
        parts.iter().for_each(|part| hasher.update(part));
        Self(hasher.finalize().into())
    }

    /// The digest of encoded values. `purpose` keeps digests of different things apart.
    pub fn of_values(purpose: &str, values: &[&[u8]]) -> Self {
        let mut bytes = Vec::new();
        put_blob(purpose.as_bytes(), &mut bytes);
        values.iter().for_each(|value| put_blob(value, &mut bytes));
        Self::of_bytes(&[&bytes])
    }

    /// Whether `text` is how a digest prints.
    pub fn is_spelled(text: &str) -> bool {
        text.len() == 64 && text.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// How one record refers to another: the first bytes of its checksum.
pub type Id = [u8; 12];
