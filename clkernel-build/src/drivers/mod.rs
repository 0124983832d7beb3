//! What only a build needs to know of each driver. `clkernel_core::drivers` has the rest.

pub mod amd;
pub mod intel;
pub mod nvidia;
pub mod pocl;

use clkernel_core::drivers::KNOWN;
use clkernel_core::env;
use std::path::Path;
use std::process::Command;

/// Which other architectures an export is to make machine code for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Architectures {
    /// None.
    #[default]
    Own,
    /// Every one that the driver knows.
    All,
    /// `sm_75`, `gfx1100`
    Named(Vec<String>),
}

clkernel_core::wire_enum!(Architectures { 0 => Own, 1 => All, 2 => Named(names) });

/// Has the process that `command` starts keep every driver's own cache in `folder`, in a state
/// fit to export from.
pub fn use_cache_for_exports(command: &mut Command, folder: &Path) {
    for variables in KNOWN.map(|driver| driver.variables) {
        command.envs(variables.cache.split_whitespace().map(|name| (name, folder)));
        for name in variables.spoil_exports.split_whitespace() {
            command.env_remove(name);
        }
    }
}

/// Keeps the variables that change compiled code from the process that `command` starts. A device
/// that has one gets no portable code, so that code must have none either.
pub fn remove_settings(command: &mut Command) {
    for (name, _) in env::all() {
        if KNOWN.iter().any(|driver| driver.variables.is_in_key(&name)) {
            command.env_remove(name);
        }
    }
}
