//! What is special about each driver. The measurements are in `docs/drivers.md`.

pub mod amd;
mod apple;
mod driver;
pub mod intel;
pub mod nvidia;
mod oclgrind;
pub mod pocl;
mod rusticl;

pub use driver::*;

use crate::model::entry::{CodeKind, Label};
use crate::model::identity::Identity;
use crate::model::target::Target;
use std::path::Path;
use std::process::Command;

/// The drivers that we know something about.
pub static KNOWN: [&dyn Driver; 7] = [
    &pocl::Pocl,
    &nvidia::Nvidia,
    &intel::Intel,
    &amd::Amd,
    &apple::Apple,
    &rusticl::Rusticl,
    &oclgrind::Oclgrind,
];

struct Unknown;

impl Driver for Unknown {
    fn name(&self) -> &'static str {
        "unknown"
    }
}

/// The driver of this short name.
pub fn named(name: &str) -> &'static dyn Driver {
    KNOWN.iter().copied().find(|driver| driver.name() == name).unwrap_or(&Unknown)
}

/// A device's driver.
pub fn of(device: &Identity) -> &'static dyn Driver {
    named(device.driver_name())
}

/// Whether a new capture would make faster code than this entry holds.
pub fn is_superseded(label: &Label, codes: &[CodeKind]) -> bool {
    matches!(&label.target, Target::Device(device) if of(device).is_slower_than_source(label, codes))
}

/// Has the process that `command` starts keep every driver's own cache in `folder`, in a state
/// fit to export from.
pub fn use_cache_for_exports(command: &mut Command, folder: &Path) {
    for variables in KNOWN.map(Driver::variables) {
        command.envs(variables.cache.iter().map(|name| (name, folder)));
        for name in variables.spoil_exports {
            command.env_remove(name);
        }
    }
}

/// Keeps the variables that change compiled code from the process that `command` starts. A device
/// that has one gets no portable code, so that code must have none either.
pub fn remove_settings(command: &mut Command) {
    for (name, _) in crate::env::all() {
        if KNOWN.iter().any(|driver| driver.variables().is_in_key(&name)) {
            command.env_remove(name);
        }
    }
}
