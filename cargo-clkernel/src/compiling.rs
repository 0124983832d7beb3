//! Compiling entries into a prebuilt folder, for `capture` and `record`.

use crate::failure::Failure;
use crate::machine::Machine;
use crate::output::{entries, say, size};
use cargo_clkernel::scan::Contents;
use clkernel_build::drivers::{Architectures, nvidia};
use clkernel_build::prebuilt::{check_revision, stored_labels};
use clkernel_build::reach::device_questions;
use clkernel_build::workers::{Job, LocalDevice, Outcome, Runner, run_all};
use clkernel_core::digest::Digest;
use clkernel_core::model::Summary;
use clkernel_core::program::{EmbeddedProgram, Recipe};
use clkernel_core::storage::prebuilt;
use clkernel_core::{drivers, format};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::time::{Duration, Instant};

/// One entry to make.
pub struct Task<'a> {
    pub program: &'a EmbeddedProgram<'a>,
    pub recipe: Recipe,
    pub device: &'a LocalDevice,
}

/// What all tasks of one command share.
pub struct Batch<'a> {
    pub contents: &'a Contents<'a>,
    pub machine: &'a Machine,
    pub out: &'a Path,
    /// The drivers' own cache, as a recorded run left it.
    pub driver_cache: Option<&'a Path>,
    pub architectures: &'a Architectures,
}

#[derive(Debug, thiserror::Error)]
enum Done {
    #[error("{} in {:.1} s", size(*.0 as u64), .1.as_secs_f64())]
    /// With the warnings about it.
    Written(usize, Duration, Vec<String>),
    #[error("is there already")]
    Present,
    #[error("has no kernel")]
    NoKernel,
    #[error("left out")]
    LeftOut(String),
    #[error("failed\n{0}")]
    Failed(String),
}

