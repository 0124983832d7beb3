//! Building the source, and explaining it when that fails.

use super::destination::Destination;
use super::group::DeviceGroup;
use crate::error::{Cause, FailedBuild, Fault};
use clkernel_core::cl::{self, Context, Device};
use clkernel_core::compile::{self, Executable, ExportError, Exporter};
use clkernel_core::drivers::{Exported, Purpose};
use clkernel_core::lists::List;
use clkernel_core::model::{Entry, Notes, Signature};
use clkernel_core::paste::read_log;
use clkernel_core::program::EmbeddedProgram;
use std::sync::Arc;

/// A source build.
pub struct SourceBuild {
    pub executable: Arc<Executable>,
    /// Each group's entry, if they had to be exported.
    pub entries: Vec<Arc<Entry<'static>>>,
    /// The notes of each group's label.
    pub notes: Vec<Arc<Notes>>,
}

/// One program for all of the devices.
pub fn build(
    destination: &Destination,
    program: &EmbeddedProgram<'_>,
) -> Result<SourceBuild, Fault> {
    let Destination { context, devices, groups } = destination;
    if groups.windows(2).all(|pair| pair[0].recipe.flags == pair[1].recipe.flags) {
        let (built, notes) = build_for(*context, groups, devices, program)?;
        return Ok(SourceBuild { executable: Executable::of(built), entries: Vec::new(), notes });
    }
    // A program has one text and one set of options. So devices with flags of their own are
    // compiled apart, and their binaries joined.
    let mut entries = Vec::new();
    for group in groups {
        entries.push(entry_for(*context, group, program)?);
    }
    let codes: Vec<_> = groups
        .iter()
        .zip(&entries)
        .filter_map(|(group, entry)| Some((group, entry.codes.last()?)))
        .list();
    let kernels = entries.first().map_or(&[][..], |entry| &entry.kernels);
    let executable =
        destination.load(&codes, kernels, Purpose::Specialized).map_err(Cause::Join)?;
    let notes = entries.iter().map(|entry| entry.label.notes.clone()).list();
    Ok(SourceBuild { executable, entries, notes })
}

/// Builds the source for one of a group's devices, and exports it.
pub fn entry_for(
    context: Context,
    group: &DeviceGroup,
    program: &EmbeddedProgram<'_>,
) -> Result<Arc<Entry<'static>>, Fault> {
    let devices = &group.devices[..1];
    let (built, mut notes) = build_for(context, std::slice::from_ref(group), devices, program)?;
    let mut label = group.recipe.label.clone();
    label.notes = notes.pop().unwrap_or_default();
    export(&built, devices, group, None)
        .map(|it| it.into_entry(label).into())
        .map_err(|error| Cause::Export { device: group.identity.to_string(), error }.into())
}

/// A group's code, from a program that was built for these devices.
pub fn export(
    program: &cl::ProgramHandle,
    built_for: &[Device],
    group: &DeviceGroup,
    kernels: Option<&[Signature]>,
) -> Result<Exported, ExportError> {
    let options = &group.recipe.flags.options();
    let exporter = Exporter {
        program,
        built_for,
        device: group.devices[0],
        identity: &group.identity,
        options,
    };
    exporter.export(kernels)
}

/// `groups` all have the same flags. Gives the notes of each too.
fn build_for(
    context: Context,
    groups: &[DeviceGroup],
    devices: &[Device],
    program: &EmbeddedProgram<'_>,
) -> Result<(cl::ProgramHandle, Vec<Arc<Notes>>), Fault> {
    let flags = &groups.first().ok_or(Cause::EmptyContext)?.recipe.flags;
    let unit = program.unit(flags).map_err(|diagnostic| Cause::Assembly {
        diagnostic,
        is_damage: program.verify_files().is_err(),
    })?;
    let built = compile::from_source(context, devices, &unit.text, &flags.options()).map_err(
        |failure| {
            let diagnostics = if failure.log.is_empty() {
                Vec::new()
            } else {
                read_log(&failure.log, &unit, true)
            };
            let devices =
                groups.iter().map(|group| (group.identity.clone(), group.reasons.clone())).list();
            Cause::Build(FailedBuild { failure, diagnostics, devices }.into())
        },
    )?;
    let notes_of = |group: &DeviceGroup| {
        let mut notes = group.recipe.label.notes.clone();
        unit.annotate(
            Arc::make_mut(&mut notes),
            &read_log(&built.log(group.devices[0]), &unit, false),
        );
        notes
    };
    let notes = groups.iter().map(notes_of).list();
    Ok((built, notes))
}
