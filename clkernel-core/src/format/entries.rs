//! Entries of any format version. Nothing outside this folder knows which one it meets.

use super::envelope::{Flaw, Kind, Record};
use super::layout::EntryFormat;
use super::{entry_v1, entry_v2};
use crate::digest::Digest;
use crate::model::entry::{Entry, Label, Summary};

/// Version 1 first.
const FORMATS: [&dyn EntryFormat; 3] =
    [&entry_v1::Version1, &entry_v2::Version2, &entry_v2::Version2];

/// An entry's bytes, in the latest format.
pub fn seal_entry(entry: &Entry<'_>) -> Vec<u8> {
    entry_v2::seal(entry)
}

/// A label alone, which only [`peek_entry`] reads.
pub fn seal_label(label: &Label) -> Vec<u8> {
    seal_entry(&Entry { label: label.clone(), kernels: Vec::new(), codes: Vec::new() })
}

/// The name of this label's entry. No other function makes keys.
pub fn key(label: &Label) -> Digest {
    FORMATS.iter().find_map(|format| format.key(label)).unwrap_or_default()
}

fn format_of(first: &Record<'_>) -> Result<&'static dyn EntryFormat, Flaw> {
    let format = FORMATS.get(usize::from(first.version()) - 1).filter(|_| first.is(Kind::Entry));
    format.copied().ok_or(Flaw::Malformed)
}

/// The entry at the start of `bytes`, unchecked; more bytes may follow it.
pub fn entry_at_start_of(bytes: &[u8]) -> Result<&[u8], Flaw> {
    let first = Record::at_start_of(bytes)?;
    bytes.get(..format_of(&first)?.len(&first)?).ok_or(Flaw::Short)
}

/// Reads an entry's description without checking it: good for choosing, not for loading.
pub fn peek_entry(bytes: &[u8]) -> Result<Summary, Flaw> {
    format_of(&Record::at_start_of(bytes)?)?.summary(bytes)
}

/// Checks and reads a whole entry.
pub fn open_entry(bytes: &[u8]) -> Result<Entry<'_>, Flaw> {
    format_of(&Record::at_start_of(bytes)?)?.open(bytes, None)
}

/// Checks and reads an entry with only its code of this index.
pub fn open_code(bytes: &[u8], index: usize) -> Result<Entry<'_>, Flaw> {
    format_of(&Record::at_start_of(bytes)?)?.open(bytes, Some(index))
}
