//! Everything about a device and its driver that decides whether a binary fits.

use crate::digest::Digest;
use crate::driver_names::driver_name;
use crate::lists::has;
use crate::os::cpu;
use cl3::device as d;
use std::fmt;

/// See [`Identity::platform_version`].
pub const COMPILER: &str = ", compiler ";

/// A device and its driver. Equal identities take the same binaries.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Identity {
    /// `CL_PLATFORM_NAME`
    pub platform: String,
    /// `CL_PLATFORM_VENDOR`
    pub vendor: String,
    /// `CL_PLATFORM_VERSION`, which on some drivers names the compiler's version. Where the compiler
    /// is a library of its own, [`COMPILER`] and what tells that library from others follow.
    pub platform_version: String,
    /// `CL_DEVICE_NAME`
    pub device: String,
    /// `CL_DEVICE_VERSION`
    pub device_version: String,
    /// `CL_DRIVER_VERSION`
    pub driver_version: String,
    /// `CL_DEVICE_TYPE`, without the "default" bit.
    pub device_type: u64,
    /// `CL_DEVICE_ADDRESS_BITS`
    pub address_bits: u32,
    /// `sm_90`, `gfx1030`, or what else tells one driver's devices apart; empty if nothing does.
    pub architecture: String,
    /// `CL_DEVICE_IL_VERSION`; empty if the device takes no IL.
    pub il_versions: String,
    /// For a CPU device, the host's instruction set.
    pub host: String,
    /// A digest of the extensions and language features, which decide the device's macros.
    pub features: Digest,
    /// The driver's variables and configuration that may change what it compiles, as `NAME=value`.
    pub environment: Vec<String>,
}

impl Identity {
    /// `PoCL`, `NVIDIA`
    pub fn driver_name(&self) -> &str {
        driver_name(&self.platform)
    }

    /// Whether the device's code runs on the host's processor.
    pub fn is_cpu(&self) -> bool {
        self.device_type & d::CL_DEVICE_TYPE_CPU != 0
    }

    /// Whether the device calls itself a GPU.
    pub fn is_gpu(&self) -> bool {
        self.device_type & d::CL_DEVICE_TYPE_GPU != 0
    }

    /// Whether enough is known to tell which binaries fit.
    pub fn is_complete(&self) -> bool {
        self.host != cpu::UNKNOWN
    }

    /// What tells its compiler from others, if that is a library of its own.
    pub fn compiler(&self) -> Option<&str> {
        self.platform_version.split_once(COMPILER).map(|(_, compiler)| compiler)
    }

    /// What an entry of this revision says of the device. The first has no architecture for a CPU,
    /// which the host's instruction set tells as well, and the first two name no compiler.
    pub fn as_in_revision(&self, revision: u32) -> Self {
        let mut then = self.clone();
        if revision == 1 && self.is_cpu() {
            then.architecture.clear();
        }
        if let (..=2, Some(end)) = (revision, self.platform_version.find(COMPILER)) {
            then.platform_version.truncate(end);
        }
        then
    }

    /// Whether `part` is in the platform's name, vendor or short name, in any case.
    pub fn platform_matches(&self, part: &str) -> bool {
        [&self.platform, &self.vendor, self.driver_name()].iter().any(|text| contains(text, part))
    }

    /// Whether `part` is in the device's name, in any case.
    pub fn name_matches(&self, part: &str) -> bool {
        contains(&self.device, part)
    }
}

fn contains(text: &str, part: &str) -> bool {
    has(&text.to_ascii_lowercase(), &part.to_ascii_lowercase())
}

/// `cpu-haswell (PoCL 7.1)`
impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let driver = self.driver_name();
        let version = self
            .driver_version
            .strip_prefix(driver)
            .unwrap_or(&self.driver_version)
            .trim_ascii_start();
        write!(f, "{} ({driver} {version})", self.device)
    }
}
