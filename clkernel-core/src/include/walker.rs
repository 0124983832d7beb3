//! Following a program's includes through every branch that some device might take.

use super::builtin::{is_standard_macro, looks_predefined};
use super::choices::{Choices, combinations};
use super::computed;
use super::condition::Expander;
use super::file::{File, words};
use super::files::{Files, Lookup, folder_of, look_up};
use super::limits::{MAX_DEPTH, MAX_EXPANDED_SIZE, MAX_INCLUDES, MAX_NESTING};
use super::macros::{Branches, Macros, State};
use super::numbering::Mark;
use super::problem::Problem;
use super::question::{self, Segment};
use super::scan::{Kind, Scan, tested_macro};
use super::selection::{Fit, Selection};
use super::tree::{Instance, Part, Walk};
use crate::diagnostic::Diagnostic;
use crate::lex::{self, Dialect, Macro, spell, tokenize};
use crate::model::sources::Header;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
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

/// Files.
impl Walker<'_, '_> {
    fn all(&mut self, input: Input) -> Step {
        self.paste(PREAMBLE, input.preamble.clone(), None)?;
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

    fn include(&mut self, at: At, header: &Header) -> Step<Vec<Part>> {
        let folder = self.folder(at.0);
        let name = match look_up(self.files, &folder, header) {
            Lookup::Found(name) => name,
            Lookup::Compilers => {
                return Ok(vec![Part::Directive(format!("#include <{}>", header.name))]);
            }
            Lookup::Unknown => {
                return Ok(vec![self.error(at, Problem::NotEmbedded(header.clone()))]);
            }
            Lookup::Absent => {
                let mut places = self.files.search_paths();
                if !header.angled && !places.contains(&folder) {
                    places.insert(0, folder);
                }
                return Ok(vec![self.error(at, Problem::Absent(header.clone(), places))]);
            }
        };
        if self.walk.instances[at.0].level >= MAX_DEPTH {
            if self.doubt == 0 {
                return Err(self.fail(Some(at), Problem::TooDeep));
            }
            self.walk.was_cut = true;
            return Ok(vec![Part::Error(Problem::TooDeep)]);
        }
        let file = self.files.open(&name).map_err(|why| self.fail(Some(at), why))?;
        self.paste(&name, file, Some(at))
    }

    fn paste(&mut self, name: &str, file: Arc<File>, parent: Option<At>) -> Step<Vec<Part>> {
        let scan = file.scan(self.walk.dialect);
        if self.is_futile(scan) {
            return Ok(Vec::new());
        }
        // The defines come first, and are always followed whole.
        let selection = self.selection.as_mut().filter(|_| !self.walk.instances.is_empty());
        let position = selection.map(|selection| selection.position(&file, self.walk.dialect));
        // A compiler ignores `#pragma once` in the text that it is given.
        let is_main = parent.is_none() && self.has_one_root;
        let once = (scan.may_be_once && !is_main).then(|| self.once_macro(name, &file));
        let is_defined = |name: &&String| self.macros.get(name).is_defined() == Some(true);
        if let Some(guard) = once.iter().chain(&scan.guard).find(is_defined) {
            return Ok(vec![
                Part::Directive(format!("#ifndef {guard}")),
                Part::Error(Problem::TakenForDefined(guard.clone())),
                Part::Directive("#endif".into()),
            ]);
        }
        if !self.admit(name, &file, once.as_ref()) {
            self.walk.notes.was_thinned = true;
            return Ok(Vec::new());
        }
        if self.pasted.size > MAX_EXPANDED_SIZE || self.walk.instances.len() > MAX_INCLUDES {
            return Err(self.fail(parent, Problem::TooLarge));
        }
        self.has_asking_macros |= scan.has_asking_macro;
        self.hides_pop |= scan.hides_pop;
        let instance = self.walk.instances.len();
        self.walk.instances.push(Instance {
            name: name.to_owned(),
            file: file.clone(),
            parent,
            level: parent.map_or(0, |(parent, _)| self.walk.instances[parent].level + 1),
            once: once.clone(),
            edits: BTreeMap::new(),
            marks: BTreeMap::new(),
        });
        let (open, all) = (Open { instance, scan, position }, 0..scan.directives.len());
        match (&scan.defect, once.filter(|once| self.macros.get(once).is_defined().is_none())) {
            (Some((line, defect)), _) => drop(self.error((instance, *line), defect.clone())),
            (None, None) => self.run(open, all)?,
            (None, Some(once)) => {
                // It may have been included in a branch that the device did not take.
                let mut branches = Branches::new(&self.macros);
                self.branch(&mut branches, Some((&once, true)), |_| Ok(()))?;
                self.branch(&mut branches, Some((&once, false)), |this| this.run(open, all))?;
                branches.join(&mut self.macros);
            }
        }
        Ok(vec![Part::Paste(instance)])
    }

    /// Whether a walk whose selection has fallen short should stop here. It goes on only to find
    /// more files, not to repeat them.
    fn is_futile(&mut self, scan: &Scan) -> bool {
        self.learn();
        let repeats = self.walk.instances.len() > 16 + 4 * self.pasted.times.len();
        self.selection.as_mut().is_some_and(|selection| {
            selection.meet(scan);
            selection.fit == Fit::Unsuited || selection.fit == Fit::Grew && repeats
        })
    }

    /// Counts a paste, unless the strategy leaves it out.
    fn admit(&mut self, name: &str, file: &File, once: Option<&String>) -> bool {
        let scan = file.scan(self.walk.dialect);
        let times = self.pasted.times.get(name).copied().unwrap_or(0);
        let mut guards = once.into_iter().chain(&scan.guard).chain(scan.guard_like.first());
        let is_repeat = times > 0 && guards.any(|it| self.macros.get(it).is_defined().is_none());
        let pasted = &mut self.pasted;
        let is_admitted = match self.strategy {
            Strategy::Full => true,
            Strategy::Brief | Strategy::TrustingNames => {
                let is_much = pasted.repeats > 64 + 4 * pasted.times.len()
                    || pasted.repeated_size > MAX_EXPANDED_SIZE / 4;
                !(is_repeat && is_much)
            }
            Strategy::DoubtingGuards => !is_repeat && times < 4,
            Strategy::Blind => times == 0,
        };
        if is_admitted {
            pasted.times.insert(name.to_owned(), times + 1);
            pasted.size += file.text.len();
            pasted.repeats += usize::from(is_repeat);
            pasted.repeated_size += if is_repeat { file.text.len() } else { 0 };
        }
        is_admitted
    }

    fn once_macro(&mut self, name: &str, file: &File) -> String {
        if file.scan(self.walk.dialect).has_once {
            self.walk.notes.once.insert(name.to_owned());
        }
        let fresh = format!("__clkernel_once_{}", self.once.len());
        let once = self.once.entry(self.files.identity(name)).or_insert(fresh).clone();
        if !self.macros.starts_undefined(&once)
            && self.macros.get(&once).is_defined() != Some(false)
        {
            self.walk.notes.included_again.insert(once.clone());
        }
        once
    }
}

/// Directives.
impl Walker<'_, '_> {
    /// Follows the directives in `range`, which holds whole conditionals only.
    fn run(&mut self, open: Open, range: Range<usize>) -> Step {
        self.nesting += 1;
        let mut from = range.start;
        while let Some(index) = self.next(open, from).filter(|&index| index < range.end) {
            if self.nesting > MAX_NESTING {
                let at = (open.instance, open.scan.directives[index].line);
                return Err(self.fail(Some(at), Problem::TooNested));
            }
            from = 1 + match open.scan.directives[index].kind {
                Kind::If(_) => self.conditional(open, index)?,
                _ => self.directive(open, index).map(|()| index)?,
            };
        }
        self.nesting -= 1;
        Ok(())
    }

