//! The stages of a build, in order: files, records, prebuilt entries, compiles, the verdict,
//! generated Rust.

use crate::bindings::Bindings;
use crate::builder::{Build, Strictness};
use crate::cargo::drivers::watch_drivers;
use crate::cargo::{Cargo, Package, Workspace};
use crate::devices::Devices;
use crate::editor;
use crate::emit::embed::{self, ProgramRecords};
use crate::environment::Environment;
use crate::error::{Error, ErrorKind};
use crate::jobs::{Attempt, Jobs, Subject, Tasks};
use crate::offline::{self, Toolchain};
use crate::plan::{Goal, Plan};
use crate::prebuilt::{Complaint, Folder, PrebuiltEntries, Pruner};
use crate::report::{Report, log};
use crate::sources::disk::Disk;
use crate::sources::pack::{self, Bundle};
use crate::sources::{discover, links};
use crate::verdict::{Evidence, Finding, judge};
use crate::workers::{self, Outcome, Selection};
use clkernel_core::diagnostic::{Diagnostic, Severity};
use clkernel_core::digest::Digest;
use clkernel_core::format;
use clkernel_core::lists::{by_key, sort_by};
use clkernel_core::model::Target;
use clkernel_core::program::{EmbeddedProgram, paste};
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant, SystemTime};

/// The store is trimmed to this size, but keeps all that the latest build used.
const STORE_LIMIT: u64 = 256 << 20;

/// `script` is the file that calls us.
pub fn run(build: &Build, script: &Path, cargo: &mut Cargo) -> Result<(), Error> {
    workers::serve_if_worker();
    workers::end_with_parent();
    let package = Package::from_env().map_err(|it| Error::of_kind(ErrorKind::Environment, it))?;
    let mut diagnostics = Vec::new();
    let result = Environment::read(&package, script, cargo)
        .map_err(|bad| Error::of_kind(ErrorKind::Environment, bad))
        .and_then(|environment| {
            Pipeline::new(build, &package, &environment, cargo).run(&mut diagnostics)
        });
    if let Err(error) = &result
        && diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error)
    {
        let whole = || Diagnostic::error(error.text.trim_start_matches("error: ").to_owned());
        diagnostics.push(error.diagnostic.as_deref().cloned().unwrap_or_else(whole));
    }
    editor::leave(&package, diagnostics);
    result
}

struct Pipeline<'a> {
    build: &'a Build,
    package: &'a Package,
    environment: &'a Environment,
    cargo: &'a mut Cargo,
    strictness: Strictness,
    disk: Disk,
    findings: Vec<Finding>,
    pruner: Pruner,
    /// How many calls of `compile` came before this one.
    call: usize,
    /// How to get clang, if a check looked for it in vain.
    missing_clang: Option<String>,
}

/// The programs as records, and what was learnt while reading them.
struct Sources {
    bundle: Bundle,
    plans: HashMap<String, Plan>,
    bindings: Bindings,
    /// `None` if no driver has been asked yet.
    devices: Option<Devices>,
}

impl<'a> Pipeline<'a> {
    fn new(
        build: &'a Build,
        package: &'a Package,
        environment: &'a Environment,
        cargo: &'a mut Cargo,
    ) -> Self {
        let strictness = environment.strictness.unwrap_or(build.strictness);
        static CALLS: AtomicUsize = AtomicUsize::new(0);
        let (disk, findings, pruner) = (Disk::new(package), Vec::new(), Pruner::default());
        let call = CALLS.fetch_add(1, Ordering::Relaxed);
        Self {
            build,
            package,
            environment,
            cargo,
            strictness,
            disk,
            findings,
            pruner,
            call,
            missing_clang: None,
        }
    }

