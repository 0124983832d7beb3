//! Where a program's records are.

use crate::digest::Id;
use std::collections::HashMap;

/// A set of records.
pub trait Records: Sync {
    /// The record with this identifier.
    fn get(&self, id: Id) -> Option<&[u8]>;
}

impl<T: AsRef<[u8]> + Sync> Records for HashMap<Id, T> {
    fn get(&self, id: Id) -> Option<&[u8]> {
        HashMap::get(self, &id).map(AsRef::as_ref)
    }
}