    fn next(&self, open: Open, from: usize) -> Option<usize> {
        match (&self.selection, open.position) {
            (Some(selection), Some(position)) => selection.next(position, from),
            _ => Some(from),
        }
    }

    fn directive(&mut self, open: Open, index: usize) -> Step {
        let directive = &open.scan.directives[index];
        let at = (open.instance, directive.line);
        match &directive.kind {
            Kind::Define(definition) => {
                self.macros.set(&definition.name, State::defined_as(definition.clone()))
            }
            Kind::Undef(name) => self.macros.set(name, State::UNDEFINED),
            Kind::PushMacro(name) => self.macros.push(name),
            Kind::PopMacro(name) => self.macros.pop(name),
            Kind::Once => self.set_once(open.instance, true),
            Kind::MaybeOnce(code) => self.maybe_once(open.instance, index, code),
            Kind::Include(operand) => {
                let parts = match Header::parse(operand) {
                    Some((header, _)) => self.include(at, &header)?,
                    None => self.computed_include(open, at, operand)?,
                };
                self.walk.instances[open.instance].edits.insert(index, parts);
            }
            Kind::OtherInclude => drop(self.error(at, Problem::OtherInclude)),
            Kind::Line(operands) if self.mode == Mode::Exact => {
                self.line(open.instance, index, operands)
            }
            _ => {}
        }
        Ok(())
    }

