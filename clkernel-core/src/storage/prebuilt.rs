//! A folder of entries that users commit: one file for each, named by its key.

use crate::digest::Digest;
use crate::model::entry::Entry;
use crate::storage::store::{read_bounded, write_by_rename};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// The extension of an entry's file. It differs from the cache's, so eviction never takes one.
pub const EXTENSION: &str = "clkernel";

/// Where the entry of this key belongs.
pub fn path(dir: &Path, key: Digest) -> PathBuf {
    dir.join(format!("{key}.{EXTENSION}"))
}

/// The bytes of an entry's file.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a plain file"));
    }
    read_bounded(&mut File::open(path)?)
}

/// The sound entry of this key, if the folder has one.
pub fn get(dir: &Path, key: Digest) -> Option<Entry<'static>> {
    let bytes = read(&path(dir, key)).ok()?;
    Entry::open(&bytes).ok().filter(|entry| entry.label.key() == key).map(Entry::into_owned)
}

/// Writes an entry, creating the folder if need be.
pub fn put(dir: &Path, entry: &Entry<'_>) -> Result<PathBuf, String> {
    let path = path(dir, entry.label.key());
    let written =
        fs::create_dir_all(dir).and_then(|()| write_by_rename(&path, &entry.seal(), 0o666));
    written.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    Ok(path)
}
