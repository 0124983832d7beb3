//! Turning files with `#include`s into one self-contained text. See `docs/headers.md`.
//!
//! Only `#include` lines are replaced. Every `#if` stays, so the device's compiler decides
//! which branch is live. We follow the macros just far enough to know which includes
//! *cannot* be live, which ends recursion, and which names a computed include *may* take.
//! Each such conclusion is backed by an `#error` in the text: if the compiler disagrees,
//! the build fails; it never builds other code.

mod condition;
mod file;
mod log;
mod macros;
mod render;
mod usage;
mod walk;

pub use crate::lex::stays_on_its_line;
pub use crate::model::sources::Header;
pub use file::File;
pub use log::read_log;
pub use render::{REVISION, Unit};
pub use usage::{device_macros, kernel_words, uses_any};
pub use walk::{ANY, Mode, Walk, walk};

use std::sync::Arc;

/// The largest source file, in bytes.
pub const MAX_FILE_SIZE: usize = 16 << 20;
/// The deepest chain of includes. It is clang's limit too.
pub const MAX_DEPTH: usize = 200;
/// The largest program once its includes are pasted, in bytes.
pub const MAX_EXPANDED_SIZE: usize = 64 << 20;
/// The most includes pasted into one program.
pub const MAX_INCLUDES: usize = 50_000;

/// The folder part of a file's name; empty at the crate's root.
pub fn folder_of(name: &str) -> &str {
    name.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Where files come from: the disk at build time, the embedded records later.
pub trait Files {
    /// The name of the file that `header` means in a file of `folder`.
    fn find(&mut self, folder: &str, header: &Header) -> Option<String>;

    /// A file, by a name that [`Files::find`] gave or a root's name.
    fn open(&mut self, name: &str) -> Result<Arc<File>, String>;

    /// One name for all names of the same file, for `#pragma once`.
    fn identity(&mut self, name: &str) -> String;

    /// The search paths, for messages.
    fn search_paths(&self) -> Vec<String>;

    /// Further names that a computed include may take under other run-time defines.
    /// In `pattern`, [`ANY`] stands where such a define's value would.
    fn guesses(&mut self, _folder: &str, _pattern: Option<&Header>) -> Vec<Header> {
        Vec::new()
    }
}
