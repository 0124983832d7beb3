//! A folder of records named by digest, shared between processes without any lock.
//!
//! A file appears by rename, whole or not at all. Its modification time is its last use.

use crate::digest::Digest;
use crate::format::envelope::MAGIC;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

const EXTENSION: &str = "clkcache";
const TEMPORARY: &str = "clktmp";
/// A temporary file this old belongs to a writer that died.
const ABANDONED: Duration = Duration::from_secs(600);
/// No record file is read past this size.
pub const MAX_FILE_LEN: u64 = 1 << 30;

/// A store. Nothing is created until the first write.
#[derive(Clone, Debug)]
pub struct Store {
    /// Its folder.
    pub dir: PathBuf,
}

/// A file that is named as a store names its own.
#[derive(Debug)]
pub struct Item {
    /// Where it is.
    pub path: PathBuf,
    /// Its size.
    pub len: u64,
    /// When it was last used.
    pub used: SystemTime,
    /// Whether it is a write that has not finished.
    pub is_temporary: bool,
}

impl Store {
    fn path(&self, name: Digest) -> PathBuf {
        self.dir.join(format!("{name}.{EXTENSION}"))
    }

    /// Reads a file and marks it used. `admit` sees the opened file's metadata and may refuse it.
    pub fn get(
        &self,
        name: Digest,
        admit: impl Fn(&fs::Metadata) -> io::Result<()>,
    ) -> io::Result<Vec<u8>> {
        let path = self.path(name);
        // Opening a pipe would block, and a link could lead anywhere.
        if !fs::symlink_metadata(&path)?.is_file() {
            return Err(io::Error::other("it is not a plain file"));
        }
        // Windows sets a time only through a handle that may write.
        let opened = OpenOptions::new().read(true).write(cfg!(windows)).open(&path);
        let mut file = opened.or_else(|_| File::open(&path))?;
        admit(&file.metadata()?)?;
        let bytes = read_bounded(&mut file)?;
        // A read-only store is still worth reading.
        let _ = file.set_modified(SystemTime::now());
        Ok(bytes)
    }

    /// Writes a file that only its owner can read, replacing any of that name.
    pub fn put(&self, name: Digest, bytes: &[u8]) -> io::Result<()> {
        self.create()?;
        write_by_rename(&self.path(name), bytes, 0o600)
    }

    /// Creates the folder, private to its owner, if it is absent.
    pub fn create(&self) -> io::Result<()> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.dir)
    }

    /// Deletes one file, if it is there.
    pub fn remove(&self, name: Digest) {
        let _ = fs::remove_file(self.path(name));
    }

    /// The files, least recently used first. An absent folder has none.
    pub fn list(&self) -> io::Result<Vec<Item>> {
        let listing = match fs::read_dir(&self.dir) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            listing => listing?,
        };
        let item = |found: fs::DirEntry| {
            let name = found.file_name().into_string().ok()?;
            let (digest, rest) = name.split_once('.')?;
            let is_temporary = rest.ends_with(TEMPORARY);
            (Digest::is_spelled(digest) && (rest == EXTENSION || is_temporary)).then_some(())?;
            let metadata = found.metadata().ok().filter(fs::Metadata::is_file)?;
            Some(Item {
                path: found.path(),
                len: metadata.len(),
                used: metadata.modified().ok()?,
                is_temporary,
            })
        };
        let mut items: Vec<Item> = listing.flatten().filter_map(item).collect();
        items.sort_by_key(|item| item.used);
        Ok(items)
    }

    /// Deletes abandoned writes, then the least recently used files until the rest fit `limit`.
    /// Files used at or after `keep_from` stay. Returns how many went.
    pub fn trim(&self, limit: u64, keep_from: Option<SystemTime>) -> io::Result<usize> {
        let items = self.list()?;
        let mut total: u64 = items.iter().map(|item| item.len).sum();
        let mut deleted = 0;
        for item in items {
            let is_abandoned =
                item.is_temporary && item.used.elapsed().is_ok_and(|age| age > ABANDONED);
            let is_surplus =
                (total > limit || limit == 0) && keep_from.is_none_or(|from| item.used < from);
            if !is_abandoned && !is_surplus {
                continue;
            }
            match delete_if_ours(&item.path) {
                Ok(was_ours) => deleted += usize::from(was_ours),
                // Another process was quicker.
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => return Err(error),
            }
            total -= item.len;
        }
        Ok(deleted)
    }
}

/// Deletes a file that starts as a record does, even a record cut short.
fn delete_if_ours(path: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    File::open(path)?.take(MAGIC.len() as u64).read_to_end(&mut start)?;
    if !MAGIC.starts_with(&start) {
        return Ok(false);
    }
    fs::remove_file(path).map(|()| true)
}

/// Reads a record file, unless it is absurdly large.
pub fn read_bounded(file: &mut File) -> io::Result<Vec<u8>> {
    if file.metadata()?.len() > MAX_FILE_LEN {
        return Err(io::Error::other("it is larger than 1 GiB"));
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Replaces `path` in one step. There is no `fsync`: after a power cut the checksum tells.
pub fn write_by_rename(path: &Path, bytes: &[u8], unix_mode: u32) -> io::Result<()> {
    static WRITES: AtomicU64 = AtomicU64::new(0);
    // Containers that share a folder can share a process number too.
    let nanos = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.subsec_nanos());
    let (process, count) = (std::process::id(), WRITES.fetch_add(1, Ordering::Relaxed));
    let temporary = path.with_extension(format!("{process}-{count}-{nanos}.{TEMPORARY}"));
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, unix_mode);
    #[cfg(not(unix))]
    let _ = unix_mode;
    let written = options.write(true).create_new(true).open(&temporary)?.write_all(bytes);
    written
        .and_then(|()| fs::rename(&temporary, path))
        .inspect_err(|_| drop(fs::remove_file(&temporary)))
}
