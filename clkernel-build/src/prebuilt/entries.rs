//! Sorting the entries of prebuilt folders. Nothing here changes a file.
//!
//! One folder may serve several crates, and several builds of one crate. An entry that does not
//! fit is stale only if it is this very build's. Any other is worth a warning only if its device
//! is left with no entry.

use super::fit::Fitter;
use super::left_out::{Change, Folder, LeftOut, Reason};
use super::scan::scan;
use crate::plan::Plan;
use clkernel_core::digest::Digest;
use clkernel_core::drivers;
use clkernel_core::format::{self, Flaw};
use clkernel_core::lists::{by_key, grouped, sorted};
use clkernel_core::model::{Defines, Label, Package, Target, describe, title};
use clkernel_core::program::EmbeddedProgram;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

/// An entry that fits one of today's programs.
pub struct Fitting {
    pub program: usize,
    pub label: Label,
    pub bytes: Vec<u8>,
}

#[derive(Default)]
pub struct PrebuiltEntries {
    /// By key.
    pub fitting: BTreeMap<Digest, Fitting>,
    /// The entries of source that is made at run time, which only a load can fit. By key.
    pub of_run_time_source: BTreeMap<Digest, Vec<u8>>,
    pub left_out: Vec<LeftOut>,
    /// What each search chose last.
    tuned: HashMap<Digest, Defines>,
}

impl PrebuiltEntries {
    /// `is_gone` tells a file that this call would have made a program of, if it still existed.
    pub fn read(
        folders: &[Arc<Folder>],
        programs: &[EmbeddedProgram<'_>],
        plans: &HashMap<String, Plan>,
        package: &Package,
        is_gone: &dyn Fn(&str) -> bool,
    ) -> Self {
        let (mut entries, mut fitter) = (Self::default(), Fitter::new(programs, plans));
        let (mut misfits, mut seen) = (Vec::new(), HashSet::new());
        let mut found = Vec::from_iter(
            folders.iter().flat_map(|it| scan(&it.path).map(move |file| (it, file))),
        );
        // One folder may be named twice, or lie in another.
        found.retain(|(_, (path, _))| {
            seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone()))
        });
        // The latest search comes first, so that `admit` can tell the earlier ones.
        let time =
            |bytes: &[u8]| Some(format::peek_entry(bytes).ok()?.label.notes.tuned.as_ref()?.time);
        let timed =
            found.into_iter().map(|it| (Reverse(it.1.1.as_deref().ok().and_then(time)), it));
        for (_, (folder, (path, bytes))) in by_key(timed) {
            match bytes.and_then(|bytes| entries.admit(bytes, &mut fitter)) {
                Ok(misfit) => misfits.extend(misfit.map(|misfit| (folder.clone(), path, misfit))),
                Err(reason) => entries.left_out.push(LeftOut {
                    folder: folder.clone(),
                    path,
                    reason,
                    is_harmless: false,
                }),
            }
        }
        let served = Served::by(entries.fitting.values().map(|entry| &entry.label));
        for (folder, path, misfit) in misfits {
            let config =
                fitter.index_of(&misfit.label.program).map(|index| &programs[index].config);
            let wants_binaries = config.is_some_and(|it| !it.source_only || it.has_device_variants);

            if let Some((reason, is_harmless)) =
                misfit.explain(package, &served, wants_binaries, is_gone)
            {
                entries.left_out.push(LeftOut { folder, path, reason, is_harmless });
            }
        }
        entries
    }

    /// What to say of entries that fit, but that a new one would beat: the programs for each
    /// target and reason.
    pub fn advice(&self) -> Vec<((String, &'static str), Vec<String>)> {
        let mut advice = Vec::new();
        for entry in self.fitting.values().filter_map(|it| format::peek_entry(&it.bytes).ok()) {
            let label = &entry.label;
            let why = if matches!(&label.target, Target::Portable(it) if it.is_withdrawn()) {
                "such prebuilt code may not give a source build's results, and is no longer used; delete it"
            } else if drivers::is_superseded(label, &entry.codes) {
                "a new capture will run faster than this prebuilt code; run `cargo-clkernel capture` again"
            } else {
                continue;
            };
            advice.push(((label.target.to_string(), why), title(&label.program, &label.variant)));
        }
        grouped(sorted(advice))
    }

    /// Keeps an entry if it fits.
    fn admit(&mut self, bytes: Vec<u8>, fitter: &mut Fitter<'_>) -> Result<Option<Misfit>, Reason> {
        let entry = format::open_entry(&bytes).map_err(|flaw| match flaw {
            Flaw::Version(1..) => Reason::LaterFormat(flaw),
            flaw => Reason::Damaged(flaw),
        })?;
        let key = format::key(&entry.label);
        if entry.label.package.is_none() {
            self.of_run_time_source.entry(key).or_insert(bytes);
            return Ok(None);
        }
        let fit = fitter.fit(&entry).and_then(|program| match &entry.label.notes.tuned {
            Some(it)
                if *self.tuned.entry(it.search).or_insert_with(|| it.values.clone())
                    != it.values =>
            {
                Err(Change::TunedAgain)
            }
            _ => Ok(program),
        });
        match (fit, entry.label) {
            (Err(change), label) => return Ok(Some(Misfit { label, change })),
            (Ok(_), label) if self.fitting.get(&key).is_some_and(|it| it.label.covers(&label)) => {}
            (Ok(program), label) => {
                drop(self.fitting.insert(key, Fitting { program, label, bytes }))
            }
        }
        Ok(None)
    }
}

