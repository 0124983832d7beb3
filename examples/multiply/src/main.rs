//! Multiplies two matrices. With the argument `tune`, it first finds the device's best tile.

mod multiply {
    clkernel_runtime::bindings!("multiply.cl");
}

use clkernel_runtime::opencl3::{
    command_queue::CommandQueue,
    context::Context,
    device::Device,
    memory::{Buffer, CL_MEM_COPY_HOST_PTR},
    types::CL_BLOCKING,
};
use clkernel_runtime::{Loaded, Trial};
use std::time::{Duration, Instant};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const N: usize = multiply::consts::N as usize;

fn upload(context: &Context, values: &mut [f32]) -> Result<Buffer<f32>> {
    // SAFETY: the driver copies the values before the call returns.
    Ok(unsafe {
        Buffer::create(context, CL_MEM_COPY_HOST_PTR, values.len(), values.as_mut_ptr().cast())
    }?)
}

fn main() -> Result<()> {
    let device = clkernel_runtime::devices()?[0];
    let context = Context::from_device(&Device::new(device))?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let input = upload(&context, &mut Vec::from_iter((0..N * N).map(|i| (i % 13) as f32 / 7.0)))?;

    let run = |loaded: &Loaded| -> Result<(Duration, Vec<f32>)> {
        let defines = loaded.defines(device).ok_or("another device")?;
        let grid =
            [N / defines["COLUMNS"].parse::<usize>()?, N / defines["ROWS"].parse::<usize>()?];
        let (kernels, mut product) =
            (multiply::Kernels::try_from(loaded.clone())?, vec![0.0; N * N]);
        let (mut output, started) = (upload(&context, &mut product)?, Instant::now());
        // SAFETY: each buffer holds N * N floats.
        unsafe { kernels.multiply(&queue, grid, &mut output, &input, &input) }?.wait()?;
        let time = started.elapsed();
        // SAFETY: the read blocks.
        unsafe { queue.enqueue_read_buffer(&output, CL_BLOCKING, 0, &mut product, &[]) }?;
        Ok((time, product))
    };

    if std::env::args().any(|argument| argument == "tune") {
        let trial = |loaded: &Loaded| {
            run(loaded).map(|(time, product)| Trial::new(time).result_within(product, 1e-4))
        };
        println!("{}", multiply::program().tune(&context, trial)?);
    }
    let kernels = multiply::load(&context)?;
    println!(
        "multiplied in {:.2?}; {}",
        run(&kernels)?.0,
        kernels.origin(device).ok_or("no origin")?
    );
    Ok(())
}
