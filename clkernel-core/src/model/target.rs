//! What code is made for, and the form that it has.

use super::Identity;
use std::fmt;
use std::sync::Arc;

/// The form that a piece of code has, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Format {
    /// Whatever the driver exports.
    Native,
    /// Machine code that was assembled from PTX.
    Cubin,
    /// An ELF code object that was compiled with no device.
    CodeObject,
    /// Virtual assembly.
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
            Self::CodeObject => "code object",
            Self::Ptx => "PTX",
            Self::SpirV => "SPIR-V",
        })
    }
}

/// The devices that code made with no device is for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Family {
    pub format: Format,
    /// The version of an IL, or an architecture: `1.0`, `sm_52`, `gfx90a:sramecc+:xnack-`, `mtl-h`.
    pub name: String,
    /// The GPU's PCI device ids, where its compiler lists them: `0x7d55`.
    pub ids: Vec<String>,
    /// The release of the driver whose own compiler made the code, if one did.
    pub release: Option<String>,
    /// Whether later releases would give the same results.
    pub serves_later: bool,
}

impl Family {
    /// A family that no release of a driver limits.
    pub fn new(format: Format, name: &str) -> Self {
        Self { format, name: name.to_owned(), ids: Vec::new(), release: None, serves_later: false }
    }

    /// Whether stored code of this kind may not give a source build's results, and serves nothing.
    pub fn is_withdrawn(&self) -> bool {
        self.format == Format::SpirV && self.name != "1.0"
            || self.format == Format::CodeObject && self.release.is_none()
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { format, name, .. } = self;
        let later = if self.serves_later { " or later" } else { "" };
        match &self.release {
            Some(release) => write!(f, "{format} for {name}, driver {release}{later}"),
            None if *format == Format::SpirV || self.is_withdrawn() => write!(f, "{format} {name}"),
            None => write!(f, "{format} for {name}"),
        }
    }
}

/// What an entry was made for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]

pub enum Target {
    /// The device and driver that compiled it.
    Device(Arc<Identity>),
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
