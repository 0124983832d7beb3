//! A source file, and what has been worked out about it.

use super::scan::Scan;
use crate::lex::{Dialect, spellings};
use std::sync::{Arc, OnceLock};

/// A source file. Each fact about it is worked out once, when it is first needed.
pub struct File {
    /// Its bytes, with `\n` line ends.
    pub text: Arc<[u8]>,
    scans: [OnceLock<Scan>; 2],

    observes: OnceLock<Observes>,
}

/// The facts about its own position, and about what precedes it, that a text may ask for.
#[derive(Clone, Copy, Default)]
pub struct Observes {
    pub line: bool,
    pub file: bool,
    pub level: bool,
    /// Whether it has one of the macros for the first two, as opposed to a built-in function.
    pub by_macro: bool,
    /// Whether it may push or pop a macro.
    pub stack: bool,
}

impl Observes {
    pub fn or(self, other: Self) -> Self {
        Self {
            line: self.line || other.line,
            file: self.file || other.file,
            level: self.level || other.level,
            by_macro: self.by_macro || other.by_macro,
            stack: self.stack || other.stack,
        }
    }
}

impl File {
    /// A file with this text.
    pub fn parse(text: Vec<u8>) -> Self {
        Self { text: text.into(), scans: Default::default(), observes: OnceLock::new() }
    }

    pub fn scan(&self, dialect: Dialect) -> &Scan {
        self.scans[dialect as usize].get_or_init(|| Scan::new(&self.text, dialect))
    }

    pub fn observes(&self) -> Observes {
        *self.observes.get_or_init(|| {
            let text = String::from_utf8_lossy(&self.text);
            let line = text.contains("__LINE__");
            let file = text.contains("__FILE__") || text.contains("__FILE_NAME__");
            Observes {
                line: line || text.contains("__builtin_LINE"),
                file: file || text.contains("__builtin_FILE"),
                level: text.contains("__INCLUDE_LEVEL__"),
                by_macro: line || file,
                stack: text.contains("push_macro") || text.contains("pop_macro"),
            }
        })
    }
}

/// The names and keywords in a logical line.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let starts_a_word = |c: char| c.is_ascii_alphabetic() || c == '_';
    spellings(text).map(|(word, _)| word).filter(move |word| word.starts_with(starts_a_word))
}
