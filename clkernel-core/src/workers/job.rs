//! One program on one device, from its text to an entry that has been seen to load.

use super::probe::Found;
use super::process::{Fault, Surroundings, Worker, scratch_folder};
use super::protocol::{Reply, Request};
use crate::diagnostic::Diagnostic;
use crate::drivers::pocl;
use crate::include::read_log;
use crate::model::entry::{Code, Entry};
use crate::model::identity::Identity;
use crate::model::signature::Signature;
use crate::program::{Program, Recipe};
use crate::wire::Blob;
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

/// A worker is replaced after this many requests, because compilers leak.
const MAX_REQUESTS: usize = 64;

/// What to compile.
pub struct Job<'a> {
    /// The program.
    pub program: &'a Program<'a>,
    /// Its flags for this device, and its entry's label.
    pub recipe: Recipe,
    /// The device.
    pub device: &'a Found,
    /// An earlier entry of the same key, whose launch shapes are to be kept.
    pub earlier: Option<&'a Entry<'a>>,
    /// A PoCL cache folder that holds the shapes of a real run.
    pub driver_cache: Option<&'a Path>,
}

/// What compiling came to.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// It compiles.
    Compiled {
        /// The sealed entry; `None` if the program has no kernel.
        entry: Option<Blob>,
        /// The compiler's warnings.
        diagnostics: Vec<Diagnostic>,
        /// What went wrong without costing the entry.
        remarks: Vec<String>,
    },
    /// The compiler found fault with the program.
    Rejected {
        /// Its messages, at least one of them an error.
        diagnostics: Vec<Diagnostic>,
    },
    /// The driver or a tool failed, which says nothing about the program.
    Failed {
        /// How.
        why: String,
    },
    /// Portable code might not give a source build's results.
    LeftOut {
        /// Why.
        why: String,
    },
}
crate::wire_enum!(Outcome {
    0 => Compiled { entry, diagnostics, remarks },
    1 => Rejected { diagnostics },
    2 => Failed { why },
    3 => LeftOut { why },
});

/// Runs jobs, from any number of threads.
pub struct Runner {
    timeout: Duration,
    /// Idle workers, each with its device and the number of requests that it has served.
    idle: Mutex<Vec<(Identity, Worker, usize)>>,
    /// The devices that hung, and how. Waiting that long for every program would help nobody.
    hung: Mutex<Vec<(Identity, String)>>,
}

