//! Stored bytes. Each version has frozen types of its own, converted to the model's at the edge.
//! See `docs/format.md`.

pub mod config;
mod entries;
pub mod entry_v1;
mod entry_v2;
pub mod envelope;
mod frozen;
mod layout;
mod notes;
#[cfg(feature = "workers")]
pub mod scan;
pub mod sources;

pub use entries::{
    entry_at_start_of, key, open_code, open_entry, peek_entry, seal_entry, seal_label,
};
pub use entry_v1::input_digest;
pub use envelope::Flaw;
