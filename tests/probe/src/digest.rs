//! Runs every kernel on fixed data and prints a digest of its output, so that two ways of loading
//! can be compared. Arguments are chosen from the signature.

use crate::{Result, buffer, flag, queue, read};
use clkernel_runtime::opencl3::{
    context::Context,
    kernel::ExecuteKernel,
    memory::{
        CL_FLOAT, CL_MEM_COPY_HOST_PTR, CL_MEM_OBJECT_IMAGE2D, CL_MEM_READ_WRITE, CL_RGBA, Image,
    },
    types::{cl_image_desc, cl_image_format},
};
use clkernel_runtime::{AddressSpace, Loaded};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

const WORDS: usize = 32 * 8 * 16;

/// A launch's offset, global size and local size. An empty list is left to the driver.
type Shape = [&'static [usize]; 3];

/// `tests/kernels/grid.h` has the same numbers.
const USUAL: Shape = [&[5, 3], &[32, 8], &[8, 2]];
/// With `--shapes`: each thing that a driver may specialise on.
const MANY: [Shape; 9] = [
    [&[], &[64], &[]],
    [&[], &[64], &[4]],
    [&[], &[96], &[48]],
    [&[3], &[1021], &[]],
    [&[], &[1 << 17], &[64]],
    [&[], &[16, 6], &[]],
    USUAL,
    [&[], &[4, 6, 10], &[2, 3, 5]],
    [&[1, 2, 3], &[3, 5, 7], &[]],
];

pub fn print(loaded: &Loaded, context: &Context) -> Result {
    let shapes = if flag("shapes").is_some() { &MANY[..] } else { &[USUAL] };
    shapes.iter().try_for_each(|shape| print_for(loaded, context, *shape))
}

fn print_for(loaded: &Loaded, context: &Context, [offset, global, local]: Shape) -> Result {
    let queue = queue(context, context.default_device())?;
    let noise: Vec<u32> =
        (1..=WORDS as u32).map(|i| i.wrapping_mul(2_654_435_761).rotate_left(i % 32)).collect();
    let pixels: Vec<f32> = noise[..16 * 16 * 4].iter().map(|&word| (word % 1000) as f32).collect();
    let (input, image) = (buffer(context, &noise)?, image(context, &pixels)?);
    let mut signatures = loaded.signatures().to_vec();
    signatures.sort_by(|a, b| a.name.cmp(&b.name));
    for signature in &signatures {
        let (kernel, out) = (loaded.kernel(&signature.name)?, buffer(context, &[0u32; WORDS])?);
        let mut launch = ExecuteKernel::new(&kernel);
        // SAFETY: each argument is of the kind that the signature names, and the kernels of
        // `tests/kernels` stay within buffers of this size.
        unsafe {
            for argument in &signature.arguments {
                match (argument.name.as_str(), argument.type_name.as_str(), argument.address_space)
                {
                    ("out", ..) => launch.set_arg(&out),
                    (_, "image2d_t", _) => launch.set_arg(&image),
                    (.., AddressSpace::Local) => launch.set_arg_local_buffer(1024),
                    (.., AddressSpace::Global | AddressSpace::Constant) => launch.set_arg(&input),
                    (_, "Pair", _) => launch.set_arg(&[7u32, 11]),
                    _ => launch.set_arg(&7u32),
                };
            }
            let required = signature.required_work_group_size;
            let local = required.as_ref().map_or(local, |size| &size[..global.len()]);
            let mut global = global.to_vec();
            global
                .iter_mut()
                .zip(local)
                .for_each(|(side, step)| *side = side.next_multiple_of(*step));
            launch
                .set_global_work_offsets(offset)
                .set_global_work_sizes(&global)
                .set_local_work_sizes(local);
            launch.enqueue_nd_range(&queue)?;
        }
        let bytes: Vec<u8> =
            read(&queue, &out, WORDS)?.into_iter().flat_map(u32::to_le_bytes).collect();
        if bytes.iter().all(|&byte| byte == 0) {
            return Err(format!("{} wrote nothing", signature.name).into());
        }
        let kind = loaded.origin(context.default_device()).ok_or("no origin")?.kind();
        let digest = BuildHasherDefault::<DefaultHasher>::default().hash_one(&bytes);
        println!("{} {} {digest:016x} {kind:?}", loaded.name(), signature.name);
    }
    Ok(())
}

/// A 16 × 16 image of four floats a pixel.
pub fn image(context: &Context, pixels: &[f32]) -> Result<Image> {
    image_of(context, pixels, 16)
}

pub fn image_of(context: &Context, pixels: &[f32], side: usize) -> Result<Image> {
    assert_eq!(pixels.len(), side * side * 4);
    let format =
        cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_FLOAT };
    // SAFETY: the description holds numbers and a pointer that may be null. `pixels` holds the
    // whole image, and is copied before the call returns.
    unsafe {
        let description = cl_image_desc {
            image_type: CL_MEM_OBJECT_IMAGE2D,
            image_width: side,
            image_height: side,
            ..std::mem::zeroed()
        };
        Ok(Image::create(
            context,
            CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
            &format,
            &description,
            pixels.as_ptr().cast_mut().cast(),
        )?)
    }
}
