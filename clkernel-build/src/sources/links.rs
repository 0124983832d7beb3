//! Headers that a crate with a `links` key offers to the crates that depend on it.

use super::disk::Disk;
use crate::cargo::Cargo;
use clkernel_core::env;
use clkernel_core::lists::sort_by;
use std::path::PathBuf;

/// cargo gives a dependent this key as `DEP_NAME_CLKERNEL_INCLUDE_…`.
const KEY: &str = "clkernel_include";

/// Offers this call's search paths.
pub fn offer(disk: &Disk, call: usize, cargo: &mut Cargo) {
    let paths = disk.search_paths.iter().filter(|_| env::os("CARGO_MANIFEST_LINKS").is_some());
    for (index, path) in paths.filter_map(|name| disk.path(name)).enumerate() {
        cargo.set_metadata(&format!("{KEY}_{call:03}_{index:03}"), path);
    }
}

/// The search paths that the direct dependencies offer, by the names of their `links`.
pub fn offered() -> Vec<PathBuf> {
    let key = format!("_{}_", KEY.to_uppercase());
    let mut found = Vec::from_iter(
        env::all().filter(|(name, _)| name.starts_with("DEP_") && name.contains(&key)),
    );
    sort_by(&mut found, Ord::cmp);
    found.into_iter().map(|(_, path)| path.into()).collect()
}
