//! Where a program's records are.

use crate::digest::Id;
use crate::format::{Flaw, id_of};
use std::collections::HashMap;

/// A set of records.
pub trait Records: Sync {
    /// The record with this identifier.
    fn get(&self, id: Id) -> Result<&[u8], Flaw>;
}

impl<T: AsRef<[u8]> + Sync> Records for HashMap<Id, T> {
    fn get(&self, id: Id) -> Result<&[u8], Flaw> {
        HashMap::get(self, &id).map(AsRef::as_ref).ok_or(Flaw::Missing)
    }
}

impl<const N: usize> Records for [Vec<u8>; N] {
    fn get(&self, id: Id) -> Result<&[u8], Flaw> {
        self.iter().map(Vec::as_slice).find(|it| id_of(it) == id).ok_or(Flaw::Missing)
    }
}

impl<First: Records> Records for (First, Box<dyn Records>) {
    fn get(&self, id: Id) -> Result<&[u8], Flaw> {
        self.0.get(id).or_else(|_| self.1.get(id))
    }
}
