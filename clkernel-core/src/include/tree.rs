//! The tree of pasted files that a walk gives.

use super::choices::Tracked;
use super::file::{File, Observes};
use super::numbering::Mark;
use super::problem::Problem;
use super::scan::Scan;
use crate::diagnostic::{Diagnostic, Location, Place};
use crate::lex::Dialect;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

/// One pasted copy of a file.
pub(super) struct Instance {
    pub name: String,
    pub file: Arc<File>,
    /// The instance and line that include it.
    pub parent: Option<(usize, u32)>,
    pub level: usize,
    /// The macro that stands in for its `#pragma once`.
    pub once: Option<String>,
    /// What replaces directives, by their index.
    pub edits: BTreeMap<usize, Vec<Part>>,
    /// For each `#line` with macros in it: what it says where a test holds.
    pub marks: BTreeMap<usize, Vec<(String, Mark)>>,
}

/// A piece of a directive's replacement.
#[derive(Clone)]
pub(super) enum Part {
    Directive(String),
    /// An arm of the conditional that the directive belongs to, with this condition.
    Arm(String),
    Error(Problem),
    Paste(usize),
    /// The directive as it is written.
    Original,
}

/// The outcome of a walk.
#[derive(Default)]
pub struct Walk {
    pub(super) instances: Vec<Instance>,
    pub(super) dialect: Dialect,
    pub(super) tracked: Tracked,
    pub(super) notes: Notes,
    /// Errors that every device would report, such as a missing header outside any `#if`.
    pub errors: Vec<Diagnostic>,
    /// Whether a chain of includes was cut at the depth limit in a branch that may be dead.
    pub was_cut: bool,
}

/// What happened on the way.
#[derive(Default)]
pub(super) struct Notes {
    /// The include guards that were taken for undefined at the start.
    pub guards: BTreeSet<String>,
    /// The files that said `#pragma once`.
    pub once: BTreeSet<String>,
    /// Each define that the source gives another value: that value, and whether every device does.
    pub redefined: BTreeMap<String, (String, bool)>,
    /// Whether a file was left out because it had been pasted too often.
    pub was_thinned: bool,
    /// Whether the name of a header came from macros.
    pub computed: bool,
    /// The words in such names that were taken for no macro.
    pub path_words: HashSet<String>,
    /// Whether `__has_include` named a header that only a compiler has, or nobody looked for.
    pub left_a_question_open: bool,
    /// The [`Instance::once`] of each file that was included again after it may have said so.
    pub included_again: HashSet<String>,
}

impl Walk {
    /// Every pasted file, the defines among them, once for each time it was pasted.
    pub fn files(&self) -> impl Iterator<Item = (&str, &Arc<File>)> {
        self.instances.iter().map(|instance| (instance.name.as_str(), &instance.file))
    }

    /// Whether the text asks about this name to make sure that it is a plain word in a header's path.
    pub fn is_path_word(&self, name: &str) -> bool {
        self.notes.path_words.contains(name)
    }

    /// Every pasted file, once.
    pub(super) fn distinct_files(&self) -> impl Iterator<Item = &File> {
        let mut seen = HashSet::new();
        let files = self.instances.iter().map(|instance| &instance.file);
        files.filter(move |file| seen.insert(Arc::as_ptr(file))).map(Arc::as_ref)
    }

    pub(super) fn scan(&self, instance: usize) -> &Scan {
        self.instances[instance].file.scan(self.dialect)
    }

    pub(super) fn observes(&self) -> Observes {
        self.distinct_files().map(File::observes).fold(Observes::default(), Observes::or)
    }

    /// A line of an instance, with the chain of includes that led there.
    pub(super) fn locate(&self, instance: usize, line: u32, column: u32) -> Option<Location> {
        let found = self.instances.get(instance)?;
        let text =
            found.file.text.split(|&byte| byte == b'\n').nth(line.checked_sub(1)? as usize)?;
        let parents =
            std::iter::successors(found.parent, |&(parent, _)| self.instances[parent].parent);
        let chain =
            parents.map(|(parent, line)| Place { file: self.instances[parent].name.clone(), line });
        Some(Location::new(Place { file: found.name.clone(), line }, column, text, chain.collect()))
    }
}
