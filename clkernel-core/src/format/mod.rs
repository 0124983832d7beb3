//! Stored bytes. See `docs/format.md`.

mod entries;
mod envelope;
mod fields;
mod sources;

pub use entries::*;
pub use envelope::*;
pub use sources::*;
