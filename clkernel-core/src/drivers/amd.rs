//! AMD's driver.

use super::PLAIN;
use super::driver::{Driver, Variables};
use crate::cl::Device;
use crate::digest::Digest;
use crate::drivers::Unfit;
use crate::lists::before;
use crate::model::{Family, Format, Identity};
use crate::os;
use once_cell::sync::OnceCell;
use std::cmp::Ordering;
use std::ffi::CString;

pub static DRIVER: Driver = Driver {
    name: "AMD",
    variables: Variables {
        prefixes: "AMD_OCL_ AMD_COMGR_ GPU_",
        harmless: "AMD_COMGR_CACHE AMD_COMGR_EMIT_VERBOSE_LOGS AMD_COMGR_REDIRECT_LOGS \
            GPU_DEVICE_ORDINAL GPU_MAX_ALLOC_PERCENT GPU_MAX_HEAP_SIZE GPU_MAX_HW_QUEUES \
            GPU_SINGLE_ALLOC_PERCENT GPU_TARGETS GPU_USE_SYNC_OBJECTS",
        watched: "AMD_OCL_BUILD_OPTIONS AMD_OCL_BUILD_OPTIONS_APPEND AMD_OCL_LINK_OPTIONS \
            AMD_OCL_LINK_OPTIONS_APPEND GPU_ENABLE_WAVE32_MODE GPU_ENABLE_WGP_MODE \
            GPU_DEVICE_ORDINAL ROCR_VISIBLE_DEVICES HSA_OVERRIDE_GFX_VERSION",
        ..PLAIN.variables
    },
    architecture,
    compiler,
    device_of,

    options_for_loading,
    ..PLAIN
};

/// The name is `gfx1030`, or `gfx90a:sramecc+:xnack-`.
fn architecture(device: Device) -> Option<String> {
    let name = device.text(cl3::device::CL_DEVICE_NAME).ok()?;
    name.starts_with("gfx").then(|| before(&name, b':').to_owned())
}

fn compiler() -> Option<&'static str> {
    static COMPILER: OnceCell<Option<String>> = OnceCell::new();
    COMPILER.get_or_init(|| (1..=5).find_map(loaded_compiler)).as_deref()
}

fn device_of(family: &Family) -> Option<Identity> {
    (family.format == Format::CodeObject).then(|| Identity {
        platform: "AMD Accelerated Parallel Processing".to_owned(),
        vendor: "Advanced Micro Devices, Inc.".to_owned(),
        device: family.name.clone(),
        ..Identity::default()
    })
}

pub(super) fn takes(family: &Family, device: &Identity) -> Result<(), Unfit> {
    if family.format != Format::CodeObject || family.name != device.device {
        return Err(Unfit::other_gpu(device));
    }
    Unfit::check_release(family, release(device), compare_releases)
}

/// `3590.0 HSA comgr2-1f3a90c4`, whether the device calls it `3590.0 (HSA1.1,LC)` or
/// `3590.0 (HSA,LC) [Offline]`.
pub fn release(device: &Identity) -> String {
    let (number, rest) =
        device.driver_version.split_once(" (").unwrap_or((&device.driver_version, ""));
    let back_end = rest.split(|c: char| !c.is_ascii_alphabetic()).next();
    [Some(number), back_end, device.compiler()].into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// The same driver with another compiler counts as a later one.
fn compare_releases(ours: &str, theirs: &str) -> Option<Ordering> {
    if ours == theirs {
        return Some(Ordering::Equal);
    }
    let number = |release: &str| release.split('.').next()?.parse::<u32>().ok();
    (ours.split(' ').nth(1) == theirs.split(' ').nth(1)).then_some(())?;
    Some(number(ours)?.cmp(&number(theirs)?).then(Ordering::Greater))
}

/// OpenCL C 1 refuses a grid that its local size does not divide. Before ROCm 6.1 the driver
/// knows that only of source, and takes the option that says so only with OpenCL C 2.
fn options_for_loading(code: &[u8]) -> Option<&'static str> {
    // In the code object's MessagePack, an array's header and the major version follow.
    const KEY: &[u8] = b".language_version\x92";
    let major = code.windows(KEY.len() + 1).find(|it| it.starts_with(KEY))?.last();
    (major == Some(&1)).then_some("-cl-std=CL2.0 -cl-uniform-work-group-size")
}

/// Names the build of `libamd_comgr` that the driver has loaded, and of the LLVM that it uses.
fn loaded_compiler(major: u32) -> Option<String> {
    let library = CString::new(format!("libamd_comgr.so.{major}")).ok()?;
    let stamp = |symbol| {
        let (path, start) = os::provider_of(&library, symbol)?;
        Some([start, &path.metadata().map_or(0, |file| file.len()).to_le_bytes()].concat())
    };
    let stamps =
        [stamp(c"amd_comgr_get_version")?, stamp(c"LLVMContextCreate").unwrap_or_default()];
    Some(format!("comgr{major}-{:.8}", Digest::of_bytes(&[&stamps[0], &stamps[1]]).to_string()))
}

#[test]
fn releases_are_compared_within_one_back_end() {
    let theirs = "3590.0 HSA comgr2-aa";
    let ours =
        [theirs, "3590.0 HSA comgr2-bb", "3649.0 HSA comgr3-cc", "3513.0 HSA", "3649.0 PAL", ""];
    let expected = [Some(0), Some(1), Some(1), Some(-1), None, None];
    assert_eq!(ours.map(|ours| compare_releases(ours, theirs).map(|it| it as i8)), expected);
}
