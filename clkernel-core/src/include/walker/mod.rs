//! Following a program's includes through every branch that some device might take.

mod directives;
mod expansion;
mod pasting;

use super::condition::Expander;
use super::file::File;
use super::files::{Files, folder_of};
use super::macros::{Macros, State};
use super::problem::Problem;
use super::scan::Scan;
use super::selection::{Fit, Selection};
use super::tree::{Part, Walk};
use crate::diagnostic::Diagnostic;
use crate::lex::Dialect;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// The name of the text that holds the defines.
const PREAMBLE: &str = "<defines>";

/// What a walk is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Making the text for exactly these defines.
    Exact,
    /// Finding what to embed: run-time defines may replace these, so they decide no branch.
    Reach,
}

/// How a walk deals with doubt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strategy {
    /// A guarded file is pasted wherever the device may not have read it yet.
    Full,
    /// The same, until that has happened so often that the text would explode.
    Brief,
    /// As `Brief`, and a macro that nothing defines is undefined unless named like a compiler's.
    /// Branches with the same condition on the compiler's macros are taken together.
    TrustingNames,
    /// Even an include guard may be defined from outside. Files are hardly pasted again.
    DoubtingGuards,
    /// No macro decides a branch, and each file is pasted once.
    Blind,
}

/// What to walk.
#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub preamble: &'a Arc<File>,
    pub roots: &'a [String],
    pub dialect: Dialect,
}

/// Walks `preamble`, then each root in turn, as OpenCL C.
/// An error is a limit or an unreadable file.
pub fn walk(
    files: &mut dyn Files,
    preamble: &str,
    roots: &[String],
    mode: Mode,
) -> Result<Walk, Box<Diagnostic>> {
    walk_as(Dialect::C, files, preamble, roots, mode)
}

/// [`walk`] for either dialect.
pub fn walk_as(
    dialect: Dialect,
    files: &mut dyn Files,
    preamble: &str,
    roots: &[String],
    mode: Mode,
) -> Result<Walk, Box<Diagnostic>> {
    let input = Input { preamble: &Arc::new(File::parse(preamble.into())), roots, dialect };
    first_whole(mode, |strategy| walk_once(files, input, mode, strategy, None))
}

/// The walk of the first strategy that leaves no file out.
pub(super) fn first_whole(
    mode: Mode,
    mut walk: impl FnMut(Strategy) -> Result<Walk, Box<Diagnostic>>,
) -> Result<Walk, Box<Diagnostic>> {
    // Run-time defines can have any name, so only an exact walk may trust names.
    let tries = [Strategy::Brief, Strategy::TrustingNames];
    for strategy in tries.into_iter().filter(|_| mode == Mode::Exact) {
        let found = walk(strategy)?;
        if !found.notes.was_thinned {
            return Ok(found);
        }
    }
    walk(Strategy::Full)
}

/// One walk. With a selection, its outcome counts only if the selection then says that it sufficed.
pub(super) fn walk_once(
    files: &mut dyn Files,
    input: Input,
    mode: Mode,
    strategy: Strategy,
    mut selection: Option<&mut Selection>,
) -> Step<Walk> {
    let mut macros = Macros::default();
    macros.trusts_names = strategy == Strategy::TrustingNames;
    macros.reads = selection.is_some().then(Default::default);
    selection.iter_mut().for_each(|selection| selection.fit = Fit::Sufficed);
    let mut walker = Walker {
        files,
        mode,
        strategy,
        selection,
        walk: Walk { dialect: input.dialect, ..Walk::default() },
        macros,
        expander: Expander::default(),
        settings: HashSet::new(),
        given: HashMap::new(),
        // A root named like `<bindings>` is ours.
        has_one_root: input.roots.iter().filter(|name| !name.ends_with('>')).count() == 1,
        has_asking_macros: false,
        hides_pop: false,
        once: HashMap::new(),
        pasted: Pasted::default(),
        nesting: 0,
        doubt: 0,
    };
    let result = walker.all(input);
    walker.learn();
    result.map(|()| walker.walk)
}

/// An instance and a line in it.
type At = (usize, u32);
type Step<T = ()> = Result<T, Box<Diagnostic>>;

/// A pasted file that is being walked.
#[derive(Clone, Copy)]
struct Open<'a> {
    instance: usize,
    scan: &'a Scan,
    /// Its position in the selection.
    position: Option<usize>,
}

/// How much has been pasted.
#[derive(Default)]
struct Pasted {
    times: HashMap<String, usize>,
    size: usize,
    /// Pastes of a guarded file that the device may have read already, and their size.
    repeats: usize,
    repeated_size: usize,
}

struct Walker<'a, 'b> {
    files: &'a mut (dyn Files + 'b),
    mode: Mode,
    strategy: Strategy,
    selection: Option<&'a mut Selection>,
    walk: Walk,
    macros: Macros,
    expander: Expander,
    /// The macros that build.rs defines, where run time may replace them.
    settings: HashSet<String>,
    /// The value of each define.
    given: HashMap<String, String>,
    has_one_root: bool,
    has_asking_macros: bool,
    hides_pop: bool,
    /// The macro that stands in for `#pragma once`, by the file's identity.
    once: HashMap<String, String>,
    pasted: Pasted,
    nesting: usize,
    /// How many enclosing branches are up to the device.
    doubt: usize,
}

impl Walker<'_, '_> {
    fn all(&mut self, input: Input) -> Step {
        self.paste(PREAMBLE, input.preamble.clone(), None)?;
        let defines = input.preamble.scan(input.dialect).definitions();
        self.given = defines.map(|it| (it.name.clone(), it.body.clone())).collect();
        if self.mode == Mode::Reach {
            for definition in input.preamble.scan(input.dialect).definitions() {
                let state = State { may_be_foreign: true, ..State::defined_as(definition.clone()) };
                self.macros.set(&definition.name, state);
                self.settings.insert(definition.name.clone());
            }
        }
        for root in input.roots {
            let file = self.files.open(root).map_err(|why| self.fail(None, why))?;
            self.paste(root, file, None)?;
        }
        Ok(())
    }

    fn diagnostic(&self, at: Option<At>, message: impl ToString) -> Diagnostic {
        let location = at.and_then(|(instance, line)| self.walk.locate(instance, line, 0));
        Diagnostic { location, ..Diagnostic::error(message.to_string()) }
    }

    fn fail(&self, at: Option<At>, message: impl ToString) -> Box<Diagnostic> {
        Box::new(self.diagnostic(at, message))
    }

    /// An `#error`, which matters only if the device gets there.
    fn error(&mut self, at: At, problem: Problem) -> Part {
        if self.doubt == 0 && self.walk.errors.len() < 10 {
            self.walk.errors.push(self.diagnostic(Some(at), &problem));
        }
        Part::Error(problem)
    }

    fn folder(&self, instance: usize) -> String {
        folder_of(&self.walk.instances[instance].name).to_owned()
    }

    /// Tells the selection which macros have been read.
    fn learn(&mut self) {
        if let (Some(selection), Some(reads)) = (&mut self.selection, &mut self.macros.reads) {
            reads.get_mut().drain(..).for_each(|name| selection.add_read(&name));
        }
    }
}
