//! The Rust that the runtime's macros include.

pub mod embed;
