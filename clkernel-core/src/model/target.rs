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
    /// A linked AMD code object.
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
    /// One architecture. Each driver says which machine code its devices take.
    Machine {
        /// The code's form.
        format: Format,
        /// `sm_90`, `gfx1030`
        architecture: String,
    },
    /// None: stored code of a kind that may not give a source build's results.
    Withdrawn {
        /// The code's form.
        format: Format,
        /// What it says that it is for.
        level: String,
    },
}

impl Family {
    /// The form of its code.
    pub fn format(&self) -> Format {
        match self {
            Self::SpirV => Format::SpirV,
            Self::Ptx { .. } => Format::Ptx,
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