    /// Follows a branch that is up to the device, in which a macro is known to be defined or not.
    fn branch<T>(
        &mut self,
        branches: &mut Branches,
        known: Option<(&str, bool)>,
        step: impl FnOnce(&mut Self) -> Step<T>,
    ) -> Step<T> {
        let start = self.macros.mark();
        known.inspect(|&(name, defined)| self.macros.assume(name, defined));
        self.doubt += 1;
        let result = step(self)?;
        self.doubt -= 1;
        branches.end(&mut self.macros, start);
        Ok(result)
    }

    /// Follows each arm that may be live, and returns the index of the `#endif`.
    fn conditional(&mut self, open: Open, opening: usize) -> Step<usize> {
        self.assume_guard(open.scan, opening);
        let mut branches = Branches::new(&self.macros);
        let mut is_settled = !(open.scan.directives[opening].matters || self.has_asking_macros);
        let (mut index, mut remembered) = (opening, None);
        while let arm = &open.scan.directives[index]
            && !matches!(arm.kind, Kind::Endif)
        {
            let (condition, inside) = (arm.kind.condition().unwrap_or("1"), index + 1..arm.next);
            match if is_settled { Some(false) } else { self.truth(open, index, condition) } {
                Some(false) => {}
                Some(true) if branches.is_empty() => {
                    self.run(open, inside)?;
                    is_settled = true;
                }
                truth => {
                    let tested = tested_macro(condition);
                    let effects = self.branch(&mut branches, tested, |this| {
                        let start = this.recall(condition);
                        this.run(open, inside)?;
                        Ok(start.map(|start| this.macros.defined_since(start)))
                    })?;
                    if index == opening {
                        remembered = effects.map(|names| (condition, names));
                    }
                    tested.inspect(|&(name, is)| branches.assume(&mut self.macros, name, !is));
                    is_settled = truth.is_some();
                }
            }
            index = arm.next;
        }
        if !branches.is_empty() {
            if !is_settled {
                self.branch(&mut branches, None, |_| Ok(()))?;
            }
            branches.join(&mut self.macros);
        }
        if let Some((condition, names)) = remembered {
            self.macros.set_effects(condition, &names);
        }
        Ok(index)
    }

    /// In a branch whose condition only the device's macros decide, takes up what an earlier
    /// branch with the same condition defined. Returns the mark from which this one's effects count.
    fn recall(&mut self, condition: &str) -> Option<usize> {
        let start = self.is_lasting(condition).then(|| self.macros.mark())?;
        self.macros.assume_condition(condition);
        Some(start)
    }

    /// Whether the strategy takes this condition to come out the same wherever it stands.
    fn is_lasting(&self, condition: &str) -> bool {
        let is_the_devices = |name| {
            let state = self.macros.get(name);
            name == "defined" || state.may_be_foreign && state.definitions.is_empty()
        };
        self.strategy == Strategy::TrustingNames
            && !condition.contains("__LINE__")
            && !question::asks(condition)
            && words(condition).next().is_some()
            && words(condition).all(is_the_devices)
    }

    /// A device could define an include guard, but none does. Allowing for it would leave every
    /// nested header in doubt, and paste a dense tree exponentially often.
    fn assume_guard(&mut self, scan: &Scan, opening: usize) {
        let Some(guard) = scan.guard_at(opening) else { return };
        let is_the_files = opening == 0 && scan.guard.is_some();
        let is_the_devices = is_standard_macro(guard) || !is_the_files && looks_predefined(guard);
        if !is_the_devices
            && self.strategy != Strategy::DoubtingGuards
            && self.macros.starts_undefined(guard)
        {
            self.walk.notes.guards.insert(guard.to_owned());
        }
    }

    fn truth(&mut self, open: Open, index: usize, condition: &str) -> Option<bool> {
        if self.is_lasting(condition) && self.macros.holds(condition) {
            return Some(true);
        }
        let level = self.walk.instances[open.instance].level;
        let conditions = match question::asks(condition) || self.uses_asking_macro(condition) {
            true => self.answer_questions(open.instance, index, condition)?,
            false => vec![condition.to_owned()],
        };
        let nothing = Macros::default();
        let macros = if self.strategy == Strategy::Blind { &nothing } else { &self.macros };
        let mut truths = conditions.iter().map(|it| self.expander.truth(it, macros, level));
        let first = truths.next()?;
        truths.all(|truth| truth == first).then_some(first)?
    }