    /// `diagnostics` gets those that an editor is to show.
    fn run(mut self, diagnostics: &mut Vec<Diagnostic>) -> Result<(), Error> {
        // File times are coarser than the clock.
        let started = SystemTime::now() - Duration::from_secs(2);
        let report = self.stages();
        let store = &self.environment.store;
        let _ = store.trim(STORE_LIMIT, Some(started));
        if report.as_ref().is_ok_and(|report| report.error.is_none()) {
            self.pruner.delete().iter().for_each(|note| self.cargo.warn(note.to_string()));
        }
        if self.environment.workspace != Workspace::Downloaded {
            for file in self.package.rust_files() {
                self.cargo.watch(&file);
            }
        }
        self.disk.watch.finish(self.package, &store.dir, self.call, self.cargo);
        let report = report?;
        if self.environment.workspace != Workspace::Downloaded {
            *diagnostics = report.diagnostics;
        }
        report.error.map_or(Ok(()), Err)
    }

    fn stages(&mut self) -> Result<Report, Error> {
        let Sources { bundle, plans, bindings, devices } = self.read_sources()?;
        let programs = bundle
            .programs
            .iter()
            .map(|it| EmbeddedProgram::open(&it.manifest, &bundle.records, Some(paste)));
        let programs: Vec<EmbeddedProgram<'_>> =
            programs.collect::<Result<_, _>>().map_err(Error::new)?;
        let subjects: Vec<Subject<'_>> = (programs.iter().zip(&bundle.programs))
            .map(|(program, packed)| Subject { program, packed, plan: &plans[&packed.name] })
            .collect();
        let prebuilt = self.read_prebuilt(&programs, &plans);
        let attempts = self.compile(&subjects, &prebuilt, devices)?;
        if self.environment.logs {
            log::lines(&subjects, &attempts, &prebuilt)
                .iter()
                .for_each(|line| self.cargo.warn(line));
        }
        let report = self.judge(&subjects, &prebuilt, &attempts);
        report.warnings.iter().for_each(|warning| self.cargo.warn(warning));

        let outputs = outputs(&bundle, &attempts, &prebuilt, &report.refused);
        let embedded = embed::Embedded {
            programs: &outputs,
            records: bundle.records.iter().map(|(id, bytes)| (*id, &bytes[..])).collect(),
            of_run_time_source: prebuilt.of_run_time_source.values().map(Vec::as_slice).collect(),
            refused: bundle.refused.clone().into_iter().chain(report.refused.clone()).collect(),
        };
        embed::generate(embedded, self.package, self.cargo)?;
        let names = outputs.iter().map(|output| output.name);
        bindings.write(names, self.package, self.cargo).map_err(Error::new)?;
        Ok(report)
    }

    fn read_sources(&mut self) -> Result<Sources, Error> {
        let Self { build, package, environment, cargo, disk, .. } = self;
        let mut candidates = discover::discover(build, disk, &mut |warning| cargo.warn(warning))?;
        if candidates.is_empty() {
            cargo.warn(format!("found no .cl file in {}", disk.search_paths.join(", ")));
        }
        links::offer(disk, self.call, cargo);
        let mut bindings =
            Bindings::read(&mut candidates, build, package, disk).map_err(Error::new)?;
        let (mut plans, mut wants_binaries) = (HashMap::new(), false);
        for candidate in &mut candidates {
            let mut plan = std::mem::take(&mut candidate.plan);
            plan.settle(&mut candidate.config);
            if environment.is_docs_rs {
                (plan.goal, plan.requires_check) = (Goal::Source, false);
            }
            wants_binaries |= plan.goal == Goal::Binaries
                && environment.selection.of(&candidate.config) != Selection::None;
            plans.insert(candidate.name.clone(), plan);
        }

        // Drivers take as long to start as a large code base takes to read, so do both at once.
        let (bundle, devices) = std::thread::scope(|scope| {
            let survey =
                wants_binaries.then(|| scope.spawn(|| Devices::survey(package, environment)));
            let bundle = pack::pack(candidates, &package.identity(), disk, &environment.store);
            (bundle, survey.and_then(|survey| survey.join().ok()?))
        });
        let bundle = bundle?;
        bindings.keep(&bundle).map_err(Error::new)?;
        Ok(Sources { bundle, plans, bindings, devices })
    }

