//! Folders of prebuilt entries: listing them, sorting what they hold, and pruning them.

mod entries;
mod fit;
mod left_out;
mod prune;
mod scan;

pub use entries::{Fitting, PrebuiltEntries};
pub use left_out::{Complaint, Folder};
pub use prune::Pruner;
