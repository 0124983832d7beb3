//! What is known about each macro at a point in the text, whichever device reads it.

use super::limits::MAX_COMBINATIONS;
use crate::device_macros::looks_predefined;
use crate::lex::Macro;
use crate::lists::sorted;
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

/// How many pushes of one macro are remembered.
const STACK_DEPTH: usize = 4;

/// The name that a pushed state is kept under, so that branches treat it like any other.
fn slot(name: &str, depth: usize) -> String {
    format!("{name} {depth}")
}

/// Everything that a macro may be.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    /// The definitions in the text that may be in force.
    pub definitions: Vec<Arc<Macro>>,
    /// Whether there are too many of them to list, so that only the first is there.
    pub exceeds_limit: bool,
    pub may_be_undefined: bool,
    /// Whether the device or a run-time define may have given it a body that we cannot see.
    pub may_be_foreign: bool,
}

impl State {
    pub const UNKNOWN: Self = Self::without_definition(true);
    pub const UNDEFINED: Self = Self::without_definition(false);

    const fn without_definition(may_be_foreign: bool) -> Self {
        let definitions = Vec::new();
        Self { definitions, exceeds_limit: false, may_be_undefined: true, may_be_foreign }
    }

    pub fn defined_as(definition: Arc<Macro>) -> Self {
        Self { definitions: vec![definition], may_be_undefined: false, ..Self::UNDEFINED }
    }

    pub fn is_defined(&self) -> Option<bool> {
        let may_be_defined = self.may_be_foreign || !self.definitions.is_empty();
        (may_be_defined != self.may_be_undefined).then_some(may_be_defined)
    }

    /// Its definition, if there is no doubt about it.
    pub fn certain(&self) -> Option<&Arc<Macro>> {
        let is_in_doubt = self.may_be_undefined || self.may_be_foreign || self.exceeds_limit;
        self.definitions.first().filter(|_| self.definitions.len() == 1 && !is_in_doubt)
    }

    /// What is left of it where a condition says whether it is defined.
    fn narrowed(&self, defined: bool) -> Self {
        if defined { Self { may_be_undefined: false, ..self.clone() } } else { Self::UNDEFINED }
    }

    pub fn widen(&mut self, other: &Self) {
        self.may_be_undefined |= other.may_be_undefined;
        self.may_be_foreign |= other.may_be_foreign;
        self.exceeds_limit |= other.exceeds_limit;
        let own = self.definitions.len();
        for definition in &other.definitions {
            if !self.definitions[..own].contains(definition) {
                self.definitions.push(definition.clone());
            }
        }
        self.exceeds_limit |= self.definitions.len() > MAX_COMBINATIONS;
        if self.exceeds_limit {
            self.definitions.truncate(1);
        }
    }
}

/// A macro's state, and the place in the trail at which it was set.
struct Current {
    state: State,
    set_at: Option<usize>,
}

/// All macros' states, with a trail so that a branch can be tried and taken back.
#[derive(Default)]
pub struct Macros {
    states: HashMap<Rc<str>, Current>,
    trail: Vec<(Rc<str>, Current)>,
    /// The places in the trail whose change may have dropped a possibility. After the others,
    /// the macro can still be all that it was, so [`Macros::make_optional`] has nothing to add.
    narrowings: Vec<usize>,
    /// Whether a macro not yet seen is undefined, unless it is named like a compiler's.
    pub trusts_names: bool,
    /// The names asked for, if a caller wants them.
    pub reads: Option<RefCell<Vec<String>>>,
}

impl Macros {
    pub fn get(&self, name: &str) -> &State {
        if let Some(reads) = &self.reads {
            reads.borrow_mut().push(name.to_owned());
        }
        self.state(name)
    }

    fn state(&self, name: &str) -> &State {
        self.states.get(name).map_or_else(|| self.initial(name), |current| &current.state)
    }

