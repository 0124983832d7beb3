//! One load: group the devices, try their candidates, fall back to source, fill the cache.

mod binaries;
mod destination;
mod group;
mod recording;
mod source;
mod write_back;

pub use recording::{Moment, record};

use crate::environment::{self, Force};
use crate::error::{Cause, Error};
use crate::handles::Handles;
use crate::origin::{Origin, OriginKind};
use crate::reason::{NotWritten, Why};
use crate::request::Request;
use binaries::Entries;
use clkernel_core::cl::Device;
use clkernel_core::compile::{Executable, Refusal};
use clkernel_core::drivers::{Launches, Purpose};
use clkernel_core::model::entry::{Entry, Label};
use clkernel_core::model::signature::Signature;
use clkernel_core::program::Program;
use destination::Destination;
use group::DeviceGroup;
use std::time::Instant;

/// A program that the driver has accepted.
pub struct Built {
    pub executable: Executable,
    pub origins: Vec<(Device, Origin)>,
    /// From the entry; a source build has none unless it was exported.
    pub kernels: Option<Vec<Signature>>,
    /// Those of the groups after the first.
    pub other_kernels: Vec<Signature>,
    /// The groups, with the candidates in use and those not yet tried.
    pub destination: Destination,
    /// Whether to refuse what would compile at a launch if `CLKERNEL_FORCE` were not set.
    pub is_strict: bool,
}

/// How a load begins.
pub enum Start<'a> {
    Fresh(&'a Handles),
    /// With the next candidates, since the driver took these but refused one of their kernels.
    After {
        built: &'a Built,
        kernel: &'a str,
        refusal: Refusal,
    },
}

/// Loads and reports.
pub fn load(request: &Request, start: Start<'_>) -> Result<Built, Error> {
    let built = attempt(request, start).map_err(|cause| Error::new(request.name, cause));
    built.inspect_err(|error| environment::report(log::Level::Error, format_args!("{error}")))
}

fn attempt(request: &Request, start: Start<'_>) -> Result<Built, Cause> {
    let started = Instant::now();
    let fetched = request.fetch()?;
    let (program, entries) = (fetched.open()?, Entries::new(&fetched.entries));
    let (force, usual) = (Force::read()?, purpose(request)?);
    let is_strict = force == Some(Force::Embedded) && usual == Purpose::FastStart;
    let purpose = if is_strict { Purpose::NeverCompile } else { usual };
    let mut destination = match start {
        Start::Fresh(handles) => {
            let mut destination = Destination::new(request, &program, handles)?;
            match force {
                Some(Force::Source) => destination.note(Why::Forced(Force::Source.word())),
                _ => entries.plan(&mut destination, &program),
            }
            destination
        }
        Start::After { built, kernel, refusal } => {
            let mut destination = built.destination.clone();
            destination
                .groups
                .iter_mut()
                .for_each(|group| group.refuse(refusal.clone(), Some(kernel)));
            destination
        }
    };
    if let Some(option) = destination.disputed_option() {
        return Err(Cause::SharedOption(option));
    }

    let _exclusive = destination.exclusive();
    let loaded = entries.load(&mut destination, &program, force, purpose);
    let is_from_source = loaded.is_none();
    let mut built = match loaded {
        Some(executable)
            if force == Some(Force::Embedded)
                && executable.does(&[Launches::Compile, Launches::CompileAsAsked]) =>
        {
            return Err(Cause::WouldCompile(
                "the driver would compile at each first launch".into(),
            ));
        }
        Some(executable) => {
            let entries = destination.groups.iter().flat_map(|it| &it.current).map(|it| &it.entry);
            let (kernels, other_kernels) = kernels_of(entries);
            Built {
                executable,
                origins: Vec::new(),
                kernels,
                other_kernels,
                destination,
                is_strict,
            }
        }
        None => {
            binaries::note_damage(&mut destination, &fetched.entries);
            if let Some(force @ (Force::Binary | Force::Embedded)) = force {
                let devices = destination
                    .groups
                    .into_iter()
                    .map(|group| (group.identity, group.reasons))
                    .collect();
                return Err(Cause::NoBinary { force: force.word(), devices });
            }
            Built::from_source(destination, &program, force != Some(Force::Source))?
        }
    };
    if !is_from_source {
        built.cache_portable_code();
    }
    built.report(request.name, started);
    Ok(built)
}

