//! Following a program's macros and conditions, as a compiler that defines no macro would.

use clkernel_core::device_macros::{Decider, decider};
use clkernel_core::lex::{
    Budget, Dialect, Directive, Environment, Error, Lines, Macro, Pragma, Token, evaluate,
    substitute,
};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

/// The work that expanding one program may take: some seconds in an unoptimised build script.
const BUDGET: usize = 64 << 20;

/// What a program comes to.
#[derive(Default)]
pub struct Preprocessed {
    /// The live code, with the program's macros replaced.
    pub tokens: Vec<Token>,
    /// The text of each live `#pragma` that the preprocessor passes on.
    pub pragmas: Vec<String>,
    /// The names that a condition asked about while the program had not settled them.
    pub asked: BTreeSet<String>,
    /// The names that the program defined at some time.
    pub defined: HashSet<String>,
    /// A header that is left for the compiler to find.
    pub include: Option<String>,
    /// Why the rest of the text was not read.
    pub error: Option<Error>,
    /// `None` after an `#undef`.
    macros: HashMap<String, Option<Arc<Macro>>>,
    pushed: HashMap<String, Vec<Option<Option<Arc<Macro>>>>>,
}

/// The state of one `#if`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Branch {
    Live,
    /// No branch was live yet.
    Waiting,
    Over,
}

impl Preprocessed {
    pub fn new(text: &[u8]) -> Self {
        let mut result = Self::default();
        result.error = result.read(text).err();
        result
    }

    fn read(&mut self, text: &[u8]) -> Result<(), Error> {
        let (mut lines, budget) =
            (Lines::new(text, Dialect::C).with_code(), &mut Budget::new(BUDGET));
        let (mut branches, mut code) = (Vec::new(), Vec::new());
        while let Some(line) = lines.next_line() {
            let is_live = branches.last().is_none_or(|&branch| branch == Branch::Live);
            if !line.is_directive {
                code.extend(if is_live { lines.tokens() } else { Vec::new() });
                continue;
            }
            match lines.directive() {
                Some(Directive::If(condition)) if is_live => {
                    branches.push(self.decide(&condition, budget)?)
                }
                Some(Directive::If(_)) => branches.push(Branch::Over),
                Some(directive @ (Directive::Elif(_) | Directive::Else)) => {
                    let next = match (branches.pop(), directive) {
                        (Some(Branch::Waiting), Directive::Elif(condition)) => {
                            self.decide(&condition, budget)?
                        }
                        (Some(Branch::Waiting), _) => Branch::Live,
                        _ => Branch::Over,
                    };
                    branches.push(next);
                }
                Some(Directive::Include(header)) if is_live => self.include = Some(header),
                Some(Directive::Endif) => drop(branches.pop()),
                Some(
                    directive @ (Directive::Define(_) | Directive::Undef(_) | Directive::Pragma(_)),
                ) if is_live => {
                    self.expand(std::mem::take(&mut code), budget)?;
                    self.obey(directive);
                }
                _ => {}
            }
        }
        self.expand(code, budget)
    }

    fn decide(&mut self, condition: &str, budget: &mut Budget) -> Result<Branch, Error> {
        Ok(if evaluate(condition, self, budget)? { Branch::Live } else { Branch::Waiting })
    }

    fn expand(&mut self, code: Vec<Token>, budget: &mut Budget) -> Result<(), Error> {
        let lookup = &mut |name: &str| self.macros.get(name)?.clone();
        let expanded = substitute(code, lookup, budget)?;
        self.tokens.extend(expanded);
        Ok(())
    }

    fn obey(&mut self, directive: Directive) {
        match directive {
            Directive::Define(definition) => {
                self.defined.insert(definition.name.clone());
                self.macros.insert(definition.name.clone(), Some(definition));
            }
            Directive::Undef(name) => drop(self.macros.insert(name, None)),
            Directive::Pragma(Pragma::PushMacro(name)) => {
                let state = self.macros.get(&name).cloned();
                self.pushed.entry(name).or_default().push(state);
            }
            Directive::Pragma(Pragma::PopMacro(name)) => {
                match self.pushed.get_mut(&name).and_then(Vec::pop) {
                    Some(Some(state)) => drop(self.macros.insert(name, state)),
                    Some(None) => drop(self.macros.remove(&name)),
                    None => {}
                }
            }
            Directive::Pragma(Pragma::Other(text)) => self.pragmas.push(text),
            _ => {}
        }
    }
}

impl Environment for Preprocessed {
    fn definition(&mut self, name: &str) -> Option<Arc<Macro>> {
        if !self.macros.contains_key(name) {
            if let Some(Decider::Standard(meaning)) = decider(name) {
                return Some(Macro::object(name, meaning));
            }
            self.asked.insert(name.to_owned());
        }
        self.macros.get(name)?.clone()
    }

    fn call(&mut self, name: &str, _operand: &[Token]) -> Option<i64> {
        self.asked.insert(name.to_owned());
        Some(0)
    }
}
