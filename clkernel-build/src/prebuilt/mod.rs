//! Folders of prebuilt entries: listing them, sorting what they hold, and pruning them.

mod entries;
mod fit;
mod left_out;
mod prune;
mod revision;
mod scan;

pub(crate) use entries::{Fitting, PrebuiltEntries};
pub(crate) use left_out::{Complaint, Folder};
pub(crate) use prune::Pruner;
pub use revision::{Outdated, changed_since, check_revision, stored_labels};
