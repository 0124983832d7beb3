//! Folders of records: the build's store, the run-time cache and prebuilt entries.

mod cache;
pub mod files;
pub mod prebuilt;
mod store;

pub use cache::*;
pub use store::*;