    fn read_prebuilt(
        &mut self,
        programs: &[EmbeddedProgram<'_>],
        plans: &HashMap<String, Plan>,
    ) -> PrebuiltEntries {
        let Environment { workspace, prebuilt_dir, pruning, .. } = self.environment;
        // Whoever sets the variable says that the folder is theirs.
        let shared = prebuilt_dir.iter().map(|dir| Folder {
            path: dir.clone(),
            given: dir.clone(),
            own_area: dir.canonicalize().ok(),
        });
        let own = self.build.prebuilt.iter().map(|given| Folder {
            path: self.disk.resolve(given),
            given: given.clone(),
            own_area: workspace.root().map(Path::to_owned),
        });
        let folders: Vec<Arc<Folder>> = shared.chain(own).map(Arc::new).collect();
        folders.iter().for_each(|folder| self.disk.watch.add(&folder.path));
        let (package, is_gone) = (self.package.identity(), |name: &str| self.disk.is_gone(name));
        let mut prebuilt = PrebuiltEntries::read(&folders, programs, plans, &package, &is_gone);
        self.pruner = Pruner::take(&mut prebuilt.left_out, *pruning);
        // A folder that is replaced may keep an old time, but cargo sees that these have gone.
        for file in prebuilt.left_out.iter().filter(|it| !it.is_harmless && it.path.is_file()) {
            self.cargo.watch(&file.path);
        }
        self.findings.extend(Complaint::about(prebuilt.left_out.clone()).map(Finding::Prebuilt));
        self.findings.extend(prebuilt.advice().into_iter().map(|((compiler, why), titles)| {
            Finding::Remark { titles, compiler, why: why.to_owned() }
        }));
        prebuilt
    }

    /// Makes the entries, and then checks what that has not compiled.
    fn compile(
        &mut self,
        subjects: &[Subject<'_>],
        prebuilt: &PrebuiltEntries,
        mut devices: Option<Devices>,
    ) -> Result<Vec<Attempt>, Error> {
        let Environment { store, timeout, workspace, .. } = self.environment;
        let jobs = Jobs { subjects, prebuilt, store, timeout: *timeout, lanes: self.package.jobs };
        let tasks = Tasks { subjects, prebuilt, selection: &self.environment.selection };
        let toolchains = self.find_toolchains(subjects)?;
        let started = Instant::now();
        let selected = devices.as_ref().map_or(&[][..], |devices| &devices.selected);
        let mut attempts = jobs.run(tasks.entries(selected, &toolchains).map_err(Error::new)?);
        log::slowest(&attempts, started.elapsed())
            .into_iter()
            .for_each(|line| self.cargo.warn(line));
        attempts.retain(|attempt| !tasks.is_excused(attempt, selected));

        // cargo hides the warnings of a downloaded crate.
        let unproven = tasks.unproven(&attempts, *workspace != Workspace::Downloaded);
        if let Some(checker) = (!unproven.is_empty()).then(|| self.find_checker()).flatten() {
            attempts.extend(jobs.run(tasks.clang_checks(&unproven, &checker).map_err(Error::new)?));
        }
        if devices.is_none() && !tasks.for_a_driver(&unproven, &attempts).is_empty() {
            devices = Devices::survey(self.package, self.environment);
        }
        if let Some(devices) = devices {
            for device in &devices.selected {
                let open = tasks.for_a_driver(&unproven, &attempts);
                attempts.extend(jobs.run(tasks.driver_checks(&open, device).map_err(Error::new)?));
            }
            attempts.retain(|attempt| !tasks.is_excused(attempt, &devices.selected));
            self.report_devices(devices);
        }
        sort_by(&mut attempts, |a, b| (a.program, a.variant).cmp(&(b.program, b.variant)));
        Ok(attempts)
    }

    fn find_toolchains(&mut self, subjects: &[Subject<'_>]) -> Result<Vec<Toolchain>, Error> {
        let is_wanted = subjects.iter().any(|subject| subject.plan.goal == Goal::Binaries);
        let targets = if is_wanted { &self.build.targets[..] } else { &[] };
        let tools =
            offline::find(targets, self.cargo, self.environment.timeout).map_err(Error::new)?;
        if targets.iter().any(|target| matches!(target, offline::Target::Amd(_))) {
            watch_drivers(&[], self.package, &mut self.disk.watch, self.cargo);
        }
        tools.watched.into_iter().for_each(|path| self.disk.watch.add_optional(path));
        self.findings.extend(tools.missing.iter().map(|missing| Finding::MissingTool {
            message: missing.to_string(),
            is_optional: missing.is_optional(),
        }));
        Ok(tools.found)
    }

    fn find_checker(&mut self) -> Option<offline::check::Checker> {
        let search = offline::check::find(self.cargo);
        // A check embeds nothing, so a clang that is installed later is not worth a rerun.
        if search.checker.is_ok() {
            search.watched.into_iter().for_each(|path| self.disk.watch.add_optional(path));
        }
        search.checker.inspect_err(|missing| self.missing_clang = Some(missing.to_string())).ok()
    }

    fn report_devices(&mut self, devices: Devices) {
        watch_drivers(&devices.selected, self.package, &mut self.disk.watch, self.cargo);
        for line in devices.absences.iter().map(log::absence) {
            eprintln!("{line}");
            if self.environment.logs {
                self.cargo.warn(line);
            }
        }
        self.findings.extend(devices.unlisted.into_iter().map(Finding::Unlisted));
        self.findings.extend(devices.no_match.map(Finding::NoMatch));
    }

    fn judge(
        &mut self,
        subjects: &[Subject<'_>],
        prebuilt: &PrebuiltEntries,
        attempts: &[Attempt],
    ) -> Report {
        let evidence = subjects.iter().map(|Subject { packed, plan, .. }| Evidence {
            name: &packed.name,
            doubt: packed.doubt.as_ref().map(ToString::to_string),
            errors: &packed.errors,
            requires_check: plan.requires_check,
            ..Evidence::default()
        });
        let mut evidence: Vec<Evidence<'_>> = evidence.collect();
        attempts.iter().for_each(|attempt| evidence[attempt.program].attempts.push(attempt));
        prebuilt
            .fitting
            .values()
            .for_each(|entry| evidence[entry.program].has_prebuilt_entry = true);
        self.findings.extend(judge(&evidence, self.missing_clang.take()));
        let file = self.package.out_dir.join(format!("clkernel-report-{}.txt", self.call));
        Report::new(
            &self.findings,
            self.strictness,
            &|diagnostic| self.disk.locate(diagnostic),
            &file,
        )
    }
}

/// What to embed of each program: the entries of this build, and the prebuilt ones for other devices.
fn outputs<'a>(
    bundle: &'a Bundle,
    attempts: &'a [Attempt],
    prebuilt: &'a PrebuiltEntries,
    refused: &BTreeMap<String, String>,
) -> Vec<ProgramRecords<'a>> {
    let made = attempts.iter().filter_map(|attempt| match &attempt.outcome {
        Outcome::Compiled { entry: Some(entry), .. } => Some((attempt.program, &entry.0[..])),
        _ => None,
    });
    let kept = prebuilt.fitting.values().map(|entry| (entry.program, &entry.bytes[..]));
    let mut entries: Vec<HashMap<Digest, &[u8]>> = vec![HashMap::new(); bundle.programs.len()];
    let mut is_portable = Vec::from_iter(bundle.programs.iter().map(|it| it.shares_code));
    for (program, bytes) in kept.chain(made) {
        let Ok(summary) = format::peek_entry(bytes) else { continue };
        is_portable[program] |= matches!(summary.label.target, Target::Portable(_));
        entries[program].insert(format::key(&summary.label), bytes);
    }
    let programs = bundle.programs.iter().zip(entries).zip(is_portable);
    programs
        .filter(|((packed, _), _)| !refused.contains_key(&packed.name))
        .map(|((packed, entries), is_portable)| ProgramRecords {
            name: &packed.name,
            is_portable,
            manifest_and_entries: [&packed.manifest[..]]
                .into_iter()
                .chain(by_key(entries).into_iter().map(|(_, entry)| entry))
                .collect(),
            own: &packed.own,
            shared: &packed.shared,
            is_laid_out: packed.is_laid_out,
        })
        .collect()
}
