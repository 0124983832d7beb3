//! How long kernels run once all compiling is over, against `clBuildProgram` on the files in
//! `--folder`. It prints `KERNEL SOURCE UNTYPED [TYPED]`: the first in milliseconds by the queue's
//! clock, the others as the median of their ratios to it in `--runs` rounds.
//!
//! It takes the kernels of `steady.cl`, and those that filter a picture of `--side` pixels.

use crate::digest::image_of;
use crate::{Result, buffer, flag, flags, number};
use clkernel_runtime::launch::Raw;
use clkernel_runtime::opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use clkernel_runtime::opencl3::{self, context::Context, event::Event};
use clkernel_runtime::opencl3::{kernel::ExecuteKernel, kernel::Kernel, memory::ClMem};
use clkernel_runtime::{AddressSpace, Argument, Grid, Program, Signature};

/// A blur's `rad` and `blocksize`, and the `float4`s of its local memory.
pub const BLUR: (i32, i32, usize) = (4, 64, 72);

/// Launches a kernel of this name through its bindings, if it has any. It is given the kernel's
/// memory objects and the picture's side.
pub type Typed<'a> =
    &'a dyn Fn(&str, &CommandQueue, Grid, &[Raw<'_>], i32) -> Option<Result<Event>>;

fn is_a_filter(Signature { name, arguments, .. }: &Signature) -> bool {
    let is_known = |it: &Argument| match (it.name.as_str(), it.type_name.as_str()) {
        ("width" | "height", "int" | "uint") => true,
        (_, "image2d_t" | "float" | "float2" | "float4") => true,
        (_, "float*" | "float4*") => it.address_space == AddressSpace::Global,
        _ => false,
    };
    let is_a_blur = matches!(
        name.split_once('_'),
        Some(("bloom" | "highpass" | "sharpen" | "soften", "hblur"))
    );
    is_a_blur || arguments.iter().all(is_known) && arguments.iter().any(|it| it.name == "height")
}

/// Prints the times of one program's kernels.
pub fn print(program: &Program, context: &Context, typed: Typed<'_>) -> Result {
    let (loaded, folder) = (program.load(context)?, flag("folder").ok_or("--folder is missing")?);
    let text = std::fs::read_to_string(format!("{folder}/{}", program.name()))?;
    let options = format!("-I {folder} {}", flags("plain-option").join(" "));
    let plain = opencl3::program::Program::create_and_build_from_source(context, &text, &options)?;
    let queue = CommandQueue::create_default(context, CL_QUEUE_PROFILING_ENABLE)?;
    let (is_steady, side) = (program.name() == "steady.cl", number("side").unwrap_or(512));
    let len = if is_steady { 1 << 22 } else { side * side * 4 };
    let floats: Vec<f32> = (0..len).map(|i| (i * 7 % 100 + 1) as f32 / 101.0).collect();
    for signature in loaded.signatures().iter().filter(|it| is_steady || is_a_filter(it)) {
        let name = &signature.name;
        let mut objects: Vec<Box<dyn ClMem>> = Vec::new();
        let kernels = [Kernel::create(&plain, name)?, loaded.kernel(name)?];
        let mut launches = kernels.each_ref().map(ExecuteKernel::new);
        for argument in &signature.arguments {
            match (argument.type_name.as_str(), argument.address_space) {
                ("image2d_t", _) => objects.push(Box::new(image_of(context, &floats, side)?)),
                (_, AddressSpace::Global) => objects.push(Box::new(buffer(context, &floats)?)),
                _ => {}
            }
        }
        let raw: Vec<Raw<'_>> = objects.iter().map(|it| Raw::mem(it.get())).collect();
        let mut time = |way: usize, items: usize| -> Result<Option<f64>> {
            let (global, local): (&[usize], &[usize]) = match name.ends_with("_hblur") {
                _ if is_steady => (&[items], &[256]),
                true => (&[side, side], &[BLUR.1 as usize, 1]),
                false => (&[side, side], &[]),
            };
            let event = match launches.get_mut(way) {
                Some(launch) => {
                    set_arguments(launch, signature, &objects, side);
                    // SAFETY: each buffer and image has room for every work-item.
                    Some(unsafe {
                        launch
                            .set_global_work_sizes(global)
                            .set_local_work_sizes(local)
                            .enqueue_nd_range(&queue)
                    }?)
                }
                None => {
                    let grid = match *local {
                        [x] => Grid::new(items).local(x),
                        [x, y] => Grid::new([side, side]).local([x, y]),
                        _ => Grid::new([side, side]),
                    };
                    typed(name, &queue, grid, &raw, side as i32).transpose()?
                }
            };
            let Some(event) = event else { return Ok(None) };
            event.wait()?;
            Ok(Some(
                (event.profiling_command_end()? - event.profiling_command_start()?) as f64 / 1e6,
            ))
        };
        let mut items = 1 << 10;
        while is_steady && items < len && [time(0, items)?, time(0, items)?][1] < Some(5.0) {
            items *= 4;
        }
        // Long enough for a typed kernel to count as one that keeps running.
        for way in [0, 1].into_iter().chain([2; 66]) {
            time(way, items)?;
        }
        let mut samples = [Vec::new(), Vec::new(), Vec::new()];
        for round in 0..number("runs").unwrap_or(41) {
            let mut times = [None; 3];
            for way in (round..round + 3).map(|way| way % 3) {
                times[way] = time(way, items)?;
            }
            let source = times[0].ok_or("no time")?;
            samples[0].push(source);
            (1..3).for_each(|way| samples[way].extend(times[way].map(|time| time / source)));
        }
        let medians = samples.into_iter().filter(|it| !it.is_empty()).map(crate::median);
        println!("{name}{}", medians.map(|it| format!(" {it:.3}")).collect::<String>());
    }
    Ok(())
}

fn set_arguments(
    launch: &mut ExecuteKernel<'_>,
    signature: &Signature,
    objects: &[Box<dyn ClMem>],
    side: usize,
) {
    let mut objects = objects.iter();
    for argument in &signature.arguments {
        // SAFETY: each argument is of the kind that the signature names.
        unsafe {
            match (argument.name.as_str(), argument.type_name.as_str()) {
                _ if argument.address_space == AddressSpace::Local => {
                    launch.set_arg_local_buffer(BLUR.2 * 16)
                }
                ("rad", "int") => launch.set_arg(&BLUR.0),
                ("blocksize", "int") => launch.set_arg(&BLUR.1),
                (_, "int" | "uint") => launch.set_arg(&(side as u32)),
                (_, "float") => launch.set_arg(&0.5f32),
                (_, "float2") => launch.set_arg(&[0.5f32; 2]),
                (_, "float4") => launch.set_arg(&[0.5f32; 4]),
                _ => launch.set_arg(&objects.next().unwrap().get()),
            };
        }
    }
}
