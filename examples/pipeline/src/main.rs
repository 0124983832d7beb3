//! `pipeline [IN.png OUT.png [FILTER...]]`: each filter is a `.cl` file, looked up by name.
//!
//! With no filters it makes a pencil sketch. With no files it sketches a sample picture into the
//! temporary folder.

mod picture;

use clkernel_runtime::opencl3::{
    command_queue::CommandQueue,
    context::Context,
    device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices},
    kernel::ExecuteKernel,
    memory::{Buffer, CL_MEM_READ_WRITE},
    types::CL_BLOCKING,
};
use picture::Picture;
use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::ptr::null_mut;

/// As in build.rs.
const GROUP: [usize; 2] = [8, 4];

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args_os().skip(1);
    let (mut picture, output) = match (arguments.next().map(PathBuf::from), arguments.next()) {
        (None, _) => (Picture::sample(), std::env::temp_dir().join("pipeline.png")),
        (Some(input), Some(output)) => {
            let picture = Picture::read(&input)
                .map_err(|error| format!("cannot read {}: {error}", input.display()))?;
            (picture, output.into())
        }
        (Some(_), None) => {
            return Err("usage: pipeline [IN.png OUT.png [grey|blur|edges|invert]...]".into());
        }
    };
    let mut filters: Vec<String> =
        arguments.map(|name| name.to_string_lossy().into_owned()).collect();
    if filters.is_empty() {
        filters = ["grey", "blur", "edges", "invert"].map(String::from).to_vec();
    }
    apply(&filters, &mut picture)?;
    picture
        .write(&output)
        .map_err(|error| format!("cannot write {}: {error}", output.display()))?;
    println!("wrote {}", output.display());
    Ok(())
}

fn apply(filters: &[String], picture: &mut Picture) -> Result<(), Box<dyn Error>> {
    let devices = get_all_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default();
    let device = *devices.first().ok_or("no OpenCL device; install a driver such as PoCL")?;
    let context = Context::from_device(&Device::new(device))?;
    let queue = CommandQueue::create_default(&context, 0)?;

    let programs =
        filters.iter().map(|name| clkernel_runtime::programs!().get(&format!("{name}.cl")));
    let programs: Vec<_> = programs.collect::<Result<_, _>>()?;
    let loaded = clkernel_runtime::load_all(programs, &context, |progress| {
        if let Some(origin) = progress.result.as_ref().ok().and_then(|loaded| loaded.origin(device))
        {
            println!("[{}/{}] {}: {origin}", progress.done, progress.total, progress.name);
        }
    });

    let (width, height) = (i32::try_from(picture.width)?, i32::try_from(picture.height)?);
    let grid =
        [(width as usize).next_multiple_of(GROUP[0]), (height as usize).next_multiple_of(GROUP[1])];
    // SAFETY: both buffers hold the whole picture, the filters stay inside it, and transfers block.
    unsafe {
        let buffer = || {
            Buffer::<[u8; 4]>::create(&context, CL_MEM_READ_WRITE, picture.pixels.len(), null_mut())
        };
        let (mut from, mut to) = (buffer()?, buffer()?);
        queue.enqueue_write_buffer(&mut from, CL_BLOCKING, 0, &picture.pixels, &[])?;
        for program in loaded {
            ExecuteKernel::new(&program?.kernel("filter")?)
                .set_arg(&from)
                .set_arg(&to)
                .set_arg(&width)
                .set_arg(&height)
                .set_global_work_sizes(&grid)
                .set_local_work_sizes(&GROUP)
                .enqueue_nd_range(&queue)?
                .wait()?;
            std::mem::swap(&mut from, &mut to);
        }
        queue.enqueue_read_buffer(&from, CL_BLOCKING, 0, &mut picture.pixels, &[])?;
    }
    Ok(())
}
