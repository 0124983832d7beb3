//! `CLKERNEL_RECORD`: writing what a real run used into a folder for `.prebuilt`.

use crate::environment::report;
use crate::handles::Handles;
use crate::load::Load;
use crate::{Program, source_build};
use clkernel_core::compile;
use clkernel_core::storage::prebuilt;
use std::path::Path;

/// When an entry is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// Right after the load, in case the program is never dropped.
    Load,
    /// When the last clone is dropped: only now does PoCL have the launches' shapes.
    Drop,
}

/// Writes an entry for each of the load's devices. Trouble is logged; it never fails the run.
pub fn record(program: &Program, handles: &Handles, folder: &Path, moment: Moment) {
    let table = program.table();
    let Ok(load) = Load::new(program, &table, handles) else { return };
    let _exclusive = load.exclusive();
    for group in &load.groups {
        let has_shapes = group.identity.driver().has_launch_shapes;
        let earlier = prebuilt::get(folder, group.recipe.label.key());
        if earlier.is_some() && (moment == Moment::Load || !has_shapes) {
            continue;
        }
        // Loading the earlier binary puts its shapes back into the folder that PoCL exports from.
        let seed =
            earlier.as_ref().and_then(|entry| entry.codes.first()).zip(group.devices.first());
        let _seed = seed.map(|(code, &device)| {
            compile::from_code(load.context, &[(device, code)], &group.recipe.flags.options(), &[])
        });
        // A new program, because PoCL exports each program only once.
        let written = source_build::entry_for(&load, group)
            .map_err(|error| error.to_string())
            .and_then(|mut entry| {
                entry.label.recorded = true;
                entry.label.work_group_sizes =
                    earlier.map(|entry| entry.label.work_group_sizes).unwrap_or_default();
                prebuilt::put(folder, &entry)
            });
        let (name, device) = (program.name(), &group.identity.device);
        match written {
            Ok(path) => report(
                log::Level::Info,
                format_args!("{name} on {device}: recorded in {}", path.display()),
            ),
            Err(why) => {
                report(log::Level::Warn, format_args!("{name} on {device}: not recorded: {why}"))
            }
        }
    }
}
