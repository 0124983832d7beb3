//! Turning files with `#include`s into one self-contained text. See `docs/headers.md`.
//!
//! Every `#if` stays in the text, so the device's compiler decides which branch is live. The
//! macros are followed just far enough to know which includes *cannot* be live, which ends
//! recursion, and which names a computed include *may* take. Each such conclusion is backed by an
//! `#error` in the text: if the compiler disagrees, the build fails; it never builds other code.
//!
//! A [`File`] is scanned for directives. [`walk`] follows them into a [`Walk`], the tree of pasted
//! files, and [`render`] writes that out as a [`Unit`]. A build stores the unit's [`Layout`], so an
//! executable has the rest of this module only if it sets defines or options at run time.

mod choices;
mod computed;
mod condition;
mod file;
mod files;
mod limits;
mod log;
mod macros;
mod numbering;
mod problem;
mod question;
mod render;
mod saved;
pub mod scan;
mod shield;
mod tree;
mod unit;
mod walker;

pub use computed::ANY;
pub use file::{File, words};
pub use files::{Files, OpenError, folder_of};
pub use limits::{MAX_DEPTH, MAX_EXPANDED_SIZE, MAX_FILE_SIZE, MAX_INCLUDES};
pub use log::read_log;
pub use render::render;
pub use saved::{BadText, clean_file, clean_string};
pub use shield::{ASSERTIONS, shielded_words};
pub use tree::Walk;
pub use unit::{Layout, Unit};
pub use walker::{Input, Mode, PREAMBLE, Selection, Strategy, first_whole, walk, walk_once};
