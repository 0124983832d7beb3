//! What PoCL has compiled. A layer cannot see that, but PoCL's cache folder shows it.

use crate::Driver::{self, *};
use crate::{Executable, Output, Run, files_in, scratch};
use std::path::{Path, PathBuf};

/// The installed releases.
pub const RELEASES: [Driver; 4] = [Pocl3, Pocl5, Pocl6, Pocl7];

/// A run's output, and how many objects of machine code it leaves in an empty cache of PoCL's.
pub fn objects(run: Run) -> (Output, usize) {
    let cache = scratch();
    let output = run.env("POCL_CACHE_DIR", cache.path()).ok();
    (output, objects_in(cache.path()))
}

/// How many objects of machine code a cache of PoCL's holds.
pub fn objects_in(cache: &Path) -> usize {
    files_in(cache).iter().filter(|file| file.extension().is_some_and(|it| it == "so")).count()
}

/// That count, for a run from an embedded binary that PoCL may add to.
pub fn compiled_shapes(app: &Executable, driver: Driver, arguments: &str) -> usize {
    let (output, count) = objects(app.on(driver, arguments).env("CLKERNEL_SPECIALIZE", "1"));
    output.has("Embedded");
    count
}

/// The shapes that PoCL has compiled in this cache folder, as `KERNEL/SHAPE`.
pub fn specialised_in(cache: &Path) -> Vec<String> {
    let name = |file: &PathBuf| {
        let parts: Vec<_> = file.iter().rev().map(|part| part.to_str().unwrap()).collect();
        (parts[0].ends_with(".so") && parts[1].contains("goffs0"))
            .then(|| format!("{}/{}", parts[2], parts[1]))
    };
    files_in(cache).iter().filter_map(name).collect()
}
