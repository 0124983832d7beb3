//! Prints where the kernel came from, and its result. An argument is a run-time `OFFSET`.

use clkernel_runtime::Grid;
use clkernel_runtime::opencl3::{
    command_queue::CommandQueue,
    context::Context,
    device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices},
    memory::{Buffer, CL_MEM_READ_WRITE},
    types::CL_BLOCKING,
};
use std::ptr::null_mut;

mod sums {
    clkernel_runtime::bindings!("sums/answer.cl");
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = *get_all_devices(CL_DEVICE_TYPE_ALL)?.first().ok_or("no device")?;
    let context = Context::from_device(&Device::new(device))?;
    let kernels = match std::env::args().nth(1) {
        Some(offset) => sums::load_with(&context, |program| program.define("OFFSET", offset))?,
        None => sums::load(&context)?,
    };
    let queue = CommandQueue::create_default(&context, 0)?;
    let factors = sums::Factors { minus_one: -1, two_to_the_40: 1 << 40, ones: [1.0; 3].into() };
    let mut result = [0];
    // SAFETY: each buffer holds the one item that the kernel uses, and the transfers block.
    unsafe {
        let mut input = Buffer::create(&context, CL_MEM_READ_WRITE, 1, null_mut())?;
        let mut out = Buffer::create(&context, CL_MEM_READ_WRITE, 1, null_mut())?;
        queue.enqueue_write_buffer(&mut input, CL_BLOCKING, 0, &[factors], &[])?;
        kernels.answer(&queue, Grid::new([1]).local([1]), &mut out, &input)?;
        queue.enqueue_read_buffer(&out, CL_BLOCKING, 0, &mut result, &[])?;
    }
    let origin = kernels.origin(device).ok_or("no origin")?;
    eprintln!("{origin}");
    println!("{:?} {}", origin.kind(), result[0]);
    Ok(())
}
