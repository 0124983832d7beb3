//! Which tuned values are known for a device, and loading with them.

use super::binaries::Entries;
use super::group::DeviceGroup;
use super::{Attempt, Built, Destination};
use crate::environment::Force;
use crate::error::Fault;
use crate::reason::Why;
use clkernel_core::digest::Digest;
use clkernel_core::drivers::hardware;
use clkernel_core::format::Kind;
use clkernel_core::model::{Flags, Setting, Tunables, Tuned, bare_name, describe, digest_of_lists};
use clkernel_core::program::EmbeddedProgram;
use clkernel_core::storage::CacheError;
use clkernel_core::wire::Wire;
use std::sync::{Arc, Mutex, PoisonError};

/// What this process has found, and could not put into a cache.
pub static UNSTORED: Mutex<Vec<Arc<Tuned>>> = Mutex::new(Vec::new());

/// The tunable defines that the caller has not given.
pub fn open_lists(program: &EmbeddedProgram<'_>, group: &DeviceGroup) -> Tunables {
    let given = Flags::resolve(&group.recipe.label.variant, |_| true).unwrap_or_default();
    let mut lists = program.config.tunables.clone();
    lists.retain(|(name, _)| given.defined().all(|other| other != bare_name(name)));
    lists
}

/// The name of the search of these lists, with all else as the group has it. No version of the
/// driver is part of it.
pub fn search_of(
    lists: &Tunables,
    program: &EmbeddedProgram<'_>,
    group: &DeviceGroup,
) -> Result<Digest, Fault> {
    let mut settings = group.recipe.label.variant.clone();
    for (name, values) in lists {
        settings
            .extend(values.first().map(|default| Setting::Define(name.clone(), default.clone())));
    }
    let input = program.recipe_for(&settings, &group.identity)?.label.input;
    let (all, hardware) = (digest_of_lists(&program.config.tunables), hardware(&group.identity));
    Ok(Digest::of_values("search", &[&input.0, &all.0, &lists.encode(), hardware.as_bytes()]))
}

/// What this search chose last, by the executable, the cache and this process.
pub fn known(
    search: Digest,
    entries: &Entries<'_>,
    group: &mut DeviceGroup,
    force: Option<Force>,
) -> Option<Arc<Tuned>> {
    let mut found = Vec::from_iter(entries.tuned());
    if force != Some(Force::Embedded) {
        found.extend_from_slice(&UNSTORED.lock().unwrap_or_else(PoisonError::into_inner));
        match group.cache.as_ref().map(|cache| cache.value(Kind::Tuned, search)) {
            Ok(Ok(tuned)) => found.push(tuned),
            Ok(Err(why @ (CacheError::Damaged(_) | CacheError::File(_)))) => {
                group.note(Why::NotTuned(why.to_string()))
            }
            _ => {}
        }
    }
    found.into_iter().filter(|it| it.search == search).max_by_key(|it| it.time)
}

/// Loads with the values that are known. `None` leaves the load to the defaults.
pub fn load(attempt: &Attempt<'_>, plain: &mut Destination) -> Option<Built> {
    attempt.program.config.tunables.first()?;
    let mut groups = Vec::new();
    for group in &mut plain.groups {
        groups.push(with_values(attempt, group).unwrap_or_else(|| group.clone()));
    }
    groups.iter().find(|group| group.recipe.label.notes.tuned.is_some())?;
    let built = attempt.begin(Destination { groups, ..plain.clone() });
    built.map_err(|why| plain.note(Why::NotTuned(why.to_string()))).ok()
}

/// The group with its tuned values, if it has any.
fn with_values(
    Attempt { program, entries, force, .. }: &Attempt<'_>,
    group: &mut DeviceGroup,
) -> Option<DeviceGroup> {
    let (open, all) = (open_lists(program, group), &program.config.tunables);
    open.first()?;
    "; with the default values".clone_into(&mut group.tuning);
    // A search with the caller's defines in place says more than one that chose those too.
    let mut find = |lists| known(search_of(lists, program, group).ok()?, entries, group, *force);
    let tuned = find(&open).or_else(|| (open != *all).then(|| find(all))?)?;
    let values = tuned.values.iter().filter(|(name, _)| open.iter().any(|(own, _)| own == name));
    let mut settings =
        Vec::from_iter(values.map(|(name, value)| Setting::Define(name.clone(), value.clone())));
    let mut changed = group.clone();
    changed.tuning = format!("; tuned: {}", describe(&settings));
    settings.extend_from_slice(&group.recipe.label.variant);
    let mut recipe = program.recipe_for(&settings, &group.identity).ok()?;
    recipe.label.notes = group.recipe.label.notes.clone();
    recipe.label.notes_mut().tuned = Some(tuned);
    changed.recipe = recipe.into();
    Some(changed)
}
