//! From a program's files to its kernels' signatures, with no compiler and no device.
//!
//! `expand` preprocesses for one kind of device, `kernels` parses the result, and `read` does both
//! for every kind that the program's conditions tell apart.

mod condition;
mod constant;
mod cursor;
mod declarations;
mod device;
mod expand;
mod input;
mod kernels;
mod layout;
mod limits;
mod lines;
mod macros;
mod read;
mod types;

pub use input::Input;
pub use limits::PastLimit;
pub use lines::{Files, Lexed};
pub use read::{Program, read};
