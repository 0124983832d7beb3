//! The application's say over the run-time cache.

use clkernel_core::storage::{CacheConfig, Mode};
use std::path::PathBuf;

/// Where binaries that were built at run time are kept, so that a device with no embedded
/// binary compiles once. Pass it to [`Program::cache`](crate::Program::cache).
///
/// ```
/// let cache = clkernel_runtime::Cache::new().dir("/var/cache/my-app").max_size(64 << 20);
/// ```
///
/// Whoever runs the program has the last word: `CLKERNEL_CACHE` (`on`, `off` or `always`),
/// `CLKERNEL_CACHE_DIR` and `CLKERNEL_CACHE_SIZE` override what is set here.
#[derive(Clone, Debug)]
#[must_use]
pub struct Cache(pub(crate) CacheConfig);

impl Cache {
    /// The default: on, in the user's cache folder, up to 512 MiB.
    pub const fn new() -> Self {
        Self(CacheConfig::DEFAULT)
    }

    /// Nothing is read or written.
    pub fn off() -> Self {
        Self(CacheConfig { mode: Mode::Off, ..CacheConfig::DEFAULT })
    }

    /// Keeps the entries in this folder. It is not used if other users can write to it.
    pub fn dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.0.dir = Some(dir.into());
        self
    }

    /// Evicts the least recently used entries past this many bytes.
    pub fn max_size(mut self, bytes: u64) -> Self {
        self.0.limit = bytes;
        self
    }

    /// Writes entries also for PoCL and NVIDIA, which have caches of their own and slow exports.
    pub fn always_write(mut self) -> Self {
        self.0.mode = Mode::Always;
        self
    }
}

impl Default for Cache {
    fn default() -> Self {
        Self::new()
    }
}
