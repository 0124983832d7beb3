//! The whole plan of a load for one device: each candidate in order, and why the others are
//! none. No driver and no file is touched.

mod difference;
mod miss;
mod portable;

pub use difference::Difference;
pub use miss::Miss;

use crate::digest::Digest;
use crate::drivers::{self, Sharing, Unfit};
use crate::lex::spellings;
use crate::lists::sort_by;
use crate::model::{Config, Family, Flags, Identity, Label, Summary, Target, describe};
use crate::program::{REVISION, Recipe};
use std::sync::Arc;

/// Of equally near misses, this many are named.
const MAX_NAMED: usize = 3;

/// What is to be loaded, and where.
pub struct Wanted<'a> {
    /// The program's flags and label for this device.
    pub recipe: &'a Recipe,
    /// The device.
    pub device: &'a Identity,
    /// What build.rs said of the program.
    pub config: &'a Config,
    /// The device's own macros that its source uses.
    pub questions: &'a [String],
    /// Gives the device's [macros](crate::query::macros).
    pub macros: &'a dyn Fn() -> Vec<String>,
    /// Whether all devices of the load are equal.
    pub is_alone: bool,
}

/// One step of a plan. After the last comes the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// A code of an entry for exactly this input, device and driver.
    Exact {
        /// The entry's index.
        entry: usize,
        /// The code's index in it.
        code: usize,
    },
    /// The cache's entry of this label, if it has one.
    Cache(Arc<Label>),
    /// A code that was made for a family of devices, or by another device.
    Portable {
        /// The entry's index.
        entry: usize,
        /// The code's index in it.
        code: usize,
    },
    /// No candidate: a reason to give if the load gets this far.
    Miss(Arc<Miss>),
}

/// The plan for a program that has these embedded entries.
pub fn plan(request: &Wanted<'_>, entries: &[Summary]) -> Vec<Step> {
    let mut steps = plan_exact(request, entries);
    steps.append(&mut portable(request, entries));
    steps
}

/// [`plan`] for a program that has no portable entry and shares no code.
pub fn plan_exact(request: &Wanted<'_>, entries: &[Summary]) -> Vec<Step> {
    let mut steps = exact(request, entries);
    steps.push(Step::Cache(request.recipe.label.clone().into()));
    steps
}

