//! Equal devices, and their candidates, opened only as far as they are needed.

use crate::environment::Force;
use crate::origin::{OriginKind, candidate_name};
use crate::reason::{Reason, Why};
use clkernel_core::choose::{Step, label_from_portable};
use clkernel_core::cl::Device;
use clkernel_core::compile::Refusal;
use clkernel_core::format;
use clkernel_core::model::{Code, Entry, Identity, Label, Notes};
use clkernel_core::program::Recipe;
use clkernel_core::storage::{Cache, CacheError};
use std::sync::Arc;

/// Marks a cached entry that the driver has refused once.
pub const REFUSED: &str = "refused";

/// Devices of one identity and one set of flags. They share one binary.
#[derive(Clone)]
pub struct DeviceGroup {
    pub identity: Arc<Identity>,
    /// Never empty.
    pub devices: Vec<Device>,
    pub recipe: Arc<Recipe>,
    /// What is known of a source build.
    pub notes: Arc<Notes>,
    pub cache: Result<Cache, CacheError>,
    /// Why each candidate so far was passed over.
    pub reasons: Vec<Reason>,
    /// The entry being tried.
    pub current: Option<Candidate>,
    /// Whether the driver has refused a cached entry that replaced one it refused.
    pub refuses_its_exports: bool,
    /// What its origin is to say of tuning; empty if nothing is tunable.
    pub tuning: String,
    /// What is left of the plan, last first.
    steps: Vec<Step>,
}

#[derive(Clone)]
pub struct Candidate {
    pub kind: OriginKind,
    pub entry: Arc<Entry<'static>>,
    /// How many of its codes the driver has refused. The next is the candidate.
    refused: usize,
    /// For portable code, the label under which to cache what the driver makes of it.
    pub cache_as: Option<Arc<Label>>,
}

impl DeviceGroup {
    /// A group with no candidate but the source.
    pub fn new(
        identity: Arc<Identity>,
        devices: Vec<Device>,
        recipe: Arc<Recipe>,
        cache: Result<Cache, CacheError>,
    ) -> Self {
        let cache = if identity.is_complete() { cache } else { Err(CacheError::UnknownHost) };
        let (reasons, current, tuning, steps) = Default::default();
        Self {
            notes: recipe.label.notes.clone(),
            identity,
            devices,
            recipe,
            cache,
            reasons,
            current,
            refuses_its_exports: false,
            tuning,
            steps,
        }
    }

    pub fn follow(&mut self, plan: Vec<Step>) {
        self.steps = plan;
        self.steps.reverse();
    }

    /// The code that [`DeviceGroup::advance`] found.
    pub fn code(&self) -> Option<(OriginKind, &Code<'static>)> {
        let current = self.current.as_ref()?;
        Some((current.kind, current.entry.codes.get(current.refused)?))
    }

    /// What is known of the code in use.
    pub fn notes(&self) -> &Arc<Notes> {
        self.current.as_ref().map_or(&self.notes, |it| &it.entry.label.notes)
    }

    /// Moves on until there is a checked candidate or none is left. The plan indexes `entries`.
    pub fn advance(&mut self, entries: &[&'static [u8]], force: Option<Force>) {
        while self.code().is_none() {
            let Some(step) = self.steps.pop() else { return };
            match self.open(step, entries, force == Some(Force::Embedded)) {
                Ok(candidate) => self.current = Some(candidate),
                Err(why) => self.note(why),
            }
        }
    }

    fn open(
        &self,
        step: Step,
        entries: &[&'static [u8]],
        is_strict: bool,
    ) -> Result<Candidate, Why> {
        let ruled_out = Why::Forced(Force::Embedded.word());
        let (kind, index, code) = match step {
            Step::Miss(miss) => return Err(Why::Miss(miss)),
            Step::Cache(_) if is_strict => return Err(ruled_out),
            Step::Cache(label) => {
                let entry = self.cache.as_ref().map_err(CacheError::clone)?.get(&label)?;

                return Ok(Candidate {
                    kind: OriginKind::Cache,
                    entry: entry.into(),
                    refused: 0,
                    cache_as: None,
                });
            }
            Step::Exact { entry, code } => (OriginKind::Embedded, entry, code),
            Step::Portable { entry, code } => (OriginKind::Portable, entry, code),
        };
        let bytes = entries.get(index).copied().unwrap_or_default();
        let entry = format::open_code(bytes, code).map_err(Why::Damaged)?;
        if is_strict && entry.codes.iter().any(|code| code.kind.format.needs_compiling()) {
            return Err(ruled_out);
        }
        let summary =
            (kind == OriginKind::Portable).then(|| format::peek_entry(bytes).ok()).flatten();
        Ok(Candidate {
            kind,
            entry: entry.into(),
            refused: 0,
            cache_as: summary.map(|it| label_from_portable(&self.recipe, &it).into()),
        })
    }

    /// Drops the candidate, which the driver refused: at the load, or later for this `kernel`.
    pub fn refuse(&mut self, refusal: Refusal, kernel: Option<&str>) {
        let Some(Candidate { kind, entry, refused, .. }) = &mut self.current else { return };
        let Some(code) = entry.codes.get(*refused) else { return };
        *refused += 1;
        let candidate = candidate_name(*kind, code.kind.format);
        // A cached entry is replaced once. If that is refused too, another export would be in vain.
        let is_the_drivers_word = !matches!(refusal, Refusal::Driver(_));
        if let (OriginKind::Cache, true, Ok(cache)) =
            (*kind, *refused == entry.codes.len() && is_the_drivers_word, &self.cache)
        {
            self.refuses_its_exports = cache.mark(format::key(&entry.label), REFUSED).set();
            if !self.refuses_its_exports {
                cache.forget(&entry.label);
            }
        }
        self.note(match kernel {
            Some(kernel) => Why::KernelRefused { candidate, kernel: kernel.to_owned(), refusal },
            None => Why::Refused { candidate, refusal },
        });
    }

    /// Adds a reason, unless it has been given.
    pub fn note(&mut self, why: impl Into<Arc<Why>>) {
        let why = why.into();
        let text = why.to_string();
        if !self.reasons.iter().any(|known| known.0.to_string() == text) {
            self.reasons.push(Reason(why));
        }
    }
}
