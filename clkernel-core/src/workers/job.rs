//! One program on one device, from its text to an entry that has been seen to load.

use super::fault::Fault;
use super::outcome::Outcome;
use super::pool::Pool;
use super::process::{Surroundings, Worker};
use super::protocol::{Reply, Request};
use super::scratch::{Scratch, scratch_folder};
use super::survey::LocalDevice;
use crate::diagnostic::{Diagnostic, Severity};
use crate::drivers::amd::offline::RealMacros;
use crate::drivers::{self, Architectures, ExportPass};
use crate::format;
use crate::include::{Unit, device_questions, read_log};
use crate::model::entry::{Entry, Label};
use crate::model::target::{Format, Target};
use crate::program::{Program, Recipe};
use crate::wire::Blob;
use std::path::Path;
use std::time::Duration;

/// A program that any driver compiles.
const TRIVIAL: &[u8] = b"kernel void k(global int *out) { *out = 0; }\n";

/// What to compile.
pub struct Job<'a> {
    /// The program.
    pub program: &'a Program<'a>,
    /// Its flags for this device, and its entry's label.
    pub recipe: Recipe,
    /// The device.
    pub device: &'a LocalDevice,
    /// A sealed entry of the same input and device, whose specialised code is to be kept.
    pub earlier: Option<&'a [u8]>,
    /// The driver's own cache, as a real run left it.
    pub driver_cache: Option<&'a Path>,
    /// The other architectures to make machine code for.
    pub architectures: &'a Architectures,
}

impl Job<'_> {
    /// The new entry's label, which keeps what the earlier entry says of itself.
    fn label(&self) -> Label {
        let mut label = self.recipe.label.clone();
        if let Some(earlier) = self.earlier.and_then(|bytes| format::peek_entry(bytes).ok()) {
            label.recorded |= earlier.label.recorded;
            label.notes.chosen = label.notes.chosen.or(earlier.label.notes.chosen);
            label.work_group_sizes.extend(earlier.label.work_group_sizes);
            label.work_group_sizes.sort_unstable();
            label.work_group_sizes.dedup();
        }
        label
    }

    fn surroundings(&self) -> Surroundings<'_> {
        let LocalDevice { icd, is_offline, .. } = self.device;
        Surroundings { icd: icd.as_deref(), is_offline: *is_offline, ..Surroundings::default() }
    }
}

