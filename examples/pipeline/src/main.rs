//! `pipeline [IN.png OUT.png [FILTER...]]`: each filter is a `.cl` file, looked up by name.
//!
//! With no filters it makes a pencil sketch. With no files it sketches a sample picture into the
//! temporary folder.

mod picture;

/// A module for each program.
mod filters {
    clkernel_runtime::bindings!();
}

use clkernel_runtime::launch::vectors::Uchar4;
use clkernel_runtime::opencl3::{
    command_queue::CommandQueue,
    context::Context,
    device::Device,
    memory::{Buffer, CL_MEM_READ_WRITE},
    types::CL_BLOCKING,
};
use clkernel_runtime::{Grid, Program};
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

/// The filter of this name.
fn filter(name: &str) -> Result<Program, String> {
    use filters::{blur, edges, grey, invert};
    let (all, file) = (
        [blur::program(), edges::program(), grey::program(), invert::program()],
        format!("{name}.cl"),
    );
    all.iter().find(|program| program.name() == file).cloned().ok_or_else(|| {
        format!(
            "{file}: no such filter; there are: {}",
            all.each_ref().map(Program::name).join(", ")
        )
    })
}

fn apply(names: &[String], picture: &mut Picture) -> Result<(), Box<dyn Error>> {
    let device = clkernel_runtime::devices()?[0];
    let context = Context::from_device(&Device::new(device))?;
    let queue = CommandQueue::create_default(&context, 0)?;

    let programs: Vec<_> = names.iter().map(|name| filter(name)).collect::<Result<_, _>>()?;
    let loaded = clkernel_runtime::load_all(programs, &context, |progress| {
        if let Some(origin) = progress.result.as_ref().ok().and_then(|loaded| loaded.origin(device))
        {
            println!("[{}/{}] {}: {origin}", progress.done, progress.total, progress.name);
        }
    });

    let (width, height) = (i32::try_from(picture.width)?, i32::try_from(picture.height)?);
    let size =
        [(width as usize).next_multiple_of(GROUP[0]), (height as usize).next_multiple_of(GROUP[1])];
    let mut pixels: Vec<Uchar4> = picture.pixels.iter().copied().map(Uchar4).collect();
    // SAFETY: both buffers hold the whole picture, the filters stay inside it, and transfers block.
    unsafe {
        let buffer = || Buffer::create(&context, CL_MEM_READ_WRITE, pixels.len(), null_mut());
        let (mut from, mut to) = (buffer()?, buffer()?);
        queue.enqueue_write_buffer(&mut from, CL_BLOCKING, 0, &pixels, &[])?;
        for program in loaded {
            // All filters have the same kernel, so the bindings of one take any of them.
            let kernels = filters::grey::Kernels::try_from(program?)?;
            kernels
                .filter(&queue, Grid::new(size).local(GROUP), &from, &mut to, width, height)?
                .wait()?;
            std::mem::swap(&mut from, &mut to);
        }
        queue.enqueue_read_buffer(&from, CL_BLOCKING, 0, &mut pixels, &[])?;
    }
    picture.pixels = pixels.into_iter().map(Into::into).collect();
    Ok(())
}