impl Batch<'_> {
    /// Compiles the tasks and writes each entry as it is done.
    pub fn run(&self, tasks: &[Task<'_>]) -> Result<(), Failure> {
        std::fs::create_dir_all(self.out).map_err(Failure::cannot("create", self.out))?;
        let embedded: HashMap<Digest, &[u8]> = self
            .contents
            .entries
            .iter()
            .map(|entry| (format::key(&entry.summary.label), entry.bytes))
            .collect();
        let (runner, total, mut finished) = (Runner::new(self.machine.timeout), tasks.len(), 0);
        let lanes = std::thread::available_parallelism().map_or(1, usize::from);
        let results = run_all(
            tasks,
            lanes,
            |task| self.make(task, &embedded, &runner),
            |task, done| {
                finished += 1;
                eprintln!("[{finished}/{total}] {}: {done}", task.recipe.label.title());
            },
        );
        warn_once_for_each_reason(tasks, &results);
        let count = |is_counted: fn(&&Done) -> bool| results.iter().filter(is_counted).count();
        let present = match count(|done| matches!(done, Done::Present)) {
            0 => String::new(),
            present => format!("; kept {} that fit already", entries(present)),
        };
        say(format!(
            "wrote {} to {}{present}",
            entries(count(|done| matches!(done, Done::Written(..)))),
            self.out.display()
        ))?;
        match count(|done| matches!(done, Done::Failed(_))) {
            0 if self.machine.has_gaps => Err(Failure::DriverFailed),
            0 => Ok(()),
            failed => Err(Failure::Compiles { failed, total }),
        }
    }

    fn make(&self, task: &Task<'_>, embedded: &HashMap<Digest, &[u8]>, runner: &Runner) -> Done {
        let (Task { program, recipe, device }, started) = (task, Instant::now());
        let usable = || {
            stored_labels(recipe)
                .filter(|label| check_revision(program, &label.variant, label).is_ok())
        };
        let stored = usable().find_map(|label| prebuilt::get(self.out, &label));
        let summary = stored.as_ref().and_then(|bytes| format::peek_entry(bytes).ok());
        let (architectures, warning) = self.architectures_for(task, summary.as_ref());
        if summary.as_ref().is_some_and(|it| self.is_enough(it, task, &architectures)) {
            return Done::Present;
        }
        eprintln!("compiling {}", recipe.label.title());
        let earlier = stored
            .as_deref()
            .or_else(|| usable().find_map(|label| embedded.get(&format::key(&label)).copied()));
        let job = Job {
            program,
            recipe: recipe.clone(),
            device,
            earlier,
            driver_cache: self.driver_cache,
            architectures: Some(&architectures),
        };
        match runner.run(&job) {
            Outcome::Compiled { entry: None, .. } => Done::NoKernel,
            Outcome::Compiled { entry: Some(entry), mut remarks, .. } => {
                if let Err(error) = prebuilt::put(self.out, &recipe.label, &entry.0) {
                    return Done::Failed(error.to_string());
                }
                // An entry of format 1 has another name than the one that replaces it.
                let replaced = summary.filter(|it| it.label.revision != recipe.label.revision);
                replaced
                    .inspect(|it| drop(std::fs::remove_file(prebuilt::path(self.out, &it.label))));
                remarks.extend(warning);
                Done::Written(entry.0.len(), started.elapsed(), remarks)
            }
            Outcome::Rejected { diagnostics } => Done::Failed(
                diagnostics.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"),
            ),
            Outcome::LeftOut { why } => Done::LeftOut(why),
            Outcome::Failed { why } => Done::Failed(why),
        }
    }

    /// Whether a stored entry has all that compiling again would give. Not every driver compiles
    /// to the same bytes twice, and users commit these files.
    fn is_enough(&self, stored: &Summary, task: &Task<'_>, architectures: &Architectures) -> bool {
        let wanted = &task.recipe.label;
        let has = |name: &String| {
            stored.codes.iter().any(|code| {
                code.architecture.as_ref().unwrap_or(&task.device.identity.architecture) == name
            })
        };
        let has_architectures = match architectures {
            Architectures::Own => true,
            Architectures::All => false,
            Architectures::Named(names) => names.iter().all(has),
        };
        let has_new_launches =
            self.driver_cache.is_some() && drivers::of(&task.device.identity).compiles_at_launch;
        stored.label.covers(wanted)
            && stored.label.recorded >= wanted.recorded
            && (wanted.notes.chosen.is_none() || wanted.notes.chosen == stored.label.notes.chosen)
            && (wanted.notes.tuned.is_none() || wanted.notes.tuned == stored.label.notes.tuned)
            && has_architectures
            && !has_new_launches
            && !drivers::is_superseded(&stored.label, &stored.codes)
    }

    /// The architectures to make code for, and why those that were asked for are not among them.
    /// An entry keeps those of the `stored` one that it replaces.
    fn architectures_for(
        &self,
        task: &Task<'_>,
        stored: Option<&Summary>,
    ) -> (Architectures, Option<String>) {
        let kept = stored.iter().flat_map(|it| &it.codes).filter_map(|it| it.architecture.clone());
        let mut names: BTreeSet<String> = kept.collect();
        match self.architectures {
            _ if !nvidia::is_a_card(&task.device.identity) => return (Architectures::Own, None),
            Architectures::Own if names.is_empty() => return (Architectures::Own, None),
            Architectures::Named(given) => names.extend(
                given.iter().filter(|it| drivers::nvidia::capability(it).is_some()).cloned(),
            ),
            Architectures::Own | Architectures::All => {}
        }
        // The source has been compiled with this card's answers.
        let mut questions = Vec::from_iter(device_questions(task.program, &task.recipe.flags));
        questions.retain(|question| drivers::nvidia::is_about_the_compiler(question));
        match self.architectures {
            _ if !questions.is_empty() => {
                let why =
                    "left out for other architectures, because the source asks about the compiler";
                (Architectures::Own, Some(format!("{why}: {}", questions.join(", "))))
            }
            Architectures::All => (Architectures::All, None),
            _ => (Architectures::Named(Vec::from_iter(names)), None),
        }
    }
}

fn warn_once_for_each_reason(tasks: &[Task<'_>], results: &[Done]) {
    let mut programs: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (task, done) in tasks.iter().zip(results) {
        let warnings = match done {
            Done::Written(.., warnings) => warnings,
            Done::LeftOut(why) => std::slice::from_ref(why),
            _ => &[],
        };
        for warning in warnings {
            programs.entry(warning).or_default().insert(&task.recipe.label.program);
        }
    }
    for (warning, programs) in programs {
        eprintln!("warning: {}: {warning}", Vec::from_iter(programs).join(", "));
    }
}
