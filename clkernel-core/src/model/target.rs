//! What code is made for, and the form that it has.

use super::identity::Identity;
use std::fmt;

/// The form that a piece of code has, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Format {
    /// Whatever the driver exports.
    Native,
    /// NVIDIA machine code.
    Cubin,
    /// A code object by AMD's compiler.
    AmdElf,
    /// NVIDIA's virtual assembly.
    Ptx,
    /// SPIR-V.
    SpirV,
}

impl Format {
    /// Whether the driver still runs a compiler on it.
    pub fn needs_compiling(self) -> bool {
        matches!(self, Self::Ptx | Self::SpirV)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Native => "binary",
            Self::Cubin => "machine code",
            Self::AmdElf => "code object",
            Self::Ptx => "PTX",
            Self::SpirV => "SPIR-V",
        })
    }
}

/// The devices that code made with no device is for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    /// Those that take SPIR-V 1.0.
    SpirV,
    /// NVIDIA cards.
    Ptx {
        /// The lowest compute capability: 52 for `sm_52`.
        capability: u32,
    },
    /// The NVIDIA cards of one architecture.
    Machine {
        /// The code's form.
        format: Format,
        /// `sm_90`
        architecture: String,
    },
    /// One GPU, under the driver whose own compiler made the code.
    Gpu(Box<Gpu>),
    /// None: stored code of a kind that may not give a source build's results.
    Withdrawn {
        /// The code's form.
        format: Format,
        /// What it says that it is for.
        level: String,
    },
}

/// A GPU, and the releases of its driver that some code is for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Gpu {
    /// [`Format::AmdElf`] for AMD's, [`Format::Native`] for Intel's.
    pub format: Format,
    /// `gfx90a:sramecc+:xnack-`, `mtl-h`
    pub name: String,
    /// Its PCI device ids, where its compiler lists them: `0x7d55`.
    pub ids: Vec<String>,
    /// The release that made the code.
    pub release: String,
    /// Whether later ones would give the same results.
    pub serves_later: bool,
}

impl Gpu {
    /// What can be told of its devices beforehand: enough to say which options they get.
    pub fn expected(&self) -> Identity {
        let [platform, vendor, device] = match self.format {
            Format::AmdElf => {
                ["AMD Accelerated Parallel Processing", "Advanced Micro Devices, Inc.", &self.name]
            }
            _ => ["Intel(R) OpenCL Graphics", "Intel(R) Corporation", ""],
        }
        .map(str::to_owned);
        Identity { platform, vendor, device, ..Identity::default() }
    }
}

impl Family {
    /// The form of its code.
    pub fn format(&self) -> Format {
        match self {
            Self::SpirV => Format::SpirV,
            Self::Ptx { .. } => Format::Ptx,
            Self::Gpu(gpu) => gpu.format,
            Self::Machine { format, .. } | Self::Withdrawn { format, .. } => *format,
        }
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SpirV => write!(f, "SPIR-V 1.0"),
            Self::Withdrawn { format, level } => write!(f, "{format} {level}"),
            Self::Ptx { capability } => write!(f, "PTX for sm_{capability}"),
            Self::Machine { format, architecture } => write!(f, "{format} for {architecture}"),
            Self::Gpu(gpu) => {
                let Gpu { format, name, release, serves_later, .. } = &**gpu;
                let later = if *serves_later { " or later" } else { "" };
                write!(f, "{format} for {name}, driver {release}{later}")
            }
        }
    }
}

/// What an entry was made for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(clippy::large_enum_variant)] // nearly every target is the large variant
pub enum Target {
    /// The device and driver that compiled it.
    Device(Identity),
    /// A family of devices.
    Portable(Family),
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Device(identity) => identity.fmt(f),
            Self::Portable(family) => family.fmt(f),
        }
    }
}
