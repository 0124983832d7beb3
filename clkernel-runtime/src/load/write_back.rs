//! Writing what a load compiled to the cache.

use super::group::DeviceGroup;
use super::{Built, source};
use crate::origin::OriginKind;
use crate::reason::{NotWritten, Why};
use clkernel_core::model::{Entry, Identity};
use clkernel_core::storage::{Cache, CacheError, Mark};
use clkernel_core::{drivers, format};
use std::sync::Arc;

/// Marks an entry whose export has begun and not ended.
pub const EXPORTING: &str = "exporting";

impl Built {
    pub(super) fn cache_portable_code(&mut self) {
        let is_portable = |group: &DeviceGroup| {
            group.code().is_some_and(|(kind, code)| {
                kind == OriginKind::Portable && code.kind.format.needs_compiling()
            })
        };
        let mut is_broken = false;
        for index in 0..self.destination.groups.len() {
            is_broken |=
                is_portable(&self.destination.groups[index]) && self.write_back(index, None);
        }
        if let Some(fresh) = is_broken.then(|| self.load_again()).flatten() {
            self.executable = fresh;
        }
    }

    /// Writes a group's code to the cache, exporting it unless there is an `entry` already.
    /// Says whether that spoiled the program.
    pub(super) fn write_back(&mut self, index: usize, entry: Option<&Entry<'_>>) -> bool {
        let (destination, mut is_broken) = (&self.destination, false);
        let group = &destination.groups[index];
        let written = writable_cache(group).and_then(|cache| {
            if let Some(entry) = entry {
                return Ok(cache.put(entry).map_err(NotWritten::from)?);
            }
            let (label, known) = match &group.current {
                Some(portable) => (portable.cache_as.as_deref(), Some(&portable.entry.kernels[..])),
                None => (None, None),
            };
            let label = label.unwrap_or(&group.recipe.label);
            let export =
                || source::export(&self.executable.program, &destination.devices, group, known);
            let mark = cache.mark(format::key(label), EXPORTING);
            let made =
                at_most_one_crash(&group.identity, mark, export)?.map_err(NotWritten::from)?;
            is_broken = made.breaks_the_program;
            let mut label = label.clone();
            label.notes = group.notes().clone();
            let entry = Arc::new(made.into_entry(label));
            if index == 0 && self.entries.is_empty() {
                self.entries.push(entry.clone());
            }
            Ok(cache.put(&entry).map_err(NotWritten::from)?)
        });
        written.unwrap_or_else(|why| self.destination.groups[index].note(why));
        is_broken
    }
}

/// The group's cache, if its result is to be written there.
fn writable_cache(group: &DeviceGroup) -> Result<&Cache, Why> {
    let cache = group.cache.as_ref().map_err(CacheError::clone)?;
    if let Some(why) =
        drivers::of(&group.identity).why_not_to_cache.filter(|_| !cache.always_writes)
    {
        return Err(NotWritten::NotWorthIt(why).into());
    } else if group.refuses_its_exports {
        return Err(NotWritten::RefusesItsExports.into());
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
    if !drivers::of(device).compiles_at_launch {
        return Ok(export());
    } else if mark.set() {
        return Err(NotWritten::Unfinished(mark.0));
    }
    let result = export();
    mark.clear();
    Ok(result)
}
