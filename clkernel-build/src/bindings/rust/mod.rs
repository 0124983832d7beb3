//! The Rust that `bindings!` includes. It names everything through the module `clkernel`, which
//! that macro imports, so it means the same in every edition and beside any struct's name.

mod coverage;
mod docs;
mod kernels;
mod modules;
mod names;
mod placement;
mod types;

pub use modules::{Module, Variant, refusal, text_of_all};
