//! The Rust that `bindings!` includes. It names everything through the module `clkernel`, which
//! that macro imports, so it means the same in every edition and beside any struct's name.

mod constants;
mod coverage;
mod docs;
mod externs;
mod kernels;
mod modules;
mod names;
mod placement;
mod print;
mod traits;
mod types;

pub use externs::{Externs, is_named, path};
pub use modules::{Module, Printed, Variant, refusal, text_of_all};
