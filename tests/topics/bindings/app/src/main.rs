//! Runs the case that its argument names.

use app::all::{self, devices, fill, kinds, weigh};
use app::sim;
use clkernel_runtime::launch::{Half, Local, Raw, cast, null, shared};
use clkernel_runtime::opencl3::command_queue::CommandQueue;
use clkernel_runtime::opencl3::context::Context;
use clkernel_runtime::opencl3::event::{Event, create_user_event, set_user_event_status};
use clkernel_runtime::opencl3::memory::{self, Buffer, ClMem, Sampler};
use clkernel_runtime::opencl3::svm::SvmVec;
use clkernel_runtime::{Cache, Grid, program};
use probe::{Result, buffer, read};

fn main() -> Result {
    let context = probe::context()?;
    let queue = probe::queue(&context, context.default_device())?;
    for case in std::env::args().skip(1) {
        let run: unsafe fn(&Context, &CommandQueue) -> Result = match &*case {
            "start" => start,
            "buffers" => buffers,
            "order" => order,
            "kinds" => kinds,
            "images" => images,
            "variants" => variants,
            "untyped" => untyped,
            "svm" => svm,
            "grids" => grids,
            "defines" => defines,
            "layouts" => layouts,
            "two-devices" => two_devices,
            other => panic!("no case is named {other}"),
        };
        // SAFETY: each case's buffers hold what its kernels touch, and its reads block.
        unsafe { run(&context, &queue) }?;
    }
    Ok(())
}

unsafe fn start(context: &Context, queue: &CommandQueue) -> Result {
    let body = sim::Body { position: [0.0, 1.0, 2.0].into(), mass: 1.0 };
    let (mut bodies, speeds) = (buffer(context, &[body; 64])?, buffer(context, &[2.0f32; 64])?);
    let (kernels, params) = (sim::load(context)?, sim::Params { dt: 0.5, steps: 4 });
    unsafe { kernels.drift(queue, Grid::new([64]).local([8]), &mut bodies, &speeds, params, 63) }?
        .wait()?;
    let moved = sim::Body { position: [4.0, 1.0, 2.0].into(), ..body };
    assert_eq!(read(queue, &bodies, 64)?[62..], [moved, body]);
    println!("{:?}", kernels.origin(context.default_device()).unwrap().kind());
    Ok(())
}

unsafe fn buffers(context: &Context, queue: &CommandQueue) -> Result {
    let kernels = sim::load(context)?;
    let (mut a, mut b) = (buffer(context, &[1, 2, 3, 4, 5, 6, 7, 8])?, buffer(context, &[0; 8])?);
    let unsigned = buffer(context, &[7u32; 8])?;
    unsafe {
        // The local size is the required one, and a reference serves for several launches.
        let sums = &mut b;
        kernels.group_sums(queue, 4, &a, sums, Local::new(4))?;
        kernels.group_sums(queue, [8], &a, sums, 4.into())?;
        assert_eq!(read(queue, &b, 2)?, [10, 26]);

        kernels.add(queue, 8, &mut shared(&a), &mut shared(&a), 10)?;
        kernels.add(queue, Grid::new(2).offset(1), &mut a, &mut null(), -1)?;
        kernels.add(queue, 1, &mut Raw::mem(a.get()), &mut cast(&unsigned), 0)?;
        assert_eq!(read(queue, &a, 4)?, [7, -1, -1, 14]);

        kernels.bytes(queue, 4, &mut b, &unsigned)?;
        assert_eq!(read(queue, &b, 2)?, [7, 26]);

        let mut named = sim::args::add { more: 1, from: &mut shared(&b), to: &mut shared(&b) };
        named.launch(&kernels, queue, 2)?;
        named.more = 100;
        named.launch(&kernels, queue, 1)?;
        assert_eq!(read(queue, &b, 2)?, [108, 27]);
        kernels.nothing(queue, 1)?.wait()?;
    }
    assert_eq!(kernels.kernel("add")?.num_args()?, 3);

    // Programs of one `bindings!()` share their structs.
    let bodies = buffer(context, &[all::sim::Body { mass: 3.0, ..Default::default() }])?;
    let mut scales = buffer(context, &[weigh::Scales::default()])?;
    unsafe {
        weigh::load_with(context, |program| program.option("-Werror"))?.weigh(
            queue,
            1,
            &bodies,
            &mut scales,
        )
    }?;
    assert_eq!(read(queue, &scales, 1)?, [weigh::Scales { unit: 0, total: 3.0 }]);
    Ok(())
}

