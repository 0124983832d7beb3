//! The first two promises, on inputs that are easy to get wrong.
//!
//! These tests use only the public interface, so `scripts/test against REVISION` can run them on
//! any release.

mod bindings;
mod build_systems;
mod changes;
mod current;
mod drivers;
mod entries;
mod fallback;
mod growth;
mod messages;
mod pocl;
mod portable;
mod stored;
mod text;
mod types;
