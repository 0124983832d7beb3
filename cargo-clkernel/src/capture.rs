//! `capture`: compiling an executable's programs for the local devices.

use crate::Failure;
use crate::devices::Local;
use crate::executable::{self, Contents};
use crate::output::{entries, say, size};
use clkernel_core::model::entry::Entry;
use clkernel_core::program::{Program, Recipe};
use clkernel_core::storage::prebuilt;
use clkernel_core::workers::{Found, Job, Outcome, Runner, run_all};
use std::path::Path;
use std::time::Instant;

/// One entry to make.
pub struct Task<'a> {
    pub program: &'a Program<'a>,
    pub recipe: Recipe,
    pub device: &'a Found,
}

pub fn run(path: &Path, out: &Path) -> Result<(), Failure> {
    let bytes = executable::read(path)?;
    let contents = Contents::scan(&bytes);
    let programs = sound_programs(&contents, path)?;
    let local = Local::require()?;
    let mut tasks: Vec<Task<'_>> = Vec::new();
    for program in &programs {
        let labels = contents.entries.iter().map(|(entry, _)| &entry.label);
        // What a run on some other device asked for is worth having on this one too.
        let recorded =
            labels.filter(|label| label.recorded && label.source == program.manifest.source);
        let planned = program
            .config
            .variants
            .iter()
            .filter(|_| !program.config.source_only)
            .map(|variant| (variant, false));
        for (variant, is_recorded) in planned.chain(recorded.map(|label| (&label.variant, true))) {
            for device in local.devices.iter().filter(|device| device.identity.is_complete()) {
                let mut recipe = program.recipe_for(variant, &device.identity)?;
                recipe.label.recorded = is_recorded;
                if !tasks.iter().any(|task| {
                    task.recipe.label.input == recipe.label.input
                        && task.device.identity == device.identity
                }) {
                    tasks.push(Task { program, recipe, device });
                }
            }
        }
    }
    if tasks.is_empty() {
        return Err(format!(
            "the programs of {} are all source only; `record` captures what a run uses",
            path.display()
        )
        .into());
    }
    make_entries(&tasks, &contents, &local, out, None)
}

/// The executable's programs, unless any part of it is damaged.
pub fn sound_programs<'a>(
    contents: &'a Contents<'_>,
    path: &Path,
) -> Result<Vec<Program<'a>>, String> {
    let (programs, damage) = contents.programs(path)?;
    if damage.is_empty() { Ok(programs) } else { Err(executable::damaged(path, &damage)) }
}

/// Compiles the tasks and writes each entry as it is done.
pub fn make_entries(
    tasks: &[Task<'_>],
    contents: &Contents<'_>,
    local: &Local,
    out: &Path,
    driver_cache: Option<&Path>,
) -> Result<(), Failure> {
    std::fs::create_dir_all(out)
        .map_err(|error| format!("cannot create {}: {error}", out.display()))?;
    let runner = Runner::new(local.timeout);
    let work = |task: &Task<'_>| {
        eprintln!("compiling {}", task.recipe.label.title());
        let (key, started) = (task.recipe.label.key(), Instant::now());
        let stored = prebuilt::get(out, key);
        let embedded = || {
            contents.entries.iter().map(|(entry, _)| entry).find(|entry| entry.label.key() == key)
        };
        let earlier = stored.as_ref().or_else(embedded);
        let job = Job {
            program: task.program,
            recipe: task.recipe.clone(),
            device: task.device,
            earlier,
            driver_cache,
        };
        (write(runner.run(&job), out), started.elapsed())
    };
    let mut finished = 0;
    let lanes = std::thread::available_parallelism().map_or(1, usize::from);
    let results = run_all(tasks, lanes, work, |task, (result, took)| {
        finished += 1;
        let what = match result {
            Ok(Some(len)) => format!("{} in {:.1} s", size(*len), took.as_secs_f64()),
            Ok(None) => "has no kernel".to_owned(),
            Err(why) => format!("failed\n{why}"),
        };
        eprintln!("[{finished}/{}] {}: {what}", tasks.len(), task.recipe.label.title());
    });
    let written = results.iter().filter(|(result, _)| matches!(result, Ok(Some(_)))).count();
    say(format!("wrote {} to {}", entries(written), out.display()));
    match results.iter().filter(|(result, _)| result.is_err()).count() {
        0 if local.has_gaps => {
            Err("a driver failed, so its devices were not captured".to_owned().into())
        }
        0 => Ok(()),
        failed => Err(format!(
            "{failed} of {} compiles failed; CLKERNEL_DEVICES leaves a device out",
            tasks.len()
        )
        .into()),
    }
}

/// Writes an outcome's entry, if it has one, and gives its size.
fn write(outcome: Outcome, out: &Path) -> Result<Option<u64>, String> {
    match outcome {
        Outcome::Compiled { entry: None, .. } => Ok(None),
        Outcome::Compiled { entry: Some(bytes), remarks, .. } => {
            remarks.iter().for_each(|remark| eprintln!("warning: {remark}"));
            prebuilt::put(out, &Entry::open(&bytes.0).map_err(|flaw| flaw.to_string())?)?;
            Ok(Some(bytes.0.len() as u64))
        }
        Outcome::Rejected { diagnostics } => {
            Err(diagnostics.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))
        }
        Outcome::Failed { why } | Outcome::LeftOut { why } => Err(why),
    }
}
