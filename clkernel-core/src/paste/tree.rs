//! The tree of pasted files that a walk gives.

use super::choices::Tracked;
use super::file::{File, Observes};
use super::macros::Macros;
use super::numbering::Mark;
use super::problem::Problem;
use super::scan::Scan;
use crate::diagnostic::{Diagnostic, Location};
use crate::lex::Dialect;
use std::collections::HashSet;
use std::sync::Arc;

/// One pasted copy of a file.
pub struct Instance {
    pub name: String,
    pub file: Arc<File>,
    /// The instance and line that include it.
    pub parent: Option<(usize, u32)>,
    pub level: usize,
    /// The macro that stands in for its `#pragma once`.
    pub once: Option<String>,
    /// What replaces directives, behind their rising indices.
    pub edits: Vec<(usize, Vec<Part>)>,
    /// For each `#line` with macros in it: what it says where a test holds.
    pub marks: Vec<(usize, Vec<(String, Mark)>)>,
}

/// A piece of a directive's replacement.
#[derive(Clone)]
pub enum Part {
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
    pub instances: Vec<Instance>,
    pub dialect: Dialect,
    pub tracked: Tracked,
    pub notes: Notes,
    /// What each macro may be at the end.
    pub macros: Macros,
    /// Errors that every device would report, such as a missing header outside any `#if`.
    pub errors: Vec<Diagnostic>,
    /// Whether a chain of includes was cut at the depth limit in a branch that may be dead.
    pub was_cut: bool,
}

/// What happened on the way.
#[derive(Default)]
pub struct Notes {
    /// The include guards that were taken for undefined at the start.
    pub guards: Vec<String>,
    /// The files that said `#pragma once`.
    pub once: Vec<String>,
    /// Each define that the source gives another value: that value, and whether every device does.
    pub redefined: Vec<(String, (String, bool))>,
    /// Whether a file was left out because it had been pasted too often.
    pub was_thinned: bool,
    /// Whether the name of a header came from macros.
    pub computed: bool,
    /// The words in such names that were taken for no macro.
    pub path_words: Vec<String>,
    /// Whether `__has_include` named a header that only a compiler has, or nobody looked for.
    pub left_a_question_open: bool,
    /// The [`Instance::once`] of each file that was included again after it may have said so.
    pub included_again: Vec<String>,
}

impl Walk {
    /// Every pasted file, the defines among them, once for each time it was pasted.
    pub fn files(&self) -> impl Iterator<Item = (&str, &Arc<File>)> {
        self.instances.iter().map(|instance| (instance.name.as_str(), &instance.file))
    }

    /// Every pasted file, once.
    #[inline] // only a build calls it
    pub fn distinct_files(&self) -> impl Iterator<Item = &File> {
        let mut seen = HashSet::new();
        let files = self.instances.iter().map(|instance| &instance.file);
        files.filter(move |file| seen.insert(Arc::as_ptr(file))).map(Arc::as_ref)
    }

    pub fn scan(&self, instance: usize) -> &Scan {
        self.instances[instance].file.scan(self.dialect)
    }

    pub fn observes(&self) -> Observes {
        self.instances.iter().map(|it| it.file.observes()).fold(Observes::default(), Observes::or)
    }

    /// A line of an instance, with the chain of includes that led there.
    pub fn locate(&self, instance: usize, line: u32, column: u32) -> Option<Location> {
        let copy = |index: usize| (&*self.instances[index].name, self.instances[index].parent);
        super::unit::location(
            &copy,
            &self.instances.get(instance)?.file.text,
            (instance, line),
            column,
        )
    }
}
