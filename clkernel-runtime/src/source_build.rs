//! Building the embedded source, and explaining it when that fails.

use crate::Error;
use crate::candidates::Group;
use crate::error::ErrorKind;
use crate::load::{Load, common_options};
use clkernel_core::cl::{self, Device};
use clkernel_core::compile;
use clkernel_core::include::read_log;
use clkernel_core::model::entry::Entry;
use clkernel_core::model::signature::Signature;

/// One program for all of the load's devices, with its signatures if they had to be read.
pub fn build(load: &Load<'_>) -> Result<(cl::Program, Option<Vec<Signature>>), Error> {
    let flags = |group: &'_ Group| group.recipe.flags.clone();
    if load.groups.windows(2).all(|pair| flags(&pair[0]) == flags(&pair[1])) {
        return Ok((build_for(load, &load.groups, &load.devices)?, None));
    }
    // A program has one text and one set of options. So devices with options of their own are
    // compiled apart, and their binaries joined.
    let entries =
        load.groups.iter().map(|group| entry_for(load, group)).collect::<Result<Vec<_>, _>>()?;
    let code_of = |device: &Device| {
        let (_, entry) =
            load.groups.iter().zip(&entries).find(|(group, _)| group.devices.contains(device))?;
        Some((*device, entry.codes.last()?))
    };
    let codes: Vec<_> = load.devices.iter().filter_map(code_of).collect();
    let kernels = entries.first().map(|entry| entry.kernels.clone()).unwrap_or_default();
    let joined = compile::from_code(load.context, &codes, &common_options(&load.groups), &kernels);
    let why = |why| {
        format!("cannot join devices that have different options: {why}; load each with `load_raw`")
    };
    Ok((joined.map_err(|error| load.error(ErrorKind::Driver, why(error)))?, Some(kernels)))
}

/// Builds the source for one of a group's devices, and exports it.
pub fn entry_for(load: &Load<'_>, group: &Group) -> Result<Entry<'static>, Error> {
    let devices = group.devices.get(..1).unwrap_or_default();
    let program = build_for(load, std::slice::from_ref(group), devices)?;
    let export = |&device: &Device| {
        let kernels = compile::signatures(&program, device).map_err(|error| error.to_string())?;
        let codes = compile::export(
            &program,
            devices,
            device,
            &group.identity,
            &group.recipe.flags.options(),
        )?;
        Ok(Entry { label: group.recipe.label.clone(), kernels, codes })
    };
    let entry = devices.first().map_or_else(|| Err("no device".to_owned()), export);
    entry.map_err(|why| {
        load.error(ErrorKind::Driver, format!("cannot export for {}: {why}", group.identity))
    })
}

/// `groups` all have the same flags.
fn build_for(load: &Load<'_>, groups: &[Group], devices: &[Device]) -> Result<cl::Program, Error> {
    let flags = groups.first().map(|group| group.recipe.flags.clone()).unwrap_or_default();
    let unit = load.embedded.unit(&flags).map_err(|diagnostic| {
        let kind = if load.embedded.verify_files().is_err() {
            ErrorKind::Damaged
        } else {
            ErrorKind::Build
        };
        load.error(kind, format!("cannot put the source together\n{diagnostic}"))
    })?;
    compile::from_source(load.context, devices, &unit.text, &flags.options()).map_err(|failure| {
        let names: Vec<String> = groups.iter().map(|group| group.identity.to_string()).collect();
        let mut message = format!("the source does not build on {}: {}", names.join(", "), failure.error);
        if !failure.log.is_empty() {
            read_log(&failure.log, &unit, true).iter().for_each(|diagnostic| message += &format!("\n{diagnostic}"));
        }
        if message.contains("not found; looked in") {
            message += "\nnote: only headers that the program could reach at build time are embedded; \
                        name others with `.computed_header(..)` in build.rs";
        }
        for group in groups.iter().filter(|group| !group.reasons.is_empty()) {
            message += &format!("\nnote: no binary was used on {}: {}", group.identity.device, group.reasons.join("; "));
        }
        let kind = if failure.is_the_programs() { ErrorKind::Build } else { ErrorKind::Driver };
        load.error(kind, message).with_log(failure.log, failure.error.code)
    })
}
