//! The run-time cache: where it is, whom it trusts and how large it grows. See `docs/cache.md`.

use super::{Mark, Store};
use crate::digest::Digest;
use crate::format::{self, Flaw, Kind};
use crate::model::{Entry, Label};
use crate::wire::Wire;
use crate::{env, os};
use std::path::PathBuf;
use std::sync::Arc;
use std::{fs, io};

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
pub struct CacheConfig {
    /// Whether to use it.
    pub mode: Mode,
    /// Where it is.
    pub dir: Option<PathBuf>,
    /// Its size limit in bytes.
    pub limit: u64,
}

/// Why the cache gave no entry, or took none.
#[derive(Clone, Debug, thiserror::Error)]
pub enum CacheError {
    #[error("the cache is off")]
    Off,
    #[error("the cache is not used, because {0}")]
    Variable(#[from] env::NotUnderstood),
    #[error("there is no home folder for the cache; set CLKERNEL_CACHE_DIR")]
    NoHome,
    #[error("the cache is not used, because this host's instruction set is unknown")]
    UnknownHost,
    #[error("the cache {} is not usable: {}", .0.display(), .1)]
    Folder(PathBuf, Arc<io::Error>),
    #[error("not in the cache")]
    Absent,
    #[error("the cached entry is not usable: {0}")]
    File(Arc<io::Error>),
    #[error("the cached entry is damaged: {0}")]
    Damaged(Flaw),
    #[error("the cached entry is damaged: it holds another key")]
    OtherKey,
    #[error("its {0} bytes exceed the cache's limit")]
    TooLarge(usize),
}

impl CacheConfig {
    /// On, in the usual place.
    pub const DEFAULT: Self = Self { mode: Mode::On, dir: None, limit: 512 << 20 };

    /// The cache's folder.
    pub fn folder(&self) -> Result<PathBuf, CacheError> {
        let chosen = env::path("CLKERNEL_CACHE_DIR").or_else(|| self.dir.clone());
        chosen.or_else(|| Some(os::user_cache_folder()?.join("clkernel"))).ok_or(CacheError::NoHome)
    }
}

/// A cache that is turned on.
#[derive(Clone, Debug)]
pub struct Cache {
    store: Store,
    limit: u64,
    /// Whether to write for every driver.
    pub always_writes: bool,
}

impl Cache {
    /// Applies the environment to the application's settings. It does not touch the disk.
    pub fn open(config: &CacheConfig) -> Result<Self, CacheError> {
        let modes = [("on", Mode::On), ("off", Mode::Off), ("always", Mode::Always)];
        let mode = env::one_of("CLKERNEL_CACHE", &modes)?.unwrap_or(config.mode);
        if mode == Mode::Off {
            return Err(CacheError::Off);
        }
        let sizes = "bytes, or a size such as `800K`, `200M` or `2G`";
        Ok(Self {
            limit: env::parsed("CLKERNEL_CACHE_SIZE", sizes, parse_size)?.unwrap_or(config.limit),
            store: Store { dir: config.folder()? },
            always_writes: mode == Mode::Always,
        })
    }

    /// A cached binary is code that will run, so nobody else may have been able to write it.
    fn check_folder(&self) -> io::Result<()> {
        let metadata = fs::metadata(&self.store.dir)?;
        if metadata.is_dir() {
            os::check_private(&metadata)
        } else {
            Err(io::Error::other("it is not a folder"))
        }
    }

    fn unusable(&self, error: io::Error) -> CacheError {
        CacheError::Folder(self.store.dir.clone(), error.into())
    }

    /// The bytes of the record of this name.
    fn read(&self, name: Digest) -> Result<Vec<u8>, CacheError> {
        let absent = |error: &io::Error| error.kind() == io::ErrorKind::NotFound;
        match self.check_folder() {
            Err(error) if !absent(&error) => return Err(self.unusable(error)),
            _ => {}
        }
        // The file is checked too: someone who can write to a parent could swap the folder.
        self.store.get(name, os::check_private).map_err(|error| {
            if absent(&error) { CacheError::Absent } else { CacheError::File(error.into()) }
        })
    }

    /// The checked value of this name.
    pub fn value<T: Wire>(&self, kind: Kind, name: Digest) -> Result<T, CacheError> {
        format::open_value(kind, &self.read(name)?).map_err(CacheError::Damaged)
    }

    /// Stores a small value.
    pub fn put_value(&self, kind: Kind, name: Digest, value: &impl Wire) -> Result<(), CacheError> {
        self.prepare()?;
        self.store
            .put(name, &format::seal(format::LATEST, kind, &value.encode()))
            .map_err(|error| self.unusable(error))
    }

    /// The checked entry with this label's key. A damaged one is deleted.
    pub fn get(&self, label: &Label) -> Result<Entry<'static>, CacheError> {
        let key = format::key(label);
        let damage = match format::open_entry(&self.read(key)?) {
            Ok(entry) if format::key(&entry.label) == key => return Ok(entry.into_owned()),
            Ok(_) => CacheError::OtherKey,
            Err(flaw) => CacheError::Damaged(flaw),
        };
        self.forget(label);
        Err(damage)
    }

    /// Deletes an entry that turned out useless.
    pub fn forget(&self, label: &Label) {
        self.store.remove(format::key(label));
    }

    /// The mark of an event for the record of this name.
    pub fn mark(&self, name: Digest, event: &str) -> Mark {
        Mark::new(&self.store.dir, name, event)
    }

    /// Makes sure of the folder, before any time is spent on an export.
    pub fn prepare(&self) -> Result<(), CacheError> {
        let created = self.store.create();
        self.check_folder().map_err(|error| {
            self.unusable(created.err().filter(|_| !self.store.dir.exists()).unwrap_or(error))
        })
    }

    /// Stores an entry in a prepared folder, and evicts what no longer fits.
    pub fn put(&self, entry: &Entry<'_>) -> Result<(), CacheError> {
        let bytes = format::seal_entry(entry);
        if bytes.len() as u64 > self.limit {
            return Err(CacheError::TooLarge(bytes.len()));
        }
        self.store.put(format::key(&entry.label), &bytes).map_err(|error| self.unusable(error))?;
        // The entry is stored; a file that cannot be evicted is tried again on the next write.
        let _ = self.store.trim(self.limit, None);
        Ok(())
    }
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
