//! One program on one device, from its text to an entry that has been seen to load.

use super::fault::Fault;
use super::outcome::Outcome;
use super::pool::Pool;
use super::process::{Worker, WorkerSetup};
use super::protocol::{Reply, WorkerRequest};
use super::scratch::{Scratch, scratch_folder};
use super::survey::LocalDevice;
use crate::drivers::amd::RealMacros;
use crate::drivers::{Architectures, pocl};
use crate::reach::device_questions;
use clkernel_core::diagnostic::{Diagnostic, Severity};
use clkernel_core::drivers::{self, Exported};
use clkernel_core::format;
use clkernel_core::lists::sort_by;
use clkernel_core::model::{Code, Label, Target};
use clkernel_core::paste::read_log;
use clkernel_core::program::{EmbeddedProgram, Recipe};
use clkernel_core::wire::Blob;
use std::path::Path;
use std::time::Duration;

/// A program that any driver compiles.
const TRIVIAL: &[u8] = b"kernel void k(global int *out) { *out = 0; }\n";

/// What to compile.
pub struct Job<'a> {
    /// The program.
    pub program: &'a EmbeddedProgram<'a>,
    /// Its flags for this device, and its entry's label.
    pub recipe: Recipe,
    /// The device.
    pub device: &'a LocalDevice,
    /// A sealed entry of the same input and device, whose specialised code is to be kept.
    pub earlier: Option<&'a [u8]>,
    /// The driver's own cache, as a real run left it.
    pub driver_cache: Option<&'a Path>,
    /// The other architectures to make machine code for. `None` for a check, which makes no entry.
    pub architectures: Option<&'a Architectures>,
}

impl Job<'_> {
    /// The new entry's label, which keeps what the earlier entry says of itself.
    fn label(&self) -> Label {
        let mut label = self.recipe.label.clone();
        if let Some(earlier) = self.earlier.and_then(|bytes| format::peek_entry(bytes).ok()) {
            label.recorded |= earlier.label.recorded;
            let (notes, earlier_notes) = (label.notes_mut(), &earlier.label.notes);
            notes.chosen = notes.chosen.take().or(earlier_notes.chosen.clone());
            notes.tuned = notes.tuned.take().or(earlier_notes.tuned.clone());
            label.work_group_sizes.extend(earlier.label.work_group_sizes);
            sort_by(&mut label.work_group_sizes, Ord::cmp);
            label.work_group_sizes.dedup();
        }
        label
    }

    fn setup(&self) -> WorkerSetup<'_> {
        let LocalDevice { icd, is_offline, .. } = self.device;
        WorkerSetup { icd: icd.as_deref(), is_offline: *is_offline, ..WorkerSetup::default() }
    }
}

/// Has a worker turn PTX into machine code. `None` if the machine has no assembler.
pub fn assemble(ptx: &[u8], capability: u32, timeout: Duration) -> Result<Option<Vec<u8>>, Fault> {
    let request = WorkerRequest::Assemble { ptx: Blob(ptx.to_vec()), capability };
    match Worker::start(WorkerSetup::default(), timeout)?.ask(&request)? {
        Reply::Assembled(code) => Ok(code.map(|code| code.0)),
        _ => Err(Fault::Garbled),
    }
}

/// Runs jobs, from any number of threads.
pub struct Runner {
    pool: Pool,
}

impl Runner {
    /// `timeout` is how long one driver call may take.
    pub fn new(timeout: Duration) -> Self {
        Self { pool: Pool::new(timeout) }
    }

    /// Compiles one job, and exports and proves it unless it is only a check.
    pub fn run(&self, job: &Job<'_>) -> Outcome {
        self.attempt(job).unwrap_or_else(|fault| {
            let why = fault.to_string();
            if fault.is_lasting() {
                self.pool.give_up(&job.device.identity, fault);
            }
            Outcome::Failed { why }
        })
    }

