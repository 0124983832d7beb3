//! One load: group the devices, try their candidates, fall back to source, fill the cache.

use crate::candidates::Group;
use crate::embedded::Table;
use crate::environment::{self, Force};
use crate::error::ErrorKind;
use crate::handles::Handles;
use crate::loaded::Built;
use crate::origin::{Origin, OriginKind};
use crate::{Error, Loaded, Program, source_build};
use clkernel_core::choose::{Sharing, choose};
use clkernel_core::cl::{self, Device};
use clkernel_core::compile;
use clkernel_core::model::entry::{Entry, Label};
use clkernel_core::model::identity::Identity;
use clkernel_core::model::signature::Signature;
use clkernel_core::storage::cache::Cache;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

pub fn load(program: &Program, handles: Handles) -> Result<Loaded, Error> {
    let built = build(program, &handles, None)?;
    Ok(Loaded::new(program.clone(), handles, built))
}

/// Loads and reports. `setback` is why an earlier load's binary failed; it means source only.
pub fn build(
    program: &Program,
    handles: &Handles,
    setback: Option<String>,
) -> Result<Built, Error> {
    let table = program.table();
    let built = Load::new(program, &table, handles).and_then(|load| load.run(setback));
    if let Err(error) = &built {
        environment::report(log::Level::Error, format_args!("{error}"));
    }
    built
}

/// A load in progress.
pub struct Load<'a> {
    pub program: &'a Program,
    pub embedded: clkernel_core::program::Program<'a>,
    pub context: cl::Context,
    /// The devices to load on, in the context's order.
    pub devices: Vec<Device>,
    pub groups: Vec<Group>,
    cache: Result<Cache, String>,
    started: Instant,
}

impl<'a> Load<'a> {
    pub fn new(program: &'a Program, table: &'a Table, handles: &Handles) -> Result<Self, Error> {
        let started = Instant::now();
        let invalid = |why| Error::new(ErrorKind::InvalidInput, program.name(), why);
        let driver = |error| Error::driver(program.name(), error);
        let embedded = program.open(table)?;
        let mut devices = handles.context.devices().map_err(driver)?;
        if !handles.devices.is_empty() {
            if handles.devices.iter().any(|device| !devices.contains(device)) {
                // PoCL lists the parent of a context's sub-devices; leave the check to the driver.
                devices = handles.devices.clone();
            }
            devices.retain(|device| handles.devices.contains(device));
        }
        let mut groups: Vec<Group> = Vec::new();
        for &device in &devices {
            let identity = Identity::of(device).map_err(driver)?;
            match groups.iter_mut().find(|group| group.identity == identity) {
                Some(group) => group.devices.push(device),
                None => {
                    let recipe =
                        embedded.recipe_for(&program.settings, &identity).map_err(invalid)?;
                    groups.push(Group::new(identity, device, recipe));
                }
            }
        }
        if groups.is_empty() {
            return Err(invalid("the context has no device".into()));
        }
        let cache = Cache::open(&program.cache.0);
        Ok(Self { program, embedded, context: handles.context, devices, groups, cache, started })
    }

    pub fn error(&self, kind: ErrorKind, message: String) -> Error {
        Error::new(kind, self.program.name(), message)
    }

    /// Held around calls into a driver whose compiler is not safe on two threads.
    pub fn exclusive(&self) -> Option<MutexGuard<'static, ()>> {
        static COMPILER: Mutex<()> = Mutex::new(());
        let needed = self.groups.iter().any(|group| !group.identity.driver().builds_in_parallel);
        needed.then(|| COMPILER.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn run(mut self, setback: Option<String>) -> Result<Built, Error> {
        let force = environment::force().map_err(|why| self.error(ErrorKind::InvalidInput, why))?;
        let _exclusive = self.exclusive();
        let source_only = setback
            .or_else(|| (force == Force::Source).then(|| "CLKERNEL_FORCE=source".to_owned()));
        let loaded = match &source_only {
            Some(why) => {
                self.groups.iter_mut().for_each(|group| group.note(why.clone()));
                None
            }
            None => self.try_binaries().or_else(|| {
                self.note_damage();
                None
            }),
        };
        let is_from_source = loaded.is_none();
        let (program, mut kernels) = match loaded {
            Some(program) => (program, Some(self.candidate_kernels())),
            None if force == Force::Binary => {
                let reasons = self
                    .groups
                    .iter()
                    .map(|group| format!("{}: {}", group.identity, group.reasons.join("; ")));
                let reasons = reasons.collect::<Vec<_>>().join("; ");
                return Err(self.error(
                    ErrorKind::NoBinary,
                    format!("CLKERNEL_FORCE=binary, and no binary is usable on {reasons}"),
                ));
            }
            None => source_build::build(&self)?,
        };

        for index in 0..self.groups.len() {
            let kind = self.groups[index].candidate().map(|(kind, ..)| kind);
            let has_binary = matches!(kind, Some(OriginKind::Embedded | OriginKind::Cache));
            if !has_binary
                && force != Force::Source
                && let Err(why) = self.store(index, &program, &mut kernels)
            {
                self.groups[index].note(why);
            }
        }
        Ok(Built::new(program, self.origins(is_from_source), kernels))
    }

    /// Each device's origin, which also goes to the log.
    fn origins(&self, is_from_source: bool) -> Vec<(Device, Origin)> {
        let mut origins = Vec::new();
        for group in &self.groups {
            let (reasons, elapsed) = (group.reasons.clone(), self.started.elapsed());
            let mut origin = Origin { kind: OriginKind::Source, format: None, reasons, elapsed };
            match group.candidate() {
                Some(_) if is_from_source => origin.reasons.push(
                    "its binary is not used, because the context's devices do not all have one"
                        .into(),
                ),
                Some((kind, _, code)) => (origin.kind, origin.format) = (kind, Some(code.format)),
                None => {}
            }
            for &device in &group.devices {
                let (name, device_name) = (self.program.name(), &group.identity.device);
                environment::report(
                    log::Level::Info,
                    format_args!("{name} on {device_name}: {origin}"),
                );
                origins.push((device, origin.clone()));
            }
        }
        origins
    }

    fn entries(&self) -> impl Iterator<Item = &'static [u8]> + use<> {
        self.program.table().entries_after(self.program.at)
    }

