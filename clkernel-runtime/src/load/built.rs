//! A program that the driver has accepted, and what is said of it.

use super::destination::Destination;
use super::{group, source};
use crate::environment;
use crate::error::Fault;
use crate::origin::{Origin, OriginKind};
use crate::reason::Why;
use clkernel_core::cl::Device;
use clkernel_core::compile::Executable;
use clkernel_core::drivers::Purpose;
use clkernel_core::format;
use clkernel_core::lists::List;
use clkernel_core::model::Entry;
use clkernel_core::program::EmbeddedProgram;
use std::sync::Arc;
use std::time::Instant;

/// A program that the driver has accepted.
pub struct Built {
    pub executable: Arc<Executable>,
    pub origins: Vec<(Device, Origin)>,
    /// Each group's entry, for its signatures. A source build has none unless it was exported.
    pub entries: Vec<Arc<Entry<'static>>>,
    /// The groups, with the candidates in use and those not yet tried.
    pub destination: Destination,
    /// Whether to refuse what would compile at a launch if `CLKERNEL_FORCE` were not set.
    pub is_strict: bool,
}

impl Built {
    pub(super) fn from_binaries(
        executable: Arc<Executable>,
        destination: Destination,
        is_strict: bool,
    ) -> Self {
        let entries = destination
            .groups
            .iter()
            .filter_map(|it| Some(it.current.as_ref()?.entry.clone()))
            .list();
        let mut built = Self { executable, origins: Vec::new(), entries, destination, is_strict };
        built.cache_portable_code();
        built
    }

    pub(super) fn from_source(
        mut destination: Destination,
        program: &EmbeddedProgram<'_>,
        writes_back: bool,
    ) -> Result<Self, Fault> {
        let source::SourceBuild { executable, entries: exported, notes } =
            source::build(&destination, program)?;
        let mut wanted = Vec::new();
        for (index, (group, notes)) in destination.groups.iter_mut().zip(notes).enumerate() {
            group.notes = notes;
            let unused = group.code().map(|(kind, _)| kind);
            unused.inspect(|_| group.note(Why::OthersHaveNone));
            wanted.extend(
                (writes_back && matches!(unused, None | Some(OriginKind::Portable)))
                    .then_some(index),
            );
            group.current = None;
        }

        let mut built = Self {
            executable,
            origins: Vec::new(),
            entries: exported.clone(),
            destination,
            is_strict: false,
        };
        let mut is_broken = false;
        for index in wanted {
            is_broken |= built.write_back(index, exported.get(index).map(Arc::as_ref));
        }
        if is_broken {
            built.executable = source::build(&built.destination, program)?.executable;
        }
        Ok(built)
    }

    /// Settles each device's origin, which also goes to the log.
    pub(super) fn report(&mut self, name: &str, started: Instant) {
        let elapsed = started.elapsed();
        for group in &self.destination.groups {
            let code = group.code().map(|(kind, code)| (kind, code.kind.format));
            for &device in &group.devices {
                let launches = self
                    .executable
                    .launches
                    .iter()
                    .find(|(own, _)| *own == device && code.is_some());
                let origin = Origin::new(
                    code,
                    launches.map(|(_, it)| *it),
                    group.reasons.clone(),
                    group.notes().warnings.clone(),
                    (group.recipe.label.notes.tuned.is_some(), group.tuning.clone()),
                    elapsed,
                );
                environment::report(
                    log::Level::Info,
                    format_args!("{name} on {}: {origin}", group.identity.device),
                );
                // A build has shown those of its binaries already.
                for warning in origin.warnings().iter().filter(|_| code.is_none()) {
                    environment::report(log::Level::Warn, format_args!("{name}: {warning}"));
                }
                self.origins.push((device, origin));
            }
        }
    }

    /// A second program of the same code, which the driver may specialise and export.
    pub fn load_again(&self) -> Option<Arc<Executable>> {
        self.destination.load_candidates(&self.destination.groups, Purpose::Specialized)?.ok()
    }

    /// Notes that the driver does take the cached entries in use.
    pub fn confirm(&self) {
        for group in &self.destination.groups {
            if let (Some(current), Ok(cache)) = (&group.current, &group.cache)
                && current.kind == OriginKind::Cache
            {
                cache.mark(format::key(&current.entry.label), group::REFUSED).clear();
            }
        }
    }
}
