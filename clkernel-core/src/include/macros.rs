//! What is known about each macro at a point in the text, whichever device reads it.

use crate::lex::Macro;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

/// Everything that a macro may be.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    /// The definitions in the text that may be in force.
    pub definitions: Vec<Arc<Macro>>,
    pub may_be_undefined: bool,
    /// Whether the device or a run-time define may have given it a body that we cannot see.
    pub may_be_foreign: bool,
}

impl State {
    pub const UNKNOWN: Self =
        Self { definitions: Vec::new(), may_be_undefined: true, may_be_foreign: true };
    pub const UNDEFINED: Self =
        Self { definitions: Vec::new(), may_be_undefined: true, may_be_foreign: false };

    pub fn defined_as(definition: Arc<Macro>) -> Self {
        Self { definitions: vec![definition], may_be_undefined: false, may_be_foreign: false }
    }

    pub fn is_defined(&self) -> Option<bool> {
        let may_be_defined = self.may_be_foreign || !self.definitions.is_empty();
        (may_be_defined != self.may_be_undefined).then_some(may_be_defined)
    }

    /// Its definition, if there is no doubt about it.
    pub fn certain(&self) -> Option<&Arc<Macro>> {
        match &self.definitions[..] {
            [only] if !self.may_be_undefined && !self.may_be_foreign => Some(only),
            _ => None,
        }
    }

    fn widen(&mut self, other: &Self) {
        self.may_be_undefined |= other.may_be_undefined;
        self.may_be_foreign |= other.may_be_foreign;
        for definition in &other.definitions {
            if !self.definitions.contains(definition) {
                self.definitions.push(definition.clone());
            }
        }
    }
}

/// The states that one branch left behind.
pub type Changes = HashMap<Rc<str>, State>;

/// All macros' states, with a trail so that a branch can be tried and taken back.
#[derive(Default)]
pub struct Macros {
    states: HashMap<Rc<str>, State>,
    trail: Vec<(Rc<str>, State)>,
}

impl Macros {
    pub fn get(&self, name: &str) -> &State {
        static UNKNOWN: State = State::UNKNOWN;
        self.states.get(name).unwrap_or(&UNKNOWN)
    }

    pub fn set(&mut self, name: &str, state: State) {
        let name: Rc<str> = name.into();
        let before = self.states.insert(name.clone(), state);
        self.trail.push((name, before.unwrap_or(State::UNKNOWN)));
    }

    /// States for good, across all branches, that a macro not yet seen starts out undefined.
    pub fn starts_undefined(&mut self, name: &str) {
        if !self.states.contains_key(name) {
            self.states.insert(name.into(), State::UNDEFINED);
        }
    }

    /// Narrows a macro's state by what a branch's condition says of it.
    pub fn assume(&mut self, name: &str, defined: bool) {
        let state = match defined {
            true => State { may_be_undefined: false, ..self.get(name).clone() },
            false => State::UNDEFINED,
        };
        self.set(name, state);
    }

    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    pub fn changes_since(&self, mark: usize) -> Changes {
        self.trail[mark..].iter().map(|(name, _)| (name.clone(), self.get(name).clone())).collect()
    }

    pub fn rewind(&mut self, mark: usize) {
        for (name, state) in self.trail.drain(mark..).rev() {
            self.states.insert(name, state);
        }
    }

    /// Goes on as if any one of the branches had been taken.
    pub fn join(&mut self, branches: Vec<Changes>) {
        let count = branches.len();
        let mut joined: HashMap<Rc<str>, (State, usize)> = HashMap::new();
        for (name, state) in branches.into_iter().flatten() {
            let (all, seen) = joined.entry(name).or_insert_with(|| (state.clone(), 0));
            all.widen(&state);
            *seen += 1;
        }
        for (name, (mut state, seen)) in joined {
            if seen < count {
                state.widen(self.get(&name));
            }
            self.set(&name, state);
        }
    }
}
