//! The part of `cargo-clkernel` that its fuzz target shares. It is no interface.

#[doc(hidden)]
pub mod scan;