    fn set_once(&mut self, instance: usize, is_certain: bool) {
        let Instance { once: Some(once), name, .. } = &self.walk.instances[instance] else {
            return;
        };
        let mut state = State::defined_as(Macro::object(once, ""));
        if !is_certain {
            state.widen(self.macros.get(once));
        }
        self.macros.set(once, state);
        self.walk.notes.once.insert(name.clone());
    }
}

/// Lines that depend on which definitions are in force.
impl Walker<'_, '_> {
    fn combinations<T>(
        &self,
        work: impl FnMut(&mut lex::Lookup) -> T,
    ) -> Option<Vec<(Choices, T)>> {
        combinations(&self.macros, &|name| self.settings.contains(name), work)
    }

    /// A condition that holds where exactly these choices are in force.
    fn test(&mut self, choices: &Choices, may_be_foreign: &dyn Fn(&str) -> bool) -> String {
        // The trackers do not see a pop that a macro makes.
        if self.hides_pop {
            "0".to_owned()
        } else {
            self.walk.tracked.test(choices, may_be_foreign)
        }
    }

    fn computed_include(&mut self, open: Open, at: At, operand: &str) -> Step<Vec<Part>> {
        let keeps_its_name = open.scan.renamed_at.is_none_or(|line| at.1 < line);
        let own_name = keeps_its_name.then_some(&*self.walk.instances[at.0].name);
        let found = self
            .combinations(|lookup| computed::header(operand, own_name, &self.expander, lookup))
            .ok_or_else(|| self.fail(Some(at), Problem::TooManyNames))?;
        self.walk.notes.computed = true;
        let mut arms = Vec::new();
        for (choices, header) in found {
            let plain = choices.iter().filter(|(_, taken)| header.is_some() && taken.is_none());
            self.walk.notes.path_words.extend(plain.map(|(name, _)| name.clone()));
            arms.push((self.test(&choices, &|_| false), header));
        }
        if self.mode == Mode::Reach && self.strategy != Strategy::DoubtingGuards {
            let guesses = self.guesses(at, operand, &arms);
            arms.extend(guesses.into_iter().map(|guess| ("0".to_owned(), Some(guess))));
        }

        let unnamed = Problem::Unnamed(operand.to_owned());
        let (mut branches, is_certain) = (Branches::new(&self.macros), arms.len() == 1);
        let mut parts = Vec::new();
        for (test, header) in arms {
            let word = if parts.is_empty() { "if" } else { "elif" };
            parts.push(Part::Directive(format!("#{word} {test}")));
            let follow = |this: &mut Self| match &header {
                Some(header) => this.include(at, header),
                None => Ok(vec![this.error(at, unnamed.clone())]),
            };
            parts.extend(match is_certain {
                true => follow(self)?,
                false => self.branch(&mut branches, None, follow)?,
            });
        }
        if !is_certain {
            branches.join(&mut self.macros);
        }
        let directive = |text: &str| Part::Directive(text.to_owned());
        parts.extend([directive("#else"), Part::Error(unnamed), directive("#endif")]);
        Ok(parts)
    }

    /// The other headers that a run-time define could make of a computed include.
    fn guesses(&mut self, at: At, operand: &str, arms: &[(String, Option<Header>)]) -> Vec<Header> {
        let folder = self.folder(at.0);
        let headers = || arms.iter().filter_map(|(_, header)| header.as_ref());
        let names_a_file = headers().any(|header| self.files.find(&folder, header).is_some());
        let pattern = computed::pattern(operand, names_a_file, &self.expander, &self.macros);
        if names_a_file && !pattern.is_open {
            return Vec::new();
        }
        let mut seen: HashSet<Header> = headers().cloned().collect();
        let guesses = self.files.guesses(&folder, pattern.header.as_ref());
        guesses.into_iter().filter(|guess| seen.insert(guess.clone())).collect()
    }

    /// Whether a macro in the condition may lead to `__has_include`.
    fn uses_asking_macro(&self, condition: &str) -> bool {
        if !self.has_asking_macros {
            return false;
        }
        let (mut pending, mut seen) = (vec![condition], HashSet::new());
        while let Some(text) = pending.pop() {
            for name in words(text).filter(|name| seen.insert(*name)) {
                for definition in &self.macros.get(name).definitions {
                    if question::mentions_the_operator(&definition.body) {
                        return true;
                    }
                    pending.push(&definition.body);
                }
            }
        }
        false
    }

