//! Evaluating `#if` with three values: true, false, and "the device decides".

use super::macros::Macros;
use crate::lex::{self, Budget, Macro, Token};

/// The work that one line may take. Macros that double at each step stop here.
pub const LINE_BUDGET: usize = 1 << 20;

/// The condition's truth on every device, if it has one. `level` is `__INCLUDE_LEVEL__`.
pub fn evaluate(condition: &str, macros: &Macros, level: usize) -> Option<bool> {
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
        let value =
            macros.get(name).is_defined().map_or("''", |defined| if defined { "1" } else { "0" });
        tokens.push(Token::new(value, true));
    }
    let lookup = &mut |name: &str| match name {
        "__INCLUDE_LEVEL__" => Some(Macro::object(name, &level.to_string())),
        _ => macros.get(name).certain().cloned(),
    };
    let tokens = lex::substitute(tokens, lookup, &mut Budget::new(LINE_BUDGET)).ok()?;
    lex::estimate(&tokens, &|name| macros.get(name).is_defined() == Some(false))
}
