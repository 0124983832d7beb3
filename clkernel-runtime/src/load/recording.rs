//! `CLKERNEL_RECORD`: writing what a real run used into a folder for `.prebuilt`.

use super::destination::Destination;
use super::group::DeviceGroup;
use super::source;
use super::write_back::{EXPORTING, at_most_one_crash};
use crate::environment::report;
use crate::error::Fault;
use crate::reason::NotWritten;
use crate::request::LoadRequest;
use clkernel_core::drivers::{self, Purpose};
use clkernel_core::program::EmbeddedProgram;
use clkernel_core::storage::Mark;
use clkernel_core::storage::prebuilt::{self, WriteError};
use clkernel_core::{env, format};
use std::path::{Path, PathBuf};

/// When an entry is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// Right after the load, in case the program is never dropped.
    Load,
    /// When the last clone is dropped: only now has the driver compiled for the launches.
    Drop,
}

#[derive(Debug, thiserror::Error)]
enum NotRecorded {
    #[error(transparent)]
    Build(#[from] Fault),
    #[error(transparent)]
    Export(#[from] NotWritten),
    #[error(transparent)]
    Write(#[from] WriteError),
}

/// Writes an entry for each group. Trouble is logged; it never fails the run.
pub fn record(request: &LoadRequest, destination: &Destination, folder: &Path, moment: Moment) {
    let Ok(fetched) = request.source.fetch() else { return };
    let Ok(program) = fetched.open(request.adapter) else { return };
    let _exclusive = destination.exclusive();
    for group in &destination.groups {
        let (name, device) = (request.name, &group.identity.device);
        match record_group(destination, group, &program, folder, moment) {
            Ok(None) => {}
            Ok(Some(path)) => report(
                log::Level::Info,
                format_args!("{name} on {device}: recorded in {}", path.display()),
            ),
            Err(why) => {
                report(log::Level::Warn, format_args!("{name} on {device}: not recorded: {why}"))
            }
        }
    }
}

fn record_group(
    destination: &Destination,
    group: &DeviceGroup,
    program: &EmbeddedProgram<'_>,
    folder: &Path,
    moment: Moment,
) -> Result<Option<PathBuf>, NotRecorded> {
    let mut label = group.recipe.label.clone();
    label.recorded = true;
    label.work_group_sizes.clear();
    // The command compiles in workers what it can find in the executable, and needs only a note.
    if label.package.is_some() && env::os(prebuilt::LABELS_ONLY_VARIABLE).is_some() {
        prebuilt::put(folder, &label, &format::seal_label(&label))?;
        return Ok(None);
    }
    let earlier = prebuilt::get(folder, &label);
    let earlier = earlier.as_deref().and_then(|bytes| format::open_code(bytes, 0).ok());
    if earlier
        .as_ref()
        .is_some_and(|it| label.notes.tuned.is_none() || it.label.notes.tuned == label.notes.tuned)
        && (moment == Moment::Load || !drivers::of(&group.identity).compiles_at_launch)
    {
        return Ok(None);
    }
    // Loading the earlier binary puts its code back into the folder that the driver exports from.
    let seed = earlier.as_ref().and_then(|entry| entry.codes.first());
    let _seed = seed.map(|code| destination.load(&[(group, code)], &[], Purpose::Recording));
    if let Some(entry) = &earlier {
        label.work_group_sizes.extend_from_slice(&entry.label.work_group_sizes);
    }

    // If this fails, writing the entry says why.
    let _ = std::fs::create_dir_all(folder);
    let mark = Mark::new(folder, format::key(&label), EXPORTING);
    // A new program, because a driver may export each program only once.
    let entry = at_most_one_crash(&group.identity, mark, || {
        source::entry_for(destination.context, group, program)
    })??;
    label.notes = entry.label.notes.clone();
    Ok(Some(prebuilt::put(folder, &label, &format::seal_as(&label, &entry.kernels, &entry.codes))?))
}
