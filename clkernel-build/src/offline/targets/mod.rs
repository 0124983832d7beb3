//! The targets, each in a file that implements [`Backend`].

mod amd;
mod intel_gpu;
mod nvidia;
mod spirv;

use super::backend::Backend;
use super::toolchain::Toolchain;
use super::tools::{Finder, Missing, Needs};
use crate::cargo::Cargo;
use clkernel_core::drivers;
use std::collections::BTreeSet;
use std::path::PathBuf;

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
    /// A code object for one AMD architecture such as `gfx1030`. It needs clang, `lld` and ROCm's
    /// device libraries. **Experimental: it has not been run on a GPU.**
    Amd(String),
    /// Machine code for one Intel GPU, given by a name such as `tgllp` or by a PCI device id such
    /// as `0x9a49`. It needs `ocloc`. Code with floating point or the device's own macros is
    /// offered only to the driver release that this `ocloc` belongs to.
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
pub fn find(targets: &[Target], cargo: &mut Cargo) -> Result<Toolchains, BadName> {
    let mut wanted = BTreeSet::new();
    for target in targets {
        wanted.extend([target.canonical()?].into_iter().chain(target.stand_in()));
    }
    let (mut finder, mut found, mut missing) = (Finder::new(cargo), Vec::new(), Vec::new());
    for target in wanted {
        let name = format!("{target:?}");
        match (target.backend(&mut finder), target.stand_in()) {
            (Ok(backend), _) => found.push(Toolchain::new(backend)),
            (Err(needs), Some(_)) => missing.push(Missing::MachineCode(name, needs)),
            (Err(needs), None) => missing.push(Missing::Target(name, needs)),
        }
    }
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
            Self::Amd(name) => amd::is_architecture(name)
                .then(|| self.clone())
                .ok_or_else(|| bad(name, "AMD architecture", "\"gfx1030\"")),
            Self::IntelGpu(name) => {
                drivers::intel::gpu::canonical(name).map(Self::IntelGpu).ok_or_else(|| {
                    bad(
                        name,
                        "Intel GPU that clkernel knows",
                        "\"tgllp\", or give its PCI device id, like \"0x9a49\"",
                    )
                })
            }
        }
    }

    /// The target that comes with this one, and serves its devices if its own code is absent.
    fn stand_in(&self) -> Option<Self> {
        matches!(self, Self::Nvidia(_)).then_some(Self::Ptx)
    }

    fn backend(&self, finder: &mut Finder<'_>) -> Result<Box<dyn Backend>, Needs> {
        Ok(match self {
            Self::SpirV => Box::new(spirv::SpirV::find(finder)?),
            Self::Ptx => Box::new(nvidia::Ptx::find(finder)?),
            Self::Nvidia(architecture) => Box::new(nvidia::Cubin::find(finder, architecture)?),
            Self::Amd(architecture) => Box::new(amd::Amd::find(finder, architecture)?),
            Self::IntelGpu(gpu) => Box::new(intel_gpu::IntelGpu::find(finder, gpu)?),
        })
    }
}
