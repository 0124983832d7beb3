//! Running the tasks whose outcome is not known yet.

use super::attempt::{Attempt, Provenance, Purpose};
use super::outcomes;
use super::task::{Compiler, Task};
use super::tasks::Subject;
use crate::drivers::Architectures;
use crate::prebuilt::{Fitting, PrebuiltEntries, stored_labels};
use crate::workers::{Job, Outcome, Runner, run_all};
use clkernel_core::digest::Digest;
use clkernel_core::format;
use clkernel_core::lists::sort_by;
use clkernel_core::storage::Store;
use clkernel_core::wire::Blob;
use std::time::{Duration, Instant};

pub struct Jobs<'a> {
    pub subjects: &'a [Subject<'a>],
    pub prebuilt: &'a PrebuiltEntries,
    pub store: &'a Store,
    pub timeout: Duration,
    /// How many compiles may run at once.
    pub lanes: usize,
}

impl<'a> Jobs<'a> {
    /// Every task's outcome, in the tasks' order.
    pub fn run(&self, tasks: Vec<Task<'_>>) -> Vec<Attempt> {
        // Checksums are slow in a build script, which is not optimised.
        let mut results = run_all(&tasks, self.lanes, |task| self.known(task), |_, _| {});
        let mut todo: Vec<usize> = (0..tasks.len()).filter(|&at| results[at].is_none()).collect();
        // The longest first, so that no core is left waiting for one at the end.
        let weight = |at: &usize| self.subjects[tasks[*at].program].packed.weight;
        sort_by(&mut todo, |a, b| weight(b).cmp(&weight(a)));

        let runner = Runner::new(self.timeout);
        let (total, mut finished) = (todo.len(), 0);
        // cargo shows standard error as it comes with `-vv`.
        let work = |&at: &usize| {
            eprintln!("clkernel: compiling {}", tasks[at].title());
            let started = Instant::now();
            (self.compile(&tasks[at], &runner), started.elapsed())
        };
        let compiled = run_all(&todo, self.lanes, work, |&at, (_, took)| {
            finished += 1;
            let (title, seconds) = (tasks[at].title(), took.as_secs_f64());
            eprintln!("clkernel: [{finished}/{total}] {title} took {seconds:.1} s");
        });
        for (at, (outcome, took)) in todo.into_iter().zip(compiled) {
            results[at] = Some((outcome, Provenance::Compiled(took)));
        }
        let results = tasks.into_iter().zip(results.into_iter().flatten());
        results.map(|(task, (outcome, provenance))| task.done(outcome, provenance)).collect()
    }

    fn prebuilt(&self, task: &Task<'_>) -> Option<&'a Fitting> {
        let mut labels = stored_labels(&task.recipe).filter(|_| task.purpose() == Purpose::Entry);
        labels.find_map(|label| self.prebuilt.fitting.get(&format::key(&label)))
    }

    fn stored_name(&self, task: &Task<'_>) -> Digest {
        outcomes::name(task, self.prebuilt(task).map(|entry| format::id_of(&entry.bytes)))
    }

    fn known(&self, task: &Task<'_>) -> Option<(Outcome, Provenance)> {
        match self.prebuilt(task).filter(|entry| entry.label.covers(&task.recipe.label)) {
            Some(entry) => {
                let entry = Some(Blob(entry.bytes.clone()));
                let outcome =
                    Outcome::Compiled { entry, diagnostics: Vec::new(), remarks: Vec::new() };
                Some((outcome, Provenance::Prebuilt))
            }
            None => Some((outcomes::get(self.store, self.stored_name(task))?, Provenance::Store)),
        }
    }

    fn compile(&self, task: &Task<'_>, runner: &Runner) -> Outcome {
        let (program, recipe) = (self.subjects[task.program].program, &task.recipe);
        let job = |device| Job {
            program,
            recipe: recipe.clone(),
            device,
            earlier: self.prebuilt(task).map(|entry| &entry.bytes[..]),
            architectures: (task.purpose() == Purpose::Entry).then_some(&Architectures::Own),
            driver_cache: None,
        };
        let outcome = match task.compiler {
            Compiler::Driver(device) | Compiler::DriverCheck(device) => runner.run(&job(device)),
            Compiler::Offline(toolchain) => {
                toolchain.compile(program, recipe, runner, self.timeout)
            }
            Compiler::ClangCheck(checker) => checker.check(program, &recipe.flags, self.timeout),
        };
        outcomes::put(self.store, self.stored_name(task), &outcome, task, program);
        outcome
    }
}
