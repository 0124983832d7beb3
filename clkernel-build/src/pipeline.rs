//! The stages of a build, in order: files, records, devices, entries, generated Rust.

use crate::bindings::Bindings;
use crate::cargo::{Cargo, Package};
use crate::emit::embed::{self, Output};
use crate::jobs::{Compiler, Done, Jobs};
use crate::offline;
use crate::prebuilt::Shelf;
use crate::sources::discover;
use crate::sources::disk::Disk;
use crate::sources::pack::{self, Bundle};
use crate::verdict::{self, Verdict};
use crate::{Build, Error, worker_entry};
use clkernel_core::digest::Digest;
use clkernel_core::model::entry::Label;
use clkernel_core::program::Program;
use clkernel_core::storage::store::Store;
use clkernel_core::workers::{self, LocalDevice, Outcome, Selection, Survey};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant, SystemTime};

/// The store is trimmed to this size, but keeps all that the latest build used.
const STORE_LIMIT: u64 = 256 << 20;

/// The `CLKERNEL_*` variables of a build.
struct Environment {
    selection: Selection,
    timeout: Duration,
    logs: bool,
    prunes: bool,
    is_docs_rs: bool,
    store: Store,
}

impl Environment {
    fn read(cargo: &mut Cargo, package: &Package) -> Result<Self, Error> {
        let store = cargo.env("CLKERNEL_STORE_DIR").map(|dir| package.root.join(dir));
        Ok(Self {
            selection: Selection::new(cargo.env("CLKERNEL_DEVICES").as_deref()),
            timeout: {
                cargo.env(workers::TIMEOUT_VARIABLE);
                workers::timeout()
            }
            .map_err(Error::new)?,
            logs: cargo.switch("CLKERNEL_LOG")?,
            prunes: cargo.switch("CLKERNEL_PRUNE")?,
            is_docs_rs: cargo.env("DOCS_RS").is_some(),
            store: Store { dir: store.unwrap_or_else(|| package.shared_dir().join("clkernel")) },
        })
    }
}

pub fn run(build: &Build, cargo: &mut Cargo) -> Result<(), Error> {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    worker_entry::ensure();
    workers::end_with_parent();
    let package = Package::from_env()?;
    let environment = Environment::read(cargo, &package)?;
    // File times are coarser than the clock.
    let started = SystemTime::now() - Duration::from_secs(2);
    let mut disk = Disk::new(&package);
    let result = stages(build, &package, &environment, &mut disk, cargo);
    let _ = environment.store.trim(STORE_LIMIT, Some(started));
    let links =
        package.out_dir.join(format!("clkernel-watch-{}", CALLS.fetch_add(1, Ordering::Relaxed)));
    disk.watch.finish(&package, &links, cargo);
    result
}

