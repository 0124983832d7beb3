//! What `clkernel-build`, `clkernel-runtime` and `cargo-clkernel` must agree on:
//! device identity, keys, the record format, header expansion, compiling and exporting.
//!
//! This crate is an implementation detail and may change in any release.
//! Depend on `clkernel-build` and `clkernel-runtime` instead.

#![deny(unsafe_code)]
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used, clippy::panic))]

// From the ground up: a module uses only those above it.
pub mod env;

#[allow(unsafe_code)]
pub mod os;

pub mod wire;

pub mod digest;

#[allow(unsafe_code)]
pub mod cl;

pub mod diagnostic;

pub mod device_macros;

pub mod builtins;

pub mod lex;

pub mod model;

pub mod include;

pub mod format;

pub mod storage;

pub mod drivers;

pub mod query;

pub mod installation;

pub mod program;

pub mod choose;

pub mod compile;

#[cfg(feature = "workers")]
pub mod workers;

#[cfg(feature = "workers")]
pub mod editor;

/// Where this crate's source is, by which a build's store tells one revision of it from another.
#[cfg(feature = "workers")]
pub const PACKAGE_FOLDER: &str = env!("CARGO_MANIFEST_DIR");
