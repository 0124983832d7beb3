//! Writing what a load compiled to the cache.

use super::group::DeviceGroup;
use crate::reason::{NotWritten, Why};
use clkernel_core::drivers;
use clkernel_core::model::identity::Identity;
use clkernel_core::storage::cache::{Cache, CacheError};
use clkernel_core::storage::store::Mark;

/// Marks an entry whose export has begun and not ended.
pub const EXPORTING: &str = "exporting";

/// The group's cache, if its result is to be written there.
pub fn writable_cache(group: &DeviceGroup) -> Result<&Cache, Why> {
    let cache = group.cache.as_ref().map_err(CacheError::clone)?;
    if let Some(why) =
        drivers::of(&group.identity).why_not_to_cache().filter(|_| !cache.always_writes)
    {
        return Err(NotWritten::NotWorthIt(why).into());
    } else if group.refuses_its_exports {
        return Err(NotWritten::Futile.into());
    }
    cache.prepare()?;
    Ok(cache)
}

/// Runs an export. One that compiles can crash the process, which nothing here can prevent; the
/// mark then stays, and later runs do not try again.
pub fn at_most_one_crash<T>(
    device: &Identity,
    mark: Mark,
    export: impl FnOnce() -> T,
) -> Result<T, NotWritten> {
    if !drivers::of(device).exports_its_cache() {
        return Ok(export());
    } else if mark.set() {
        return Err(NotWritten::Unfinished(mark.path().to_owned()));
    }
    let result = export();
    mark.clear();
    Ok(result)
}
