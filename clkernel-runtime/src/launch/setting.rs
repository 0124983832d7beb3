//! Giving a kernel its arguments.
//!
//! An optimised build inlines all of this into each generated method, where the number and the
//! forms of the arguments are known. Left as a loop, it adds 2 to 3% to a launch with 16 arguments.

use super::arguments::{Form, Raw};
use clkernel_core::cl;
use opencl3::kernel::set_kernel_arg_svm_pointer;
use opencl3::types::cl_kernel;
use std::ptr;

/// `held` has an element for each argument. An error comes with its argument's index.
///
/// # Safety
/// The kernel must be able to take these arguments, and no other thread may be using it.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) unsafe fn set_all(
    setter: cl::ArgumentSetter,
    kernel: cl_kernel,
    arguments: &[Raw<'_>],
    held: &mut [Option<u64>],
) -> Result<(), (usize, cl::Error)> {
    let held = &mut held[..arguments.len()];
    macro_rules! set_at {
        ($($index:literal)*) => {$(
            if let Some(&argument) = arguments.get($index) {
                // SAFETY: the caller's promise.
                unsafe { set(setter, kernel, $index as u32, argument, &mut held[$index]) }
                    .map_err(|error| ($index, error))?;
            }
        )*};
    }
    set_at!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23);
    if let (Some(rest), Some(held)) = (arguments.get(24..), held.get_mut(24..)) {
        for (index, (&argument, held)) in (24..).zip(rest.iter().zip(held)) {
            // SAFETY: the caller's promise.
            unsafe { set(setter, kernel, index as u32, argument, held) }
                .map_err(|error| (index, error))?;
        }
    }
    Ok(())
}

/// Sets an argument, unless it is the small value that the kernel has `held` since the last launch.
/// A parameter that takes such a value takes nothing else.
///
/// # Safety
/// See [`set_all`].
#[cfg_attr(not(debug_assertions), inline(always))]
unsafe fn set(
    setter: cl::ArgumentSetter,
    kernel: cl_kernel,
    index: u32,
    argument: Raw<'_>,
    held: &mut Option<u64>,
) -> Result<(), cl::Error> {
    // SAFETY: `value` is null or points to `size` borrowed bytes, which the driver copies.
    let bytes = |size, value| unsafe { setter.set(kernel, index, size, value) };
    match argument.0 {
        Form::Word(_, word) if *held == Some(word) => Ok(()),
        Form::Word(size, word) => {
            bytes(size, ptr::from_ref(held.insert(word)).cast()).inspect_err(|_| *held = None)
        }
        Form::Handle(handle) => bytes(size_of_val(&handle), ptr::from_ref(&handle).cast()),
        Form::Bytes(size, value) => bytes(size, value),
        // SAFETY: the caller's promise.
        Form::Svm(pointer) => unsafe { set_kernel_arg_svm_pointer(kernel, index, pointer) }
            .map_err(|code| cl::Error { call: "clSetKernelArgSVMPointer", code }),
    }
}
