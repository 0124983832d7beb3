//! `launches` prints, for each kernel, the nanoseconds of a raw, a typed, an `ExecuteKernel`
//! and a typed `ocl` launch in each round.
//! `typed` and `untyped` print the microseconds from a load to a first result.

mod step {
    clkernel_runtime::bindings!("step.cl");
}

use clkernel_runtime::Grid;
use clkernel_runtime::opencl3::event::{Event, create_user_event, set_user_event_status};
use clkernel_runtime::opencl3::kernel::{ExecuteKernel, Kernel};
use clkernel_runtime::opencl3::{command_queue::CommandQueue, context::Context, memory::ClMem};
use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::{from_ref, null, null_mut};
use std::time::Instant;

const ROUNDS: usize = 900;
const BATCH: usize = 100;
const PARAMS: step::Params = step::Params { dt: 0.5, steps: 4 };

type Handle = *mut c_void;

#[link(name = "OpenCL")]
unsafe extern "C" {
    fn clSetKernelArg(kernel: Handle, index: u32, size: usize, value: *const c_void) -> i32;
    fn clEnqueueNDRangeKernel(
        queue: Handle,
        kernel: Handle,
        dimensions: u32,
        offset: *const usize,
        global: *const usize,
        local: *const usize,
        wait_count: u32,
        wait_for: *const Handle,
        event: *mut Handle,
    ) -> i32;
}

macro_rules! raw {
    ($kernel:expr, $queue:expr, $($argument:expr),*) => {{
        let (kernel, mut index, mut event) = (Kernel::get($kernel), 0.., null_mut());
        $(
            let value = $argument;
            assert_eq!(clSetKernelArg(kernel, index.next().unwrap(), size_of_val(&value), from_ref(&value).cast()), 0);
        )*
        assert_eq!(clEnqueueNDRangeKernel($queue.get(), kernel, 1, null(), &64, &64, 0, null(), &mut event), 0);
        drop(Event::new(event)) }};
}

macro_rules! execute {
    ($kernel:expr, $queue:expr, $($argument:expr),*) => {
        drop(ExecuteKernel::new($kernel)$(.set_arg(&$argument))*.set_global_work_size(64).set_local_work_size(64).enqueue_nd_range($queue).unwrap())
    };
}

/// One launch's nanoseconds. The batch waits behind an event, so no kernel runs while it is timed.
fn time(context: &Context, queue: &CommandQueue, launch: &mut dyn FnMut()) -> f64 {
    let gate = Event::new(create_user_event(context.get()).unwrap());
    // SAFETY: the event is valid.
    unsafe { queue.enqueue_barrier_with_wait_list(&[gate.get()]) }.unwrap();
    let started = Instant::now();
    (0..BATCH).for_each(|_| launch());
    let took = started.elapsed();
    set_user_event_status(gate.get(), 0).unwrap();
    queue.finish().unwrap();
    took.as_nanos() as f64 / BATCH as f64
}

fn rounds(name: &str, context: &Context, queue: &CommandQueue, ways: [&mut dyn FnMut(); 4]) {
    for round in 0..ROUNDS {
        let mut times = [0.0; 4];
        for way in (0..4).map(|turn| (round + turn) % 4) {
            times[way] = time(context, queue, ways[way]);
        }
        println!("{name}: {} {} {} {}", times[0], times[1], times[2], times[3]);
    }
}

fn main() -> probe::Result {
    let context = &probe::context()?;
    let queue = &probe::queue(context, context.default_device())?;
    let (mut to, from) =
        (probe::buffer(context, &[0f32; 64])?, probe::buffer(context, &[1f32; 64])?);
    let (grid, t, f, started) = (Grid::new([64]).local([64]), to.get(), from.get(), Instant::now());
    // SAFETY: the arguments are the kernels', and both buffers have an element for each work-item.
    unsafe {
        match std::env::args().nth(1).as_deref() {
            Some("typed") => {
                step::load(context)?.few(queue, grid, &mut to, &from, PARAMS, 64)?.wait()?
            }
            Some("untyped") => {
                let kernel = clkernel_runtime::program!("plain.cl").load(context)?.kernel("few")?;
                raw!(&kernel, queue, t, f, PARAMS, 64);
                queue.finish()?
            }
            _ => {
                let kernels = step::load(context)?;
                let (few, many) = (&kernels.kernel("few")?, &kernels.kernel("many")?);
                // `ocl`'s objects, on the same queue.
                let their_queue = ocl::core::CommandQueue::from_raw_copied_ptr(queue.get());
                let their_context =
                    ocl::Context::from(ocl::core::Context::from_raw_copied_ptr(context.get()));
                let buffer = || {
                    ocl::Buffer::<f32>::builder().context(&their_context).len(64).build().unwrap()
                };
                let (mut their_to, their_from) = (buffer(), buffer());
                let launches = Cell::new(0u32);
                let next = || launches.replace(launches.get() + 1);
                rounds(
                    "4 arguments, one value new",
                    context,
                    queue,
                    [
                        &mut || raw!(few, queue, t, f, PARAMS, next() % 64),
                        &mut || {
                            kernels.few(queue, grid, &mut to, &from, PARAMS, next() % 64).unwrap();
                        },
                        &mut || execute!(few, queue, t, f, PARAMS, next() % 64),
                        &mut || {
                            drop(
                                kernels
                                    .few(
                                        &their_queue,
                                        grid,
                                        &mut their_to,
                                        &their_from,
                                        PARAMS,
                                        next() % 64,
                                    )
                                    .unwrap(),
                            )
                        },
                    ],
                );
                let both = || (next() as i32, next() as f32);
                rounds(
                    "16 arguments, all values new",
                    context,
                    queue,
                    [
                        &mut || {
                            let (i, x) = both();
                            raw!(many, queue, t, f, f, f, i, i, i, i, i, i, x, x, x, x, x, x)
                        },
                        &mut || {
                            let ((i, x), f) = (both(), &from);
                            kernels
                                .many(
                                    queue, grid, &mut to, f, f, f, i, i, i, i, i, i, x, x, x, x, x,
                                    x,
                                )
                                .unwrap();
                        },
                        &mut || {
                            let (i, x) = both();
                            execute!(many, queue, t, f, f, f, i, i, i, i, i, i, x, x, x, x, x, x)
                        },
                        &mut || {
                            let ((i, x), f, to) = (both(), &their_from, &mut their_to);
                            kernels
                                .many(
                                    &their_queue,
                                    grid,
                                    to,
                                    f,
                                    f,
                                    f,
                                    i,
                                    i,
                                    i,
                                    i,
                                    i,
                                    i,
                                    x,
                                    x,
                                    x,
                                    x,
                                    x,
                                    x,
                                )
                                .unwrap();
                        },
                    ],
                );
                return Ok(());
            }
        }
    }
    println!("{}", started.elapsed().as_micros());
    assert_eq!(probe::read(queue, &to, 1)?, [2.0]);
    Ok(())
}
