//! From a program's files to its kernels' signatures, with no compiler and no device.
//!
//! `kernels` parses what the preprocessor gives for one kind of device, and `read` does that for
//! every kind that the program's conditions tell apart.

mod constant;
mod grammar;
mod items;
mod kernels;
mod layout;
mod read;
mod types;

pub use items::{Item, Items};
pub use read::{ProgramInterface, read};

use super::model::Untyped;

/// How deep structs, arrays, declarators and expressions may nest.
const MAX_NESTING: usize = 64;

/// The largest type, in bytes. Rust allows no more on a 32-bit host.
const MAX_SIZE: u64 = i32::MAX as u64;

/// The largest alignment, in bytes.
const MAX_ALIGN: u64 = 1 << 16;

/// The most kinds of device that a program is read for.
const MAX_READINGS: usize = 64;
/// Where only some devices have a kernel, this many may go to changing one macro at a time.
const MAX_SINGLE_READINGS: usize = 256;

const TOO_DEEP: Untyped = Untyped::Unsupported("a declaration that nests more than 64 deep");
