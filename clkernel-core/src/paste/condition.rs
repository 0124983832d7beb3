//! Evaluating `#if` with three values: true, false, and "the device decides".

use super::macros::Macros;
use crate::lex::{self, Budget, Lookup, Macro, Token};
use std::cell::Cell;

/// Macro replacement for single lines. Macros that double at each step are given up on, and
/// sooner each time, so that many such lines are no slower than a few.
pub struct Expander {
    budget: Cell<usize>,
}

impl Default for Expander {
    fn default() -> Self {
        Self { budget: Cell::new(1 << 20) }
    }
}

impl Expander {
    pub fn expand(&self, tokens: Vec<Token>, lookup: &mut Lookup) -> Option<Vec<Token>> {
        const LEAST: usize = 1 << 11;
        let budget = &mut Budget::new(self.budget.get());
        let result = lex::substitute_in_condition(tokens, lookup, budget);
        if result.as_ref().is_err_and(|error| *error == lex::Error::OverBudget) {
            self.budget.set(LEAST.max(self.budget.get() / 2));
        }
        result.ok()
    }

    /// The condition's truth on every device, if it has one. `level` is `__INCLUDE_LEVEL__`.
    pub fn truth(&self, condition: &str, macros: &Macros, level: usize) -> Option<bool> {
        let mut tokens = Vec::new();
        let mut words = lex::spellings(condition);
        while let Some((word, space_before)) = words.next() {
            if word != "defined" {
                tokens.push(Token::new(word, space_before));
                continue;
            }
            let mut name = words.next()?.0;
            if name == "(" {
                name = words.next()?.0;
                words.next()?;
            }
            // To `estimate`, a character constant may have any value.
            let value = macros.get(name).is_defined().map_or("''", |is| if is { "1" } else { "0" });
            tokens.push(Token::new(value, true));
        }
        let tokens = self.expand(tokens, &mut |name| match name {
            "__INCLUDE_LEVEL__" => Some(Macro::object(name, &level.to_string())),
            _ => macros.get(name).certain().cloned(),
        })?;
        lex::estimate(&tokens, &|name| macros.get(name).is_defined() == Some(false))
    }
}
