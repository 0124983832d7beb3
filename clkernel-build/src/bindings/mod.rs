//! The Rust side of programs, for typed launches. See `docs/typed.md`.
//!
//! `front` reads each program's kernels into the `model`. From that come the `assertions`, which a
//! device's compiler checks, and the `rust` that rustc checks. `stage` is what a build calls.

mod assertions;
mod error;
mod front;
mod model;
mod output;
mod rust;
mod stage;
#[cfg(test)]
mod tests;

pub use stage::Bindings;
