//! Whether today's programs would compile to exactly an entry.

use super::left_out::Change;
use crate::offline;
use crate::plan::Plan;
use clkernel_core::digest::Digest;
use clkernel_core::model::{Entry, Label, Setting, Target, digest_of_lists};
use clkernel_core::program::EmbeddedProgram;
use std::collections::HashMap;

pub struct Fitter<'a> {
    /// Sorted by name.
    programs: &'a [EmbeddedProgram<'a>],
    plans: &'a HashMap<String, Plan>,
    /// For a program and a target, the variant that gives each input.
    variants: HashMap<(usize, Target), HashMap<Digest, &'a [Setting]>>,
}

impl<'a> Fitter<'a> {
    pub fn new(programs: &'a [EmbeddedProgram<'a>], plans: &'a HashMap<String, Plan>) -> Self {
        Self { programs, plans, variants: HashMap::new() }
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.programs.binary_search_by(|program| program.manifest.name.as_str().cmp(name)).ok()
    }

    /// The index of the program that it fits.
    pub fn fit(&mut self, entry: &Entry<'_>) -> Result<usize, Change> {
        let label = &entry.label;
        let index = self.index_of(&label.program).ok_or(Change::Gone)?;
        let program = &self.programs[index];
        if label.source != program.manifest.source {
            return Err(Change::Source);
        }
        if label
            .notes
            .tuned
            .as_ref()
            .is_some_and(|it| it.lists != digest_of_lists(&program.config.tunables))
        {
            return Err(Change::Lists);
        }
        let recorded =
            (label.recorded && program.gives(&label.variant, label)).then_some(&label.variant[..]);
        let variant = recorded.or_else(|| self.variant_of(index, label)).ok_or(Change::Flags)?;
        super::check_revision(program, variant, label).map_err(Change::Revision)?;
        if is_chosen_otherwise(label, program, &self.plans[&label.program]) {
            return Err(Change::Chosen);
        }
        if label.revision == 1
            && matches!(label.target, Target::Portable(_))
            && let Ok(recipe) = program.recipe(variant, label.target.clone())
            && let Ok(unit) = program.unit(&recipe.flags)
            && let Some(doubt) = offline::doubt_about_format_1(entry, &unit)
        {
            return Err(Change::Portable(doubt.to_string()));
        }
        Ok(index)
    }

    fn variant_of(&mut self, index: usize, label: &Label) -> Option<&'a [Setting]> {
        let program = &self.programs[index];
        let by_input = self.variants.entry((index, label.target.clone())).or_insert_with(|| {
            let mut by_input = HashMap::new();
            for variant in &program.config.variants {
                if let Ok(recipe) = program.recipe(variant, label.target.clone()) {
                    by_input.insert(recipe.label.input, &variant[..]);
                    by_input.insert(recipe.literal_input, &variant[..]);
                }
            }
            by_input
        });
        by_input.get(&label.input).copied()
    }
}

/// Whether a function of build.rs now gives the entry's device other values than it was made with.
fn is_chosen_otherwise(label: &Label, program: &EmbeddedProgram<'_>, plan: &Plan) -> bool {
    let Some((device, then)) = label.notes.chosen.as_deref() else { return false };
    let suited = plan
        .variants
        .iter()
        .filter(|it| program.config.missing_extension(&it.settings, device).is_none());
    let now: Vec<_> = suited.flat_map(|variant| variant.chosen_for(device)).collect();
    // A run may have had a function of its own, which gives other names.
    let is_ours = |(name, _): &(String, String)| now.iter().flatten().any(|(own, _)| own == name);
    let is_same =
        |a: &[_], b: &[_]| a.len() == b.len() && a.iter().all(|define| b.contains(define));
    then.iter().any(|then| then.iter().any(is_ours) && !now.iter().any(|now| is_same(now, then)))
}
