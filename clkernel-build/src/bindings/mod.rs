//! The Rust side of programs, for typed launches. See `docs/typed.md`.
//!
//! `declarations` reads each program's kernels into the `model`. From that come the `assertions`, which a
//! device's compiler checks, and the `rust` that rustc checks. `stage` is what a build calls.

pub mod assertions;
pub mod declarations;
mod error;
pub mod mentions;
mod model;
mod output;
pub mod rust;
pub mod settled;
mod stage;
#[cfg(test)]
mod tests;

pub(crate) use stage::Bindings;
