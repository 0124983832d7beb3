//! The records in the executable, as the generated code lays them out.

use clkernel_core::format::envelope::{self, Id, Kind, Record};
use clkernel_core::program::Records;

/// Lists of records. In the first, each manifest is followed by its entries. Programs with the
/// same headers have an identical last list, which the compiler stores once.
pub type Groups = &'static [&'static [&'static [u8]]];

/// One use of a macro.
pub trait Site {
    /// The records that it needs.
    const GROUPS: Groups;
}

/// Gives a site's records.
///
/// rustc merges equal constants only within a codegen unit, and puts every instance of a generic
/// function into the unit of that function's module. So naming the bytes here, and nowhere else,
/// stores a header once for the whole crate, however many modules use it.
#[inline(never)]
pub fn fetch<S: Site>() -> Groups {
    // The records must stay whole under LTO, for `cargo-clkernel` to find.
    std::hint::black_box(S::GROUPS)
}

/// A view of [`Groups`].
#[derive(Clone, Copy)]
pub(crate) struct Table(pub Groups);

impl Table {
    pub fn front(self) -> &'static [&'static [u8]] {
        self.0.first().copied().unwrap_or_default()
    }

    /// The records between the manifest at `at` and the next. One that is damaged beyond
    /// recognition is among them, so that it can be reported.
    pub fn entries_after(self, at: usize) -> impl Iterator<Item = &'static [u8]> {
        self.front().iter().skip(at + 1).copied().take_while(|bytes| !is_manifest(bytes))
    }
}

pub(crate) fn is_manifest(bytes: &[u8]) -> bool {
    Record::of_kind(Kind::Manifest, bytes).is_ok()
}

impl Records for Table {
    fn get(&self, id: Id) -> Option<&[u8]> {
        self.0.iter().skip(1).copied().flatten().copied().find(|bytes| envelope::id_of(bytes) == id)
    }
}
