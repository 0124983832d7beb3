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
use crate::lex::Macro;

use super::tree::{Part, Walk};
use crate::diagnostic::Diagnostic;
use crate::lex::Dialect;
use std::collections::HashMap;
use std::sync::Arc;

/// The name of the text that holds the defines.
pub const PREAMBLE: &str = "<defines>";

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
pub enum Strategy {
    /// A guarded file is pasted wherever the device may not have read it yet.
    AllRepeats,
    /// The same, until that has happened so often that the text would explode.
    FewRepeats,
    /// As `FewRepeats`, and a macro that nothing defines is undefined unless named like a compiler's.
    /// Branches with the same condition on the compiler's macros are taken together.
    UnseenIsUndefined,
    /// Even an include guard may be defined from outside. Files are hardly pasted again.
    UnknownGuards,
    /// No macro decides a branch, and each file is pasted once.
    EachFileOnce,
}

/// The directives that a walk is to follow, where it need not follow all.
pub trait Selection {
    /// Whether the walk is to pass over this file. `repeats` says that it keeps meeting the same ones.
    fn skips(&mut self, scan: &Scan, repeats: bool) -> bool;

    /// The file's position in the selection.
    fn position(&mut self, file: &Arc<File>, dialect: Dialect) -> usize;

    /// The first selected directive of a file from `index` on.
    fn next(&self, position: usize, index: usize) -> Option<usize>;

    /// Notes that the walk has read this macro.
    fn add_read(&mut self, name: &str);
}

/// What to walk.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub preamble: &'a Arc<File>,
    pub roots: &'a [String],
    pub dialect: Dialect,
}

/// Walks `preamble`, then each root in turn. An error is a limit or an unreadable file.
pub fn walk(
    dialect: Dialect,
    files: &mut dyn Files,
    preamble: &str,
    roots: &[String],
) -> Step<Walk> {
    let input = Input { preamble: &Arc::new(File::parse(preamble.into())), roots, dialect };
    first_whole(|strategy| walk_once(files, input, Mode::Exact, strategy, None))
}

/// The exact walk of the first strategy that leaves no file out.
pub fn first_whole(mut walk: impl FnMut(Strategy) -> Step<Walk>) -> Step<Walk> {
    for strategy in [Strategy::FewRepeats, Strategy::UnseenIsUndefined] {
        let found = walk(strategy)?;
        if !found.notes.was_thinned {
            return Ok(found);
        }
    }
    walk(Strategy::AllRepeats)
}

/// One walk. With a selection, its outcome counts only if the selection then says that it sufficed.
pub fn walk_once(
    files: &mut dyn Files,
    input: Input,
    mode: Mode,
    strategy: Strategy,
    selection: Option<&mut (dyn Selection + 'static)>,
) -> Step<Walk> {
    let mut macros = Macros::default();
    macros.trusts_names = strategy == Strategy::UnseenIsUndefined;
    macros.reads = selection.is_some().then(Default::default);

    let mut walker = Walker {
        files,
        mode,
        strategy,
        selection,
        walk: Walk { dialect: input.dialect, ..Walk::default() },
        macros,
        expander: Expander::default(),
        defines: input.preamble.scan(input.dialect).definitions().cloned().collect(),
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
    result.map(|()| Walk { macros: walker.macros, ..walker.walk })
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
    selection: Option<&'a mut (dyn Selection + 'static)>,
    walk: Walk,
    macros: Macros,
    expander: Expander,
    defines: Vec<Arc<Macro>>,
    /// Each define's place among those, once they have been walked.
    given: HashMap<String, usize>,
    has_one_root: bool,
    has_asking_macros: bool,
    hides_pop: bool,
    /// The number of the macro that stands in for `#pragma once`, by the file's identity.
    once: HashMap<String, usize>,
    pasted: Pasted,
    nesting: usize,
    /// How many enclosing branches are up to the device.
    doubt: usize,
}

impl Walker<'_, '_> {
    fn all(&mut self, input: Input) -> Step {
        self.paste(PREAMBLE, input.preamble.clone(), None)?;
        for (index, definition) in self.defines.iter().enumerate() {
            self.given.insert(definition.name.clone(), index);
            if self.mode == Mode::Reach {
                let state = State { may_be_foreign: true, ..State::defined_as(definition.clone()) };
                self.macros.set(&definition.name, state);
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

    /// Whether build.rs defines this macro, and run time may replace it.
    fn is_setting(&self, name: &str) -> bool {
        self.mode == Mode::Reach && self.given.contains_key(name)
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