impl Runner {
    /// `timeout` is how long one driver call may take.
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, idle: Mutex::default(), hung: Mutex::default() }
    }

    /// Compiles, exports and proves one job.
    pub fn run(&self, job: &Job<'_>) -> Outcome {
        let identity = &job.device.identity;
        if let Some((_, why)) = lock(&self.hung).iter().find(|(hung, _)| hung == identity) {
            return Outcome::Failed { why: why.clone() };
        }
        self.attempt(job).unwrap_or_else(|Fault { why, is_hang }| {
            if is_hang {
                lock(&self.hung).push((identity.clone(), why.clone()));
            }
            Outcome::Failed { why }
        })
    }

    fn attempt(&self, job: &Job<'_>) -> Result<Outcome, Fault> {
        let unit = match job.program.unit(&job.recipe.flags) {
            Ok(unit) => unit,
            Err(error) => return Ok(Outcome::Rejected { diagnostics: vec![*error] }),
        };
        let has_shapes = job.device.identity.driver().has_launch_shapes;
        let own_cache =
            (has_shapes && job.driver_cache.is_none()).then(scratch_folder).transpose()?;
        let driver_cache = job
            .driver_cache
            .or(own_cache.as_ref().map(|folder| folder.path()))
            .filter(|_| has_shapes);
        let surroundings =
            Surroundings { icd: job.device.icd.as_deref(), driver_cache, shape: None };
        let compile = |seed: Option<&Code<'_>>| Request::Compile {
            device: job.device.identity.clone(),
            text: Blob(unit.text.clone()),
            options: job.recipe.flags.options(),
            seed: seed.map(|seed| Code::new(seed.format, seed.bytes.to_vec())),
        };

        let earlier = job.earlier.filter(|_| has_shapes);
        let first = self.ask(
            job.device,
            surroundings,
            &compile(earlier.and_then(|entry| entry.codes.first())),
        )?;
        let (log, kernels, mut codes, max_size) = match first {
            Reply::Compiled { log, kernels, codes, max_work_group_size } => {
                (log, kernels, codes, max_work_group_size)
            }
            Reply::Rejected { log } => {
                return Ok(Outcome::Rejected { diagnostics: read_log(&log, &unit, true) });
            }
            _ => return Err("the worker gave an unexpected reply".to_owned().into()),
        };
        let (diagnostics, mut remarks) = (read_log(&log, &unit, false), Vec::new());
        if kernels.is_empty() {
            return Ok(Outcome::Compiled { entry: None, diagnostics, remarks });
        }

        let mut label = job.recipe.label.clone();
        label.recorded |= job.earlier.is_some_and(|entry| entry.label.recorded);
        if has_shapes {
            let sizes = &job.program.config.work_group_sizes;
            label.work_group_sizes = earlier
                .iter()
                .flat_map(|entry| &entry.label.work_group_sizes)
                .chain(sizes)
                .copied()
                .collect();
            label.work_group_sizes.sort_unstable();
            label.work_group_sizes.dedup();
            for shape in pocl::shapes(sizes, &kernels, max_size) {
                match self.ask(
                    job.device,
                    Surroundings { shape: Some(&shape), ..surroundings },
                    &compile(None),
                ) {
                    Ok(Reply::Compiled { codes: richer, .. }) if !richer.is_empty() => {
                        codes = richer
                    }
                    Ok(_) => remarks.push(format!("the launch shape {shape} did not compile")),
                    Err(fault) if fault.is_hang => return Err(fault),
                    Err(fault) => {
                        remarks.push(format!("the launch shape {shape} is left out: {}", fault.why))
                    }
                }
            }
        }
        let codes = self.prove(job, codes, &kernels, &mut remarks)?;
        Ok(Outcome::Compiled {
            entry: Some(Blob(Entry { label, kernels, codes }.seal())),
            diagnostics,
            remarks,
        })
    }

    /// Keeps the codes that load again, away from the driver cache that they came from.
    fn prove(
        &self,
        job: &Job<'_>,
        codes: Vec<Code<'static>>,
        kernels: &[Signature],
        remarks: &mut Vec<String>,
    ) -> Result<Vec<Code<'static>>, Fault> {
        let surroundings =
            Surroundings { icd: job.device.icd.as_deref(), ..Surroundings::default() };
        let (mut proved, mut refusals) = (Vec::new(), Vec::new());
        for code in codes {
            let (device, options) = (job.device.identity.clone(), job.recipe.flags.options());
            let request =
                Request::Load { device, code: code.clone(), options, kernels: kernels.to_vec() };
            match self.ask(job.device, surroundings, &request) {
                Ok(_) => proved.push(code),
                Err(fault) if fault.is_hang => return Err(fault),
                Err(fault) => refusals.push(format!(
                    "the exported {} does not load again: {}",
                    code.format, fault.why
                )),
            }
        }
        if proved.is_empty() {
            return Err(refusals.join("; ").into());
        }
        remarks.extend(refusals);
        Ok(proved)
    }

    /// Asks an idle worker of this device, or a new one. PoCL's are never used twice:
    /// what it exports and loads depends on its process's past.
    fn ask(
        &self,
        device: &Found,
        surroundings: Surroundings<'_>,
        request: &Request,
    ) -> Result<Reply, Fault> {
        let mut idle = lock(&self.idle);
        let reused = idle
            .iter()
            .position(|(identity, ..)| *identity == device.identity)
            .map(|at| idle.swap_remove(at));
        drop(idle);
        let (mut worker, served) = match reused {
            Some((_, worker, served)) => (worker, served),
            None => (Worker::start(surroundings, self.timeout)?, 0),
        };
        let reply = worker.ask(request)?;
        if !device.identity.driver().has_launch_shapes && served < MAX_REQUESTS {
            lock(&self.idle).push((device.identity.clone(), worker, served + 1));
        }
        Ok(reply)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
