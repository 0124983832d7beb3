//! Following a program's includes through every branch that some device might take.

mod computed;

pub use computed::ANY;

use super::condition::evaluate;
use super::file::{File, Kind, tested_macro};
use super::macros::{Macros, State};
use super::{Files, Header, MAX_DEPTH, MAX_EXPANDED_SIZE, MAX_INCLUDES, folder_of, usage};
use crate::diagnostic::{Diagnostic, Location, Place};
use crate::lex::Macro;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// The name of the text that holds the defines.
const PREAMBLE: &str = "<defines>";
/// Includes and conditionals together nest no deeper, so that a thread's stack suffices.
const MAX_NESTING: usize = 3 * MAX_DEPTH;

/// What a walk is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Making the text for exactly these defines.
    Exact,
    /// Finding what to embed: run-time defines may replace these, so they decide no branch.
    Reach,
}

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
}

/// A piece of a directive's replacement.
pub(super) enum Part {
    Directive(String),
    Error(String),
    Paste(usize),
}

/// The outcome of a walk.
#[derive(Default)]
pub struct Walk {
    pub(super) instances: Vec<Instance>,
    /// The macros that computed includes depend on, each with its definitions.
    pub(super) tracked: BTreeMap<String, Vec<Arc<Macro>>>,
    /// Errors that every device would report, such as a missing header outside any `#if`.
    pub errors: Vec<Diagnostic>,
    /// Whether a chain of includes was cut at the depth limit in a branch that may be dead.
    pub was_cut: bool,
}

impl Walk {
    /// Every pasted file, the defines among them, once for each time it was pasted.
    pub fn files(&self) -> impl Iterator<Item = (&str, &Arc<File>)> {
        self.instances.iter().map(|instance| (instance.name.as_str(), &instance.file))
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

/// Walks `preamble`, then each root in turn. An error is a limit or an unreadable file.
pub fn walk(
    files: &mut dyn Files,
    preamble: &str,
    roots: &[String],
    mode: Mode,
) -> Result<Walk, Box<Diagnostic>> {
    let (walk, macros) = Default::default();
    let mut walker =
        Walker { files, mode, walk, macros, once: Vec::new(), size: 0, nesting: 0, doubt: 0 };
    let preamble = Arc::new(File::parse(preamble.into()));
    walker.paste(PREAMBLE, preamble.clone(), None)?;
    if mode == Mode::Reach {
        for definition in preamble.definitions() {
            let state = State { may_be_foreign: true, ..State::defined_as(definition.clone()) };
            walker.macros.set(&definition.name, state);
        }
    }
    for root in roots {
        let file = walker.files.open(root).map_err(Diagnostic::error)?;
        walker.paste(root, file, None)?;
    }
    Ok(walker.walk)
}

/// An instance and a line in it.
type At = (usize, u32);
type Step<T = ()> = Result<T, Box<Diagnostic>>;

struct Walker<'a> {
    files: &'a mut dyn Files,
    mode: Mode,
    walk: Walk,
    macros: Macros,
    /// The files with `#pragma once` seen so far.
    once: Vec<String>,
    size: usize,
    nesting: usize,
    /// How many enclosing branches are up to the device.
    doubt: usize,
}

impl Walker<'_> {
    fn diagnostic(&self, at: Option<At>, message: String) -> Box<Diagnostic> {
        let location = at.and_then(|(instance, line)| self.walk.locate(instance, line, 0));
        Box::new(Diagnostic { location, ..Diagnostic::error(message) })
    }

    /// An `#error`, which matters only if the device gets there.
    fn error(&mut self, at: At, message: String) -> Part {
        if self.doubt == 0 && self.walk.errors.len() < 10 {
            self.walk.errors.push(*self.diagnostic(Some(at), message.clone()));
        }
        Part::Error(message)
    }

    fn folder(&self, instance: usize) -> String {
        folder_of(&self.walk.instances[instance].name).to_owned()
    }

