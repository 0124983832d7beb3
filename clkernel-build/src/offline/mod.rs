//! Compiling with no device. See `docs/targets.md`.
//!
//! [`find`] turns each [`Target`] into a [`Toolchain`], which compiles programs. The rules in
//! `rules` decide which programs get such code. [`check`] only looks for errors.

mod backend;
pub mod check;
mod clang;
mod ir;
mod left_out;
mod rules;
mod targets;
mod toolchain;
mod tools;
mod workbench;

pub use rules::doubt_about_format_1;
pub use targets::{Target, find};
pub use toolchain::Toolchain;
