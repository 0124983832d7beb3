//! A macro's definition.

use super::tokens::split_word;
use crate::lists::List;
use std::sync::Arc;

/// One `#define`.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Macro {
    /// Its name.
    pub name: String,
    /// `None` for an object-like macro. A variadic one ends with `...` or `name...`.
    pub parameters: Option<Vec<String>>,
    /// What replaces it.
    pub body: String,
}

impl Macro {
    /// Reads what follows `#define`.
    pub fn parse(text: &str) -> Option<Self> {
        let (name, rest) = split_word(text);
        let (parameters, body) = match rest.strip_prefix('(') {
            Some(rest) => {
                let (list, body) = rest.split_once(')')?;
                let names = list.split(',').map(str::trim).filter(|name| !name.is_empty());
                (Some(names.map(str::to_owned).list()), body)
            }
            None => (None, rest),
        };
        Some(Self { name: name.to_owned(), parameters, body: body.trim().to_owned() })
    }

    /// A macro without parameters.
    pub fn object(name: &str, body: &str) -> Arc<Self> {
        Arc::new(Self { name: name.to_owned(), parameters: None, body: body.to_owned() })
    }

    /// Whether its last parameter takes any number of arguments.
    pub fn is_variadic(&self) -> bool {
        self.parameters.iter().flatten().next_back().is_some_and(|last| last.ends_with("..."))
    }

    /// The argument that a name stands for in its body.
    pub fn position_of(&self, name: &str) -> Option<usize> {
        self.parameters.as_ref()?.iter().rposition(|own| match own.strip_suffix("...") {
            Some("") => name == "__VA_ARGS__",
            stripped => name == stripped.map_or(&**own, str::trim),
        })
    }
}

/// What follows its `#define`.
impl std::fmt::Display for Macro {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let list = self.parameters.as_ref().map(|names| format!("({})", names.join(", ")));
        write!(f, "{}{} {}", self.name, list.unwrap_or_default(), self.body)
    }
}
