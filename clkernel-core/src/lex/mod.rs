//! Reading C as clang's preprocessor does. Every scan of source text goes through here.
//!
//! [`Lines`] turns bytes into logical lines. A line is a [`Directive`] or a run of [`Token`]s.
//! [`substitute`] replaces macros in tokens, and an [`Evaluator`] reads an expression.
//!
//! ```
//! use clkernel_core::lex::{Budget, Dialect, Directive, Lines, spell, substitute};
//!
//! let text = b"#define TWICE(x) x + x\nTWICE(/* one */ 1)\n";
//! let mut lines = Lines::new(text, Dialect::C).with_code();
//! lines.next_line();
//! let Some(Directive::Define(twice)) = lines.directive() else { panic!() };
//! lines.next_line();
//! let mut lookup = |name: &str| (name == twice.name).then(|| twice.clone());
//! let tokens = substitute(lines.tokens(), &mut lookup, &mut Budget::new(1000)).unwrap();
//! assert_eq!(spell(&tokens), "1 + 1");
//! ```

mod condition;
mod cursor;
mod directive;
mod error;
mod expression;
mod integer;
mod lines;
mod macros;
mod substitute;
mod tokens;

pub use condition::{estimate, evaluate};
pub use cursor::Cursor;
pub use expression::Evaluator;
pub use integer::Integer;

pub use directive::{Directive, Pragma, header_name};
pub use error::Error;
pub use lines::{Comment, Dialect, Line, Lines, stays_on_its_line};
pub use macros::Macro;
pub use substitute::{Budget, Lookup, parenthesized, substitute, substitute_in_condition};
pub use tokens::{Token, quote, spell, spellings, split_word, tokenize, unquote};
