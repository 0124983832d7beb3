//! One executable, every platform: each device gets its own binary, or the source.

mod copy {
    clkernel_runtime::bindings!("copy_image.cl");
}

use clkernel_runtime::Grid;
use clkernel_runtime::opencl3::{
    command_queue::CommandQueue,
    context::Context,
    device::Device,
    memory::{
        CL_FLOAT, CL_MEM_COPY_HOST_PTR, CL_MEM_OBJECT_IMAGE2D, CL_MEM_READ_WRITE, CL_R, Image,
    },
    platform::Platform,
    types::{CL_BLOCKING, cl_image_desc, cl_image_format},
};
use std::error::Error;
use std::ptr::null_mut;

const SIDE: usize = 1024;

fn main() -> Result<(), Box<dyn Error>> {
    let (mut right, mut wrong) = (0, 0);
    for device in clkernel_runtime::devices()?.into_iter().map(Device::new) {
        println!("{} / {}", Platform::new(device.platform()?).name()?, device.name()?);
        if !device.image_support()? {
            println!("  has no images");
        } else if copy_on(device)? == 0.0 {
            right += 1;
        } else {
            wrong += 1;
        }
    }
    match (right, wrong) {
        (0, 0) => Err("no OpenCL device with images; install a driver such as PoCL".into()),
        (_, 0) => Ok(()),
        _ => Err("a copy differs".into()),
    }
}

/// Copies an image, and gives the norm of the difference.
fn copy_on(device: Device) -> Result<f64, Box<dyn Error>> {
    let context = Context::from_device(&device)?;
    let kernels = copy::load(&context)?;
    let queue = CommandQueue::create_default(&context, 0)?;

    let mut input: Vec<f32> = (0..SIDE * SIDE).map(|i| (i as f32).sin()).collect();
    let mut output = vec![0f32; input.len()];
    let (from, mut to) = (image(&context, &mut input)?, image(&context, &mut output)?);
    let (origin, region) = ([0; 3], [SIDE, SIDE, 1]);
    // SAFETY: the grid is the images' size, `output` holds the region, and the read blocks.
    unsafe {
        kernels.copy_image(&queue, Grid::new([SIDE, SIDE]).local([8, 4]), &from, &mut to)?;
        let pixels = output.as_mut_ptr().cast();
        queue.enqueue_read_image(
            &to,
            CL_BLOCKING,
            origin.as_ptr(),
            region.as_ptr(),
            0,
            0,
            pixels,
            &[],
        )?;
    }
    let norm = input.iter().zip(&output).map(|(a, b)| f64::from(a - b).powi(2)).sum::<f64>().sqrt();
    println!("  origin: {}", kernels.origin(device.id()).ok_or("no origin")?);
    println!("  norm of the difference: {norm}");
    Ok(norm)
}

fn image(context: &Context, pixels: &mut [f32]) -> Result<Image, Box<dyn Error>> {
    assert_eq!(pixels.len(), SIDE * SIDE);
    let format = cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_FLOAT };
    let description = cl_image_desc {
        image_type: CL_MEM_OBJECT_IMAGE2D,
        image_width: SIDE,
        image_height: SIDE,
        image_depth: 1,
        image_array_size: 1,
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: null_mut(),
    };
    let flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
    // SAFETY: `pixels` holds the whole image, and is copied before the call returns.
    Ok(unsafe { Image::create(context, flags, &format, &description, pixels.as_mut_ptr().cast()) }?)
}