unsafe fn order(context: &Context, queue: &CommandQueue) -> Result {
    let (kernels, device) = (sim::load(context)?, context.default_device());
    let (other, mut values) = (probe::queue(context, device)?, buffer(context, &[0])?);
    let gate = Event::new(create_user_event(context.get()).unwrap());
    let late =
        unsafe { kernels.add(&other, Grid::new(1).after([&gate]), &mut values, &mut null(), 2) }?;
    other.flush()?;
    unsafe { kernels.add(queue, 1, &mut values, &mut null(), 1) }?.wait()?;
    assert_eq!(read(queue, &values, 1)?, [1]);
    set_user_event_status(gate.get(), 0).unwrap();
    late.wait()?;
    assert_eq!(read(queue, &values, 1)?, [2]);

    let count = |step: i32| -> Result<Vec<i32>> {
        let (queue, own) =
            (probe::queue(context, context.default_device())?, buffer(context, &[0])?);
        for _ in 0..500 {
            unsafe { kernels.add(&queue, 1, &mut shared(&own), &mut shared(&own), step) }?;
        }
        read(&queue, &own, 1)
    };
    let counts = std::thread::scope(|scope| {
        [1, 2, 3, 4]
            .map(|step| scope.spawn(move || count(step)))
            .map(|thread| thread.join().unwrap().unwrap()[0])
    });
    assert_eq!(counts, [500, 1000, 1500, 2000]);
    Ok(())
}

