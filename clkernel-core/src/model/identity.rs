//! Everything about a device and its driver that decides whether a binary fits.

use crate::cl::{self, Device};
use crate::digest::Digest;
use crate::drivers::{self, Driver};
use crate::os::cpu;
use cl3::{device as d, platform as p};
use std::fmt;

/// A device and its driver. Equal identities take the same binaries.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    /// `CL_PLATFORM_NAME`
    pub platform: String,
    /// `CL_PLATFORM_VENDOR`
    pub vendor: String,
    /// `CL_PLATFORM_VERSION`, which on some drivers names the compiler's version.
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
    /// `sm_90` or `gfx1030`; empty on other drivers.
    pub architecture: String,
    /// `CL_DEVICE_IL_VERSION`; empty if the device takes no IL.
    pub il_versions: String,
    /// For a CPU device, the host's instruction set.
    pub host: String,
    /// A digest of the extensions and language features, which decide the device's macros.
    pub features: Digest,
    /// The driver's own environment variables that change what it compiles, as `NAME=value`.
    pub environment: Vec<String>,
}
crate::wire_struct!(Identity {
    platform,
    vendor,
    platform_version,
    device,
    device_version,
    driver_version,
    device_type,
    address_bits,
    architecture,
    il_versions,
    host,
    features,
    environment,
});

impl Identity {
    /// Asks the driver.
    pub fn of(device: Device) -> Result<Self, cl::Error> {
        let device_type = device.number(d::CL_DEVICE_TYPE)? & !d::CL_DEVICE_TYPE_DEFAULT;
        let extensions = device.text(d::CL_DEVICE_EXTENSIONS)?;
        let mut extensions: Vec<&str> = extensions.split_whitespace().collect();
        extensions.sort_unstable();
        let language = device.text(d::CL_DEVICE_OPENCL_C_VERSION).unwrap_or_default();
        let images = device.number(d::CL_DEVICE_IMAGE_SUPPORT)?.to_le_bytes();
        let features = [extensions.join(" ").into_bytes(), language.into_bytes()];
        let mut identity = Self {
            platform: device.platform_text(p::CL_PLATFORM_NAME)?,
            vendor: device.platform_text(p::CL_PLATFORM_VENDOR)?,
            platform_version: device.platform_text(p::CL_PLATFORM_VERSION)?,
            device: device.text(d::CL_DEVICE_NAME)?,
            device_version: device.text(d::CL_DEVICE_VERSION)?,
            driver_version: device.text(d::CL_DRIVER_VERSION)?,
            device_type,
            address_bits: device.number(d::CL_DEVICE_ADDRESS_BITS)? as u32,
            il_versions: device.text(d::CL_DEVICE_IL_VERSION).unwrap_or_default(),
            features: Digest::of_values("features", &[&features[0], &features[1], &images]),
            ..Self::default()
        };
        let driver = identity.driver();
        identity.architecture = (driver.architecture)(device).unwrap_or_default();
        if identity.is_cpu() {
            identity.host = cpu::instruction_set().to_owned();
        }
        for name in driver.compiler_variables {
            if let Some(value) = std::env::var_os(name) {
                identity.environment.push(format!("{name}={}", value.to_string_lossy()));
            }
        }
        Ok(identity)
    }

    /// What is known about this device's driver.
    pub fn driver(&self) -> &'static Driver {
        drivers::by_platform(&self.platform)
    }

    /// Whether the device's code runs on the host's processor.
    pub fn is_cpu(&self) -> bool {
        self.device_type & d::CL_DEVICE_TYPE_CPU != 0
    }

    /// Whether the device calls itself a GPU.
    pub fn is_gpu(&self) -> bool {
        self.device_type & d::CL_DEVICE_TYPE_GPU != 0
    }

    /// Whether a source build is known to round `a * b + c` once.
    pub fn fuses(&self) -> bool {
        self.driver().fuses_on_cpus && self.host.split(' ').any(|name| name == "fma")
    }

    /// Whether enough is known to tell which binaries fit.
    pub fn is_complete(&self) -> bool {
        self.host != cpu::UNKNOWN
    }

    /// Whether `part` is in the platform's name, vendor or short name, in any case.
    pub fn platform_matches(&self, part: &str) -> bool {
        [&self.platform, &self.vendor, self.driver().name].iter().any(|text| contains(text, part))
    }

    /// Whether `part` is in the device's name, in any case.
    pub fn name_matches(&self, part: &str) -> bool {
        contains(&self.device, part)
    }
}

fn contains(text: &str, part: &str) -> bool {
    text.to_lowercase().contains(&part.to_lowercase())
}

/// `cpu-haswell (PoCL 7.1)`
impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let driver = match self.driver().name {
            "" => &self.platform,
            name => name,
        };
        let version = self.driver_version.trim_start_matches(driver).trim_start();
        write!(f, "{} ({driver} {version})", self.device)
    }
}
