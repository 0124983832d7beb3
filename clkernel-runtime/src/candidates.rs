//! The candidates of one set of equal devices, opened only as far as they are needed.

use crate::origin::{OriginKind, candidate_name};
use clkernel_core::choose::Choice;
use clkernel_core::cl::Device;
use clkernel_core::model::entry::{Code, Entry, Format};
use clkernel_core::model::identity::Identity;
use clkernel_core::program::Recipe;
use clkernel_core::storage::cache::Cache;
use std::collections::VecDeque;

/// Devices of one identity. They share one binary.
pub struct Group {
    pub identity: Identity,
    pub devices: Vec<Device>,
    pub recipe: Recipe,
    /// Why each candidate so far was passed over.
    pub reasons: Vec<String>,
    pending: VecDeque<Step>,
    /// The entry being tried. Its first code is the candidate.
    current: Option<(OriginKind, Entry<'static>)>,
}

enum Step {
    Reasons(Vec<String>),
    Embedded(OriginKind, &'static [u8]),
    Cache,
}

impl Group {
    /// A group with no candidate but the source.
    pub fn new(identity: Identity, device: Device, recipe: Recipe) -> Self {
        Self {
            identity,
            devices: vec![device],
            recipe,
            reasons: Vec::new(),
            pending: VecDeque::new(),
            current: None,
        }
    }

    /// Lines up the candidates. `choice` has indices into `entries`.
    pub fn offer(&mut self, choice: Choice, entries: &[&'static [u8]]) {
        let embedded =
            |kind| move |index: usize| entries.get(index).map(|bytes| Step::Embedded(kind, bytes));
        self.pending.extend(choice.exact.and_then(embedded(OriginKind::Embedded)));
        self.pending.extend([Step::Reasons(choice.why_not_exact), Step::Cache]);
        self.pending.extend(choice.portable.into_iter().filter_map(embedded(OriginKind::Portable)));
        self.pending.push_back(Step::Reasons(choice.why_not_portable));
    }

    /// The candidate that [`Group::advance`] found.
    pub fn candidate(&self) -> Option<(OriginKind, &Entry<'static>, &Code<'static>)> {
        let (kind, entry) = self.current.as_ref()?;
        Some((*kind, entry, entry.codes.first()?))
    }

    /// Moves on until there is a checked candidate or none is left.
    /// SPIR-V cannot share a program with other devices' binaries, so it needs `is_alone`.
    pub fn advance(&mut self, cache: &Result<Cache, String>, is_alone: bool) {
        while self.candidate().is_none() {
            let opened = match self.pending.pop_front() {
                None => return,
                Some(Step::Reasons(reasons)) => {
                    self.reasons.extend(reasons);
                    continue;
                }
                Some(Step::Embedded(kind, bytes)) => match Entry::open(bytes) {
                    Ok(entry)
                        if !is_alone
                            && entry.codes.iter().any(|code| code.format == Format::SpirV) =>
                    {
                        Err("SPIR-V is not used in a context of unequal devices".to_owned())
                    }
                    Ok(entry) => Ok((kind, entry)),
                    Err(flaw) => Err(format!("embedded entry is damaged: {flaw}")),
                },
                Some(Step::Cache) => {
                    let entry =
                        self.usable(cache).and_then(|cache| cache.get(self.recipe.label.key()));
                    entry.map(|entry| (OriginKind::Cache, entry))
                }
            };
            match opened {
                Ok(current) => self.current = Some(current),
                Err(reason) => self.note(reason),
            }
        }
    }

    /// The cache, if this device may use it.
    pub fn usable<'a>(&self, cache: &'a Result<Cache, String>) -> Result<&'a Cache, String> {
        if !self.identity.is_complete() {
            return Err(
                "the cache is not used, because this host's instruction set is unknown".into()
            );
        }
        cache.as_ref().map_err(String::clone)
    }

    /// Drops the candidate, which the driver refused. A cached entry with no code left is deleted.
    pub fn refuse(&mut self, why: &str, cache: &Result<Cache, String>) {
        let Some((kind, entry)) =
            self.current.as_mut().filter(|(_, entry)| !entry.codes.is_empty())
        else {
            return;
        };
        let name = candidate_name(*kind, entry.codes.remove(0).format);
        if let (OriginKind::Cache, true, Ok(cache)) = (*kind, entry.codes.is_empty(), cache) {
            cache.forget(entry.label.key());
        }
        self.note(format!("the driver refused the {name}: {why}"));
    }

    pub fn note(&mut self, reason: String) {
        if !self.reasons.contains(&reason) {
            self.reasons.push(reason);
        }
    }
}
