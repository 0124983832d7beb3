//! `capture`: compiling an executable's programs for the local devices.

use crate::compiling::{Batch, Task};
use crate::executable;
use crate::failure::Failure;
use crate::machine::Machine;
use cargo_clkernel::scan;
use clkernel_build::drivers::{Architectures, amd};
use clkernel_core::digest::Digest;
use clkernel_core::drivers::{hardware, nvidia};
use clkernel_core::format;
use clkernel_core::model::{Label, Target};
use std::collections::{HashMap, HashSet};
use std::path::Path;

/// Reads the value of `--architectures`.
pub fn parse_architectures(list: &str) -> Result<Architectures, &'static str> {
    let names: Vec<String> = list.split(',').map(|name| name.trim().to_lowercase()).collect();
    if names == ["all"] {
        Ok(Architectures::All)
    } else if names.iter().all(|name| nvidia::capability(name).is_some() || amd::is_name(name)) {
        Ok(Architectures::Named(names))
    } else {
        Err("use `all`, or a list such as `sm_75,sm_86` or `gfx90a,rdna3`")
    }
}

pub fn run(path: &Path, out: &Path, architectures: &Architectures) -> Result<(), Failure> {
    let bytes = executable::read(path)?;
    let contents = scan::scan(&bytes);
    let programs = executable::sound_programs(&contents, path)?;
    let machine = Machine::for_compiling(architectures)?;

    // What a run on some other device asked for is worth having on this one too.
    let mut recorded: HashMap<Digest, Vec<&Label>> = HashMap::new();
    for label in
        contents.entries.iter().map(|entry| &entry.summary.label).filter(|label| label.recorded)
    {
        recorded.entry(label.source).or_default().push(label);
    }
    let (mut tasks, mut keys) = (Vec::new(), HashSet::new());
    for program in &programs {
        let (config, selection) = (&program.config, machine.selection.of(&program.config));
        if config.has_device_variants {
            eprintln!(
                "note: {} takes defines from the device, which only `record` can ask for",
                program.manifest.name
            );
        }
        let planned =
            config.variants.iter().filter(|_| !config.source_only).map(|variant| (variant, None));
        let recorded = recorded
            .get(&program.manifest.source)
            .into_iter()
            .flatten()
            .map(|&label| (&label.variant, Some(label)));
        for (variant, asked) in planned.chain(recorded) {
            for device in machine
                .devices
                .iter()
                .filter(|it| it.identity.is_complete() && selection.has(&it.identity))
                .chain(&machine.offline)
            {
                let mut recipe = program.recipe(variant, device.target())?;
                recipe.label.recorded = asked.is_some();
                // Tuned values are worth a binary only on the hardware that they are for.
                if let Some(Label { target: Target::Device(tuned_on), notes, .. }) = asked
                    && let Some(tuned) = &notes.tuned
                {
                    if hardware(tuned_on) != hardware(&device.identity) {
                        continue;
                    }
                    recipe.label.notes_mut().tuned = Some(tuned.clone());
                }
                if config.missing_extension(variant, &device.info).is_none()
                    && keys.insert(format::key(&recipe.label))
                {
                    tasks.push(Task { program, recipe, device });
                }
            }
        }
    }
    if tasks.is_empty() {
        return Err(Failure::NothingToCapture(path.to_owned()));
    }
    Batch { contents: &contents, machine: &machine, out, driver_cache: None, architectures }
        .run(&tasks)
}
