//! Deciding what must be compiled, and compiling it. Content decides, never a timestamp.

use crate::offline::Toolchain;
use crate::prebuilt::{Fitting, Shelf};
use crate::sources::pack::Packed;
use clkernel_core::digest::Digest;
use clkernel_core::drivers::Architectures;
use clkernel_core::format;
use clkernel_core::format::envelope::{self, Kind, Record};
use clkernel_core::model::flags::BadSetting;
use clkernel_core::program::{Program, Recipe};
use clkernel_core::storage::store::Store;
use clkernel_core::wire::{Blob, Wire};
use clkernel_core::workers::{Job, LocalDevice, Outcome, Runner, run_all};
use std::time::{Duration, Instant};

/// What compiles a task.
#[derive(Clone, Copy)]
pub enum Compiler<'a> {
    Driver(&'a LocalDevice),
    Offline(&'a Toolchain),
}

/// Where an outcome came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Provenance {
    Compiled(Duration),
    Store,
    Prebuilt,
}

/// One variant of one program, for one target.
pub struct Task<'a> {
    pub program: usize,
    pub variant: usize,
    pub compiler: Compiler<'a>,
    pub recipe: Recipe,
}

pub struct Done<'a> {
    pub task: Task<'a>,
    pub outcome: Outcome,
    pub provenance: Provenance,
}

pub struct Jobs<'a> {
    pub programs: &'a [Program<'a>],
    pub packed: &'a [Packed],
    pub shelf: &'a Shelf,
    pub store: &'a Store,
    pub timeout: Duration,
    pub lanes: usize,
}

impl<'a> Jobs<'a> {
    /// Every task's outcome, in the order of the programs and their variants.
    pub fn run(&self, compilers: &[Compiler<'a>]) -> Result<Vec<Done<'a>>, BadSetting> {
        let (mut done, mut todo) = (Vec::new(), Vec::new());
        let tasks = self.tasks(compilers)?;
        // Checksums are slow in a build script, which is not optimised.
        let known = run_all(&tasks, self.lanes, |task| self.known(task), |_, _| {});
        for (order, (task, known)) in tasks.into_iter().zip(known).enumerate() {
            match known {
                Some((outcome, provenance)) => {
                    done.push((order, Done { task, outcome, provenance }))
                }
                None => todo.push((order, task)),
            }
        }
        // The longest first, so that no core is left waiting for one at the end.
        todo.sort_by_key(|(_, task)| std::cmp::Reverse(self.packed[task.program].weight));
        let runner = Runner::new(self.timeout);
        let (total, mut finished) = (todo.len(), 0);
        // cargo shows standard error as it comes with `-vv`.
        let work = |(_, task): &(usize, Task<'_>)| {
            eprintln!("clkernel: compiling {}", task.recipe.label.title());
            let started = Instant::now();
            (self.compile(task, &runner), started.elapsed())
        };
        let results = run_all(&todo, self.lanes, work, |(_, task), (_, took)| {
            finished += 1;
            eprintln!(
                "clkernel: [{finished}/{total}] {} took {:.1} s",
                task.recipe.label.title(),
                took.as_secs_f64()
            );
        });
        for ((order, task), (outcome, took)) in todo.into_iter().zip(results) {
            done.push((order, Done { task, outcome, provenance: Provenance::Compiled(took) }));
        }
        done.sort_by_key(|(order, _)| *order);
        Ok(done.into_iter().map(|(_, done)| done).collect())
    }

    fn tasks(&self, compilers: &[Compiler<'a>]) -> Result<Vec<Task<'a>>, BadSetting> {
        let mut tasks = Vec::new();
        for (index, program) in
            self.programs.iter().enumerate().filter(|(_, program)| !program.config.source_only)
        {
            for (variant, settings) in program.config.variants.iter().enumerate() {
                for &compiler in compilers {
                    let recipe = match compiler {
                        Compiler::Driver(device) => {
                            program.recipe_for(settings, &device.identity)?
                        }
                        Compiler::Offline(toolchain) => {
                            program.recipe(settings, toolchain.target())?
                        }
                    };
                    tasks.push(Task { program: index, variant, compiler, recipe });
                }
            }
        }
        Ok(tasks)
    }

    fn prebuilt(&self, task: &Task<'_>) -> Option<&'a Fitting> {
        task.recipe.stored_labels().find_map(|label| self.shelf.fitting.get(&format::key(&label)))
    }

    /// Covers everything that the outcome depends on, which is more than the entry's key does.
    fn stored_name(&self, task: &Task<'_>) -> Digest {
        let tools = if let Compiler::Offline(toolchain) = task.compiler {
            toolchain.fingerprint()
        } else {
            ""
        };
        let seed = self.prebuilt(task).map(|entry| envelope::id_of(&entry.bytes)).encode();
        let (label, version) = (format::seal_label(&task.recipe.label), env!("CARGO_PKG_VERSION"));
        Digest::of_values("outcome", &[&label, tools.as_bytes(), &seed, version.as_bytes()])
    }

    fn known(&self, task: &Task<'_>) -> Option<(Outcome, Provenance)> {
        if let Some(entry) =
            self.prebuilt(task).filter(|entry| entry.label.covers(&task.recipe.label))
        {
            let outcome = Outcome::Compiled {
                entry: Some(Blob(entry.bytes.clone())),
                diagnostics: Vec::new(),
                remarks: Vec::new(),
            };
            return Some((outcome, Provenance::Prebuilt));
        }
        let bytes = self.store.get(self.stored_name(task), |_| Ok(())).ok()?;
        let body = Record::of_kind(Kind::Outcome, &bytes).ok()?.body().ok()?;
        Some((Outcome::decode(&body).ok()?, Provenance::Store))
    }

    fn compile(&self, task: &Task<'_>, runner: &Runner) -> Outcome {
        let program = &self.programs[task.program];
        let outcome = match task.compiler {
            Compiler::Offline(toolchain) => toolchain.compile(program, &task.recipe, self.timeout),
            Compiler::Driver(device) => runner.run(&Job {
                program,
                recipe: task.recipe.clone(),
                device,
                earlier: self.prebuilt(task).map(|entry| &entry.bytes[..]),
                architectures: &Architectures::Own,
                driver_cache: None,
            }),
        };
        // Only what the same input would give again. A crash or a full disk gets another try.
        let is_repeatable = match &outcome {
            Outcome::Compiled { remarks, .. } => remarks.is_empty(),
            Outcome::Rejected { diagnostics } => {
                diagnostics.iter().any(|diagnostic| diagnostic.location.is_some())
            }
            Outcome::LeftOut { .. } => true,
            Outcome::Failed { .. } => false,
        };
        if is_repeatable {
            // Without the store, the next build is only slower.
            let _ = self.store.put(
                self.stored_name(task),
                &envelope::seal(envelope::LATEST, Kind::Outcome, &outcome.encode()),
            );
        }
        outcome
    }
}
