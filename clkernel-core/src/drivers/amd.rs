//! AMD's driver.

use super::driver::{Driver, Variables};
use crate::cl::Device;

pub struct Amd;

impl Driver for Amd {
    fn name(&self) -> &'static str {
        "AMD"
    }

    fn variables(&self) -> Variables {
        Variables {
            prefixes: &["AMD_OCL_", "AMD_COMGR_", "GPU_"],
            harmless: &[
                "AMD_COMGR_CACHE",
                "AMD_COMGR_EMIT_VERBOSE_LOGS",
                "AMD_COMGR_REDIRECT_LOGS",
                "GPU_DEVICE_ORDINAL",
                "GPU_MAX_ALLOC_PERCENT",
                "GPU_MAX_HEAP_SIZE",
                "GPU_MAX_HW_QUEUES",
                "GPU_SINGLE_ALLOC_PERCENT",
                "GPU_TARGETS",
                "GPU_USE_SYNC_OBJECTS",
            ],
            watched: &[
                "AMD_OCL_BUILD_OPTIONS",
                "AMD_OCL_BUILD_OPTIONS_APPEND",
                "AMD_OCL_LINK_OPTIONS",
                "AMD_OCL_LINK_OPTIONS_APPEND",
                "GPU_ENABLE_WAVE32_MODE",
                "GPU_ENABLE_WGP_MODE",
                "GPU_DEVICE_ORDINAL",
                "ROCR_VISIBLE_DEVICES",
                "HSA_OVERRIDE_GFX_VERSION",
            ],
            ..Variables::default()
        }
    }

    /// The name is `gfx1030`, or `gfx90a:sramecc+:xnack-`.
    fn architecture(&self, device: Device) -> Option<String> {
        let name = device.text(cl3::device::CL_DEVICE_NAME).ok()?;
        name.split(':').next().filter(|name| name.starts_with("gfx")).map(str::to_owned)
    }
}
