//! Which files a program can reach, on any device and under any run-time defines.

use super::selection::{Fit, Selected};
use clkernel_core::diagnostic::Diagnostic;
use clkernel_core::lex::Dialect;
use clkernel_core::model::Header;
use clkernel_core::paste::{
    File, Files, Input, Mode, OpenError, Selection, Strategy, Walk, first_whole, walk_once,
};
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

/// After this many walks that missed a directive, one follows them all.
const MAX_ROUNDS: usize = 4;

/// What walks asked of their files.
#[derive(Clone, Default)]
pub struct Trace {
    /// The files that were opened.
    pub files: BTreeSet<String>,
    /// The file that each header is, in each folder that looked for it.
    pub lookups: HashMap<(String, Header), Option<String>>,
    /// The files that say `#pragma once`.
    pub once: BTreeSet<String>,
}

impl Trace {
    /// Adds what `other` has.
    pub fn extend(&mut self, other: Self) {
        self.files.extend(other.files);
        self.lookups.extend(other.lookups);
        self.once.extend(other.once);
    }

    /// Whether it has each file that `other` opened or found.
    pub fn covers(&self, other: &Self) -> bool {
        let mut found = other.lookups.iter().filter(|(_, file)| file.is_some());
        other.files.is_subset(&self.files) && found.all(|(key, _)| self.lookups.contains_key(key))
    }
}

/// What a program reaches under one set of defines.
pub struct Reach {
    /// The files and their errors. Directives that decide no include were not followed, so no
    /// text can be made from it.
    pub walk: Walk,
    /// What it reaches as long as no define has the name of an include guard.
    pub trace: Trace,
    /// The names of those guards.
    pub guards: BTreeSet<String>,
    /// What it reaches if defines do have such names.
    pub past_guards: Trace,
}

/// Finds what programs reach. One explorer serves all programs that share files.
#[derive(Default)]
pub struct Explorer {
    selection: Selected,
}

type Walked = Result<Walk, Box<Diagnostic>>;

impl Explorer {
    /// Walks `preamble`, then each root. An error is a limit or an unreadable file.
    pub fn reach(
        &mut self,
        dialect: Dialect,
        files: &mut dyn Files,
        preamble: &str,
        roots: &[String],
    ) -> Result<Reach, Box<Diagnostic>> {
        let input = Input { preamble: &Arc::new(File::parse(preamble.into())), roots, dialect };
        let mut trace = Trace::default();
        let mut walked = self.walk(files, input, Mode::Reach, Strategy::FewRepeats, &mut trace);
        if walked.as_ref().is_ok_and(|walk| walk.notes.was_thinned) {
            walked = self.complete(files, input, &mut trace);
        }
        // Recursion that a define ends does not end while that define may be anything.
        let walk = match walked {
            Ok(walk) if !walk.was_cut => walk,
            _ => self.exact(files, input, &mut trace)?,
        };
        let (guards, mut past_guards) =
            (walk.notes.guards.iter().cloned().collect::<BTreeSet<_>>(), Trace::default());
        let skips_a_lookup = |index: usize| {
            let scan = walk.scan(index);
            let edited = walk.instances[index].edits.iter();
            edited.filter(|(at, _)| scan.directives[*at].kind.looks_up()).count() < scan.lookups
        };
        if !guards.is_empty()
            && (walk.notes.computed || (0..walk.instances.len()).any(skips_a_lookup))
            && self
                .walk(files, input, Mode::Reach, Strategy::UnknownGuards, &mut past_guards)
                .is_err()
        {
            past_guards = Trace::default();
        }
        Ok(Reach { walk, trace, guards, past_guards })
    }

    /// Goes on from a walk that left out repeats of guarded files.
    fn complete(&mut self, files: &mut dyn Files, input: Input, trace: &mut Trace) -> Walked {
        let mut most = Trace::default();
        let blind = self.walk(files, input, Mode::Reach, Strategy::EachFileOnce, &mut most);
        // The repeats matter only if a file may lie behind them.
        if !(blind.is_ok_and(|walk| !walk.notes.computed) && trace.covers(&most))
            && let Ok(walk) = self.walk(files, input, Mode::Reach, Strategy::AllRepeats, trace)
        {
            return Ok(walk);
        }
        trace.extend(most);
        self.exact(files, input, &mut Trace::default())
    }

    fn exact(&mut self, files: &mut dyn Files, input: Input, trace: &mut Trace) -> Walked {
        first_whole(|strategy| self.walk(files, input, Mode::Exact, strategy, trace))
    }

    /// One walk. What it asks of the files is added to `trace`, even if it fails.
    fn walk(
        &mut self,
        files: &mut dyn Files,
        input: Input,
        mode: Mode,
        strategy: Strategy,
        trace: &mut Trace,
    ) -> Walked {
        let mut tracer = Tracer { files, trace: Trace::default() };
        let mut rounds = 0;
        let walked = loop {
            let selects = rounds < MAX_ROUNDS;
            tracer.trace = Trace::default();
            if selects {
                self.selection.fit = Fit::Sufficed;
            }
            let selection = selects.then_some(&mut self.selection as &mut dyn Selection);
            let walked = walk_once(&mut tracer, input, mode, strategy, selection);
            match self.selection.fit {
                Fit::Grew if selects => rounds += 1,
                Fit::Unsuited if selects => rounds = MAX_ROUNDS,
                _ => break walked,
            }
        };
        trace.extend(tracer.trace);
        trace.once.extend(walked.iter().flat_map(|walk| walk.notes.once.clone()));
        walked
    }
}

/// Files that note what is asked of them.
struct Tracer<'a, 'b> {
    files: &'a mut (dyn Files + 'b),
    trace: Trace,
}

impl Files for Tracer<'_, '_> {
    fn find(&mut self, folder: &str, header: &Header) -> Option<String> {
        let file = self.files.find(folder, header);
        self.trace.lookups.insert((folder.to_owned(), header.clone()), file.clone());
        file
    }

    fn is_absent(&mut self, folder: &str, header: &Header) -> bool {
        self.files.is_absent(folder, header)
    }

    fn open(&mut self, name: &str) -> Result<Arc<File>, OpenError> {
        let file = self.files.open(name)?;
        self.trace.files.insert(name.to_owned());
        Ok(file)
    }

    fn identity(&mut self, name: &str) -> String {
        self.files.identity(name)
    }

    fn search_paths(&self) -> Vec<String> {
        self.files.search_paths()
    }

    fn guesses(&mut self, folder: &str, pattern: Option<&Header>) -> Vec<Header> {
        self.files.guesses(folder, pattern)
    }
}