/// [`plan`] or [`plan_exact`].
pub type Planner = fn(&Wanted<'_>, &[Summary]) -> Vec<Step>;

/// The label under which the result of compiling a portable entry is cached. It is not the
/// source's, so that it serves only as long as that entry is embedded.
pub fn label_from_portable(recipe: &Recipe, entry: &Summary) -> Label {
    let input = Digest::of_values("from portable", &[&recipe.label.input.0, &entry.id]);
    Label { input, ..recipe.label.clone() }
}

fn exact(request: &Wanted<'_>, entries: &[Summary]) -> Vec<Step> {
    let (mut fitting, mut misses) = (Vec::new(), Vec::new());
    for (index, Summary { label, .. }) in entries.iter().enumerate() {
        let Target::Device(made_on) = &label.target else { continue };
        let made_on = &**made_on;
        let is_here = made_on == request.device
            || label.revision < REVISION
                && *made_on == request.device.as_in_revision(label.revision);
        if is_here && made_on.is_complete() && has_the_input(request, label) {
            fitting.push(index);
        } else {
            misses.push((label, made_on));
        }
    }
    if fitting.is_empty() {
        let explain = |(label, made_on): (&Label, &Identity)| match Difference::between(
            made_on,
            request.device,
        ) {
            Some(difference) => ((difference.distance(), 0), Miss::OtherDevice(difference).into()),
            None => other_input(request, label),
        };
        let explained = nearest(misses.into_iter().map(explain).collect());
        return if explained.is_empty() {
            vec![Step::Miss(Miss::NoBinary.into())]
        } else {
            explained
        };
    }
    let worth = |index: &usize| {
        (entries[*index].label.revision, entries[*index].label.work_group_sizes.len())
    };
    sort_by(&mut fitting, |a, b| worth(b).cmp(&worth(a)));
    let mut steps = Vec::new();
    for entry in fitting {
        let own =
            entries[entry].codes.iter().enumerate().filter(|(_, kind)| kind.architecture.is_none());
        own.for_each(|(code, _)| steps.push(Step::Exact { entry, code }));
    }
    steps
}

fn portable(request: &Wanted<'_>, entries: &[Summary]) -> Vec<Step> {
    let (mut offers, mut unfit, mut other_inputs) = (Vec::new(), Vec::new(), Vec::new());
    for (index, entry) in entries.iter().enumerate() {
        match offer(request, entry) {
            Some(Ok(codes)) if has_the_input(request, &entry.label) => offers.push((index, codes)),
            Some(Ok(_)) => other_inputs.push(&entry.label),
            Some(Err(miss)) => {
                let distance = match &miss {
                    Miss::Unfit(family, _) => portable::distance(family, request.device),
                    _ => 2,
                };
                unfit.push(((distance, 0), Arc::new(miss)));
            }
            None => {}
        }
    }
    // A driver's own code comes before clang's, and machine code before what needs compiling.
    let rank = |index: usize| {
        let Summary { label, codes, .. } = &entries[index];
        match &label.target {
            Target::Device(_) => (None, drivers::is_superseded(label, codes)),
            Target::Portable(family) => (Some(family.format), false),
        }
    };
    sort_by(&mut offers, |a, b| rank(a.0).cmp(&rank(b.0)));
    let mut steps = Vec::new();
    for (entry, codes) in offers {
        // Machine code comes first in an entry, and loads as fast as what the cache could hold.
        let slow =
            codes.iter().position(|&code| entries[entry].codes[code].format.needs_compiling());
        for (at, code) in codes.into_iter().enumerate() {
            if slow == Some(at) {
                steps
                    .push(Step::Cache(label_from_portable(request.recipe, &entries[entry]).into()));
            }
            steps.push(Step::Portable { entry, code });
        }
    }
    if !steps.is_empty() || !other_inputs.is_empty() {
        // Once there is code for this GPU, that for the others explains nothing.
        unfit.retain(|(_, miss)| {
            !matches!(**miss, Miss::Unfit(Family { release: Some(_), .. }, Unfit::Architecture(_)))
        });
    }
    if steps.is_empty() {
        steps =
            nearest(other_inputs.into_iter().map(|label| other_input(request, label)).collect());
    }
    steps.extend(nearest(unfit));
    steps
}

/// The codes of an entry that the device could take as portable ones, if it is that kind of entry.
fn offer(request: &Wanted<'_>, entry: &Summary) -> Option<Result<Vec<usize>, Miss>> {
    let Wanted { device: here, macros, .. } = *request;
    match &entry.label.target {
        Target::Portable(family) => {
            let differs = |(name, answer): &&(String, bool)| macros().contains(name) != *answer;
            let fit = portable::check(family, here, request.is_alone).and_then(|()| {
                entry
                    .label
                    .notes
                    .answers
                    .iter()
                    .find(differs)
                    .map_or(Ok(()), |(name, _)| Err(Unfit::Answer(name.clone())))
            });
            Some(
                fit.map(|()| (0..entry.codes.len()).collect())
                    .map_err(|why| Miss::Unfit(family.clone(), why)),
            )
        }
        Target::Device(made_on) => {
            let may_share = request.config.shares_code
                && **made_on != *here
                && made_on.platform == here.platform;
            (may_share && has_the_input(request, &entry.label)).then_some(())?;
            // A run-time define can ask too.
            let mut questions = Vec::new();
            for (_, value) in &request.recipe.flags.defines {
                spellings(value).for_each(|(word, _)| questions.push(word.to_owned()));
            }
            questions.extend_from_slice(request.questions);
            let questions = &questions;
            let sharing = Sharing { made_on, here, entry, questions, extensions: macros };
            let shared = drivers::share(&sharing)?;
            Some(shared.map_err(|why| Miss::NotShared(made_on.to_string(), why)))
        }
    }
}

fn has_the_input(request: &Wanted<'_>, label: &Label) -> bool {
    let recipe = request.recipe;
    recipe.has_input_of(label)
        && recipe.flags.assertions.is_none_or(|id| label.assertions() == Some(id))
}

/// A miss, behind how far off it is: in the device, then in the settings.
type Ranked = ((usize, usize), Arc<Miss>);

/// How an entry that suits the device differs in its settings.
fn other_input(request: &Wanted<'_>, label: &Label) -> Ranked {
    let family = match &label.target {
        Target::Device(_) => None,
        Target::Portable(family) => Some(family.clone()),
    };
    if request.recipe.has_input_of(label) {
        return ((0, 0), Miss::NoAssertions(family).into());
    }
    let (flags, wanted) = (
        Flags::on(drivers::device_of(&label.target).as_deref(), request.config, &label.variant),
        &request.recipe.flags,
    );
    let flags = flags.unwrap_or_default();
    let (mut theirs, mut ours) = (flags.beyond(wanted), wanted.beyond(&flags));
    if theirs.is_empty() && ours.is_empty() {
        // Only their order differs.
        (theirs, ours) = (flags.options.clone(), wanted.options.clone());
    }
    let distance = theirs.len() + ours.len();
    (
        (0, distance),
        Miss::OtherSettings { family, variant: describe(&label.variant), theirs, ours }.into(),
    )
}

/// The nearest misses, each once.
fn nearest(mut misses: Vec<Ranked>) -> Vec<Step> {
    let least = misses.iter().map(|(distance, _)| *distance).min();
    misses.retain(|(distance, _)| Some(*distance) == least);
    sort_by(&mut misses, |a, b| a.1.to_string().cmp(&b.1.to_string()));
    misses.dedup_by(|a, b| a.1.to_string() == b.1.to_string());
    let more = misses.split_off(misses.len().min(MAX_NAMED)).len();
    misses.extend((more > 0).then_some(((0, 0), Miss::More(more).into())));
    misses.into_iter().map(|(_, miss)| Step::Miss(miss)).collect()
}
