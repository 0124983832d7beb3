//! `examples/copy` on plain opencl3, which builds the kernel's source at each start.

use opencl3::{
    command_queue::CommandQueue,
    context::Context,
    device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices},
    kernel::{ExecuteKernel, Kernel},
    memory::{Buffer, CL_MEM_READ_WRITE},
    program::Program,
    types::CL_BLOCKING,
};
use std::ptr::null_mut;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = get_all_devices(CL_DEVICE_TYPE_ALL)?[0];
    let context = Context::from_device(&Device::new(device))?;

    let source = include_str!("../kernels/copy.cl");
    let program = Program::create_and_build_from_source(&context, source, "")?;
    let kernel = Kernel::create(&program, "copy")?;

    let input: Vec<f32> = (0..1024u16).map(f32::from).collect();
    let mut output = vec![0.0; input.len()];
    let queue = CommandQueue::create_default(&context, 0)?;
    // SAFETY: both buffers hold one float for each work-item, and the transfers block.
    unsafe {
        let mut from = Buffer::<f32>::create(&context, CL_MEM_READ_WRITE, input.len(), null_mut())?;
        let to = Buffer::<f32>::create(&context, CL_MEM_READ_WRITE, input.len(), null_mut())?;
        queue.enqueue_write_buffer(&mut from, CL_BLOCKING, 0, &input, &[])?;
        ExecuteKernel::new(&kernel)
            .set_arg(&from)
            .set_arg(&to)
            .set_global_work_size(input.len())
            .enqueue_nd_range(&queue)?;
        queue.enqueue_read_buffer(&to, CL_BLOCKING, 0, &mut output, &[])?;
    }
    assert_eq!(input, output);
    println!("copied {} floats", output.len());
    Ok(())
}
