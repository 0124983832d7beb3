//! The targets, each in a file of its own.

mod amd;
mod intel_gpu;
mod nvidia;

mod spirv;

use super::toolchain::Toolchain;
use super::tools::{Finder, Missing};
use crate::cargo::Cargo;
use clkernel_core::drivers;
use clkernel_core::lists::sorted;
use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

/// Code to make with no device, for [`Build::target`](crate::Build::target).
///
/// A program gets such code only where it is known to give a source build's results.
/// Otherwise a warning says why, and those devices build its source.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Target {
    /// SPIR-V 1.0, for devices that take it. It needs clang and `llvm-spirv`, and a program with no
    /// floating-point arithmetic.
    SpirV,
    /// PTX, for NVIDIA cards from compute capability 5.2 on. It needs clang and libclc.
    Ptx,
    /// [`Target::Ptx`], and where NVIDIA's driver or `ptxas` is installed, machine code for one architecture
    /// such as `sm_90`.
    Nvidia(String),
    /// Machine code for AMD's GPUs: one such as `gfx1030` or `gfx90a:xnack-`, a family such as
    /// `rdna3` or `gfx11`, or `all`. It needs AMD's OpenCL driver, and no GPU. Code with floating
    /// point or the device's own macros is offered only to that build of the driver.
    Amd(String),
    /// Machine code for Intel's GPUs: one such as `mtl-h` or `0x7d55`, a family such as `xe2`, or
    /// `all`. It needs `ocloc`. Code with floating point or the device's own macros is offered only
    /// to the driver release that this `ocloc` belongs to.
    IntelGpu(String),
}

/// A target's argument that names no architecture.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{name:?} is no {kind}; write it like {example}")]
pub struct BadName {
    name: String,
    kind: &'static str,
    example: &'static str,
}

/// What [`find`] came to.
pub struct Toolchains {
    pub found: Vec<Toolchain>,
    pub missing: Vec<Missing>,
    /// The paths that change when a tool is installed or updated.
    pub watched: Vec<PathBuf>,
}

/// Looks for each target's tools.
pub fn find(
    targets: &[Target],
    cargo: &mut Cargo,
    timeout: Duration,
) -> Result<Toolchains, BadName> {
    let mut wanted = Vec::new();
    for target in targets {
        wanted.extend([target.canonical()?].into_iter().chain(target.stand_in()));
    }
    let (mut finder, mut found, mut missing) = (Finder::new(cargo), Vec::new(), Vec::new());
    let mut amd = None;
    for target in sorted(wanted) {
        let name = format!("{target:?}");
        let toolchains = match &target {
            Target::SpirV => spirv::SpirV::find(&mut finder).map(|it| vec![Toolchain::new(it)]),
            Target::Ptx => nvidia::Ptx::find(&mut finder).map(|it| vec![Toolchain::new(it)]),
            Target::Nvidia(name) => {
                nvidia::Cubin::find(&mut finder, name).map(|it| vec![Toolchain::new(it)])
            }
            Target::Amd(name) => {
                (amd.get_or_insert_with(|| amd::survey(&mut finder, timeout)).as_ref())
                    .map_err(Clone::clone)
                    .and_then(|all| amd::select(name, all))
                    .map(|devices| devices.into_iter().map(Toolchain::of_device).collect())
            }
            Target::IntelGpu(name) => intel_gpu::IntelGpu::find(&mut finder, name, timeout)
                .map(|gpus| gpus.into_iter().map(Toolchain::new).collect()),
        };
        match (toolchains, target.stand_in()) {
            (Ok(toolchains), _) => found.extend(toolchains),
            (Err(needs), Some(_)) => missing.push(Missing::MachineCode(name, needs)),
            (Err(needs), None) => missing.push(Missing::Target(name, needs)),
        }
    }
    let mut seen = HashSet::new();
    found.retain(|toolchain: &Toolchain| seen.insert(toolchain.target()));
    let watched = finder.into_watched(!missing.is_empty());
    if !missing.is_empty() {
        // Only then: an editor and a terminal often differ in it, and would rebuild in turns.
        cargo.env("PATH");
    }
    Ok(Toolchains { found, missing, watched })
}

impl Target {
    /// The same target, with its architecture checked and in its usual spelling.
    fn canonical(&self) -> Result<Self, BadName> {
        let bad = |name: &String, kind, example| BadName { name: name.clone(), kind, example };
        match self {
            Self::SpirV | Self::Ptx => Ok(self.clone()),
            Self::Nvidia(name) => drivers::nvidia::capability(name)
                .map(|_| self.clone())
                .ok_or_else(|| bad(name, "NVIDIA architecture", "\"sm_90\"")),
            Self::Amd(name) => Some(name.to_lowercase())
                .filter(|name| crate::drivers::amd::is_name(name))
                .map(Self::Amd)
                .ok_or_else(|| {
                    bad(name, "AMD GPU", "\"gfx1030\", \"gfx90a:xnack-\", \"rdna3\" or \"all\"")
                }),
            Self::IntelGpu(name) => Ok(Self::IntelGpu(name.to_lowercase())),
        }
    }

    /// The target that comes with this one, and serves its devices if its own code is absent.
    fn stand_in(&self) -> Option<Self> {
        matches!(self, Self::Nvidia(_)).then_some(Self::Ptx)
    }
}
