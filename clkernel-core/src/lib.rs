//! What `clkernel-build` and `clkernel-runtime` must agree on: device identity, keys, the stored
//! format, pasting headers, compiling and exporting. Every user compiles it for the target, with
//! optimisation, so what only a build needs is not here.
//!
//! This crate is an implementation detail and may change in any release.
//! Depend on `clkernel-build` and `clkernel-runtime` instead.
#![deny(unsafe_code)]
#![allow(missing_docs)] // it has no public interface
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used, clippy::panic))]

pub mod builtins;
pub mod choose;
#[allow(unsafe_code)]
pub mod cl;
pub mod compile;
pub mod device_macros;
pub mod diagnostic;
pub mod digest;
pub mod driver_names;
pub mod drivers;
pub mod env;
pub mod format;
pub mod installation;
pub mod lex;
pub mod lists;
pub mod model;
#[allow(unsafe_code)]
pub mod os;
pub mod paste;
pub mod program;
pub mod query;
pub mod storage;
pub mod wire;

/// Where this crate's source is, by which a build's store tells one revision of it from another.
pub const PACKAGE_FOLDER: &str = env!("CARGO_MANIFEST_DIR");
