//! The run-time cache: where it is, whom it trusts and how large it grows. See `docs/cache.md`.

use crate::digest::Digest;
use crate::model::entry::Entry;
use crate::storage::store::Store;
use std::env::var_os;
use std::fs::{self, Metadata};
use std::io;
use std::path::PathBuf;

const DEFAULT_LIMIT: u64 = 512 << 20;

/// Whether the cache is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Neither read nor written.
    Off,
    /// Written for the drivers where that pays.
    On,
    /// Written for every driver.
    Always,
}

/// What the application asked for. The environment overrides each part.
#[derive(Clone, Debug)]
pub struct Wishes {
    /// Whether to use it.
    pub mode: Mode,
    /// Where it is.
    pub dir: Option<PathBuf>,
    /// Its size limit in bytes.
    pub limit: u64,
}

impl Wishes {
    /// On, in the usual place.
    pub const DEFAULT: Self = Self { mode: Mode::On, dir: None, limit: DEFAULT_LIMIT };

    /// The cache's folder.
    pub fn folder(&self) -> Result<PathBuf, String> {
        let chosen = var_os("CLKERNEL_CACHE_DIR").filter(|dir| !dir.is_empty()).map(PathBuf::from);
        let dir = chosen
            .or_else(|| self.dir.clone())
            .or_else(|| Some(user_cache_folder()?.join("clkernel")));
        dir.ok_or_else(|| {
            "there is no home folder for the cache; set CLKERNEL_CACHE_DIR".to_owned()
        })
    }
}

/// A variable's value; an empty one counts as unset.
pub fn variable(name: &str) -> Option<String> {
    var_os(name).filter(|value| !value.is_empty()).map(|value| value.to_string_lossy().into_owned())
}

fn user_cache_folder() -> Option<PathBuf> {
    let absolute = |name| var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    if cfg!(windows) {
        absolute("LOCALAPPDATA")
    } else if cfg!(target_os = "macos") {
        Some(absolute("HOME")?.join("Library/Caches"))
    } else {
        absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))
    }
}

/// A cache that is turned on. Every error is a sentence for `origin`.
#[derive(Debug)]
pub struct Cache {
    store: Store,
    limit: u64,
    /// Whether to write for every driver.
    pub always_writes: bool,
}

impl Cache {
    /// Applies the environment to the application's wishes. It does not touch the disk.
    pub fn open(wishes: &Wishes) -> Result<Self, String> {
        let mode = match variable("CLKERNEL_CACHE").as_deref() {
            None => wishes.mode,
            Some("off") => Mode::Off,
            Some("on") => Mode::On,
            Some("always") => Mode::Always,
            Some(other) => {
                return Err(format!(
                    "CLKERNEL_CACHE={other:?} is not understood, so the cache is not used; use `on`, `off` or `always`"
                ));
            }
        };
        if mode == Mode::Off {
            return Err("the cache is off".into());
        }
        let limit = match variable("CLKERNEL_CACHE_SIZE") {
            None => wishes.limit,
            Some(size) => parse_size(&size).ok_or_else(|| {
                format!("CLKERNEL_CACHE_SIZE={size:?} is not understood, so the cache is not used; use bytes, or a size such as `800K`, `200M` or `2G`")
            })?,
        };
        Ok(Self {
            store: Store { dir: wishes.folder()? },
            limit,
            always_writes: mode == Mode::Always,
        })
    }

    fn check_folder(&self) -> io::Result<()> {
        let metadata = fs::metadata(&self.store.dir)?;
        if metadata.is_dir() {
            is_private(&metadata)
        } else {
            Err(io::Error::other("it is not a folder"))
        }
    }

    fn unusable(&self, error: io::Error) -> String {
        format!("the cache {} is not usable: {error}", self.store.dir.display())
    }

    /// The checked entry of this key. A damaged one is deleted.
    pub fn get(&self, key: Digest) -> Result<Entry<'static>, String> {
        let absent = |error: &io::Error| error.kind() == io::ErrorKind::NotFound;
        match self.check_folder() {
            Err(error) if !absent(&error) => return Err(self.unusable(error)),
            _ => {}
        }
        // The file is checked too: someone who can write to a parent could swap the folder.
        let entry = match self.store.get(key, is_private) {
            Err(error) if absent(&error) => return Err("not in the cache".into()),
            Err(error) => return Err(format!("the cached entry is not usable: {error}")),
            Ok(bytes) => {
                Entry::open(&bytes).map(Entry::into_owned).map_err(|flaw| flaw.to_string())
            }
        };
        let fits = |entry: Entry<'static>| {
            (entry.label.key() == key).then_some(entry).ok_or("it holds another key".to_owned())
        };
        entry.and_then(fits).map_err(|why| {
            self.forget(key);
            format!("the cached entry is damaged: {why}")
        })
    }

    /// Deletes an entry that turned out useless.
    pub fn forget(&self, key: Digest) {
        self.store.remove(key);
    }

    /// Makes sure of the folder, before any time is spent on an export.
    pub fn prepare(&self) -> Result<(), String> {
        let created = self.store.create();
        self.check_folder().map_err(|error| {
            self.unusable(created.err().filter(|_| !self.store.dir.exists()).unwrap_or(error))
        })
    }

    /// Stores an entry in a prepared folder, and evicts what no longer fits.
    pub fn put(&self, entry: &Entry<'_>) -> Result<(), String> {
        let bytes = entry.seal();
        if bytes.len() as u64 > self.limit {
            return Err(format!("its {} bytes exceed the cache's limit", bytes.len()));
        }
        self.store.put(entry.label.key(), &bytes).map_err(|error| self.unusable(error))?;
        // The entry is stored; a file that cannot be evicted is tried again on the next write.
        let _ = self.store.trim(self.limit, None);
        Ok(())
    }
}

/// A cached binary is code that will run, so nobody else may have been able to write it.
#[cfg(unix)]
fn is_private(metadata: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;
    if metadata.uid() != crate::os::cpu::user_id() {
        Err(io::Error::other("it belongs to another user"))
    } else if metadata.mode() & 0o022 != 0 {
        Err(io::Error::other("other users can write to it; `chmod go-w` mends that"))
    } else {
        Ok(())
    }
}

/// Windows keeps `%LOCALAPPDATA%` private; a folder elsewhere is its chooser's responsibility.
#[cfg(not(unix))]
fn is_private(_: &Metadata) -> io::Result<()> {
    Ok(())
}

/// Reads `4096`, `800K`, `200M` or `2G`.
pub fn parse_size(text: &str) -> Option<u64> {
    let units = [('K', 10), ('M', 20), ('G', 30)];
    let with_unit = units.iter().find_map(|&(unit, shift)| {
        Some((text.strip_suffix([unit, unit.to_ascii_lowercase()])?, shift))
    });
    let (digits, shift) = with_unit.unwrap_or((text, 0));
    digits.parse::<u64>().ok()?.checked_mul(1 << shift)
}
