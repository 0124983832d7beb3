//! A folder of records named by digest, shared between processes without any lock.
//!
//! A file appears by rename, whole or not at all. Its modification time is its last use.

use super::files::{Access, TEMPORARY, read_bounded, write_by_rename};
use crate::digest::Digest;
use crate::format::magic;
use crate::lists::List;
use crate::os;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const EXTENSION: &str = "clkcache";
const MARK: &str = "clkmark";
/// A temporary file this old belongs to a writer that died.
const ABANDONED: Duration = Duration::from_secs(600);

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
    /// What it is.
    pub kind: ItemKind,
}

/// What a store's file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    /// A record.
    Record,
    /// A write that has not finished.
    Temporary,
    /// A [`Mark`].
    Mark,
}

/// An empty file that tells later runs what happened in this one.
#[derive(Debug)]
pub struct Mark(pub PathBuf);

impl Mark {
    /// The mark of this event for the record of this name, in `dir`.
    pub fn new(dir: &Path, name: Digest, event: &str) -> Self {
        Self(dir.join(format!("{name}.{event}.{MARK}")))
    }

    /// Whether it is there.
    pub fn is_set(&self) -> bool {
        self.0.exists()
    }

    /// Sets it, and says whether it was there already.
    pub fn set(&self) -> bool {
        File::create_new(&self.0).is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists)
    }

    /// Removes it.
    pub fn clear(&self) {
        let _ = fs::remove_file(&self.0);
    }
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
        let opened = OpenOptions::new().read(true).write(os::TOUCH_NEEDS_WRITE).open(&path);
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
        write_by_rename(&self.path(name), bytes, Access::Private)
    }

    /// Creates the folder, private to its owner, if it is absent.
    pub fn create(&self) -> io::Result<()> {
        os::create_private_folder(&self.dir)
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
            let kind = match rest.rsplit('.').next().filter(|_| Digest::is_spelled(digest))? {
                _ if rest == EXTENSION => ItemKind::Record,
                TEMPORARY => ItemKind::Temporary,
                MARK => ItemKind::Mark,
                _ => return None,
            };
            let metadata = found.metadata().ok().filter(fs::Metadata::is_file)?;
            Some(Item {
                path: found.path(),
                len: metadata.len(),
                used: metadata.modified().ok()?,
                kind,
            })
        };
        let mut items: Vec<Item> = listing.flatten().filter_map(item).list();
        crate::lists::sort_by(&mut items, |a, b| a.used.cmp(&b.used));
        Ok(items)
    }

    /// Deletes abandoned writes, then the least recently used files until the rest fit `limit`.
    /// Files used at or after `keep_from` stay. Returns how many went.
    pub fn trim(&self, limit: u64, keep_from: Option<SystemTime>) -> io::Result<usize> {
        let items = self.list()?;
        let mut total: u64 = items.iter().map(|item| item.len).sum();
        let mut deleted = 0;
        for item in items {
            let is_abandoned = item.kind == ItemKind::Temporary
                && item.used.elapsed().is_ok_and(|age| age > ABANDONED);
            let is_surplus =
                (total > limit || limit == 0) && keep_from.is_none_or(|from| item.used < from);
            if !is_abandoned && !is_surplus {
                continue;
            }
            match delete_if_ours(&item.path) {
                Ok(was_ours) => deleted += usize::from(was_ours && item.kind != ItemKind::Mark),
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
    File::open(path)?.take(magic().len() as u64).read_to_end(&mut start)?;
    if !magic().starts_with(&start) {
        return Ok(false);
    }
    fs::remove_file(path).map(|()| true)
}
