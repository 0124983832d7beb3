//! opencl3 0.9 lends its handles, and each reference is counted.

clkernel_runtime::bindings!();

use clkernel_runtime::launch::{Raw, RawContext, RawQueue};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, ClMem};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let context = Context::from_device(&Device::new(clkernel_runtime::devices()?[0]))?;
    let (queue, mut sum) = (CommandQueue::create_default(&context, 0)?, [0_u32]);
    let counts = || (context.reference_count().unwrap(), queue.reference_count().unwrap());
    // SAFETY: the handles outlive their uses, and the buffer has an item for the one work-item.
    unsafe {
        let buffer =
            Buffer::<u32>::create(&context, CL_MEM_COPY_HOST_PTR, 1, sum.as_mut_ptr().cast())?;
        let before = counts();
        let kernels = a::load(&RawContext::new(context.get()))?;
        kernels.add(&RawQueue::new(queue.get()), 1, &mut Raw::mem(buffer.get()), 40)?.wait()?;
        let kernel = Kernel::new(kernels.raw_kernel("add")?);
        assert_eq!(kernel.reference_count()?, 1);
        drop(kernels);
        ExecuteKernel::new(&kernel)
            .set_arg(&buffer)
            .set_arg(&2_u32)
            .set_global_work_size(1)
            .enqueue_nd_range(&queue)?;
        queue.enqueue_read_buffer(&buffer, 1, 0, &mut sum, &[])?;
        queue.finish()?;
        drop(kernel);
        println!("sum {}, counts unchanged: {}", sum[0], counts() == before);
    }
    Ok(())
}