    /// An entry whose label is damaged merely seems not to fit. Telling takes every checksum,
    /// which is cheap only beside a source build.
    fn note_damage(&mut self) {
        for flaw in self.entries().filter_map(|bytes| Entry::open(bytes).err()) {
            self.groups
                .iter_mut()
                .for_each(|group| group.note(format!("embedded entry is damaged: {flaw}")));
        }
    }

    /// Loads the best candidates that the driver accepts, if every group has one.
    fn try_binaries(&mut self) -> Option<cl::Program> {
        let labelled = self.entries().filter_map(|bytes| Some((Label::peek(bytes).ok()?, bytes)));
        let (labels, entries): (Vec<Label>, Vec<&[u8]>) = labelled.unzip();
        for group in &mut self.groups {
            group.offer(
                choose(
                    group.recipe.label.input,
                    &group.identity,
                    &labels,
                    Sharing::of(&self.embedded),
                ),
                &entries,
            );
        }
        let is_alone = self.groups.len() == 1;
        loop {
            self.groups.iter_mut().for_each(|group| group.advance(&self.cache, is_alone));
            let why = match self.load_candidates(&self.groups)? {
                Ok(program) => return Some(program),
                Err(why) => why,
            };
            let alone = |group| {
                if is_alone {
                    Some(why.clone())
                } else {
                    self.load_candidates(std::slice::from_ref(group))?.err()
                }
            };
            let refusals: Vec<Option<String>> = self.groups.iter().map(alone).collect();
            for (group, refusal) in self.groups.iter_mut().zip(&refusals) {
                refusal.iter().for_each(|why| group.refuse(why, &self.cache));
            }
            if refusals.iter().all(Option::is_none) {
                let why =
                    format!("the driver takes each device's binary, but not all together: {why}");
                self.groups.iter_mut().for_each(|group| group.note(why.clone()));
                return None;
            }
        }
    }

    /// `None` if one of the groups has no candidate.
    fn load_candidates(&self, groups: &[Group]) -> Option<Result<cl::Program, String>> {
        let mut codes = Vec::new();
        for device in &self.devices {
            if let Some(group) = groups.iter().find(|group| group.devices.contains(device)) {
                codes.push((*device, group.candidate()?.2));
            }
        }
        Some(compile::from_code(
            self.context,
            &codes,
            &common_options(groups),
            &groups.first()?.candidate()?.1.kernels,
        ))
    }

    fn candidate_kernels(&self) -> Vec<Signature> {
        let entry = self.groups.first().and_then(Group::candidate).map(|(_, entry, _)| entry);
        entry.map(|entry| entry.kernels.clone()).unwrap_or_default()
    }

    /// Writes a group's code to the cache. `kernels` is filled in if it was not known.
    fn store(
        &self,
        index: usize,
        program: &cl::Program,
        kernels: &mut Option<Vec<Signature>>,
    ) -> Result<(), String> {
        let group = &self.groups[index];
        let cache = group.usable(&self.cache)?;
        if let Some(why) =
            group.identity.driver().cache_is_wasteful.filter(|_| !cache.always_writes)
        {
            return Err(format!("not cached: {why}"));
        }
        cache.prepare()?;
        let Some(&device) = group.devices.first() else { return Ok(()) };
        let mut write = || {
            let read = || compile::signatures(program, device).map_err(|error| error.to_string());
            let kernels = match kernels {
                // Unequal devices may give one kernel different signatures.
                Some(known) if self.groups.len() == 1 => known.clone(),
                Some(_) => read()?,
                None => kernels.insert(read()?).clone(),
            };
            let codes = compile::export(
                program,
                &self.devices,
                device,
                &group.identity,
                &group.recipe.flags.options(),
            )?;
            cache.put(&Entry { label: group.recipe.label.clone(), kernels, codes })
        };
        write().map_err(|why| format!("not cached: {why}"))
    }
}

/// The options to build binaries with: the groups' own if they agree. Each binary has its own
/// compiled in already.
pub fn common_options(groups: &[Group]) -> String {
    let mut all = groups.iter().map(|group| group.recipe.flags.options());
    let first = all.next().unwrap_or_default();
    if all.all(|options| options == first) { first } else { String::new() }
}
