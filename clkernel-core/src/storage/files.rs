//! Reading and writing one file that other processes may use at the same time.

use crate::os;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

/// The extension of a write that has not finished.
pub const TEMPORARY: &str = "clktmp";
/// No file is read past this size.
const MAX_LEN: u64 = 1 << 30;

/// Who may read a new file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Its owner alone.
    Private,
    /// Whoever may read the user's other files.
    Usual,
}

/// Reads a plain file. Opening a pipe would block.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a plain file"));
    }
    read_bounded(&mut File::open(path)?)
}

/// Reads an open file, unless it is absurdly large.
pub fn read_bounded(file: &mut File) -> io::Result<Vec<u8>> {
    if file.metadata()?.len() > MAX_LEN {
        return Err(io::Error::other("it is larger than 1 GiB"));
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A word that no other call in any process gives.
pub fn unique_word() -> String {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    // Containers that share a folder can share a process number too.
    let nanos = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.subsec_nanos());
    format!("{}-{}-{nanos}", std::process::id(), CALLS.fetch_add(1, Ordering::Relaxed))
}

/// Replaces `path` in one step. There is no `fsync`: whoever reads it checks it.
pub fn write_by_rename(path: &Path, bytes: &[u8], access: Access) -> io::Result<()> {
    let temporary = path.with_extension(format!("{}.{TEMPORARY}", unique_word()));
    let mut options = OpenOptions::new();
    if access == Access::Private {
        os::make_private(&mut options);
    }
    let written = options.write(true).create_new(true).open(&temporary)?.write_all(bytes);
    written
        .and_then(|()| fs::rename(&temporary, path))
        .inspect_err(|_| drop(fs::remove_file(&temporary)))
}