unsafe fn kinds(context: &Context, queue: &CommandQueue) -> Result {
    use kinds::*;
    let kernels = load(context)?;
    let mut out = buffer(context, &[0i64; 13])?;
    let mut result =
        Result { sign: sign::MINUS, anonymous: Result_anonymous { all: 11 }, ..Default::default() };
    result.length[39] = 10;
    assert!(Word { real: 1.0 } == Word { bits: 0x3f80_0000 } && Word { bits: 1 } != result.word);
    assert_eq!(format!("{:?}", Word { bits: 5 }), "Word([5, 0, 0, 0])");
    let mut arguments = args::values {
        out: &mut out,
        a: -1,
        b: 2,
        c: [0.0, 0.0, 3.0].into(),
        mode: mode::FAST,
        word: Word { real: 1.0 },
        tight: Tight { tag: 0, value: 6, at: [0.0, 7.0, 0.0].into() },
        snug: snug { tag: 0, value: 8 },
        spaced: Spaced { tag: 0, value: 9.into() },
        result,
        r#fn: Kernels { self_: 6, r#type: 7, r#async: 0 },
    };
    unsafe { arguments.launch(&kernels, queue, 1) }?;
    assert_eq!(read(queue, &out, 13)?, [-1, 2, 3, 5, 0x3f80_0000, 6, 7, 8, 9, 10, 11, -1, 13]);

    let mut sum = buffer(context, &[0])?;
    unsafe { kernels.r#match(queue, 1, &mut sum, 1, 2, 4, 8, 16, 32) }?;
    assert_eq!(read(queue, &sum, 1)?, [63]);
    for (first, last) in [(1, 100), (1, 200), (2, 200)] {
        let (o, out) = (0, &mut sum);
        unsafe {
            kernels.many(
                queue, 1, first, o, o, o, o, o, o, o, o, o, o, o, o, o, o, o, o, o, o, o, o, o, o,
                10, last, out,
            )
        }?;
        assert_eq!(read(queue, &sum, 1)?, [first + 10 + last]);
    }

    let (halves, rows) = (
        buffer(context, &[1.5, -0.25].map(Half::from))?,
        buffer(context, &[[0.0; 2], [8.0, 9.0]])?,
    );
    let mut vector = buffer(context, &[Default::default()])?;
    unsafe { kernels.load(queue, 1, &halves, &mut vector, &rows) }?;
    assert_eq!(*read(queue, &vector, 1)?[0], [1.5, -0.25, 8.0, 9.0]);

    let mut huge = Huge::boxed();
    *huge.cells.last_mut().unwrap() = 77;
    let (huge, mut cell) = (buffer(context, std::slice::from_ref(&*huge))?, buffer(context, &[0])?);
    unsafe { kernels.last_cell(queue, 1, &huge, &mut cell) }?;
    assert_eq!(read(queue, &cell, 1)?, [77]);
    Ok(())
}

#[allow(deprecated)]
unsafe fn images(context: &Context, queue: &CommandQueue) -> Result {
    let mut pixels: Vec<f32> = (0..16 * 16 * 4).map(|i| i as f32).collect();
    let (from, mut to) = (probe::image(context, &pixels)?, probe::image(context, &pixels)?);
    let sampler =
        Sampler::create(context, 0, memory::CL_ADDRESS_CLAMP_TO_EDGE, memory::CL_FILTER_NEAREST)?;
    unsafe {
        kinds::load(context)?.sample(queue, [16, 16], &from, &mut to, &sampler)?;
        queue.enqueue_read_image(
            &to,
            1,
            [0; 3].as_ptr(),
            [16, 16, 1].as_ptr(),
            0,
            0,
            pixels.as_mut_ptr().cast(),
            &[],
        )?;
    }
    assert_eq!(pixels[..4], [4.0, 5.0, 6.0, 7.0]);
    Ok(())
}

unsafe fn variants(context: &Context, queue: &CommandQueue) -> Result {
    let (mut floats, mut longs) = (buffer(context, &[0f32])?, buffer(context, &[0i64])?);
    // Variants with the same types share their `Kernels`.
    let (once, twice): (fill::t_float_times_1::Kernels, fill::t_float_times_1::Kernels) =
        (fill::t_float_times_1::load(context)?, fill::t_float_times_2::load(context)?);
    for (kernels, expected) in [(once, 1.5), (twice, 3.0)] {
        unsafe { kernels.fill(queue, 1, &mut floats, 1.5) }?;
        assert_eq!(read(queue, &floats, 1)?, [expected]);
    }
    unsafe { fill::t_long_times_1::load(context)?.fill(queue, 1, &mut longs, 1 << 40) }?;
    assert_eq!(read(queue, &longs, 1)?, [1 << 40]);
    Ok(())
}

unsafe fn untyped(context: &Context, queue: &CommandQueue) -> Result {
    let kernels = devices::load_with(context, |program| program.define("ITEM", "short"))?;
    let has_doubles = clkernel_runtime::opencl3::device::Device::new(context.default_device())
        .extensions()?
        .contains("cl_khr_fp64");
    let (mut size, real) = (buffer(context, &[0])?, if has_doubles { 8 } else { 4 });
    unsafe {
        kernels.partly(queue, 1, &mut size, null(), Raw::value(&100i16))?;
        assert_eq!(read(queue, &size, 1)?, [100 + real]);
        kernels.untyped(queue, 1, &[cast(&size), null()])?;
        assert_eq!(read(queue, &size, 1)?, [real]);
        assert_eq!(
            kernels.doubles_only(queue, 1, &mut buffer(context, &[0.0])?).is_ok(),
            has_doubles
        );
        show(kernels.nowhere(queue, 1, &mut size).map_err(|error| error.kind()));
        show(kernels.untyped(queue, 1, &[null()]));
    }
    Ok(())
}

unsafe fn svm(context: &Context, queue: &CommandQueue) -> Result {
    let (mut shared, mut out) = (SvmVec::<i32>::allocate(context, 1)?, buffer(context, &[0])?);
    let (kernels, pointer) = (sim::load(context)?, shared.as_mut_ptr());
    unsafe {
        kernels.add(queue, 1, &mut Raw::svm(pointer), &mut null(), 5)?;
        kernels.add(queue, 1, &mut out, &mut Raw::svm(pointer), 1)?;
    }
    assert_eq!(read(queue, &out, 1)?, [6]);
    Ok(())
}

fn show<T, E: std::fmt::Debug>(result: std::result::Result<T, E>) {
    println!("{:?}", result.err().expect("it succeeded"));
}

unsafe fn grids(context: &Context, queue: &CommandQueue) -> Result {
    let (kernels, mut sums) = (sim::load(context)?, buffer(context, &[0; 8])?);
    let line = Grid::new(8);
    for grid in [line.local(8), Grid::new(6), line.local([4, 1]), line.offset([0, 0])] {
        show(unsafe { kernels.group_sums(queue, grid, &null(), &mut sums, Local::new(4)) });
    }
    show(unsafe { kernels.nothing(queue, line.local(0)) });
    show(unsafe { kernels.nothing(queue, line.local(3)) });
    show(unsafe { kernels.add(queue, 1, &mut sums, &mut Raw::value(&0u8), 0) });
    show(sim::Kernels::try_from(program!("sim.cl").load(context)?));
    show(sim::Kernels::try_from(weigh::program().load(context)?));
    Ok(())
}

unsafe fn group_sums(
    kernels: &sim::Kernels,
    context: &Context,
    queue: &CommandQueue,
) -> Result<i32> {
    let (ones, mut sums): (_, Buffer<i32>) = (buffer(context, &[1; 8])?, buffer(context, &[0; 8])?);
    unsafe { kernels.group_sums(queue, 8, &ones, &mut sums, Local::new(8)) }?;
    Ok(read(queue, &sums, 1)?[0])
}

unsafe fn defines(context: &Context, queue: &CommandQueue) -> Result {
    // What this leaves in the cache was compiled with no assertions.
    program!("sim.cl").define("GROUP", 2).load(context)?.kernel("add")?;
    let kernels = sim::load_with(context, |program| {
        program.define("GROUP", 2).cache(Cache::new().always_write())
    })?;
    assert_eq!(unsafe { group_sums(&kernels, context, queue) }?, 2);
    println!("{:?}", kernels.origin(context.default_device()).unwrap().kind());
    Ok(())
}

/// Defines that change a type, and one that adds a field where there was padding.
unsafe fn layouts(context: &Context, _: &CommandQueue) -> Result {
    for (name, value) in [("WEIGHT", "int"), ("MORE_FIELDS", "char hidden;")] {
        // An untyped load works, and what it leaves in the cache is of no use to a typed one.
        program!("weigh.cl")
            .define(name, value)
            .cache(Cache::new().always_write())
            .load(context)?;
        show(weigh::load_with(context, |program| program.define(name, value)));
    }
    show(fill::t_float_times_1::load_with(context, |program| program.define("T", "int")));
    Ok(())
}

unsafe fn two_devices(context: &Context, _: &CommandQueue) -> Result {
    let start = |device: &clkernel_runtime::DeviceInfo| {
        [("START", if device.name.starts_with("basic") { 20 } else { 80 })]
    };
    let kernels = sim::load_with(context, |program| program.defines_for(start))?;
    for &device in context.devices() {
        let sum = unsafe { group_sums(&kernels, context, &probe::queue(context, device)?) }?;
        println!("START={} gives {sum}", kernels.defines(device).unwrap()["START"]);
    }
    Ok(())
}
