//! Which launch shapes PoCL's exports get code for.

use clkernel_core::lists::sorted;
use clkernel_core::model::{DeviceInfo, Signature};

/// The shapes of launches at offset zero, on small and on large grids, as PoCL names them: those of
/// these local sizes and of the kernels' required ones. Each takes one more export.
pub fn shapes(sizes: &[[u32; 3]], kernels: &[Signature], device: &DeviceInfo) -> Vec<String> {
    let required = kernels.iter().filter_map(|kernel| kernel.required_work_group_size);
    let has_a_free_kernel = kernels.iter().any(|kernel| kernel.required_work_group_size.is_none());
    let named = sizes.iter().filter(|_| has_a_free_kernel).map(|size| size.map(|n| n as usize));
    // Sizes past the device's limit can never be launched.
    let fits = |size: &[usize; 3]| {
        size.iter().map(|&n| n as u128).product::<u128>() <= device.max_work_group_size as u128
    };
    let sizes = sorted(required.chain(named).filter(fits).collect());
    let both =
        |[x, y, z]: [usize; 3]| ["-smallgrid", ""].map(|grid| format!("{x}-{y}-{z}-goffs0{grid}"));
    sizes.into_iter().flat_map(both).collect()
}
