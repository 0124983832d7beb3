//! `record`: running an executable, then making entries for what it loaded.
//!
//! The run notes each load through `CLKERNEL_RECORD`, and a driver that compiles at launch leaves
//! that code in a cache folder of ours. Exporting from that folder afterwards gets all of it,
//! even if the program was dropped before its launches, or never.

use crate::compiling::{Batch, Task};
use crate::executable;
use crate::failure::Failure;
use crate::machine::Machine;
use crate::output::{entries, say};
use cargo_clkernel::scan;
use clkernel_build::drivers::{self, Architectures};
use clkernel_build::workers::scratch_folder;
use clkernel_core::format;
use clkernel_core::model::Target;
use clkernel_core::storage::{files, prebuilt};
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

pub fn run(
    path: &Path,
    out: &Path,
    arguments: &[OsString],
    architectures: &Architectures,
) -> Result<(), Failure> {
    let bytes = executable::read(path)?;
    let contents = scan::scan(&bytes);
    let programs = match executable::sound_programs(&contents, path) {
        // All of its source may be made at run time.
        Err(Failure::NoProgram(_)) => Vec::new(),
        programs => programs?,
    };
    let machine = Machine::for_compiling(architectures)?;
    let (notes, driver_cache) = (scratch_folder()?, scratch_folder()?);

    let mut command =
        Command::new(std::path::absolute(path).map_err(Failure::cannot("run", path))?);
    command
        .args(arguments)
        .env("CLKERNEL_RECORD", notes.path())
        .env(prebuilt::LABELS_ONLY_VARIABLE, "1");
    drivers::use_cache_for_exports(&mut command, driver_cache.path());
    let status = command.status().map_err(Failure::cannot("run", path))?;
    if !status.success() {
        return Err(Failure::RunFailed(path.to_owned(), status));
    }

    let (mut tasks, mut copied) = (Vec::new(), 0);
    let listed = std::fs::read_dir(notes.path()).into_iter().flatten().flatten();
    for note in listed.filter_map(|file| files::read(&file.path()).ok()) {
        let Ok(label) = format::peek_entry(&note).map(|summary| summary.label) else { continue };
        let Target::Device(identity) = &label.target else { continue };
        let device = machine.devices.iter().find(|device| device.identity == *identity);
        let mut same_source =
            programs.iter().filter(|program| program.manifest.source == label.source);
        match (same_source.find(|program| program.gives(&label.variant, &label)), device) {
            (Some(program), Some(device)) => {
                let mut recipe = program.recipe_for(&label.variant, identity)?;
                recipe.label.recorded = true;
                recipe.label.notes = label.notes.clone();
                tasks.push(Task { program, recipe, device });
                // What the run asked of one of AMD's GPUs, it would ask of the others.
                for device in machine.offline.iter().filter(|it| {
                    it.identity.platform == identity.platform && label.notes.tuned.is_none()
                }) {
                    let mut recipe = program.recipe(&label.variant, device.target())?;
                    recipe.label.recorded = true;
                    tasks.push(Task { program, recipe, device });
                }
            }
            // Only the run had this source, so it made the whole entry.
            (None, Some(_)) if label.package.is_none() => {
                prebuilt::put(out, &label, &note)?;
                copied += 1;
            }
            _ => eprintln!(
                "warning: {} on {identity} is left out: it is not this executable's, or not a selected device",
                label.program
            ),
        }
    }
    if copied > 0 {
        say(format!("wrote {} of source made at run time to {}", entries(copied), out.display()))?;
    }
    match (tasks.is_empty(), copied) {
        (true, 0) => Err(Failure::NothingLoaded(path.to_owned())),
        (true, _) => Ok(()),
        _ => Batch {
            contents: &contents,
            machine: &machine,
            out,
            driver_cache: Some(driver_cache.path()),
            architectures,
        }
        .run(&tasks),
    }
}