    fn initial(&self, name: &str) -> &'static State {
        static STATES: [State; 2] = [State::UNKNOWN, State::UNDEFINED];
        &STATES[usize::from(self.trusts_names && !looks_predefined(name))]
    }

    pub fn set(&mut self, name: &str, state: State) {
        self.narrowings.push(self.mark());
        self.record(name.into(), state);
    }

    fn record(&mut self, name: Rc<str>, state: State) {
        let before = self.states.insert(name.clone(), Current { state, set_at: Some(self.mark()) });
        let initial = || Current { state: self.initial(&name).clone(), set_at: None };
        let before = before.unwrap_or_else(initial);
        self.trail.push((name, before));
    }

    /// A macro's state as it was at a mark.
    fn state_at(&self, name: &str, mark: usize) -> &State {
        let Some(mut current) = self.states.get(name) else { return self.initial(name) };
        while let Some(at) = current.set_at.filter(|&at| at >= mark) {
            current = &self.trail[at].1;
        }
        &current.state
    }

    /// Goes on as if everything since a mark may have been skipped. `skipped_if` says of one macro
    /// whether it is defined in that case.
    ///
    /// [`Branches`] would give the same, but go over each change again at every level of nesting.
    pub fn make_optional(&mut self, mark: usize, skipped_if: Option<(&str, bool)>) {
        let first = self.narrowings.partition_point(|&at| at < mark);
        let names = self.narrowings.split_off(first).into_iter().map(|at| self.trail[at].0.clone());
        for name in sorted(names.collect()) {
            let (mut state, before) = (self.state(&name).clone(), self.state_at(&name, mark));
            if let Some((_, defined)) = skipped_if.filter(|(tested, _)| **tested == *name) {
                state.widen(&before.narrowed(defined));
                self.set(&name, state);
            } else {
                state.widen(before);
                self.record(name, state);
            }
        }
    }

    /// States for good, across all branches, that a macro starts out undefined.
    /// False if the macro has been seen already.
    pub fn starts_undefined(&mut self, name: &str) -> bool {
        let is_new = !self.states.contains_key(name);
        if is_new {
            self.states.insert(name.into(), Current { state: State::UNDEFINED, set_at: None });
        }
        is_new
    }

    /// Narrows a macro's state by what a branch's condition says of it.
    pub fn assume(&mut self, name: &str, defined: bool) {
        self.set(name, self.state(name).narrowed(defined));
    }

    /// `#pragma push_macro`.
    pub fn push(&mut self, name: &str) {
        for depth in (1..=STACK_DEPTH).rev() {
            let above = if depth == 1 { name.to_owned() } else { slot(name, depth - 1) };
            self.set(&slot(name, depth), self.state(&above).clone());
        }
    }

    /// `#pragma pop_macro`. What comes back may name a header, but decides no branch.
    pub fn pop(&mut self, name: &str) {
        let (mut state, pushed) = (State::UNKNOWN, self.state(&slot(name, 1)));
        // With nothing pushed, the macro stays as it is.
        state.widen(if pushed.definitions.is_empty() { self.state(name) } else { pushed });
        self.set(name, state);
        for depth in 1..=STACK_DEPTH {
            self.set(&slot(name, depth), self.state(&slot(name, depth + 1)).clone());
        }
    }

    /// Whether this point lies in a branch with this condition.
    pub fn holds(&self, condition: &str) -> bool {
        self.state(&format!("{condition} holds")).certain().is_some()
    }

    /// Enters a branch with this condition: what an earlier one defined is defined.
    pub fn assume_condition(&mut self, condition: &str) {
        self.set(&format!("{condition} holds"), State::defined_as(Macro::object("", "")));
        let effects = self.state(&format!("{condition} defines")).certain().cloned();
        for name in effects.iter().flat_map(|effects| effects.body.split_whitespace()) {
            if !self.state(name).definitions.is_empty() {
                self.assume(name, true);
            }
        }
    }

    /// Notes the macros that are defined wherever this condition held.
    pub fn set_effects(&mut self, condition: &str, names: &str) {
        self.set(&format!("{condition} defines"), State::defined_as(Macro::object("", names)));
    }

    /// The macros with an empty body or `1`, as guards have, that were defined since a mark.
    pub fn defined_since(&self, mark: usize) -> String {
        let is_guard = |it: &Arc<Macro>| !it.name.is_empty() && matches!(&*it.body, "" | "1");
        let names = self.trail[mark..].iter().map(|(name, _)| &**name);
        let defined = names.filter(|name| self.state(name).certain().is_some_and(is_guard));
        sorted(defined.collect()).join(" ")
    }

    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    fn rewind(&mut self, mark: usize) {
        self.narrowings.truncate(self.narrowings.partition_point(|&at| at < mark));
        for (name, before) in self.trail.drain(mark..).rev() {
            self.states.insert(name, before);
        }
    }
}

