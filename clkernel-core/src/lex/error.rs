//! Why macros could not be replaced, or a condition not be decided.

use std::fmt;

/// What stopped [`substitute`](super::substitute) or [`evaluate`](super::evaluate).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The caller's budget is spent.
    OverBudget,
    /// Calls or parentheses nest too deep.
    TooDeep,
    /// The tokens end inside a call of this macro.
    UnclosedCall(String),
    /// This macro is called with too few or too many arguments.
    ArgumentCount(String),
    /// In this macro, `#` or `__VA_OPT__` lacks its operand.
    BadDefinition(String),
    /// The condition is not an integer expression.
    NotAnExpression,
    /// The condition divides by zero.
    DivisionByZero,
    /// The caller has no answer for this operator, such as `__has_builtin`.
    Unanswered(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OverBudget => write!(f, "the macros expand to too much text"),
            Self::TooDeep => write!(f, "macro calls or parentheses nest too deep"),
            Self::UnclosedCall(name) => write!(f, "the call of `{name}` is not closed"),
            Self::ArgumentCount(name) => write!(f, "`{name}` gets the wrong number of arguments"),
            Self::BadDefinition(name) => write!(f, "the definition of `{name}` is malformed"),
            Self::NotAnExpression => write!(f, "the condition is not an integer expression"),
            Self::DivisionByZero => write!(f, "the condition divides by zero"),
            Self::Unanswered(name) => write!(f, "only a compiler can answer `{name}`"),
        }
    }
}

impl std::error::Error for Error {}
