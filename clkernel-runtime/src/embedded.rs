//! The records in the executable, as the generated code lays them out.

use crate::load::{Attempt, Built, Destination, tuned};
use crate::request::choose;
use clkernel_core::choose::Planner;
use clkernel_core::cl::Device;
use clkernel_core::digest::Id;
use clkernel_core::format::{self, Flaw, peek_name};
use clkernel_core::lists::List;
use clkernel_core::model::{Chosen, DefinesFor, Setting};
use clkernel_core::program::{Paster, Records, paste};

/// A crate's records, or one program's.
#[derive(Clone, Copy)]
pub struct Table {
    /// In the first list, each manifest is followed by its entries; entries ahead of all manifests
    /// are of source made at run time. Programs with the same headers have an identical last list,
    /// which the compiler stores once.
    pub groups: &'static [&'static [&'static [u8]]],
    /// Present if a load with no settings can need it.
    pub adapter: Option<&'static Adapter>,
    /// The larger one is named only where there is portable code.
    pub plan: Planner,
}

/// What only a load with other defines than build.rs's needs. It is passed in, so that an
/// executable which has no such load does not link it.
pub struct Adapter {
    pub(crate) paste: Paster,
    pub(crate) choose: fn(&[DefinesFor], Device, &mut Vec<Setting>) -> Option<Chosen>,
    pub(crate) load_tuned: fn(&Attempt<'_>, &mut Destination) -> Option<Built>,
}

/// Naming this links it.
pub const ADAPTER: Option<&Adapter> = Some(&Adapter { paste, choose, load_tuned: tuned::load });
/// For programs whose layouts are stored.
pub const NO_ADAPTER: Option<&Adapter> = None;

/// A record that is aligned for a driver which reads it as words.
#[repr(C, align(8))]
pub struct Words<const N: usize>(pub [u8; N]);

/// One use of a macro.
pub trait Site {
    /// The records that it needs.
    const TABLE: Table;
}

/// Gives a site's records.
///
/// rustc merges equal constants only within a codegen unit, and puts every instance of a generic
/// function into the unit of that function's module. So naming the bytes here, and nowhere else,
/// stores a header once for the whole crate, however many modules use it.
#[inline(never)]
pub fn fetch<S: Site>() -> Table {
    // The records must stay whole under LTO, for `cargo-clkernel` to find.
    std::hint::black_box(S::TABLE)
}

impl Table {
    pub(crate) fn manifests_and_entries(self) -> &'static [&'static [u8]] {
        self.groups.first().copied().unwrap_or_default()
    }

    /// The records from `start` to the next manifest. One that is damaged beyond recognition is
    /// among them, so that it can be reported.
    pub(crate) fn entries_from(self, start: usize) -> Vec<&'static [u8]> {
        self.manifests_and_entries()
            .iter()
            .skip(start)
            .copied()
            .take_while(|bytes| peek_name(bytes).is_none())
            .list()
    }
}

impl Records for Table {
    fn get(&self, id: Id) -> Result<&[u8], Flaw> {
        let mut records = self.groups.iter().skip(1).copied().flatten().copied();
        records.find(|bytes| format::id_of(bytes) == id).ok_or(Flaw::Missing)
    }
}
