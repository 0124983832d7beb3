//! Deciding what must be compiled, and compiling it. Content decides, never a timestamp.

mod attempt;
mod outcomes;
mod run;
mod task;
mod tasks;

pub use attempt::{Attempt, Provenance, Purpose};
pub use run::Jobs;
pub use tasks::{Subject, Tasks};
