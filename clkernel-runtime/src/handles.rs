//! Where the caller's raw handles come in.

use clkernel_core::cl;
use opencl3::context::Context;
use opencl3::types::{cl_context, cl_device_id};

/// A context, and the devices of it to load on.
#[derive(Clone)]
pub(crate) struct Handles {
    pub context: cl::Context,
    pub devices: Vec<cl::Device>,
}

impl Handles {
    /// The result must not be used after `context` is dropped, unless a program holds it.
    pub fn of(context: &Context) -> Self {
        // SAFETY: an opencl3 context holds a valid handle and valid devices.
        unsafe { Self::from_raw(context.get(), context.devices()) }
    }

    /// # Safety
    /// The handles must be valid.
    pub unsafe fn from_raw(context: cl_context, devices: &[cl_device_id]) -> Self {
        // SAFETY: the caller's promise. They are used during the load, and afterwards only while
        // the loaded program is alive, which OpenCL makes keep its context and devices.
        unsafe {
            let devices = devices.iter().map(|&device| cl::Device::from_raw(device)).collect();
            Self { context: cl::Context::from_raw(context), devices }
        }
    }
}
