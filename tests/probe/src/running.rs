//! How long kernels run once all compiling is over, with a binary's generic code and with the code
//! that the driver specialises for the launch. It prints `KERNEL GENERIC SPECIALISED`, each the
//! least of several launches in milliseconds.
//!
//! It takes the kernels that filter a picture: besides `width` and `height` they have only images,
//! buffers and values of `float`s.

use crate::digest::image_of;
use crate::{Result, buffer, number, queue};
use clkernel_runtime::opencl3::{context::Context, kernel::ExecuteKernel};
use clkernel_runtime::{AddressSpace, Argument, Program};
use std::time::Instant;

const SIDE: usize = 512;

fn is_known(argument: &Argument) -> bool {
    match (argument.name.as_str(), argument.type_name.as_str()) {
        ("width" | "height", "int" | "uint") | (_, "image2d_t" | "float" | "float2" | "float4") => {
            true
        }
        (_, "float*" | "float4*") => argument.address_space == AddressSpace::Global,
        _ => false,
    }
}

pub fn print(program: &Program, context: &Context) -> Result {
    let generic = program.load(context)?;
    // SAFETY: no other thread reads the environment while the driver is idle.
    let specialised = unsafe {
        std::env::set_var("CLKERNEL_SPECIALIZE", "1");
        let loaded = program.load(context);
        std::env::remove_var("CLKERNEL_SPECIALIZE");
        loaded?
    };
    let queue = queue(context, context.default_device())?;
    let pixels: Vec<f32> = (0..SIDE * SIDE * 4).map(|i| (i * 7 % 100 + 1) as f32 / 101.0).collect();
    let is_a_filter = |arguments: &[Argument]| {
        arguments.iter().all(is_known) && arguments.iter().any(|it| it.name == "height")
    };
    for signature in
        generic.signatures().iter().filter(|signature| is_a_filter(&signature.arguments))
    {
        let kernels = [generic.kernel(&signature.name)?, specialised.kernel(&signature.name)?];
        let mut least = [f64::MAX; 2];
        for _ in 0..number("runs").unwrap_or(9) {
            for (kernel, least) in kernels.iter().zip(&mut least) {
                let (mut launch, mut images, mut buffers) =
                    (ExecuteKernel::new(kernel), Vec::new(), Vec::new());
                for argument in &signature.arguments {
                    // SAFETY: each argument is of the kind that the signature names, and each image
                    // and buffer has four floats for every work-item.
                    unsafe {
                        match argument.type_name.as_str() {
                            "int" | "uint" => launch.set_arg(&(SIDE as u32)),
                            "float" => launch.set_arg(&0.5f32),
                            "float2" => launch.set_arg(&[0.5f32; 2]),
                            "float4" => launch.set_arg(&[0.5f32; 4]),
                            "image2d_t" => {
                                images.push(image_of(context, &pixels, SIDE)?);
                                launch.set_arg(&images[images.len() - 1])
                            }
                            _ => {
                                buffers.push(buffer(context, &pixels)?);
                                launch.set_arg(&buffers[buffers.len() - 1])
                            }
                        };
                    }
                }
                number("local").map(|side| launch.set_local_work_sizes(&[side, side]));
                let started = Instant::now();
                // SAFETY: as above.
                unsafe { launch.set_global_work_sizes(&[SIDE, SIDE]).enqueue_nd_range(&queue) }?
                    .wait()?;
                *least = least.min(started.elapsed().as_secs_f64() * 1e3);
            }
        }
        println!("{} {} {}", signature.name, least[0], least[1]);
    }
    Ok(())
}
