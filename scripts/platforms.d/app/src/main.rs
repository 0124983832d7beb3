//! Prints where the kernel came from, and its result. An argument is a run-time `OFFSET`.

use clkernel_runtime::opencl3::{
    command_queue::CommandQueue,
    context::Context,
    device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices},
    kernel::ExecuteKernel,
    memory::{Buffer, CL_MEM_READ_WRITE},
    types::CL_BLOCKING,
};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = *get_all_devices(CL_DEVICE_TYPE_ALL)?.first().ok_or("no device")?;
    let context = Context::from_device(&Device::new(device))?;
    let program = clkernel_runtime::program!("sums/answer.cl");
    let program = match std::env::args().nth(1) {
        Some(offset) => program.define("OFFSET", offset).load(&context)?,
        None => program.load(&context)?,
    };
    let kernel = program.kernel("answer")?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let mut result = [0];
    // SAFETY: the kernel writes the buffer's one item, and the read blocks.
    unsafe {
        let out = Buffer::<i32>::create(&context, CL_MEM_READ_WRITE, 1, std::ptr::null_mut())?;
        ExecuteKernel::new(&kernel)
            .set_arg(&out)
            .set_global_work_size(1)
            .set_local_work_size(1)
            .enqueue_nd_range(&queue)?;
        queue.enqueue_read_buffer(&out, CL_BLOCKING, 0, &mut result, &[])?;
    }
    let origin = program.origin(device).ok_or("no origin")?;
    eprintln!("{origin}");
    println!("{:?} {}", origin.kind(), result[0]);
    Ok(())
}
