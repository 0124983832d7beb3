//! The Rust that the runtime's macros include.

pub mod embed;
mod folder;
mod index;

pub use index::literal;