    /// Rewrites a condition so that it has no question left, and returns the forms that it may
    /// take. `None` if it has become an error.
    fn answer_questions(
        &mut self,
        instance: usize,
        index: usize,
        condition: &str,
    ) -> Option<Vec<String>> {
        let folder = self.folder(instance);
        let segments = question::split(condition);
        let is_left =
            |text: &str| question::mentions_the_operator(text) || self.uses_asking_macro(text);
        let has_more = segments.iter().any(|it| matches!(it, Segment::Text(text) if is_left(text)));
        let forms = self.answer(&folder, &segments).and_then(|answered| match has_more {
            true => self.answer_through_macros(&folder, &answered),
            false => Ok(vec![("1".to_owned(), answered)]),
        });
        let arm = |text: &str| Part::Arm(text.to_owned());
        let parts = match &forms {
            Err(problem) => vec![arm("1"), Part::Error(problem.clone())],
            Ok(forms) if !has_more => forms.iter().map(|(_, form)| arm(form)).collect(),
            Ok(forms) => {
                let tests: Vec<&str> = forms.iter().map(|(test, _)| test.as_str()).collect();
                let holds = forms.iter().map(|(test, form)| format!("{test} && ({form})"));
                vec![
                    arm(&format!("!({})", tests.join(" || "))),
                    Part::Error(Problem::UnnamedQuestion),
                    arm(&holds.collect::<Vec<_>>().join(" || ")),
                ]
            }
        };
        self.walk.instances[instance].edits.insert(index, parts);
        Some(forms.ok()?.into_iter().map(|(_, form)| form).collect())
    }

    /// The condition, with an answer in the place of each question.
    fn answer(&mut self, folder: &str, segments: &[Segment]) -> Result<String, Problem> {
        let mut answered = String::new();
        for segment in segments {
            answered += &match segment {
                Segment::Text(text) => text.clone(),
                Segment::Question(header) => match look_up(self.files, folder, header) {
                    Lookup::Found(_) => " 1 ".to_owned(),
                    Lookup::Absent => " 0 ".to_owned(),
                    Lookup::Compilers => {
                        self.walk.notes.left_a_question_open = true;
                        format!(" __has_include(<{}>) ", header.name)
                    }
                    Lookup::Unknown => {
                        self.walk.notes.left_a_question_open = true;
                        return Err(Problem::NotEmbedded(header.clone()));
                    }
                },
            };
        }
        Ok(answered)
    }

    /// The answered condition under each combination that names its headers, with that one's test.
    fn answer_through_macros(
        &mut self,
        folder: &str,
        condition: &str,
    ) -> Result<Vec<(String, String)>, Problem> {
        let found = self.combinations(|lookup| {
            // A stand-in for compilers that lack the operator must not replace it.
            let lookup = &mut |name: &str| (name != "__has_include").then(|| lookup(name))?;
            Some(question::split(&spell(&self.expander.expand(tokenize(condition), lookup)?)))
        });
        self.walk.notes.computed = true;
        let mut forms = Vec::new();
        for (choices, segments) in found.ok_or(Problem::TooManyNames)? {
            let Some(segments) = segments.filter(|segments| question::are_whole(segments)) else {
                continue;
            };
            let test = self.test(&choices, &|name| question::leaves(&segments, name));
            forms.push((test, self.answer(folder, &segments)?));
        }
        if forms.is_empty() { Err(Problem::UnnamedQuestion) } else { Ok(forms) }
    }

    fn maybe_once(&mut self, instance: usize, index: usize, code: &str) {
        let found = self.combinations(|lookup| {
            let tokens = self.expander.expand(tokenize(code), lookup).unwrap_or_default();
            tokens.iter().map(|token| &*token.text).eq(["_Pragma", "(", "\"once\"", ")"])
        });
        let found = found.unwrap_or_default();
        let saying_once = found.iter().filter(|(_, is_once)| *is_once);
        let tests: Vec<String> =
            saying_once.map(|(choices, _)| self.test(choices, &|_| true)).collect();
        if tests.is_empty() {
            return;
        }
        self.set_once(instance, tests.len() == found.len());
        let Instance { once, edits, .. } = &mut self.walk.instances[instance];
        let define = once.as_ref().map(|once| format!("#define {once}\n")).unwrap_or_default();
        let opening = Part::Directive(format!("#if {}\n{define}#else", tests.join(" || ")));
        edits.insert(index, vec![opening, Part::Original, Part::Directive("#endif".into())]);
    }

    fn line(&mut self, instance: usize, index: usize, operands: &str) {
        if Mark::parse_plain(operands).is_some() {
            return;
        }
        let found = self.combinations(|lookup| {
            Mark::parse(&spell(&self.expander.expand(tokenize(operands), lookup)?))
        });
        let named =
            found.into_iter().flatten().filter_map(|(choices, mark)| Some((choices, mark?)));
        let marks = named.map(|(choices, mark)| (self.test(&choices, &|_| true), mark)).collect();
        self.walk.instances[instance].marks.insert(index, marks);
    }
}
