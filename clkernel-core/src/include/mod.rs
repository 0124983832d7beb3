//! Turning files with `#include`s into one self-contained text. See `docs/headers.md`.
//!
//! Every `#if` stays in the text, so the device's compiler decides which branch is live. The
//! macros are followed just far enough to know which includes *cannot* be live, which ends
//! recursion, and which names a computed include *may* take. Each such conclusion is backed by an
//! `#error` in the text: if the compiler disagrees, the build fails; it never builds other code.
//!
//! A [`File`] is scanned for directives. [`walk`] follows them into a [`Walk`], the tree of pasted
//! files, and [`Unit`] writes that out. [`Explorer`] finds the files that a program can reach.

mod choices;
mod computed;
mod condition;
mod explore;
mod file;
mod files;
mod limits;
mod log;
mod macros;
mod numbering;
mod problem;
mod question;
mod render;
mod revision;
mod saved;
mod scan;
mod selection;
mod shield;
mod tree;
mod unit;
mod usage;
mod walker;

pub use crate::lex::stays_on_its_line;
pub use crate::model::sources::Header;
pub use computed::ANY;
pub use explore::{Explorer, Reach, Trace};
pub use file::File;
pub use files::{Files, OpenError, folder_of};
pub use limits::{MAX_DEPTH, MAX_EXPANDED_SIZE, MAX_FILE_SIZE, MAX_INCLUDES};
pub use log::read_log;
pub use revision::REVISION;
pub use saved::{BadText, clean_file, clean_string};
pub use tree::Walk;
pub use unit::Unit;
pub use usage::{ASSERTIONS, device_questions, has_kernel};
pub use walker::{Mode, walk, walk_as};
