//! One load: group the devices, try their candidates, fall back to source, fill the cache.

mod binaries;
mod built;
mod destination;
mod group;
mod recording;
mod source;
mod write_back;

pub use built::Built;
pub use recording::{Moment, record};

use crate::environment::{
    Force, {self},
};
use crate::error::{Cause, Error};
use crate::hosts::Handles;
use crate::reason::Why;
use crate::request::LoadRequest;
use binaries::Entries;
use clkernel_core::compile::Refusal;
use clkernel_core::drivers::{Launches, Purpose};
use destination::Destination;
use std::time::Instant;

/// How a load begins.
pub enum Start<'a> {
    Fresh(&'a Handles),
    /// With the next candidates, since the driver took these but refused one of their kernels.
    After {
        built: &'a Built,
        kernel: &'a str,
        refusal: Refusal,
    },
}

/// Loads and reports.
pub fn load(request: &LoadRequest, start: Start<'_>) -> Result<Built, Error> {
    let built = attempt(request, start).map_err(|cause| Error::new(request.name, cause));
    built.inspect_err(|error| environment::report(log::Level::Error, format_args!("{error}")))
}

fn attempt(request: &LoadRequest, start: Start<'_>) -> Result<Built, Cause> {
    let started = Instant::now();
    let fetched = request.source.fetch()?;
    let (program, entries) = (fetched.open(request.paster)?, Entries::new(&fetched.entries));
    let (force, usual) = (Force::read()?, purpose(request)?);
    let is_strict = force == Some(Force::Embedded) && usual == Purpose::FastStart;
    let purpose = if is_strict { Purpose::NeverCompile } else { usual };
    let mut destination = match start {
        Start::Fresh(handles) => {
            let mut destination = Destination::new(request, &program, handles)?;
            match force {
                Some(Force::Source) => destination.note(Why::Forced(Force::Source.word())),
                _ => entries.plan(&mut destination, &program),
            }
            destination
        }
        Start::After { built, kernel, refusal } => {
            let mut destination = built.destination.clone();
            destination
                .groups
                .iter_mut()
                .for_each(|group| group.refuse(refusal.clone(), Some(kernel)));
            destination
        }
    };
    if let Some(option) = destination.disputed_option() {
        return Err(Cause::SharedOption(option));
    }

    let _exclusive = destination.exclusive();
    let loaded = entries.load(&mut destination, force, purpose);

    let mut built = match loaded {
        Some(executable)
            if force == Some(Force::Embedded)
                && executable.does(&[Launches::Compile, Launches::CompileAsAsked]) =>
        {
            return Err(Cause::WouldCompile(
                "the driver would compile at each first launch".into(),
            ));
        }
        Some(executable) => Built::from_binaries(executable, destination, is_strict),
        None => {
            binaries::note_damage(&mut destination, &fetched.entries);
            if let Some(force @ (Force::Binary | Force::Embedded)) = force {
                let devices = destination
                    .groups
                    .into_iter()
                    .map(|group| (group.identity, group.reasons))
                    .collect();
                return Err(Cause::NoBinary { force: force.word(), devices });
            }
            Built::from_source(destination, &program, force != Some(Force::Source))?
        }
    };

    built.report(request.name, started);
    Ok(built)
}

fn purpose(request: &LoadRequest) -> Result<Purpose, Cause> {
    Ok(match (environment::specializes()?, request.specializes) {
        _ if environment::record_folder().is_some() => Purpose::Recording,
        (Some(true), _) | (None, true) => Purpose::Specialized,
        (Some(false), _) => Purpose::NeverCompile,
        (None, false) => Purpose::FastStart,
    })
}