/// For each program and target, the variants that have a fitting entry.
struct Served(HashMap<(String, Target), HashSet<String>>);

impl Served {
    fn by<'a>(labels: impl Iterator<Item = &'a Label>) -> Self {
        let mut served: HashMap<_, HashSet<String>> = HashMap::new();
        for label in labels {
            served.entry(Self::key(label)).or_default().insert(describe(&label.variant));
        }
        Self(served)
    }

    fn key(label: &Label) -> (String, Target) {
        (label.program.clone(), label.target.clone())
    }

    fn has_device_of(&self, label: &Label) -> bool {
        self.0.contains_key(&Self::key(label))
    }

    fn has_variant_of(&self, label: &Label) -> bool {
        self.0.get(&Self::key(label)).is_some_and(|it| it.contains(&describe(&label.variant)))
    }
}

/// A sound entry that fits no program.
struct Misfit {
    label: Label,
    change: Change,
}

impl Misfit {
    /// Why it is left out, and whether that is harmless. `None` if it has nothing to do with us.
    fn explain(
        self,
        ours: &Package,
        served: &Served,
        wants_binaries: bool,
        is_gone: &dyn Fn(&str) -> bool,
    ) -> Option<(Reason, bool)> {
        let Self { label, change } = self;
        let title = format!("{} for {}", title(&label.program, &label.variant), label.target);
        let package = label.package.clone()?;
        let (is_absent, is_gone) =
            (matches!(change, Change::Gone), label.notes.file.as_deref().is_some_and(is_gone));
        let is_tuned = label.notes.tuned.is_some();
        let is_served = served.has_device_of(&label);
        let is_this_build = package.version.is_none() || package.version == ours.version;
        Some(match change {
            _ if package.name != ours.name && is_absent => return None,
            // Another call may have it, and nothing runs after the last.
            _ if is_absent && !is_gone => (Reason::OtherCall(title), true),
            // This crate may have been renamed.
            _ if package.name != ours.name => {
                (Reason::OtherCrate { title, package, change }, is_served || !wants_binaries)
            }
            Change::TunedAgain => (Reason::Stale { title, change, is_tuned }, true),
            Change::Revision(_) | Change::Portable(_) => {
                (Reason::Stale { title, change, is_tuned }, false)
            }
            _ if !is_this_build => {
                (Reason::OtherBuild { title, package, change }, is_served || is_absent)
            }
            // A define may depend on the profile, the target or a variable.
            Change::Flags if served.has_variant_of(&label) => {
                (Reason::OtherBuild { title, package, change }, true)
            }
            _ => (Reason::Stale { title, change, is_tuned }, false),
        })
    }
}