/// Has a worker turn PTX into machine code. `None` if the machine has no assembler.
pub fn assemble(ptx: &[u8], capability: u32, timeout: Duration) -> Result<Option<Vec<u8>>, Fault> {
    let request = Request::Assemble { ptx: Blob(ptx.to_vec()), capability };
    match Worker::start(Surroundings::default(), timeout)?.ask(&request)? {
        Reply::Assembled { code } => Ok(Some(code.0).filter(|code| !code.is_empty())),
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

    /// Compiles, exports and proves one job.
    pub fn run(&self, job: &Job<'_>) -> Outcome {
        self.attempt(job).unwrap_or_else(|fault| self.fail(job, fault))
    }

    /// Only compiles a job. Its outcome has no entry, whether or not the program has a kernel.
    pub fn check(&self, job: &Job<'_>) -> Outcome {
        let unit = match job.program.unit(&job.recipe.flags) {
            Ok(unit) => unit,
            Err(error) => return Outcome::Rejected { diagnostics: vec![*error] },
        };
        let (device, options) = (&job.device.identity, job.recipe.flags.options());
        let request =
            Request::Check { device: device.clone(), text: Blob(unit.text.clone()), options };
        let reply = self.pool.ask(device, job.surroundings(), &request);
        let outcome = reply.and_then(|reply| match reply {
            Reply::Compiled { log, remarks, .. } => Ok(Outcome::Compiled {
                entry: None,
                diagnostics: read_log(&log, &unit, false),
                remarks,
            }),
            Reply::Rejected { log } => self.judge_rejection(job, read_log(&log, &unit, true)),
            _ => Err(Fault::Garbled),
        });
        outcome.unwrap_or_else(|fault| self.fail(job, fault))
    }

    fn fail(&self, job: &Job<'_>, fault: Fault) -> Outcome {
        let why = fault.to_string();
        if fault.is_lasting() {
            self.pool.give_up(&job.device.identity, fault);
        }
        Outcome::Failed { why }
    }

    fn attempt(&self, job: &Job<'_>) -> Result<Outcome, Fault> {
        let unit = match job.program.unit(&job.recipe.flags) {
            Ok(unit) => unit,
            Err(error) => return Ok(Outcome::Rejected { diagnostics: vec![*error] }),
        };
        if job.device.is_offline {
            return self.attempt_offline(job, &unit);
        }
        let (identity, driver) = (&job.device.identity, drivers::of(&job.device.identity));
        let accumulates = driver.exports_its_cache();
        let own_cache =
            (accumulates && job.driver_cache.is_none()).then(scratch_folder).transpose()?;
        let driver_cache =
            job.driver_cache.filter(|_| accumulates).or(own_cache.as_ref().map(Scratch::path));
        let compile = |pass: Option<&ExportPass>, seed: Option<&[u8]>| {
            let request = Request::Compile {
                label: Blob(format::seal_label(&job.label())),
                text: Blob(unit.text.clone()),
                options: job.recipe.flags.options(),
                seed: seed.map(|seed| Blob(seed.to_vec())),
                architectures: job.architectures.clone(),
            };
            self.pool.ask(
                identity,
                Surroundings { driver_cache, pass, ..job.surroundings() },
                &request,
            )
        };

        let (log, entry, mut remarks) = match compile(None, job.earlier.filter(|_| accumulates))? {
            Reply::Compiled { log, entry, remarks } => (log, entry, remarks),
            Reply::Rejected { log } => {
                return self.judge_rejection(job, read_log(&log, &unit, true));
            }
            _ => return Err(Fault::Garbled),
        };
        let diagnostics = read_log(&log, &unit, false);
        let Some(mut entry) = entry else {
            return Ok(Outcome::Compiled { entry: None, diagnostics, remarks });
        };
        if accumulates {
            let kernels = format::open_code(&entry.0, 0).map_err(|_| Fault::Garbled)?.kernels;
            for pass in &driver.export_passes(
                &job.recipe.label.work_group_sizes,
                &kernels,
                &job.device.info,
            ) {
                match compile(Some(pass), None) {
                    Ok(Reply::Compiled { entry: Some(richer), .. }) => entry = richer,
                    Ok(_) => {
                        remarks.push(format!("the launch shape {} did not compile", pass.value))
                    }
                    Err(fault) if fault.is_lasting() => return Err(fault),
                    Err(fault) => remarks
                        .push(format!("the launch shape {} is left out: {fault}", pass.value)),
                }
            }
        }
        let unannotated = format::peek_entry(&entry.0).map_err(|_| Fault::Garbled)?.label.notes;
        let mut notes = unannotated.clone();
        unit.annotate(&mut notes, &diagnostics);
        if notes != unannotated {
            let mut whole = format::open_entry(&entry.0).map_err(|_| Fault::Garbled)?;
            whole.label.notes = notes;
            entry = Blob(format::seal_entry(&whole));
        }
        let entry = self.prove(job, entry, &mut remarks)?;
        Ok(Outcome::Compiled { entry: Some(entry), diagnostics, remarks })
    }

    /// Makes the code that the real GPU would, under the job's portable label.
    fn attempt_offline(&self, job: &Job<'_>, unit: &Unit) -> Result<Outcome, Fault> {
        let (LocalDevice { identity, info, .. }, flags) = (job.device, &job.recipe.flags);
        let (macros, mut label) = (RealMacros::of(identity), job.label());
        match macros.answers(&device_questions(unit.walk()), flags.option_list(), &info.extensions)
        {
            Ok(answers) => label.notes.answers = answers,
            Err(why) => return Ok(Outcome::LeftOut { why: format!("left out, because {why}") }),
        }
        let request = Request::Compile {
            label: Blob(format::seal_label(&Label {
                target: Target::Device(identity.clone()),
                ..label.clone()
            })),
            text: Blob([macros.prologue(flags.option_list()).as_bytes(), &unit.text].concat()),
            options: flags.options(),
            seed: None,
            architectures: Architectures::Own,
        };
        let (log, entry, remarks) = match self.pool.ask(identity, job.surroundings(), &request)? {
            Reply::Compiled { log, entry, remarks } => (log, entry, remarks),
            Reply::Rejected { log } => {
                return self.judge_rejection(job, read_log(&log, unit, true));
            }
            _ => return Err(Fault::Garbled),
        };
        let diagnostics = read_log(&log, unit, false);
        unit.annotate(&mut label.notes, &diagnostics);
        let relabel = |sealed: Blob| {
            let mut entry = format::open_entry(&sealed.0).map_err(|_| Fault::Garbled)?;
            entry.codes.iter_mut().for_each(|code| code.kind.format = Format::AmdElf);
            Ok::<_, Fault>(Blob(format::seal_entry(&Entry { label, ..entry })))
        };
        Ok(Outcome::Compiled { entry: entry.map(relabel).transpose()?, diagnostics, remarks })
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
            let request = Request::Check {
                device: job.device.identity.clone(),
                text: Blob(TRIVIAL.to_vec()),
                options: String::new(),
            };
            if let Reply::Rejected { log } =
                self.pool.ask(&job.device.identity, job.surroundings(), &request)?
            {
                return Err(Fault::CompilesNothing(format!("{log:.600}")));
            }
        }
        Ok(Outcome::Rejected { diagnostics })
    }

    /// Keeps the codes that load again, away from the driver cache that they came from. Those for
    /// other architectures cannot be tried here.
    fn prove(&self, job: &Job<'_>, entry: Blob, remarks: &mut Vec<String>) -> Result<Blob, Fault> {
        let kinds = format::peek_entry(&entry.0).map_err(|_| Fault::Garbled)?.codes;
        let own: Vec<usize> =
            (0..kinds.len()).filter(|&code| kinds[code].architecture.is_none()).collect();
        let (mut refused, mut refusals) = (Vec::new(), Vec::new());
        for &code in &own {
            let request =
                Request::Load { entry: entry.clone(), code, options: job.recipe.flags.options() };
            match self.pool.ask(&job.device.identity, job.surroundings(), &request) {
                Ok(_) => {}
                Err(fault) if fault.is_lasting() => return Err(fault),
                Err(fault) => {
                    refused.push(kinds[code].format);
                    refusals.push(Fault::DoesNotLoad(kinds[code].format, fault.into()));
                }
            }
        }
        if refused.is_empty() {
            return Ok(entry);
        } else if refused.len() == own.len() {
            return Err(Fault::NothingLoads(refusals));
        }
        remarks.extend(refusals.iter().map(ToString::to_string));
        let mut rest = format::open_entry(&entry.0).map_err(|_| Fault::Garbled)?;
        rest.codes.retain(|code| !refused.contains(&code.kind.format));
        Ok(Blob(format::seal_entry(&rest)))
    }
}
