//! How much the preprocessor takes on, and its refusal of more.

use clkernel_core::paste::{MAX_DEPTH, MAX_EXPANDED_SIZE, MAX_INCLUDES};

/// The work that replacing macros may take in one reading, in the units of `lex::Budget`.
pub const MAX_EXPANSION: usize = 32 << 20;
/// The same for the value of one macro, which is no constant if it takes more.
pub const MAX_VALUE: usize = 1 << 13;
/// The most tokens outside function bodies.
pub const MAX_TOKENS: usize = 4 << 20;

/// A limit that a program is past.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    #[error("its macros expand to more than {} MiB", MAX_EXPANSION >> 20)]
    Expansion,
    #[error("its macro calls or conditions nest more than 100 deep")]
    MacroNesting,
    #[error("its includes nest more than {MAX_DEPTH} deep")]
    IncludeDepth,
    #[error(
        "it has more than {MAX_INCLUDES} includes, {} MiB of text, or {MAX_TOKENS} tokens outside functions",
        MAX_EXPANDED_SIZE >> 20
    )]
    Length,
}

/// Where a program went past a limit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{limit}\n --> {file}:{line}")]
pub struct PastLimit {
    pub limit: Limit,
    pub file: String,
    pub line: u32,
}
