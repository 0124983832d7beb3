//! One load: group the devices, try their candidates, fall back to source, fill the cache.

mod binaries;
mod built;
mod destination;
mod group;
mod recording;
mod source;
pub mod tuned;
mod write_back;

pub use binaries::Entries;
pub use built::Built;
pub use destination::Destination;
pub use recording::{Moment, record};

use crate::environment::{self, Force};
use crate::error::{Cause, Error, Fault};
use crate::hosts::Handles;
use crate::reason::Why;
use crate::request::LoadRequest;
use clkernel_core::compile::Refusal;
use clkernel_core::drivers::{Launches, Purpose};
use clkernel_core::lists::List;
use clkernel_core::program::EmbeddedProgram;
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

fn attempt(request: &LoadRequest, start: Start<'_>) -> Result<Built, Fault> {
    let started = Instant::now();
    let fetched = request.source.fetch()?;
    let (program, entries) = (fetched.open(request.adapter)?, Entries::new(&fetched));
    let attempt = Attempt { program, entries, force: Force::read()?, purpose: purpose(request)? };
    let mut built = match start {
        Start::Fresh(handles) => {
            let mut destination = Destination::new(request, &attempt.program, handles)?;
            match request
                .adapter
                .or(fetched.adapter)
                .and_then(|it| (it.load_tuned)(&attempt, &mut destination))
            {
                Some(built) => built,
                None => attempt.begin(destination)?,
            }
        }
        Start::After { built, kernel, refusal } => {
            let mut destination = built.destination.clone();
            destination
                .groups
                .iter_mut()
                .for_each(|group| group.refuse(refusal.clone(), Some(kernel)));
            attempt.go_on(destination)?
        }
    };
    built.report(request.name, started);
    Ok(built)
}

/// What stays the same throughout a load.
pub struct Attempt<'a> {
    program: EmbeddedProgram<'a>,
    entries: Entries<'a>,
    force: Option<Force>,
    purpose: Purpose,
}

impl Attempt<'_> {
    fn begin(&self, mut destination: Destination) -> Result<Built, Fault> {
        match self.force {
            Some(Force::Source) => destination.note(Why::Forced(Force::Source.word())),
            _ => self.entries.plan(&mut destination, &self.program),
        }
        self.go_on(destination)
    }

    /// Tries what is left of each group's plan, and then the source.
    fn go_on(&self, mut destination: Destination) -> Result<Built, Fault> {
        let Self { program, entries, force, purpose } = self;
        if let Some(option) = destination.disputed_option() {
            return Err(Cause::SharedOption(option).into());
        }
        let is_strict = *force == Some(Force::Embedded) && *purpose == Purpose::FastStart;
        let _exclusive = destination.exclusive();
        match entries.load(
            &mut destination,
            *force,
            if is_strict { Purpose::NeverCompile } else { *purpose },
        ) {
            Some(executable)
                if *force == Some(Force::Embedded)
                    && executable.does(&[Launches::Compile, Launches::CompileAsAsked]) =>
            {
                Err(Cause::WouldCompile("the driver would compile at each first launch".into())
                    .into())
            }
            Some(executable) => Ok(Built::from_binaries(executable, destination, is_strict)),
            None => {
                entries.note_damage(&mut destination);
                if let Some(force @ (Force::Binary | Force::Embedded)) = force {
                    let devices = destination
                        .groups
                        .into_iter()
                        .map(|group| (group.identity, group.reasons))
                        .list();
                    return Err(Cause::NoBinary { force: force.word(), devices }.into());
                }
                Built::from_source(destination, program, *force != Some(Force::Source))
            }
        }
    }
}

/// Builds the source for a trial. Nothing of it is cached or recorded.
#[inline]
pub fn for_trial(request: &LoadRequest, handles: &Handles) -> Result<Built, Fault> {
    let (started, fetched) = (Instant::now(), request.source.fetch()?);
    let program = fetched.open(request.adapter)?;
    let destination = Destination::new(request, &program, handles)?;
    let _exclusive = destination.exclusive();
    let mut built = Built::from_source(destination, &program, false)?;
    built.report(request.name, started);
    Ok(built)
}

fn purpose(request: &LoadRequest) -> Result<Purpose, Fault> {
    Ok(match (environment::specializes()?, request.specializes) {
        _ if environment::record_folder().is_some() => Purpose::Recording,
        (Some(true), _) | (None, true) => Purpose::Specialized,
        (Some(false), _) => Purpose::NeverCompile,
        (None, false) => Purpose::FastStart,
    })
}
