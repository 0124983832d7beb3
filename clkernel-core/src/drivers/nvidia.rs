//! NVIDIA exports PTX, which it still has to assemble at every cold start.
//! It also takes machine code, though no document promises that, so the PTX stays behind it.

#[allow(unsafe_code)]
mod linker;

use super::{Driver, PLAIN};
use crate::model::entry::{Code, Format};
use crate::model::identity::Identity;

const COMPUTE_CAPABILITY_MAJOR: u32 = 0x4000;
const COMPUTE_CAPABILITY_MINOR: u32 = 0x4001;

pub(super) const DRIVER: Driver = Driver {
    name: "NVIDIA",
    platform: "NVIDIA CUDA",
    device_variables: &["CUDA_VISIBLE_DEVICES"],
    cache_is_wasteful: Some(
        "NVIDIA keeps its own cache, and making machine code slows the first start",
    ),
    architecture: |device| {
        let major = device.number(COMPUTE_CAPABILITY_MAJOR).ok()?;
        Some(format!("sm_{major}{}", device.number(COMPUTE_CAPABILITY_MINOR).ok()?))
    },
    finish,
    ..PLAIN
};

/// Whether this is NVIDIA's driver.
pub fn drives(device: &Identity) -> bool {
    device.platform.starts_with(DRIVER.platform)
}

/// 90 for `sm_90`.
pub fn capability(architecture: &str) -> Option<u32> {
    architecture.strip_prefix("sm_")?.parse().ok()
}

/// Whether these options steer the PTX assembler, so that machine code made without them
/// would not be what a source build makes.
pub fn steers_the_assembler(options: &str) -> bool {
    options
        .split(' ')
        .any(|option| option.starts_with("-cl-nv-") || ["-cl-opt-disable", "-g"].contains(&option))
}

fn finish(ptx: Vec<u8>, device: &Identity, options: &str) -> Vec<Code<'static>> {
    let capability = capability(&device.architecture).filter(|_| !steers_the_assembler(options));
    let cubin = capability.and_then(|capability| linker::assemble(&ptx, capability));
    let cubin = cubin.map(|cubin| Code::new(Format::Cubin, cubin));
    cubin.into_iter().chain([Code::new(Format::Ptx, ptx)]).collect()
}

/// Whether code that `made_on` compiled may serve `here`. The error completes "the code …".
pub fn may_share(
    made_on: &Identity,
    here: &Identity,
    needs_same_features: bool,
) -> Result<(), String> {
    let version = |device: &Identity| {
        device.driver_version.split('.').map(|part| part.parse().ok()).collect::<Option<Vec<u32>>>()
    };
    if made_on.architecture.is_empty() || made_on.architecture != here.architecture {
        Err(format!("is for {}, this is {}", made_on.architecture, here.architecture))
    } else if version(made_on).zip(version(here)).is_none_or(|(theirs, ours)| theirs > ours) {
        Err(format!("is not offered to the earlier driver {}", here.driver_version))
    } else if made_on.address_bits != here.address_bits
        || needs_same_features && made_on.features != here.features
    {
        Err("is for other extensions, which the source asks about".into())
    } else {
        Ok(())
    }
}
