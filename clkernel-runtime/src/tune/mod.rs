//! Finding a device's fastest defines. See `docs/tuning.md`.
//!
//! Nearly all here is generic or `#[inline]`, so that only a crate that tunes compiles it.

mod journal;
mod report;
mod search;
mod space;
mod trial;

pub use report::{Report, Row};
pub use trial::Trial;

use crate::error::{Error, ErrorKind, Fault};
use crate::hosts::{AsContext, Handles};
use crate::load::{Destination, Entries, tuned};
use crate::loaded::Loaded;
use crate::program::Program;
use crate::request::LoadRequest;
use clkernel_core::format::Kind;
use clkernel_core::model::{Setting, Tuned, digest_of_lists};
use clkernel_core::storage::Mode;
use journal::Journal;
use search::{Bench, Limits, Search};
use space::Space;
use std::fmt;
use std::sync::PoisonError;
use std::time::{Duration, Instant, SystemTime};

/// A search that has yet to run. [`Program::tuner`] makes one.
#[derive(Clone, Debug)]
#[must_use]
pub struct Tuner {
    program: Program,
    budget: Duration,
    is_exhaustive: bool,
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("nothing is left to tune; list a define's values with `.tunable` in build.rs")]
    NothingTunable,
    #[error("the context's devices differ; tune each in a context of its own")]
    UnequalDevices,
    #[error("the trial fails with the defaults: {0}")]
    Defaults(String),
    #[error(
        "the defaults do not give the same result twice; for floating point, use `Trial::result_within`"
    )]
    Unsteady,
    #[error(
        "since the trial of {0}, the defaults fail too; the next search leaves that setting out"
    )]
    Spoilt(String),
}

impl Failure {
    #[inline]
    fn of(self, program: &str) -> Error {
        let is_input = matches!(self, Self::NothingTunable | Self::UnequalDevices);
        Error::other(
            program,
            if is_input { ErrorKind::InvalidInput } else { ErrorKind::Trial },
            None,
            self,
        )
    }
}

impl Tuner {
    #[inline]
    pub(crate) fn new(program: Program) -> Self {
        Self { program, budget: Duration::MAX, is_exhaustive: false }
    }

    /// Starts no further setting after this time. The best so far are then measured against the
    /// defaults, and the next search goes on from there.
    #[inline]
    pub fn budget(self, budget: Duration) -> Self {
        Self { budget, ..self }
    }

    /// Tries every setting, and not only those near the fastest ones.
    #[inline]
    pub fn exhaustive(self) -> Self {
        Self { is_exhaustive: true, ..self }
    }

    /// See [`Program::tune`].
    pub fn tune<Via, E: fmt::Display>(
        &self,
        context: &(impl AsContext<Via> + ?Sized),
        mut trial: impl FnMut(&Loaded) -> Result<Trial, E>,
    ) -> Result<Report, Error> {
        self.run(&Handles::of(context), &mut |loaded| {
            trial(loaded).map_err(|error| error.to_string())
        })
    }

    #[inline]
    fn run(&self, handles: &Handles, trial: &mut TrialFunction<'_>) -> Result<Report, Error> {
        let (request, started) = (&self.program.0, Instant::now());
        let (name, failed) = (request.name, |cause: Fault| Error::new(request.name, cause));
        let fetched = request.source.fetch().map_err(failed)?;
        let program = fetched.open(request.adapter).map_err(failed)?;
        let mut groups = Destination::new(request, &program, handles).map_err(failed)?.groups;
        let [group] = &mut groups[..] else { return Err(Failure::UnequalDevices.of(name)) };
        let space = Space(tuned::open_lists(&program, group));
        space.0.first().ok_or_else(|| Failure::NothingTunable.of(name))?;
        let search = tuned::search_of(&space.0, &program, group).map_err(failed)?;
        let limits = Limits {
            started,
            budget: self.budget,
            is_exhaustive: self.is_exhaustive,
            first_trials_compile: clkernel_core::drivers::of(&group.identity).compiles_at_launch,
        };
        let journal =
            Journal::open(group.cache.clone().ok(), search, &group.identity, || !limits.is_spent());
        let known = tuned::known(search, &Entries::new(&fetched), group, None);
        let mut device = Device { request, handles, space: &space, trial };
        let defaults = device.load(0)?;
        let mut found = Search::new(&mut device, &space, journal, limits, name, defaults)
            .map_err(|it| it.of(name))?;
        let winner = found
            .run(known.and_then(|it| space.setting_of(&it.values)))
            .map_err(|it| it.of(name))?;

        let time = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |it| it.as_nanos() as u64);
        let values = Tuned {
            search,
            lists: digest_of_lists(&program.config.tunables),
            values: space.values(winner),
            time,
        };
        let stored =
            group.cache.clone().and_then(|cache| cache.put_value(Kind::Tuned, search, &values));
        if stored.is_err() {
            tuned::UNSTORED.lock().unwrap_or_else(PoisonError::into_inner).push(values.into());
        }
        let mut report = found.finish(winner, group.identity.to_string());
        // This load caches the winner's binary on any driver, and a recorded run notes it.
        let mut request = request.clone();
        if request.cache.mode == Mode::On {
            request.cache.mode = Mode::Always;
        }
        drop(Loaded::new(&request, handles));
        report.remarks.extend(
            stored.err().map(|why| format!("only this process will know these values: {why}")),
        );
        report.elapsed = started.elapsed();
        Ok(report)
    }
}

type TrialFunction<'a> = dyn FnMut(&Loaded) -> Result<Trial, String> + 'a;

/// The real driver, and the user's trial.
struct Device<'a, 'b> {
    request: &'a LoadRequest,
    handles: &'a Handles,
    space: &'a Space,
    trial: &'a mut TrialFunction<'b>,
}

impl Device<'_, '_> {
    #[inline]
    fn request(&self, setting: usize) -> LoadRequest {
        let mut request = self.request.clone();
        request.settings.extend(
            self.space
                .values(setting)
                .into_iter()
                .map(|(name, value)| Setting::Define(name, value)),
        );
        request
    }

    #[inline]
    fn load(&self, setting: usize) -> Result<Loaded, Error> {
        Loaded::for_trial(self.request(setting), self.handles)
    }
}

impl Bench for Device<'_, '_> {
    type Code = Loaded;

    #[inline]
    fn compile(&mut self, settings: &[usize]) -> Vec<Result<Loaded, String>> {
        let (requests, handles) =
            (Vec::from_iter(settings.iter().map(|&it| self.request(it))), self.handles);
        let compile = |request: &LoadRequest| {
            Loaded::for_trial(request.clone(), handles).map_err(|it| it.first_error())
        };
        crate::many::in_parallel(&requests, compile, |_, _| {})
    }

    #[inline]
    fn run(&mut self, code: &Loaded) -> Result<Trial, String> {
        (self.trial)(code)
    }
}
