//! A source file, and what has been worked out about it.

use super::scan::Scan;
use crate::lex::{Dialect, Lines, spellings};
use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

/// A source file. Each fact about it is worked out once, when it is first needed.
pub struct File {
    /// Its bytes, with `\n` line ends.
    pub text: Vec<u8>,
    scans: [OnceLock<Scan>; 2],
    code_words: [OnceLock<HashSet<String>>; 2],
    users: [OnceLock<HashMap<String, Vec<String>>>; 2],
    observes: OnceLock<Observes>,
}

/// The facts about its own position that a text may ask for.
#[derive(Clone, Copy, Default)]
pub(super) struct Observes {
    pub line: bool,
    pub file: bool,
    pub level: bool,
    /// Whether it has one of the macros for the first two, as opposed to a built-in function.
    pub by_macro: bool,
}

impl Observes {
    pub fn or(self, other: Self) -> Self {
        Self {
            line: self.line || other.line,
            file: self.file || other.file,
            level: self.level || other.level,
            by_macro: self.by_macro || other.by_macro,
        }
    }
}

impl File {
    /// A file with this text.
    pub fn parse(text: Vec<u8>) -> Self {
        let (scans, code_words, users, observes) = Default::default();
        Self { text, scans, code_words, users, observes }
    }

    pub(super) fn scan(&self, dialect: Dialect) -> &Scan {
        self.scans[dialect as usize].get_or_init(|| Scan::new(&self.text, dialect))
    }

    /// The words outside directives, comments and literals.
    pub(super) fn code_words(&self, dialect: Dialect) -> &HashSet<String> {
        self.code_words[dialect as usize].get_or_init(|| {
            let mut found = HashSet::new();
            self.any_code_word(dialect, |word| {
                if !found.contains(word) {
                    found.insert(word.to_owned());
                }
                false
            });
            found
        })
    }

    /// The macros defined here that have `word` in their body.
    pub(super) fn macros_using(&self, dialect: Dialect, word: &str) -> &[String] {
        let users = self.users[dialect as usize].get_or_init(|| {
            let mut users: HashMap<String, Vec<String>> = HashMap::new();
            for definition in self.scan(dialect).definitions() {
                for word in words(&definition.body) {
                    users.entry(word.to_owned()).or_default().push(definition.name.clone());
                }
            }
            users
        });
        users.get(word).map_or(&[], Vec::as_slice)
    }

    /// Whether `is_wanted` holds for a word outside directives, comments and literals.
    pub(super) fn any_code_word(
        &self,
        dialect: Dialect,
        mut is_wanted: impl FnMut(&str) -> bool,
    ) -> bool {
        let mut lines = Lines::new(&self.text, dialect).with_code();
        while let Some(line) = lines.next_line() {
            if !line.is_directive && words(&lines.content()).any(&mut is_wanted) {
                return true;
            }
        }
        false
    }

    pub(super) fn observes(&self) -> Observes {
        *self.observes.get_or_init(|| {
            let text = String::from_utf8_lossy(&self.text);
            let line = text.contains("__LINE__");
            let file = text.contains("__FILE__") || text.contains("__FILE_NAME__");
            Observes {
                line: line || text.contains("__builtin_LINE"),
                file: file || text.contains("__builtin_FILE"),
                level: text.contains("__INCLUDE_LEVEL__"),
                by_macro: line || file,
            }
        })
    }
}

/// The names and keywords in a logical line.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    let starts_a_word = |c: char| c.is_ascii_alphabetic() || c == '_';
    spellings(text).map(|(word, _)| word).filter(move |word| word.starts_with(starts_a_word))
}