/// The first entry's kernels, and those of the others.
fn kernels_of<'a>(
    entries: impl Iterator<Item = &'a Entry<'static>>,
) -> (Option<Vec<Signature>>, Vec<Signature>) {
    let mut lists = entries.map(|entry| entry.kernels.clone());
    (lists.next(), lists.flatten().collect())
}

fn purpose(request: &Request) -> Result<Purpose, Cause> {
    Ok(match (environment::specializes()?, request.specializes) {
        _ if environment::record_folder().is_some() => Purpose::Recording,
        (Some(true), _) | (None, true) => Purpose::Specialized,
        (Some(false), _) => Purpose::NeverCompile,
        (None, false) => Purpose::FastStart,
    })
}

impl Built {
    fn from_source(
        mut destination: Destination,
        program: &Program<'_>,
        writes_back: bool,
    ) -> Result<Self, Cause> {
        let source::SourceBuild { executable, entries, notes } =
            source::build(&destination, program)?;
        let mut wanted = Vec::new();
        for (index, (group, notes)) in destination.groups.iter_mut().zip(notes).enumerate() {
            group.recipe.label.notes = notes;
            let unused = group.code().map(|(kind, _)| kind);
            unused.inspect(|_| group.note(Why::OthersHaveNone));
            wanted.extend(
                (writes_back && matches!(unused, None | Some(OriginKind::Portable)))
                    .then_some(index),
            );
            group.current = None;
        }
        let (kernels, other_kernels) = kernels_of(entries.iter().flatten());
        let mut built = Self {
            executable,
            origins: Vec::new(),
            kernels,
            other_kernels,
            destination,
            is_strict: false,
        };
        let mut is_spoiled = false;
        for index in wanted {
            is_spoiled |=
                built.write_back(index, entries.as_ref().and_then(|entries| entries.get(index)));
        }
        if is_spoiled {
            built.executable = source::build(&built.destination, program)?.executable;
        }
        Ok(built)
    }

    fn cache_portable_code(&mut self) {
        let is_portable = |group: &DeviceGroup| {
            group.code().is_some_and(|(kind, code)| {
                kind == OriginKind::Portable && code.kind.format.needs_compiling()
            })
        };
        let mut is_spoiled = false;
        for index in 0..self.destination.groups.len() {
            is_spoiled |=
                is_portable(&self.destination.groups[index]) && self.write_back(index, None);
        }
        if let Some(fresh) = is_spoiled.then(|| self.load_again()).flatten() {
            self.executable = fresh;
        }
    }

    /// Writes a group's code to the cache, exporting it unless there is an `entry` already.
    /// Says whether that spoiled the program.
    fn write_back(&mut self, index: usize, entry: Option<&Entry<'_>>) -> bool {
        let (destination, mut is_spoiled) = (&self.destination, false);
        let group = &destination.groups[index];
        let written = write_back::writable_cache(group).and_then(|cache| {
            if let Some(entry) = entry {
                return Ok(cache.put(entry).map_err(NotWritten::from)?);
            }
            let (label, known) = match &group.current {
                Some(portable) => (portable.cache_as.as_ref(), Some(&portable.entry.kernels[..])),
                None => (None, None),
            };
            let label = label.unwrap_or(&group.recipe.label);
            let export = || {
                source::export(
                    &self.executable.program,
                    &destination.devices,
                    group,
                    Label { notes: group.notes().clone(), ..label.clone() },
                    known,
                )
            };
            let mark = cache.mark(label, write_back::EXPORTING);
            let made = write_back::at_most_one_crash(&group.identity, mark, export)?
                .map_err(NotWritten::from)?;
            is_spoiled = made.spoiled_the_program;
            if index == 0 {
                self.kernels.get_or_insert_with(|| made.entry.kernels.clone());
            }
            Ok(cache.put(&made.entry).map_err(NotWritten::from)?)
        });
        written.unwrap_or_else(|why| self.destination.groups[index].note(why));
        is_spoiled
    }

    /// Settles each device's origin, which also goes to the log.
    fn report(&mut self, name: &str, started: Instant) {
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
    pub fn load_again(&self) -> Option<Executable> {
        self.destination.load_candidates(&self.destination.groups, Purpose::Specialized)?.ok()
    }

    /// Notes that the driver does take the cached entries in use.
    pub fn confirm(&self) {
        for group in &self.destination.groups {
            if let (Some(current), Ok(cache)) = (&group.current, &group.cache)
                && current.kind == OriginKind::Cache
            {
                cache.mark(&current.entry.label, group::REFUSED).clear();
            }
        }
    }
}
