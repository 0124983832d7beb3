//! The macros in force while a program is read for one kind of device.

use super::Influence;
use super::device::{self, Answers, Device};
use super::lines::has_lasting_pragma;
use clkernel_core::device_macros::is_listed;
use clkernel_core::lex::{Macro, spellings};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

/// What the preprocessor reads in the place of some operators and standard macros.
const PREDEFINED: [&str; 3] =
    ["__has_include", "kernel_exec(size, kind) __kernel", "__kernel_exec(size, kind) __kernel"];
/// The same for keywords, which no condition sees.
const KEYWORDS: [(&str, &str); 2] =
    [("_Alignas", "(n) __attribute__((aligned(n)))"), ("__attribute", " __attribute__")];

pub struct Macros<'a> {
    device: &'a Device,
    /// `None` after an `#undef`.
    defined: HashMap<String, Option<Arc<Macro>>>,
    /// `None` for a macro that nothing had settled.
    pushed: HashMap<String, Vec<Option<Option<Arc<Macro>>>>>,
    pub answers: Answers,
    /// The macros that were read since this was last emptied, if those are wanted.
    pub read: Option<Vec<Influence>>,
    /// The names that a condition asked about while nothing had settled them, if those are wanted.
    pub asked: Option<BTreeSet<String>>,
    /// Whether some macro reaches out of a body that uses it, by a brace or a pragma.
    pub reach_out: bool,
    /// The answers of `may_reach_out` since the last definition.
    reaching: HashMap<String, bool>,
}

impl<'a> Macros<'a> {
    pub fn new(device: &'a Device, is_whole: bool) -> Self {
        let (defined, pushed, answers, reaching) = Default::default();
        let asked = is_whole.then(BTreeSet::new);
        let mut macros = Self {
            device,
            asked,
            read: None,
            defined,
            pushed,
            answers,
            reach_out: false,
            reaching,
        };
        PREDEFINED
            .iter()
            .filter(|_| !is_whole)
            .filter_map(|it| Macro::parse(it))
            .for_each(|it| macros.define(&Arc::new(it)));
        macros
    }

    pub fn define(&mut self, definition: &Arc<Macro>) {
        self.reach_out |= reaches_out(&definition.body);
        self.reaching.clear();
        self.defined.insert(definition.name.clone(), Some(definition.clone()));
    }

    /// Whether this word is, or leads to, a macro that reaches out of a body. The length of the
    /// definitions that this takes to tell is added to `work`.
    pub fn may_reach_out(&mut self, word: &str, work: &mut usize) -> bool {
        if !self.reach_out || !self.defined.contains_key(word) {
            return false;
        }
        if let Some(known) = self.reaching.get(word) {
            return *known;
        }
        let (mut pending, mut seen, mut reaches) = (vec![word], HashSet::from([word]), false);
        while let Some(name) = pending.pop().filter(|_| !reaches) {
            let Some(Some(definition)) = self.defined.get(name) else { continue };
            *work += definition.body.len();
            reaches = reaches_out(&definition.body);
            let words = spellings(&definition.body).map(|(word, _)| word);
            pending.extend(words.filter(|word| seen.insert(*word)));
        }
        self.reaching.insert(word.to_owned(), reaches);
        reaches
    }

    /// Takes a name for the source's own, though it looks like a device's.
    pub fn claim(&mut self, name: &str) {
        self.defined.entry(name.to_owned()).or_default();
    }

    pub fn undefine(&mut self, name: &str) {
        self.defined.insert(name.to_owned(), None);
    }

    pub fn push(&mut self, name: &str) {
        let current = self.defined.get(name).cloned();
        self.pushed.entry(name.to_owned()).or_default().push(current);
    }

    pub fn pop(&mut self, name: &str) {
        self.reaching.clear();
        match self.pushed.get_mut(name).and_then(Vec::pop) {
            Some(Some(earlier)) => drop(self.defined.insert(name.to_owned(), earlier)),
            Some(None) => drop(self.defined.remove(name)),
            None => {}
        }
    }

    /// A macro that the source, the settings or the standard define.
    pub fn get(&self, name: &str) -> Option<Arc<Macro>> {
        match self.defined.get(name) {
            Some(own) => own.clone(),
            None => Some(Macro::object(name, device::facts(name).standard?)),
        }
    }

    /// The macro that replaces a name.
    pub fn replacement(&mut self, name: &str) -> Option<Arc<Macro>> {
        if let (Some(read), Some(Some(_))) = (&mut self.read, self.defined.get(name)) {
            read.push((name.to_owned(), true));
        }
        self.get(name)
    }

    /// The same, or else what stands for the keyword of this name.
    pub fn replacement_in_code(&mut self, name: &str) -> Option<Arc<Macro>> {
        self.replacement(name).or_else(|| {
            let (_, rest) = KEYWORDS.iter().find(|it| it.0 == name)?;
            Macro::parse(&format!("{name}{rest}")).map(Arc::new)
        })
    }

    pub fn take_read(&mut self) -> Vec<Influence> {
        self.read.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Notes a name in a condition.
    pub fn note_question(&mut self, name: &str) {
        let is_macro = !is_listed("defined true false __has_include", name);
        if self.read.is_some() && is_macro && self.replacement(name).is_none() {
            self.read.get_or_insert_default().push((name.to_owned(), false));
        }
        if self.asked.is_some() && !self.defined.contains_key(name) && self.get(name).is_none() {
            self.asked.get_or_insert_default().insert(name.to_owned());
        }
    }

    pub fn is_own(&self, name: &str) -> bool {
        self.defined.contains_key(name)
    }

    /// Whether the device decides what this name is.
    pub fn is_the_devices(&self, name: &str) -> bool {
        !self.defined.contains_key(name) && !device::values(name).is_empty()
    }

    /// Whether every device defines this name, each as it likes.
    pub fn has_no_standard_value(&self, name: &str) -> bool {
        !self.defined.contains_key(name) && device::facts(name).standard == Some(name)
    }

    /// A macro as a condition sees it, which may be the device's.
    pub fn get_or_ask(&mut self, name: &str) -> Option<Arc<Macro>> {
        if !self.is_the_devices(name) {
            return self.get(name);
        }
        let value = self.ask(name)?;
        Some(Macro::object(name, &value.to_string()))
    }

    /// Whether a change of this macro would undo a driver's renaming of a built-in function.
    pub fn may_be_renamed(&self, name: &str) -> bool {
        !self.defined.contains_key(name)
            && device::facts(name).is_builtin
            && self.answers.get(name) != Some(&None)
    }

    /// The device's answer, which is noted.
    pub fn ask(&mut self, question: &str) -> device::Value {
        let value = self.device.answer(question);
        self.answers.insert(question.to_owned(), value);
        value
    }

    /// The names that the source has changed, each with whether it is defined now.
    pub fn into_names(self) -> HashMap<String, bool> {
        self.defined.into_iter().map(|(name, definition)| (name, definition.is_some())).collect()
    }
}

fn reaches_out(body: &str) -> bool {
    let step = |depth: usize, (word, _): (&str, bool)| match word {
        "{" => Some(depth + 1),
        "}" => depth.checked_sub(1),
        _ => Some(depth),
    };
    has_lasting_pragma(body)
        || body.contains(['{', '}']) && spellings(body).try_fold(0, step) != Some(0)
}