fn stages(
    build: &Build,
    package: &Package,
    environment: &Environment,
    disk: &mut Disk,
    cargo: &mut Cargo,
) -> Result<(), Error> {
    let mut candidates = discover::discover(build, disk, &mut |warning| cargo.warn(warning))?;
    if candidates.is_empty() {
        cargo.warn(format!("found no .cl file in {}", disk.search_paths.join(", ")));
    }
    let mut bindings = Bindings::read(&mut candidates, disk);
    let compiles =
        !environment.is_docs_rs && candidates.iter().any(|candidate| !candidate.config.source_only);
    let uses_drivers = compiles && environment.selection != Selection::None;
    // Drivers take as long to start as a large code base takes to read, so do both at once.
    let (bundle, survey) = std::thread::scope(|scope| {
        let survey = uses_drivers.then(|| scope.spawn(|| workers::survey(environment.timeout)));
        (
            pack::pack(
                candidates,
                &clkernel_core::model::sources::Package {
                    name: package.name.clone(),
                    version: None,
                },
                disk,
                &environment.store,
            ),
            survey.and_then(|survey| survey.join().ok()),
        )
    });
    let mut bundle = bundle?;
    bindings.join(&mut bundle).map_err(Error::new)?;
    let programs =
        bundle.programs.iter().map(|packed| Program::open(&packed.manifest, &bundle.records));
    let programs: Vec<Program<'_>> = programs.collect::<Result<_, _>>().map_err(Error::new)?;

    let mut shelf = Shelf::default();
    for given in &build.prebuilt {
        disk.watch.add(disk.resolve(given));
        shelf.read(&disk.resolve(given), given, &programs, &package.name, environment.prunes);
    }
    if uses_drivers {
        disk.watch.add_drivers(cargo);
    }

    let mut verdict = Verdict::new(build.strictness, disk);
    shelf.pruned.iter().for_each(|line| cargo.warn(line));
    shelf.complaints.iter().for_each(|complaint| verdict.failure(complaint.clone()));
    let devices = survey
        .map(|survey| devices(survey, package, environment, &mut verdict))
        .unwrap_or_default();
    let toolchains =
        offline::find(if compiles { &build.targets } else { &[] }, cargo).map_err(Error::new)?;
    for path in &toolchains.watched {
        cargo.watch(path);
    }
    for missing in &toolchains.missing {
        match missing.is_optional() {
            true => verdict.failure(missing.to_string()),
            false => verdict.error(missing.to_string()),
        }
    }
    let toolchains = toolchains.found;
    let compilers: Vec<Compiler<'_>> = devices
        .iter()
        .map(Compiler::Driver)
        .chain(toolchains.iter().map(Compiler::Offline))
        .collect();

    let started = Instant::now();
    let (store, timeout) = (&environment.store, environment.timeout);
    let jobs = Jobs {
        programs: &programs,
        packed: &bundle.programs,
        shelf: &shelf,
        store,
        timeout,
        lanes: package.jobs,
    };
    let done = jobs.run(&compilers).map_err(Error::new)?;
    verdict.judge(&bundle.programs, &done);
    verdict.warnings.extend(verdict::slowest(&done, started.elapsed()));
    if environment.logs {
        log(&bundle, &done, &shelf, cargo);
    }
    verdict.warnings.iter().for_each(|warning| cargo.warn(warning));

    let entries = entries(&bundle, &done, &shelf);
    let outputs = bundle
        .programs
        .iter()
        .zip(&entries)
        .filter(|(packed, _)| !verdict.refused.contains_key(&packed.name));
    let outputs: Vec<Output<'_>> = outputs
        .map(|(packed, entries)| Output {
            name: &packed.name,
            front: [&packed.manifest]
                .into_iter()
                .chain(entries.values())
                .map(Vec::as_slice)
                .collect(),
            own: &packed.own,
            shared: &packed.shared,
        })
        .collect();
    let refused = bundle.refused.clone().into_iter().chain(verdict.refused.clone()).collect();
    embed::generate(&outputs, &bundle.records, refused, package, cargo)?;
    bindings.write(outputs.iter().map(|output| output.name), package, cargo).map_err(Error::new)?;
    verdict.into_result()
}

/// The surveyed devices that this build compiles for.
fn devices(
    mut survey: Survey,
    package: &Package,
    environment: &Environment,
    verdict: &mut Verdict<'_>,
) -> Vec<LocalDevice> {
    survey.unlisted.iter().for_each(|it| verdict.driver_failure(it.to_string()));
    environment
        .selection
        .apply(&mut survey.devices)
        .unwrap_or_else(|complaint| verdict.failure(complaint.to_string()));
    // A CPU's binary is code for this host, which a cross-compiled executable does not run on.
    survey.devices.retain(|found| {
        found.identity.is_complete() && !(package.is_cross && found.identity.is_cpu())
    });
    survey.devices
}

/// Each program's entries by key: those of this build, and the prebuilt ones for other devices.
fn entries(bundle: &Bundle, done: &[Done<'_>], shelf: &Shelf) -> Vec<BTreeMap<Digest, Vec<u8>>> {
    let mut entries = vec![BTreeMap::new(); bundle.programs.len()];
    for Done { task, outcome, .. } in done {
        if let Outcome::Compiled { entry: Some(entry), .. } = outcome {
            entries[task.program]
                .insert(clkernel_core::format::key(&task.recipe.label), entry.0.clone());
        }
    }
    for (key, entry) in &shelf.fitting {
        if !entries[entry.program].values().any(|bytes| *bytes == entry.bytes) {
            entries[entry.program].entry(*key).or_insert_with(|| entry.bytes.clone());
        }
    }
    entries
}

fn log(bundle: &Bundle, done: &[Done<'_>], shelf: &Shelf, cargo: &mut Cargo) {
    done.iter().for_each(|done| cargo.warn(verdict::log_line(done)));
    let is_logged = |label: &Label| {
        done.iter().any(|done| {
            done.task.recipe.label.input == label.input
                && done.task.recipe.label.target == label.target
        })
    };
    for entry in shelf.fitting.values().filter(|entry| !is_logged(&entry.label)) {
        cargo.warn(format!("clkernel: {}: prebuilt", entry.label.title()));
    }
    for (index, packed) in bundle.programs.iter().enumerate() {
        if !done.iter().any(|done| done.task.program == index)
            && !shelf.fitting.values().any(|entry| entry.program == index)
        {
            cargo.warn(format!("clkernel: {}: source only", packed.name));
        }
    }
}
