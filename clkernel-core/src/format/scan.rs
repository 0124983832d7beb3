//! Finding the records inside an executable, whatever its file format.

use super::entries::{entry_at_start_of, open_entry, peek_entry};
use super::envelope::{self, Flaw, Kind, MAGIC, Record};
use crate::digest::Id;
use crate::model::entry::Summary;
use crate::model::signature::Signature;
use std::collections::HashMap;

/// The search ends at this many damaged records: each may cost a checksum of the whole file.
const MAX_DAMAGE: usize = 32;

/// A record that could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the record at byte {at}: {flaw}")]
pub struct Damage {
    /// Where it starts.
    pub at: usize,
    /// What is wrong with it.
    pub flaw: Flaw,
}

/// An entry that has been checked.
pub struct FoundEntry<'a> {
    /// What it is.
    pub summary: Summary,
    /// Its kernels.
    pub kernels: Vec<Signature>,
    /// All of it.
    pub bytes: &'a [u8],
}

/// What an executable holds.
#[derive(Default)]
pub struct Contents<'a> {
    /// Every sound record.
    pub records: HashMap<Id, &'a [u8]>,
    /// The manifests among them.
    pub manifests: Vec<&'a [u8]>,
    /// The entries among them.
    pub entries: Vec<FoundEntry<'a>>,
    /// The others.
    pub damage: Vec<Damage>,
}

/// Finds and checks every record.
pub fn scan(bytes: &[u8]) -> Contents<'_> {
    let (mut contents, mut end) = (Contents::default(), 0);
    for at in memchr::memmem::find_iter(bytes, &MAGIC) {
        if at < end || contents.damage.len() == MAX_DAMAGE {
            continue;
        }
        match contents.add(&bytes[at..]) {
            Ok(len) => end = at + len,
            // An older runtime's own code holds the magic too, with anything behind it.
            Err(flaw) if has_a_header(&bytes[at..], flaw) => {
                contents.damage.push(Damage { at, flaw })
            }
            Err(_) => {}
        }
    }
    contents
}

impl<'a> Contents<'a> {
    /// Takes the record or entry at the start of `bytes`, and gives its length.
    fn add(&mut self, bytes: &'a [u8]) -> Result<usize, Flaw> {
        let record = Record::at_start_of(bytes)?;
        if !has_a_header(bytes, Flaw::Checksum) {
            return Err(Flaw::Malformed);
        }
        record.verify()?;
        let bytes = if record.is(Kind::Entry) { entry_at_start_of(bytes)? } else { record.bytes() };
        let kernels = record
            .is(Kind::Entry)
            .then(|| open_entry(bytes))
            .transpose()?
            .map(|entry| entry.kernels);
        if self.records.insert(envelope::id_of(bytes), bytes).is_none() {
            if let Some(kernels) = kernels {
                self.entries.push(FoundEntry { summary: peek_entry(bytes)?, kernels, bytes });
            } else if record.is(Kind::Manifest) {
                self.manifests.push(bytes);
            }
        }
        Ok(bytes.len())
    }
}

/// Whether the bytes after the magic look like a header, of this version or a near one.
fn has_a_header(bytes: &[u8], flaw: Flaw) -> bool {
    let is_near = !matches!(flaw, Flaw::Version(version) if version == 0 || version > 16);
    is_near && matches!(bytes.get(MAGIC.len()..), Some([_, _, 1..=5, 0 | 1, ..]))
}
