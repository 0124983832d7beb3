//! Where a walk gets its files.

use super::file::File;
use crate::model::Header;
use std::sync::Arc;

/// The folder part of a file's name; empty at the crate's root.
pub fn folder_of(name: &str) -> &str {
    name.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Why a file cannot be read. It names the file.
pub type OpenError = Box<dyn std::error::Error + Send + Sync>;

/// Where files come from: the disk at build time, the embedded records later.
pub trait Files {
    /// The name of the file that `header` means in a file of `folder`.
    fn find(&mut self, folder: &str, header: &Header) -> Option<String>;

    /// Whether a header that [`Files::find`] did not find is known not to exist.
    /// The embedded records know that only of what the build looked for.
    fn is_absent(&mut self, _folder: &str, _header: &Header) -> bool {
        true
    }

    /// A file, by a name that [`Files::find`] gave or a root's name.
    fn open(&mut self, name: &str) -> Result<Arc<File>, OpenError>;

    /// One name for all names of the same file, for `#pragma once`.
    fn identity(&mut self, name: &str) -> String {
        name.to_owned()
    }

    /// The search paths, for messages.
    fn search_paths(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether the program is one text that was made at run time.
    fn is_text_alone(&self) -> bool {
        false
    }

    /// Further names that a computed include may take under other run-time defines.
    /// In `pattern`, [`ANY`](super::ANY) stands where such a define's value would.
    fn guesses(&mut self, _folder: &str, _pattern: Option<&Header>) -> Vec<Header> {
        Vec::new()
    }
}

/// The answer to looking a header up.
pub enum Lookup {
    /// It is the file of this name.
    Found(String),
    /// The program has no such file.
    Absent,
    /// The build never looked for it.
    Unknown,
    /// The program has no such file, but the device's compiler may.
    Compilers,
}

pub fn look_up(files: &mut dyn Files, folder: &str, header: &Header) -> Lookup {
    match files.find(folder, header) {
        Some(name) => Lookup::Found(name),
        None if !files.is_absent(folder, header) => Lookup::Unknown,
        // clang brings these for OpenCL.
        None if matches!(&*header.name, "opencl-c.h" | "opencl-c-base.h") => Lookup::Compilers,
        None => Lookup::Absent,
    }
}