    fn attempt(&self, job: &Job<'_>) -> Result<Outcome, Fault> {
        let (LocalDevice { identity, info, is_offline, .. }, flags) =
            (job.device, &job.recipe.flags);
        let unit = match job.program.unit(flags) {
            Ok(unit) => unit,
            Err(error) => return Ok(Outcome::Rejected { diagnostics: vec![*error] }),
        };
        let (mut label, mut prologue) = (job.label(), String::new());
        if *is_offline {
            let macros = RealMacros::of(identity);
            match macros.answers(
                &device_questions(job.program, flags),
                &flags.options,
                &info.extensions,
            ) {
                Ok(answers) => label.notes_mut().answers = answers,
                Err(why) => {
                    return Ok(Outcome::LeftOut { why: format!("left out, because {why}") });
                }
            }
            prologue = macros.prologue(&flags.options);
        }
        let accumulates = job.architectures.is_some() && drivers::of(identity).compiles_at_launch;
        let own_cache =
            (accumulates && job.driver_cache.is_none()).then(scratch_folder).transpose()?;
        let driver_cache =
            job.driver_cache.filter(|_| accumulates).or(own_cache.as_ref().map(Scratch::path));
        let build = |shape: Option<&str>, seed| {
            let (device, text) =
                (identity.clone(), Blob([prologue.as_bytes(), &unit.text].concat()));
            let request = WorkerRequest::Build {
                device,
                text,
                options: flags.options(),
                seed,
                architectures: job.architectures.cloned(),
            };
            self.pool.ask(identity, WorkerSetup { driver_cache, shape, ..job.setup() }, &request)
        };
        let seed = job
            .earlier
            .filter(|_| accumulates)
            .and_then(|it| format::open_code(it, 0).ok()?.codes.pop());
        let (diagnostics, export, mut remarks) = match build(None, seed.map(Code::into_owned))? {
            Reply::Built { log, export, remarks } => {
                (read_log(&log, &unit, false), export, remarks)
            }
            Reply::Rejected(log) => return self.judge_rejection(job, read_log(&log, &unit, true)),
            _ => return Err(Fault::Garbled),
        };
        let Some(mut export) = export else {
            return Ok(Outcome::Compiled { entry: None, diagnostics, remarks });
        };
        let shapes = pocl::shapes(&job.recipe.label.work_group_sizes, &export.kernels, info);
        for shape in shapes.iter().filter(|_| accumulates) {
            match build(Some(shape), None) {
                Ok(Reply::Built { export: Some(richer), .. }) => export = richer,
                Ok(_) => remarks.push(format!("the launch shape {shape} did not compile")),
                Err(fault) if fault.is_lasting() => return Err(fault),
                Err(fault) => {
                    remarks.push(format!("the launch shape {shape} is left out: {fault}"))
                }
            }
        }
        match &label.target {
            Target::Portable(family) => {
                export.codes.iter_mut().for_each(|code| code.kind.format = family.format)
            }
            Target::Device(_) => remarks.extend(self.prove(job, &mut export)?),
        }
        unit.annotate(label.notes_mut(), &diagnostics);
        let entry = Some(Blob(format::seal_entry(&export.into_entry(label))));
        Ok(Outcome::Compiled { entry, diagnostics, remarks })
    }

    /// An error that points into the program's files is the program's. Any other may be that of
    /// a full disk, or of a driver that fails every program.
    fn judge_rejection(
        &self,
        job: &Job<'_>,
        diagnostics: Vec<Diagnostic>,
    ) -> Result<Outcome, Fault> {
        if !diagnostics.iter().any(|it| it.severity == Severity::Error && it.location.is_some()) {
            scratch_folder()?.check_room()?;
            let (device, text, options) =
                (job.device.identity.clone(), Blob(TRIVIAL.into()), String::new());
            let request =
                WorkerRequest::Build { device, text, options, seed: None, architectures: None };
            if let Reply::Rejected(log) =
                self.pool.ask(&job.device.identity, job.setup(), &request)?
            {
                return Err(Fault::CompilesNothing(format!("{log:.600}")));
            }
        }
        Ok(Outcome::Rejected { diagnostics })
    }

    /// Keeps the codes that load again, away from the driver cache that they came from, and says why
    /// others do not. Those for other architectures cannot be tried here.
    fn prove(&self, job: &Job<'_>, export: &mut Exported) -> Result<Vec<String>, Fault> {
        let (device, mut refusals) = (&job.device.identity, Vec::new());
        for code in export.codes.clone().into_iter().filter(|it| it.kind.architecture.is_none()) {
            let (format, kernels, options) =
                (code.kind.format, export.kernels.clone(), job.recipe.flags.options());
            match self.pool.ask(
                device,
                job.setup(),
                &WorkerRequest::Load { device: device.clone(), code, kernels, options },
            ) {
                Ok(_) => {}
                Err(fault) if fault.is_lasting() => return Err(fault),
                Err(fault) => {
                    export.codes.retain(|code| code.kind.format != format);
                    refusals.push(Fault::DoesNotLoad(format, fault.into()));
                }
            }
        }
        if export.codes.is_empty() {
            return Err(Fault::NothingLoads(refusals));
        }
        Ok(refusals.iter().map(ToString::to_string).collect())
    }
}
