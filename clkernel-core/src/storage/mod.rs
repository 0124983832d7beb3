//! Folders of records: the build's store, the run-time cache and prebuilt entries.

pub mod cache;
pub mod files;
pub mod prebuilt;
pub mod store;
