//! Trying candidates until the driver accepts one for every device.

use super::destination::Destination;
use crate::environment::Force;
use crate::reason::Why;
use crate::whereabouts::Fetched;
use clkernel_core::choose::Wanted;
use clkernel_core::compile::{Executable, Refusal};
use clkernel_core::drivers::Purpose;
use clkernel_core::lists::List;
use clkernel_core::model::{Summary, Tuned};
use clkernel_core::program::EmbeddedProgram;
use clkernel_core::{format, query};
use std::sync::Arc;

/// A program's embedded entries.
pub struct Entries<'a> {
    fetched: &'a Fetched,
    /// Those whose labels can be read.
    bytes: Vec<&'static [u8]>,
    summaries: Vec<Summary>,
}

impl<'a> Entries<'a> {
    pub fn new(fetched: &'a Fetched) -> Self {
        let mut entries = Self { fetched, bytes: Vec::new(), summaries: Vec::new() };
        for &bytes in &fetched.entries {
            if let Ok(summary) = format::peek_entry(bytes) {
                entries.summaries.push(summary);
                entries.bytes.push(bytes);
            }
        }
        entries
    }

    /// The tuned values that the sound entries carry.
    pub fn tuned(&self) -> impl Iterator<Item = Arc<Tuned>> {
        let noted = self.summaries.iter().zip(&self.bytes);
        noted.filter_map(|(summary, bytes)| {
            summary.label.notes.tuned.clone().filter(|_| verify(bytes).is_ok())
        })
    }

    /// An entry whose label is damaged merely seems not to fit. Telling takes every label's checksum,
    /// which is cheap only beside a source build.
    pub fn note_damage(&self, destination: &mut Destination) {
        for flaw in self.fetched.entries.iter().filter_map(|bytes| verify(bytes).err()) {
            destination.note(Why::Damaged(flaw));
        }
    }

    /// Gives each group its plan.
    pub fn plan(&self, destination: &mut Destination, program: &EmbeddedProgram<'_>) {
        let is_alone = destination.groups.len() == 1;
        for group in &mut destination.groups {
            let request = Wanted {
                recipe: &group.recipe,
                device: &group.identity,
                config: &program.config,
                questions: &program.manifest.device_questions,
                macros: &|| query::macros(group.devices[0]),
                is_alone,
            };
            let plan = (self.fetched.plan)(&request, &self.summaries);
            group.follow(plan);
        }
    }

    /// Loads the best candidates that the driver accepts, if every group has one.
    pub fn load(
        &self,
        destination: &mut Destination,
        force: Option<Force>,
        purpose: Purpose,
    ) -> Option<Arc<Executable>> {
        loop {
            destination.groups.iter_mut().for_each(|group| group.advance(&self.bytes, force));
            let refusal = match destination.load_candidates(&destination.groups, purpose)? {
                Ok(executable) => return Some(executable),
                Err(refusal) => refusal,
            };
            let alone =
                |group| destination.load_candidates(std::slice::from_ref(group), purpose)?.err();
            let refusals: Vec<Option<Refusal>> = match &destination.groups[..] {
                [_] => vec![Some(refusal.clone())],
                groups => groups.iter().map(alone).list(),
            };
            if refusals.iter().all(Option::is_none) {
                destination.note(Why::NotTogether(refusal));
                return None;
            }
            for (group, refusal) in destination.groups.iter_mut().zip(refusals) {
                refusal.into_iter().for_each(|refusal| group.refuse(refusal, None));
            }
        }
    }
}

fn verify(entry: &[u8]) -> Result<(), format::Flaw> {
    format::Record::at_start_of(entry)?.verify()
}
