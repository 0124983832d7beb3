//! What each version of the entry format provides.

use super::envelope::{Flaw, Record};
use crate::digest::Digest;
use crate::model::entry::{Entry, Label, Summary};

pub(super) type Opened<'a> = Result<Entry<'a>, Flaw>;

/// One version of the entry format.
pub(super) trait EntryFormat {
    /// The key of this label, if entries of this version can have such a label.
    fn key(&self, label: &Label) -> Option<Digest>;

    /// The length of the entry that starts with this record.
    fn len(&self, first: &Record<'_>) -> Result<usize, Flaw>;

    /// Reads an entry's description without checking anything.
    fn summary(&self, bytes: &[u8]) -> Result<Summary, Flaw>;

    /// Checks and reads an entry, with all of its codes or `only` one.
    fn open<'a>(&self, bytes: &'a [u8], only: Option<usize>) -> Opened<'a>;
}
