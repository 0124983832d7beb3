//! PoCL compiles each kernel again at its first launch, once for each launch shape, and keeps
//! the result in its cache folder. Its binary is a copy of that folder. So whatever was compiled
//! in one folder, by export or by launch, is in the next binary exported from it.

use super::{Driver, PLAIN};
use crate::model::signature::Signature;
use std::collections::BTreeSet;

/// Names PoCL's cache folder.
pub const CACHE_VARIABLE: &str = "POCL_CACHE_DIR";
/// Names one shape to compile during an export. PoCL 3.1 reads it once for each process.
pub const SHAPE_VARIABLE: &str = "POCL_BINARY_SPECIALIZE_WG";
/// Settings that would keep shapes out of a binary.
pub const HARMFUL_VARIABLES: [&str; 3] =
    [SHAPE_VARIABLE, "POCL_KERNEL_CACHE", "POCL_WORK_GROUP_SPECIALIZATION"];

pub(super) const DRIVER: Driver = Driver {
    name: "PoCL",
    platform: "Portable Computing Language",
    compiler_variables: &[
        "POCL_EXTRA_BUILD_FLAGS",
        "POCL_IGNORE_CL_STD",
        "POCL_KERNELLIB_NAME",
        "POCL_LLVM_CPU_NAME",
        "POCL_WORK_GROUP_METHOD",
    ],
    device_variables: &["POCL_DEVICES"],
    cache_is_wasteful: Some(
        "PoCL keeps its own cache, and an export can cost twenty source builds",
    ),
    has_launch_shapes: true,
    fuses_on_cpus: true,
    ..PLAIN
};

/// The shapes of launches at offset zero with these local sizes or a kernel's required one,
/// on small and on large grids. Sizes past the device's limit can never be launched.
pub fn shapes(sizes: &[[u32; 3]], kernels: &[Signature], max_work_group_size: u64) -> Vec<String> {
    let required = kernels.iter().filter_map(|kernel| kernel.required_work_group_size);
    let has_a_free_kernel = kernels.iter().any(|kernel| kernel.required_work_group_size.is_none());
    let hinted = sizes.iter().filter(|_| has_a_free_kernel).map(|size| size.map(|n| n as usize));
    let fits = |size: &[usize; 3]| {
        size.iter().map(|&n| n as u128).product::<u128>() <= max_work_group_size.into()
    };
    let sizes: BTreeSet<[usize; 3]> = required.chain(hinted).filter(fits).collect();
    let both =
        |[x, y, z]: [usize; 3]| ["-smallgrid", ""].map(|grid| format!("{x}-{y}-{z}-goffs0{grid}"));
    sizes.into_iter().flat_map(both).collect()
}
