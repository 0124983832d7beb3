//! The limits that `docs/headers.md` states.

/// The largest source file, in bytes.
pub const MAX_FILE_SIZE: usize = 16 << 20;
/// The deepest chain of includes. It is clang's limit too.
pub const MAX_DEPTH: usize = 200;
/// The largest program once its includes are pasted, in bytes.
pub const MAX_EXPANDED_SIZE: usize = 64 << 20;
/// The most includes pasted into one program.
pub const MAX_INCLUDES: usize = 50_000;
/// Includes and conditionals together nest no deeper, so that a thread's stack suffices.
pub const MAX_NESTING: usize = 3 * MAX_DEPTH;
/// The most ways in which the macros of one computed name may be defined.
pub const MAX_COMBINATIONS: usize = 256;
