//! Why macros could not be replaced, or an expression not be evaluated.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the macros expand to too much text")]
    OverBudget,
    #[error("macro calls or parentheses nest too deep")]
    TooDeep,
    #[error("the call of `{0}` is not closed")]
    UnclosedCall(String),
    #[error("`{0}` gets the wrong number of arguments")]
    ArgumentCount(String),
    /// In this macro, `#` or `__VA_OPT__` lacks its operand.
    #[error("the definition of `{0}` is malformed")]
    BadDefinition(String),
    #[error("an expression cannot be read at `{0}`")]
    Unexpected(String),
    #[error("the condition divides by zero")]
    DivisionByZero,
    /// An operator such as `__has_builtin`.
    #[error("only a compiler can answer `{0}`")]
    Unanswered(String),
}
