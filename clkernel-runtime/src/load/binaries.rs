//! Trying candidates until the driver accepts one for every device.

use super::destination::Destination;
use crate::environment::Force;
use crate::reason::Why;
use clkernel_core::choose::{self, Wanted};
use clkernel_core::compile::{Executable, Refusal};
use clkernel_core::drivers::Purpose;
use clkernel_core::model::Summary;
use clkernel_core::program::EmbeddedProgram;
use clkernel_core::{format, query};

/// A program's embedded entries whose labels can be read.
pub struct Entries {
    bytes: Vec<&'static [u8]>,
    summaries: Vec<Summary>,
}

impl Entries {
    pub fn new(all: &[&'static [u8]]) -> Self {
        let (bytes, summaries) =
            all.iter().filter_map(|&bytes| Some((bytes, format::peek_entry(bytes).ok()?))).unzip();
        Self { bytes, summaries }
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
            let plan = choose::plan(&request, &self.summaries);
            group.follow(plan);
        }
    }

    /// Loads the best candidates that the driver accepts, if every group has one.
    pub fn load(
        &self,
        destination: &mut Destination,
        force: Option<Force>,
        purpose: Purpose,
    ) -> Option<Executable> {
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
                groups => groups.iter().map(alone).collect(),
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

/// An entry whose label is damaged merely seems not to fit. Telling takes every label's checksum,
/// which is cheap only beside a source build.
pub fn note_damage(destination: &mut Destination, entries: &[&[u8]]) {
    let check = |bytes| format::Record::at_start_of(bytes)?.verify();
    for flaw in entries.iter().filter_map(|bytes| check(bytes).err()) {
        destination.note(Why::Damaged(flaw));
    }
}