/// The branches of one conditional, of which the device takes any one.
///
/// Each branch costs only what it changes itself, however many came before it.
pub struct Branches {
    mark: usize,
    count: usize,
    changed: HashMap<Rc<str>, Changed>,
}

/// What the branches so far leave of one macro.
#[derive(Default)]
struct Changed {
    state: Option<State>,
    /// How many branches `state` accounts for. The others left the macro as they found it.
    covered: usize,
    /// One more than the number of the last branch that changed it.
    last: usize,
    /// Whether a branch left it as it was before the conditional.
    may_be_untouched: bool,
    is_narrowed: bool,
}

impl Changed {
    fn add(&mut self, state: &State) {
        match &mut self.state {
            Some(all) => all.widen(state),
            None => self.state = Some(state.clone()),
        }
    }

    /// Accounts for those of the first `count` branches that left the macro as `found`.
    fn cover(&mut self, count: usize, found: &State) {
        if std::mem::replace(&mut self.covered, count) < count {
            if self.is_narrowed { self.add(found) } else { self.may_be_untouched = true }
        }
    }
}

impl Branches {
    pub fn new(macros: &Macros) -> Self {
        Self { mark: macros.mark(), count: 0, changed: HashMap::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Ends a branch that began at the mark `start`, and takes its changes back.
    pub fn end(&mut self, macros: &mut Macros, start: usize) {
        self.count += 1;
        for (name, _) in &macros.trail[start..] {
            let changed = self.changed.entry(name.clone()).or_default();
            if std::mem::replace(&mut changed.last, self.count) != self.count {
                changed.covered += 1;
                changed.add(macros.state(name));
            }
        }
        macros.rewind(start);
    }

    /// Narrows a macro's state for all later branches.
    pub fn assume(&mut self, macros: &mut Macros, name: &str, defined: bool) {
        let changed = self.changed.entry(name.into()).or_default();
        changed.cover(self.count, macros.state(name));
        changed.is_narrowed = true;
        macros.assume(name, defined);
    }

    /// Goes on as if any one of the branches had been taken.
    pub fn join(mut self, macros: &mut Macros) {
        for (name, changed) in &mut self.changed {
            changed.cover(self.count, macros.state(name));
        }
        macros.rewind(self.mark);
        for (name, mut changed) in self.changed {
            if changed.may_be_untouched {
                changed.add(macros.state(&name));
            }
            changed.state.into_iter().for_each(|state| macros.set(&name, state));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: [&str; 3] = ["A", "B", "C"];

    /// Random changes in nested conditionals, of which those with one arm are joined either way.
    fn change(macros: &mut Macros, random: &mut fastrand::Rng, depth: u8, in_place: bool) {
        for _ in 0..random.u8(..4) {
            let (name, defined) = (NAMES[random.usize(..3)], random.bool());
            match random.u8(..if depth == 0 { 2 } else { 6 }) {
                0 => macros.set(name, State::UNDEFINED),
                1 => {
                    let definition = Macro::object(name, &random.u8(..4).to_string());
                    macros.set(name, State::defined_as(definition))
                }
                kind => {
                    let (mut branches, start) = (Branches::new(macros), macros.mark());
                    macros.assume(name, defined);
                    change(macros, random, depth - 1, in_place);
                    let has_else = kind == 2;
                    if in_place && !has_else {
                        macros.make_optional(start, Some((name, !defined)));
                        continue;
                    }
                    branches.end(macros, start);
                    branches.assume(macros, name, !defined);
                    let start = macros.mark();
                    if has_else {
                        change(macros, random, depth - 1, in_place);
                    }
                    branches.end(macros, start);
                    branches.join(macros);
                }
            }
        }
    }

    #[test]
    fn an_optional_branch_leaves_what_a_branch_and_an_empty_one_do() {
        for seed in 0..3000 {
            let [in_place, joined] = [true, false].map(|in_place| {
                let mut macros = Macros::default();
                change(&mut macros, &mut fastrand::Rng::with_seed(seed), 4, in_place);
                NAMES.map(|name| macros.get(name).clone())
            });
            assert_eq!(in_place, joined, "seed {seed}");
        }
    }
}
