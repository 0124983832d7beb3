use clkernel_runtime::opencl3::{
    command_queue::CommandQueue,
    context::Context,
    device::Device,
    kernel::ExecuteKernel,
    memory::{Buffer, CL_MEM_READ_WRITE},
    types::CL_BLOCKING,
};
use std::ptr::null_mut;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = clkernel_runtime::devices()?[0];
    let context = Context::from_device(&Device::new(device))?;

    let program = clkernel_runtime::program!("copy.cl").load(&context)?;
    let kernel = program.kernel("copy")?;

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
    println!("copied {} floats; {}", output.len(), program.origin(device).ok_or("no origin")?);
    Ok(())
}
