//! The macros in force while a program is read for one kind of device.

use super::device::{self, Answers, Device};
use clkernel_core::lex::{Macro, spellings};
use std::collections::HashMap;
use std::sync::Arc;

/// The macros of every OpenCL compiler that can bear on a declaration.
const PREDEFINED: [(&str, &str); 23] = [
    ("CL_VERSION_1_0", "100"),
    ("CL_VERSION_1_1", "110"),
    ("CL_VERSION_1_2", "120"),
    ("CHAR_BIT", "8"),
    ("CHAR_MAX", "127"),
    ("CHAR_MIN", "(-128)"),
    ("SCHAR_MAX", "127"),
    ("SCHAR_MIN", "(-128)"),
    ("UCHAR_MAX", "255"),
    ("SHRT_MAX", "32767"),
    ("SHRT_MIN", "(-32768)"),
    ("USHRT_MAX", "65535"),
    ("INT_MAX", "2147483647"),
    ("INT_MIN", "(-2147483647-1)"),
    ("UINT_MAX", "0xffffffff"),
    ("LONG_MAX", "0x7fffffffffffffffL"),
    ("LONG_MIN", "(-0x7fffffffffffffffL-1)"),
    ("ULONG_MAX", "0xffffffffffffffffUL"),
    ("__has_include", ""),
    ("kernel_exec(size, kind)", "__kernel"),
    ("__kernel_exec(size, kind)", "__kernel"),
    ("_Alignas(n)", "__attribute__((aligned(n)))"),
    ("__attribute", "__attribute__"),
];

pub struct Macros<'a> {
    device: &'a Device,
    /// `None` after an `#undef`.
    defined: HashMap<String, Option<Arc<Macro>>>,
    pushed: HashMap<String, Vec<Option<Arc<Macro>>>>,
    pub answers: Answers,
    /// Whether some macro opens a brace that it does not close, or the reverse.
    pub hide_braces: bool,
}

impl<'a> Macros<'a> {
    pub fn new(device: &'a Device) -> Self {
        let (defined, pushed, answers) = Default::default();
        let mut macros = Self { device, defined, pushed, answers, hide_braces: false };
        let parse = |(name, body): &(&str, &str)| Macro::parse(&format!("{name} {body}"));
        PREDEFINED.iter().filter_map(parse).for_each(|it| macros.define(&Arc::new(it)));
        macros
    }

    pub fn define(&mut self, definition: &Arc<Macro>) {
        if definition.body.contains('{') || definition.body.contains('}') {
            let depth =
                spellings(&definition.body).try_fold(0usize, |depth, (word, _)| match word {
                    "{" => Some(depth + 1),
                    "}" => depth.checked_sub(1),
                    _ => Some(depth),
                });
            self.hide_braces |= depth != Some(0);
        }
        self.defined.insert(definition.name.clone(), Some(definition.clone()));
    }

    pub fn undefine(&mut self, name: &str) {
        self.defined.insert(name.to_owned(), None);
    }

    pub fn push(&mut self, name: &str) {
        let current = self.get(name);
        self.pushed.entry(name.to_owned()).or_default().push(current);
    }

    pub fn pop(&mut self, name: &str) {
        if let Some(earlier) = self.pushed.get_mut(name).and_then(Vec::pop) {
            self.defined.insert(name.to_owned(), earlier);
        }
    }

    /// A macro that the source or the settings define.
    pub fn get(&self, name: &str) -> Option<Arc<Macro>> {
        self.defined.get(name)?.clone()
    }

    /// A macro as a condition sees it, which may be the device's.
    pub fn get_or_ask(&mut self, name: &str) -> Option<Arc<Macro>> {
        if self.defined.contains_key(name) || device::values(name).is_empty() {
            return self.get(name);
        }
        let value = self.ask(name)?;
        Some(Macro::object(name, &value.to_string()))
    }

    /// The device's answer, which is noted.
    pub fn ask(&mut self, question: &str) -> device::Value {
        let value = self.device.answer(question);
        self.answers.insert(question.to_owned(), value);
        value
    }

    /// The names of all that are defined.
    pub fn into_names(self) -> impl Iterator<Item = String> + use<> {
        self.defined.into_iter().filter_map(|(name, definition)| definition.map(|_| name))
    }
}
