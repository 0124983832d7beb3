//! What is special about each driver. The measurements are in `docs/drivers.md`.

pub mod nvidia;
pub mod pocl;

use crate::cl::Device;
use crate::model::entry::{Code, Format};
use crate::model::identity::Identity;

/// How a driver is treated.
pub struct Driver {
    /// Its short name; empty for a driver that we know nothing about.
    pub name: &'static str,
    /// How its `CL_PLATFORM_NAME` starts.
    platform: &'static str,
    /// Its environment variables that change what it compiles. They are part of the key.
    pub compiler_variables: &'static [&'static str],
    /// Its environment variables that change which devices it lists.
    pub device_variables: &'static [&'static str],
    /// Why the run-time cache is not written unless forced.
    pub cache_is_wasteful: Option<&'static str>,
    /// Whether its binaries hold code for particular launch shapes. See [`pocl`].
    pub has_launch_shapes: bool,
    /// Whether its source builds fuse `a * b + c` on a processor that can.
    pub fuses_on_cpus: bool,
    /// Whether two threads may build at once.
    pub builds_in_parallel: bool,
    /// The device's architecture, as portable code names it.
    pub architecture: fn(Device) -> Option<String>,
    /// Turns an exported binary, built with these options, into its forms from best to worst.
    pub finish: fn(Vec<u8>, &Identity, &str) -> Vec<Code<'static>>,
}

const PLAIN: Driver = Driver {
    name: "",
    platform: "",
    compiler_variables: &[],
    device_variables: &[],
    cache_is_wasteful: None,
    has_launch_shapes: false,
    fuses_on_cpus: false,
    builds_in_parallel: true,
    architecture: |_| None,
    finish: |binary, _, _| vec![Code::new(Format::Native, binary)],
};

/// The drivers that we know something about.
pub static KNOWN: [Driver; 6] = [
    pocl::DRIVER,
    nvidia::DRIVER,
    Driver {
        name: "Intel",
        platform: "Intel(R)",
        compiler_variables: &[
            "CL_CONFIG_CPU_TARGET_ARCH",
            "CL_CONFIG_USE_VECTORIZER",
            "CL_CONFIG_CPU_VECTORIZER_MODE",
            "CL_CONFIG_USE_FAST_RELAXED_MATH",
            "CL_CONFIG_CPU_EXPENSIVE_MEM_OPT",
        ],
        fuses_on_cpus: true,
        ..PLAIN
    },
    Driver {
        name: "AMD",
        platform: "AMD Accelerated Parallel Processing",
        compiler_variables: &["AMD_OCL_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND"],
        device_variables: &["GPU_DEVICE_ORDINAL", "ROCR_VISIBLE_DEVICES"],
        // The name is `gfx1030`, or `gfx90a:sramecc+:xnack-`.
        architecture: |device| {
            let name = device.text(cl3::device::CL_DEVICE_NAME).ok()?;
            name.split(':').next().filter(|name| name.starts_with("gfx")).map(str::to_owned)
        },
        ..PLAIN
    },
    Driver {
        name: "rusticl",
        platform: "rusticl",
        compiler_variables: &["RUSTICL_FEATURES"],
        device_variables: &["RUSTICL_ENABLE", "LP_CL"],
        builds_in_parallel: false,
        ..PLAIN
    },
    Driver {
        name: "Oclgrind",
        platform: "Oclgrind",
        compiler_variables: &["OCLGRIND_BUILD_OPTIONS"],
        builds_in_parallel: false,
        ..PLAIN
    },
];

/// The driver of the platform with this name.
pub fn by_platform(platform: &str) -> &'static Driver {
    KNOWN.iter().find(|driver| platform.starts_with(driver.platform)).unwrap_or(&PLAIN)
}
