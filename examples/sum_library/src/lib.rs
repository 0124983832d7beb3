//! Sums in three precisions, with a kernel that has defines for each device.

mod per_device;

pub use per_device::Precision;

use clkernel_runtime::opencl3::{
    command_queue::CommandQueue,
    context::Context,
    kernel::ExecuteKernel,
    memory::{Buffer, CL_MEM_READ_WRITE},
    types::CL_BLOCKING,
};
use clkernel_runtime::{DeviceInfo, Loaded};
use std::error::Error;
use std::ptr::null_mut;

/// The kernel of one precision, on a context's first device.
pub struct Sum<'a> {
    context: &'a Context,
    pub program: Loaded,
}

impl<'a> Sum<'a> {
    pub fn load(context: &'a Context, precision: Precision) -> Result<Self, Box<dyn Error>> {
        let program = clkernel_runtime::program!("sum.cl")
            .defines_for(move |device| precision.defines(device))
            .load(context)?;
        Ok(Self { context, program })
    }

    pub fn of(&self, values: &[f32]) -> Result<f32, Box<dyn Error>> {
        let defines = self.program.defines(self.context.default_device()).ok_or("no device")?;
        let group: usize = defines["GROUP"].parse()?;
        let (kernel, count) = (self.program.kernel("sum")?, u32::try_from(values.len())?);
        let (queue, mut total) = (CommandQueue::create_default(self.context, 0)?, [0.0]);
        // SAFETY: the buffers hold `count` floats and one float, and the transfers block.
        unsafe {
            let create =
                |len| Buffer::<f32>::create(self.context, CL_MEM_READ_WRITE, len, null_mut());
            let (mut input, output) = (create(values.len())?, create(1)?);
            queue.enqueue_write_buffer(&mut input, CL_BLOCKING, 0, values, &[])?;
            ExecuteKernel::new(&kernel)
                .set_arg(&input)
                .set_arg(&count)
                .set_arg(&output)
                .set_global_work_size(group)
                .set_local_work_size(group)
                .enqueue_nd_range(&queue)?;
            queue.enqueue_read_buffer(&output, CL_BLOCKING, 0, &mut total, &[])?;
        }
        Ok(total[0])
    }
}
