//! How much the front end takes on, and its refusal of more.

use clkernel_core::include::{MAX_DEPTH, MAX_EXPANDED_SIZE, MAX_INCLUDES};

/// The work that replacing macros may take in one reading, in the units of `lex::Budget`.
pub const MAX_EXPANSION: usize = 32 << 20;
/// The most tokens outside function bodies.
pub const MAX_TOKENS: usize = 4 << 20;
/// How deep structs, arrays, declarators and expressions may nest.
pub const MAX_NESTING: usize = 64;
/// The largest type, in bytes. Rust allows no more on a 32-bit host.
pub const MAX_SIZE: u64 = i32::MAX as u64;
/// The largest alignment, in bytes.
pub const MAX_ALIGN: u64 = 1 << 16;
/// The most kinds of device that a program is read for.
pub const MAX_READINGS: usize = 64;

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
