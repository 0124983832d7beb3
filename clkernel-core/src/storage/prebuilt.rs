//! A folder of entries that users commit: one file for each, named by its key.

use super::files::{Access, read, write_by_rename};
use crate::format;
use crate::model::Label;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// The extension of an entry's file. It differs from the cache's, so eviction never takes one.
pub const EXTENSION: &str = "clkernel";
/// Set for a run that is to record each load as a label with no code.
pub const LABELS_ONLY_VARIABLE: &str = "CLKERNEL_INTERNAL_LABELS_ONLY";

/// An entry that could not be written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {error}", path.display())]
pub struct WriteError {
    path: PathBuf,
    error: io::Error,
}

/// Where the entry of this label belongs.
pub fn path(dir: &Path, label: &Label) -> PathBuf {
    dir.join(format!("{}.{EXTENSION}", format::key(label)))
}

/// The sound entry with this label's key, if the folder has one.
pub fn get(dir: &Path, label: &Label) -> Option<Vec<u8>> {
    let is_sound = |bytes: &Vec<u8>| {
        format::open_entry(bytes).is_ok_and(|entry| format::key(&entry.label) == format::key(label))
    };
    read(&path(dir, label)).ok().filter(is_sound)
}

/// Writes an entry's bytes unless they are there already, creating the folder if need be.
pub fn put(dir: &Path, label: &Label, bytes: &[u8]) -> Result<PathBuf, WriteError> {
    let path = path(dir, label);
    if read(&path).is_ok_and(|present| present == bytes) {
        return Ok(path);
    }
    match fs::create_dir_all(dir).and_then(|()| write_by_rename(&path, bytes, Access::Usual)) {
        Ok(()) => Ok(path),
        Err(error) => Err(WriteError { path, error }),
    }
}