    fn include(&mut self, at: At, header: &Header) -> Step<Vec<Part>> {
        let folder = self.folder(at.0);
        let Some(name) = self.files.find(&folder, header) else {
            let mut places = self.files.search_paths();
            if !header.angled && !places.contains(&folder) {
                places.insert(0, folder);
            }
            let places: Vec<&str> =
                places.iter().map(|place| if place.is_empty() { "." } else { place }).collect();
            let message = match &places[..] {
                [] => format!("header {header} not found; build.rs names no search path"),
                _ => format!("header {header} not found; looked in {}", places.join(", ")),
            };
            return Ok(vec![self.error(at, message)]);
        };
        if self.walk.instances[at.0].level >= MAX_DEPTH {
            let message =
                format!("includes nest more than {MAX_DEPTH} deep; is an include guard missing?");
            if self.doubt == 0 {
                return Err(self.diagnostic(Some(at), message));
            }
            self.walk.was_cut = true;
            return Ok(vec![Part::Error(message)]);
        }
        let file = self.files.open(&name).map_err(|why| self.diagnostic(Some(at), why))?;
        self.paste(&name, file, Some(at))
    }

    fn paste(&mut self, name: &str, file: Arc<File>, parent: Option<At>) -> Step<Vec<Part>> {
        let once = file.has_pragma_once.then(|| self.once_macro(name));
        let is_defined = |name: &&String| self.macros.get(name).is_defined() == Some(true);
        if let Some(guard) = once.iter().chain(&file.guard).find(is_defined) {
            let doubt = Part::Error(format!("clkernel took {guard} for defined here"));
            return Ok(vec![
                Part::Directive(format!("#ifndef {guard}")),
                doubt,
                Part::Directive("#endif".into()),
            ]);
        }
        self.size += file.text.len();
        if self.size > MAX_EXPANDED_SIZE || self.walk.instances.len() > MAX_INCLUDES {
            let message = format!(
                "the program grows past {} MiB or {MAX_INCLUDES} includes; is an include guard missing?",
                MAX_EXPANDED_SIZE >> 20
            );
            return Err(self.diagnostic(parent, message));
        }
        let instance = self.walk.instances.len();
        self.walk.instances.push(Instance {
            name: name.to_owned(),
            file: file.clone(),
            parent,
            level: parent.map_or(0, |(parent, _)| self.walk.instances[parent].level + 1),
            once: once.clone(),
            edits: BTreeMap::new(),
        });
        let all = 0..file.directives.len();
        match (file.defect, once.filter(|once| self.macros.get(once).is_defined().is_none())) {
            (Some((line, defect)), _) => drop(self.error((instance, line), defect.to_owned())),
            (None, None) => self.run(instance, &file, all)?,
            (None, Some(once)) => {
                // It may have been included in a branch that the device did not take.
                let mark = self.macros.mark();
                let mut branches = Vec::new();
                for was_included in [true, false] {
                    self.macros.assume(&once, was_included);
                    if !was_included {
                        self.in_doubt(|this| this.run(instance, &file, all.clone()))?;
                    }
                    branches.push(self.macros.changes_since(mark));
                    self.macros.rewind(mark);
                }
                self.macros.join(branches);
            }
        }
        Ok(vec![Part::Paste(instance)])
    }

    fn once_macro(&mut self, name: &str) -> String {
        let identity = self.files.identity(name);
        let number = self.once.iter().position(|seen| *seen == identity).unwrap_or_else(|| {
            self.once.push(identity);
            self.once.len() - 1
        });
        let once = format!("__clkernel_once_{number}");
        self.macros.starts_undefined(&once);
        once
    }

    fn in_doubt<T>(&mut self, step: impl FnOnce(&mut Self) -> Step<T>) -> Step<T> {
        self.doubt += 1;
        let result = step(self);
        self.doubt -= 1;
        result
    }

    /// Follows the directives in `range`, which holds whole conditionals only.
    fn run(&mut self, instance: usize, file: &File, range: Range<usize>) -> Step {
        self.nesting += 1;
        let mut index = range.start;
        while index < range.end {
            let directive = &file.directives[index];
            let at = (instance, directive.line);
            if self.nesting > MAX_NESTING {
                let message =
                    format!("includes and conditionals nest more than {MAX_NESTING} deep");
                return Err(self.diagnostic(Some(at), message));
            }
            match &directive.kind {
                Kind::If(_) => index = self.conditional(instance, file, index)?,
                Kind::Define(definition) => {
                    self.macros.set(&definition.name, State::defined_as(definition.clone()))
                }
                Kind::Undef(name) => self.macros.set(name, State::UNDEFINED),
                Kind::PopMacro(name) => self.macros.set(name, State::UNKNOWN),
                Kind::Once => {
                    let once = self.walk.instances[instance].once.clone().unwrap_or_default();
                    self.macros.set(&once, State::defined_as(Macro::object(&once, "")));
                }
                Kind::Include(operand) => {
                    let parts = match Header::parse(operand) {
                        Some((header, _)) => self.include(at, &header)?,
                        None => self.computed_include(at, operand)?,
                    };
                    self.walk.instances[instance].edits.insert(index, parts);
                }
                Kind::Unsupported(why) => drop(self.error(at, (*why).to_owned())),
                Kind::Elif(_) | Kind::Else | Kind::Endif | Kind::Line => {}
            }
            index += 1;
        }
        self.nesting -= 1;
        Ok(())
    }

