//! The whole plan of a load for one device: each candidate in order, and why the others are
//! none. No driver and no file is touched.

mod difference;
mod miss;
mod portable;

pub use difference::Difference;
pub use miss::Miss;
pub use portable::Unfit;

use crate::digest::Digest;
use crate::drivers::{self, Sharing};
use crate::include::REVISION;
use crate::lex::spellings;
use crate::model::entry::{Label, Summary};
use crate::model::flags::Flags;
use crate::model::identity::Identity;
use crate::model::settings::{Config, describe};
use crate::model::target::{Family, Target};
use crate::program::Recipe;
use std::cmp::Reverse;

/// Of equally near misses, this many are named.
const MAX_NAMED: usize = 3;

/// What is to be loaded, and where.
pub struct Request<'a> {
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
    Cache(Box<Label>),
    /// A code that was made for a family of devices, or by another device.
    Portable {
        /// The entry's index.
        entry: usize,
        /// The code's index in it.
        code: usize,
    },
    /// No candidate: a reason to give if the load gets this far.
    Miss(Miss),
}

/// The plan for a program that has these embedded entries.
pub fn plan(request: &Request<'_>, entries: &[Summary]) -> Vec<Step> {
    let mut steps = exact(request, entries);
    // A cached entry that names no compiler may be another one's, and would never be replaced.
    let revisions = if request.device.compiler().is_some() { 1 } else { usize::MAX };
    steps.extend(
        request.recipe.stored_labels().take(revisions).map(|label| Step::Cache(label.into())),
    );
    steps.extend(portable(request, entries));
    steps
}

/// The label under which the result of compiling a portable entry is cached. It is not the
/// source's, so that it serves only as long as that entry is embedded.
pub fn label_from_portable(recipe: &Recipe, entry: &Summary) -> Label {
    let input = Digest::of_values("from portable", &[&recipe.label.input.0, &entry.id]);
    Label { input, ..recipe.label.clone() }
}

fn exact(request: &Request<'_>, entries: &[Summary]) -> Vec<Step> {
    let (mut fitting, mut misses) = (Vec::new(), Vec::new());
    for (index, Summary { label, .. }) in entries.iter().enumerate() {
        let Target::Device(made_on) = &label.target else { continue };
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
            Some(difference) => ((difference.distance(), 0), Miss::OtherDevice(difference)),
            None => other_input(request, label),
        };
        let explained = nearest(misses.into_iter().map(explain).collect());
        return if explained.is_empty() { vec![Step::Miss(Miss::NoBinary)] } else { explained };
    }
    let label = |index: &usize| &entries[*index].label;
    fitting
        .sort_by_key(|index| Reverse((label(index).revision, label(index).work_group_sizes.len())));
    let own_codes = |entry: usize| {
        let own =
            entries[entry].codes.iter().enumerate().filter(|(_, kind)| kind.architecture.is_none());
        own.map(move |(code, _)| Step::Exact { entry, code })
    };
    fitting.into_iter().flat_map(own_codes).collect()
}

fn portable(request: &Request<'_>, entries: &[Summary]) -> Vec<Step> {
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
                unfit.push(((distance, 0), miss));
            }
            None => {}
        }
    }
    // A driver's own code comes before clang's, and machine code before what needs compiling.
    offers.sort_by_key(|&(index, _)| {
        let Summary { label, codes, .. } = &entries[index];
        match &label.target {
            Target::Device(_) => (None, drivers::is_superseded(label, codes)),
            Target::Portable(family) => (Some(family.format()), false),
        }
    });
    let mut steps = Vec::new();
    for (entry, codes) in offers {
        let step = |&code: &usize| Step::Portable { entry, code };
        // Machine code loads as fast as what the cache could hold.
        let (slow, ready): (Vec<usize>, Vec<usize>) =
            codes.iter().partition(|&&code| entries[entry].codes[code].format.needs_compiling());
        let cached = || Step::Cache(label_from_portable(request.recipe, &entries[entry]).into());
        steps.extend(
            ready
                .iter()
                .map(step)
                .chain((!slow.is_empty()).then(cached))
                .chain(slow.iter().map(step)),
        );
    }
    if !steps.is_empty() || !other_inputs.is_empty() {
        // Once there is code for this GPU, that for the others explains nothing.
        unfit.retain(|(_, miss)| {
            !matches!(miss, Miss::Unfit(Family::Gpu(_), Unfit::Architecture(_)))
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
fn offer(request: &Request<'_>, entry: &Summary) -> Option<Result<Vec<usize>, Miss>> {
    let Request { device: here, macros, .. } = *request;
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
            let may_share =
                request.config.share_nvidia && made_on != here && made_on.platform == here.platform;
            (may_share && has_the_input(request, &entry.label)).then_some(())?;
            // A run-time define can ask too.
            let values = request.recipe.flags.defines().flat_map(|(_, value)| spellings(value));
            let questions = values.map(|(word, _)| word.to_owned());
            let questions = &questions.chain(request.questions.to_vec()).collect::<Vec<_>>();
            let sharing = Sharing { made_on, here, entry, questions, extensions: macros };
            let shared = drivers::of(here).share(&sharing)?;
            Some(shared.map_err(|why| Miss::NotShared(made_on.to_string(), why)))
        }
    }
}

fn has_the_input(request: &Request<'_>, label: &Label) -> bool {
    let recipe = request.recipe;
    recipe.has_input_of(label)
        && recipe.flags.assertions.is_none_or(|id| label.assertions() == Some(id))
}

/// A miss, behind how far off it is: in the device, then in the settings.
type Ranked = ((usize, usize), Miss);

/// How an entry that suits the device differs in its settings.
fn other_input(request: &Request<'_>, label: &Label) -> Ranked {
    let family = match &label.target {
        Target::Device(_) => None,
        Target::Portable(family) => Some(family.clone()),
    };
    if request.recipe.has_input_of(label) {
        return ((0, 0), Miss::NoAssertions(family));
    }
    let (flags, wanted) =
        (Flags::for_target(request.config, &label.variant, &label.target), &request.recipe.flags);
    let flags = flags.unwrap_or_default();
    let (mut theirs, mut ours) = (flags.beyond(wanted), wanted.beyond(&flags));
    if theirs.is_empty() && ours.is_empty() {
        // Only their order differs.
        (theirs, ours) = (flags.option_list().to_vec(), wanted.option_list().to_vec());
    }
    let distance = theirs.len() + ours.len();
    ((0, distance), Miss::OtherSettings { family, variant: describe(&label.variant), theirs, ours })
}

/// The nearest misses, each once.
fn nearest(mut misses: Vec<Ranked>) -> Vec<Step> {
    let least = misses.iter().map(|(distance, _)| *distance).min();
    misses.retain(|(distance, _)| Some(*distance) == least);
    misses.sort_by_cached_key(|(_, miss)| miss.to_string());
    misses.dedup();
    let more = misses.split_off(misses.len().min(MAX_NAMED)).len();
    let named = misses.into_iter().map(|(_, miss)| miss);
    named.chain((more > 0).then_some(Miss::More(more))).map(Step::Miss).collect()
}
