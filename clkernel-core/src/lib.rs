//! What `clkernel-build`, `clkernel-runtime` and `cargo-clkernel` must agree on:
//! device identity, keys, the record format, header expansion, compiling and exporting.
//!
//! This crate is an implementation detail and may change in any release.
//! Depend on `clkernel-build` and `clkernel-runtime` instead.

#![deny(unsafe_code)]
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used, clippy::panic))]

pub mod choose;
#[allow(unsafe_code)]
pub mod cl;
pub mod compile;
pub mod diagnostic;
pub mod digest;
pub mod drivers;
pub mod format;
pub mod include;
pub mod lex;
pub mod model;
pub mod os;
pub mod program;
pub mod storage;
pub mod wire;
#[cfg(feature = "workers")]
pub mod workers;