    /// Follows each arm that may be live, and returns the index of the `#endif`.
    fn conditional(&mut self, instance: usize, file: &File, opening: usize) -> Step<usize> {
        // A device could define an include guard, but none does. Allowing for it would leave
        // every nested header in doubt, and paste a dense tree exponentially often.
        if let Some(guard) = file.guard_at(opening).filter(|guard| !usage::is_standard_macro(guard))
        {
            self.macros.starts_undefined(guard);
        }
        let mark = self.macros.mark();
        let mut branches = Vec::new();
        let mut settled = !file.directives[opening].matters;
        let mut index = opening;
        loop {
            let arm = &file.directives[index];
            let condition = match &arm.kind {
                Kind::If(condition) | Kind::Elif(condition) => condition,
                Kind::Else => "1",
                _ => break,
            };
            let inside = index + 1..arm.next;
            match if settled { Some(false) } else { self.truth(instance, file, index, condition) } {
                Some(false) => {}
                Some(true) if branches.is_empty() => {
                    self.run(instance, file, inside)?;
                    settled = true;
                }
                truth => {
                    let (before, tested) = (self.macros.mark(), tested_macro(condition));
                    tested.inspect(|&(name, defined)| self.macros.assume(name, defined));
                    self.in_doubt(|this| this.run(instance, file, inside))?;
                    branches.push(self.macros.changes_since(mark));
                    self.macros.rewind(before);
                    tested.inspect(|&(name, defined)| self.macros.assume(name, !defined));
                    settled = truth.is_some();
                }
            }
            index = arm.next;
        }
        if !branches.is_empty() {
            if !settled {
                branches.push(self.macros.changes_since(mark));
            }
            self.macros.rewind(mark);
            self.macros.join(branches);
        }
        Ok(index)
    }

    /// Evaluates an arm's condition, first answering each `__has_include` in it.
    fn truth(
        &mut self,
        instance: usize,
        file: &File,
        index: usize,
        condition: &str,
    ) -> Option<bool> {
        let level = self.walk.instances[instance].level;
        if !condition.contains("__has_include") {
            return evaluate(condition, &self.macros, level);
        }
        let folder = self.folder(instance);
        let (mut answered, mut rest) = (String::new(), condition);
        while let Some((before, after)) = rest.split_once("__has_include") {
            answered.push_str(before);
            let operand = after.trim_start().strip_prefix('(').and_then(Header::parse);
            match operand
                .and_then(|(header, tail)| Some((header, tail.trim_start().strip_prefix(')')?)))
            {
                Some((header, tail)) => {
                    answered.push_str(if self.files.find(&folder, &header).is_some() {
                        " 1 "
                    } else {
                        " 0 "
                    });
                    rest = tail;
                }
                None => {
                    // The driver would answer a call from the user's disk; this name stops it.
                    let is_call = after.trim_start_matches("_next").trim_start().starts_with('(');
                    answered.push_str(if is_call {
                        "__has_include_needs_a_literal_name"
                    } else {
                        "__has_include"
                    });
                    rest = after;
                }
            }
        }
        answered.push_str(rest);
        let word = if matches!(file.directives[index].kind, Kind::If(_)) { "if" } else { "elif" };
        let edit = vec![Part::Directive(format!("#{word} {answered}"))];
        self.walk.instances[instance].edits.insert(index, edit);
        evaluate(&answered, &self.macros, level)
    }
}

/// The macro that tells the device's compiler which definition of `name` is in force:
/// its number among the tracked ones, -1 for another, and undefined for none.
pub(super) fn tracker(name: &str) -> String {
    format!("__clkernel_is_{name}")
}
