//! `record`: running an executable, then making entries for what it loaded.
//!
//! The run notes each load through `CLKERNEL_RECORD`, and PoCL leaves the launches' shapes in a
//! cache folder of ours. Exporting from that folder afterwards gets every shape, even if the
//! program was dropped before its launches, or never.

use crate::Failure;
use crate::capture::{Task, make_entries, sound_programs};
use crate::devices::Local;
use crate::executable::{self, Contents};
use clkernel_core::drivers::pocl;
use clkernel_core::model::entry::{Label, Target};
use clkernel_core::storage::prebuilt;
use clkernel_core::workers::scratch_folder;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

pub fn run(path: &Path, out: &Path, arguments: &[OsString]) -> Result<(), Failure> {
    let bytes = executable::read(path)?;
    let contents = Contents::scan(&bytes);
    let programs = sound_programs(&contents, path)?;
    let local = Local::require()?;
    let (notes, driver_cache) = (scratch_folder()?, scratch_folder()?);

    let cannot_run = |error| format!("cannot run {}: {error}", path.display());
    let mut command = Command::new(std::path::absolute(path).map_err(cannot_run)?);
    command
        .args(arguments)
        .env("CLKERNEL_RECORD", notes.path())
        .env(pocl::CACHE_VARIABLE, driver_cache.path());
    for name in pocl::HARMFUL_VARIABLES {
        command.env_remove(name);
    }
    let status = command.status().map_err(cannot_run)?;
    if !status.success() {
        return Err(format!("{} failed ({status}), so nothing was recorded", path.display()).into());
    }

    let files = std::fs::read_dir(notes.path()).into_iter().flatten().flatten();
    let mut tasks = Vec::new();
    for label in files.filter_map(|file| Label::peek(&prebuilt::read(&file.path()).ok()?).ok()) {
        let Target::Device { identity } = &label.target else { continue };
        let device = local.devices.iter().find(|device| device.identity == *identity);
        let program = programs.iter().find(|program| program.gives(&label.variant, &label));
        match program.zip(device) {
            Some((program, device)) => {
                let mut recipe = program.recipe_for(&label.variant, identity)?;
                recipe.label.recorded = true;
                tasks.push(Task { program, recipe, device });
            }
            None => eprintln!(
                "warning: {} on {identity} is left out: it is not this executable's, or not a selected device",
                label.program
            ),
        }
    }
    if tasks.is_empty() {
        return Err(format!("that run of {} loaded no program", path.display()).into());
    }
    make_entries(&tasks, &contents, &local, out, Some(driver_cache.path()))
}
