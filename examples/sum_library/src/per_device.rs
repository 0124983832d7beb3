//! The defines for each device. build.rs and the library both include this file.

use super::DeviceInfo;

/// The type that a sum is worked out in.
#[derive(Clone, Copy, Debug)]
pub enum Precision {
    Half,
    Float,
    Double,
}

impl Precision {
    pub const ALL: [Self; 3] = [Self::Half, Self::Float, Self::Double];

    /// What a device needs for it.
    pub fn extension(self) -> Option<&'static str> {
        match self {
            Self::Half => Some("cl_khr_fp16"),
            Self::Float => None,
            Self::Double => Some("cl_khr_fp64"),
        }
    }

    pub(crate) fn defines(self, device: &DeviceInfo) -> [(&'static str, String); 3] {
        let (real, width) = match self {
            Self::Half => ("half", device.half_vector_width),
            Self::Float => ("float", device.float_vector_width),
            Self::Double => ("double", device.double_vector_width),
        };
        let group = device.max_work_group_size.min(if device.is_gpu { 256 } else { 16 });
        [
            ("REAL", real.to_owned()),
            ("WIDTH", width.clamp(1, 16).to_string()),
            ("GROUP", (1 << group.ilog2()).to_string()),
        ]
    }
}
