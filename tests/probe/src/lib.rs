//! The `main` of the fixture crates, compiled once for all of them.
//!
//! `COMMAND [NAME...] [--flag[=value]...]`; with no names, all programs.
//!
//! | Command | Prints, for each program |
//! |---|---|
//! | `run` | `NAME = VALUE KIND: origin` for each device; the value is what `k` writes |
//! | `load` | `NAME KIND` after creating every kernel |
//! | `list`, `signatures` | its name; its kernels' signatures |
//! | `digest` | `NAME KERNEL DIGEST KIND`, a digest of each kernel's output |
//! | `all`, `threads`, `rounds` | the same as `run`, through `load_all`, from threads, or repeatedly |
//! | `crowd` | `COUNT right`, after `--threads` threads have each loaded and launched `--count` times |
//! | `queries`, `raw` | the driver's answers about it; what an export of its raw program writes |
//! | `raw-run` | `raw = VALUE`, from `k` of the raw program |
//! | `allocations` | `NAME COUNT`, of the allocations that a second creation of `k` makes |
//! | `lost` | `NAME = VALUE` before and after `--folder` is deleted, from launches of two shapes |
//! | `plain` | `plain = VALUE`, from `clBuildProgram` on `--file=PATH` with each `--option=` |
//! | `export` | nothing; the binary of a plain build of each `--file=` that builds goes to `FILE.bin` |
//! | `time`, `compare` | timings; see `timing.rs` |

mod digest;
mod memory;
mod queries;
pub mod running;
mod timing;
pub mod typed;

pub use digest::image;

use clkernel_runtime::opencl3::{
    command_queue::CommandQueue,
    context::Context,
    device::{CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_TYPE_ALL, create_sub_devices},
    kernel::{ExecuteKernel, Kernel},
    memory::{Buffer, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE},
    platform::get_platforms,
    types::{CL_BLOCKING, cl_device_id},
};
use clkernel_runtime::{Cache, Loaded, OriginKind, Program, Programs, opencl3};
use std::ptr::null_mut;

/// Any failure.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The values of `--name=value`, in order. A bare `--name` has an empty one.
fn flags(name: &str) -> Vec<String> {
    let value = |word: String| {
        let rest = word.strip_prefix("--")?.strip_prefix(name)?;
        rest.strip_prefix('=').or(rest.is_empty().then_some("")).map(str::to_owned)
    };
    std::env::args().filter_map(value).collect()
}

fn flag(name: &str) -> Option<String> {
    flags(name).pop()
}

fn number(name: &str) -> Option<usize> {
    flag(name).map(|value| value.parse().unwrap())
}

/// The middle one.
pub fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut samples = Vec::from_iter(samples);
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// Runs the command line.
pub fn main(all: Programs) {
    if let Err(error) = dispatch(all) {
        eprintln!("error: {error}");
        if let Some(error) = error.downcast_ref::<clkernel_runtime::Error>() {
            eprintln!(
                "kind={:?} code={:?} log={:?}",
                error.kind(),
                error.opencl_code(),
                error.build_log()
            );
        }
        std::process::exit(1);
    }
}

fn dispatch(all: Programs) -> Result {
    let mut words = std::env::args().skip(1).filter(|word| !word.starts_with("--"));
    let command = words.next().unwrap_or_default();
    let named: Vec<Program> =
        words.map(|name| all.get(&name)).collect::<std::result::Result<_, _>>()?;
    let programs: Vec<Program> = if named.is_empty() { all.iter().collect() } else { named }
        .into_iter()
        .map(configure)
        .collect();
    if flag("log").is_some() {
        log::set_logger(&Logger).map_err(|error| error.to_string())?;
        log::set_max_level(log::LevelFilter::Trace);
    }
    match command.as_str() {
        "list" => programs.iter().for_each(|program| println!("{}", program.name())),
        "rounds" => rounds(&programs)?,
        "plain" => plain()?,
        "export" => export_plain()?,
        "compare" => timing::compare()?,
        "time" => timing::time(&programs, &context()?)?,
        _ => in_context(&command, &programs, &context()?)?,
    }
    Ok(())
}

fn in_context(command: &str, programs: &[Program], context: &Context) -> Result {
    let each = |act: &dyn Fn(Loaded) -> Result| {
        programs.iter().try_for_each(|program| act(load(program, context)?))
    };
    match command {
        "run" => each(&|loaded| report(&loaded, context)),
        "crowd" => crowd(&programs[0], context),
        "queries" => each(&|loaded| queries::print(&loaded, context)),
        "raw" => each(&|loaded| queries::export(&loaded, context)),
        "raw-run" => each(&|loaded| queries::run_raw(&loaded, context)),
        "allocations" => each(&|loaded| {
            loaded.kernel("k")?;
            let before = memory::allocations();
            loaded.kernel("k")?;
            println!("{} {}", loaded.name(), memory::allocations() - before);
            Ok(())
        }),
        "lost" => each(&|loaded| queries::after_deletion(&loaded, context)),
        "digest" => each(&|loaded| digest::print(&loaded, context)),
        "signatures" => each(&|loaded| {
            loaded
                .signatures()
                .iter()
                .for_each(|kernel| println!("{kernel} {:?}", kernel.required_work_group_size));
            Ok(())
        }),
        "load" => each(&|loaded| {
            loaded
                .signatures()
                .iter()
                .try_for_each(|kernel| loaded.kernel(&kernel.name).map(drop))?;
            let kind = loaded.origin(context.default_device()).ok_or("no origin")?.kind();
            println!("{} {kind:?} with {} kernels", loaded.name(), loaded.signatures().len());
            Ok(())
        }),
        "all" => {
            let progress = |progress: clkernel_runtime::Progress<'_>| {
                println!("progress {}/{}", progress.done, progress.total)
            };
            for result in clkernel_runtime::load_all(programs.to_vec(), context, progress) {
                match result {
                    Ok(loaded) => report(&loaded, context)?,
                    Err(error) => println!("failed {}", error.program()),
                }
            }
            Ok(())
        }
        "threads" => {
            let loaded: Vec<_> = std::thread::scope(|scope| {
                let threads: Vec<_> = programs
                    .iter()
                    .cycle()
                    .take(8)
                    .map(|program| scope.spawn(|| program.load(context)))
                    .collect();
                threads.into_iter().map(|thread| thread.join().unwrap()).collect()
            });
            loaded.into_iter().try_for_each(|loaded| report(&loaded?, context))
        }
        _ => Err(format!("unknown command {command:?}").into()),
    }
}

fn configure(mut program: Program) -> Program {
    for define in flags("define") {
        let (name, value) = define.split_once('=').unwrap();
        program = match value.strip_prefix("f32:") {
            Some(float) => program.define(name, float.parse::<f32>().unwrap()),
            None => program.define(name, value),
        };
    }
    let mut cache = if flag("cache-off").is_some() { Cache::off() } else { Cache::new() };
    if let Some(dir) = flag("cache-dir") {
        cache = cache.dir(dir);
    }
    if let Some(size) = number("cache-size") {
        cache = cache.max_size(size as u64);
    }
    if flag("cache-always").is_some() {
        cache = cache.always_write();
    }
    flags("option").into_iter().fold(program, Program::option).cache(cache)
}

/// All devices of the first platform that has any.
pub fn context() -> Result<Context> {
    let lists = get_platforms()?
        .into_iter()
        .filter_map(|platform| platform.get_devices(CL_DEVICE_TYPE_ALL).ok());
    let mut devices = lists.into_iter().find(|devices| !devices.is_empty()).ok_or("no device")?;
    if flag("sub-devices").is_some() {
        devices = create_sub_devices(devices[0], &[CL_DEVICE_PARTITION_EQUALLY, 1, 0])
            .map_err(|code| code.to_string())?;
    }
    Ok(Context::from_devices(&devices, &[], None, null_mut())?)
}

fn load(program: &Program, context: &Context) -> Result<Loaded> {
    let Some(index) = number("device") else { return Ok(program.load(context)?) };
    // SAFETY: the context is alive, and the device is one of its own.
    Ok(unsafe { program.load_raw(context.get(), &context.devices()[index..=index]) }?)
}

/// Loads a program, and prints what `k` writes on each device.
pub fn run(program: Program) {
    try_run(program).unwrap();
}

/// The same, or the error.
pub fn try_run(program: Program) -> Result {
    let context = context()?;
    report(&program.load(&context)?, &context)
}

fn report(loaded: &Loaded, context: &Context) -> Result {
    if let Some(folder) = flag("delete") {
        std::fs::remove_dir_all(folder)?;
    }
    let kernel = loaded.kernel(&flag("kernel").unwrap_or("k".into()))?;
    for &device in context.devices() {
        match loaded.origin(device) {
            Some(origin) => println!(
                "{} = {} {:?}: {origin}",
                loaded.name(),
                value(&kernel, context, device)?,
                origin.kind()
            ),
            None => println!("{} is not loaded on this device", loaded.name()),
        }
    }
    Ok(())
}

/// The reference: the user's own file, given to the driver as it is.
fn plain() -> Result {
    let (context, text) = (context()?, std::fs::read(flag("file").ok_or("--file is missing")?)?);
    let program = opencl3::program::Program::create_and_build_from_source(
        &context,
        &String::from_utf8_lossy(&text),
        &flags("option").join(" "),
    )?;
    let kernel = Kernel::create(&program, &flag("kernel").unwrap_or("k".into()))?;
    for &device in context.devices() {
        println!("plain = {}", value(&kernel, &context, device)?);
    }
    Ok(())
}

fn export_plain() -> Result {
    let (context, options) = (context()?, flags("option").join(" "));
    for file in flags("file") {
        let text = String::from_utf8_lossy(&std::fs::read(&file)?).into_owned();
        if let Ok(program) =
            opencl3::program::Program::create_and_build_from_source(&context, &text, &options)
        {
            std::fs::write(file + ".bin", &program.get_binaries()?[0])?;
        }
    }
    Ok(())
}

/// A queue on one device.
pub fn queue(context: &Context, device: cl_device_id) -> Result<CommandQueue> {
    let own =
        context.devices().iter().find(|own| **own == device).ok_or("not the context's device")?;
    // SAFETY: the device is one of the context's.
    Ok(unsafe { CommandQueue::create(context, *own, 0) }?)
}

/// A buffer that holds a copy of `data`.
pub fn buffer<T: Copy>(context: &Context, data: &[T]) -> Result<Buffer<T>> {
    // SAFETY: the driver reads `data.len()` elements before the call returns, and writes none.
    Ok(unsafe {
        Buffer::create(
            context,
            CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
            data.len(),
            data.as_ptr().cast_mut().cast(),
        )
    }?)
}

/// The first `len` elements of a buffer.
pub fn read<T: Copy + Default>(
    queue: &CommandQueue,
    buffer: &Buffer<T>,
    len: usize,
) -> Result<Vec<T>> {
    let mut data = vec![T::default(); len];
    // SAFETY: the read blocks, so `data` outlives it.
    unsafe { queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut data, &[]) }?;
    Ok(data)
}

/// The first word that a kernel writes to its one buffer.
pub fn value(kernel: &Kernel, context: &Context, device: cl_device_id) -> Result<u32> {
    value_on(kernel, context, device, number("global").or(number("local")).unwrap_or(1))
}

fn value_on(
    kernel: &Kernel,
    context: &Context,
    device: cl_device_id,
    global: usize,
) -> Result<u32> {
    let (queue, out) = (queue(context, device)?, buffer(context, &[0u32; 16])?);
    let mut launch = ExecuteKernel::new(kernel);
    launch.set_global_work_size(global);
    number("local").map(|size| launch.set_local_work_size(size));
    // SAFETY: these kernels take one buffer, and write at its start.
    unsafe { launch.set_arg(&out).enqueue_nd_range(&queue) }?;
    Ok(read(&queue, &out, 1)?[0])
}

/// Every load, and with `--file` a plain build beside every fiftieth, must give 42.
fn crowd(program: &Program, context: &Context) -> Result {
    let (device, count) = (|| context.default_device(), number("count").unwrap_or(1));
    let text = flag("file").map(std::fs::read_to_string).transpose()?;
    let rounds = || {
        (0..count).try_for_each(|round| {
            let loaded = program.load(context)?;
            assert_eq!(loaded.origin(device()).unwrap().kind(), OriginKind::Embedded);
            assert_eq!(value(&loaded.kernel("k")?, context, device())?, 42);
            if let Some(text) = text.as_ref().filter(|_| round % 50 == 1) {
                let plain =
                    opencl3::program::Program::create_and_build_from_source(context, text, "")?;
                assert_eq!(value(&Kernel::create(&plain, "k")?, context, device())?, 42);
            }
            Result::Ok(())
        })
    };
    let threads = number("threads").unwrap_or(1);
    std::thread::scope(|scope| {
        let running: Vec<_> = (0..threads).map(|_| scope.spawn(rounds)).collect();
        running.into_iter().try_for_each(|thread| thread.join().unwrap())
    })?;
    println!("{} right", threads * count);
    Ok(())
}

/// `--count` rounds of context, load and drop. `--vary=N` gives `V` each of N values in turn.
fn rounds(programs: &[Program]) -> Result {
    let mut held = Vec::with_capacity(2);
    let count = number("count").unwrap_or(2);
    for round in 0..count {
        let (context, mut program) = (context()?, programs[round % programs.len()].clone());
        if let Some(values) = number("vary") {
            let value = (round + number("from").unwrap_or(0)) % values;
            println!("expect {value}");
            program = program.define("V", value);
        }
        let loaded = load(&program, &context)?;
        if flag("quiet").is_some() {
            drop(loaded.kernel("k")?)
        } else {
            report(&loaded, &context)?
        }
        drop((loaded, program));
        if round == 0 || round == count - 1 {
            // The thread that watches PoCL's folders lets go of one at its next tick.
            std::thread::sleep(std::time::Duration::from_millis(300));
            held.push(memory::in_use());
        }
    }
    println!("grew by {} bytes", held[held.len() - 1] - held[0]);
    Ok(())
}

struct Logger;

impl log::Log for Logger {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }
    fn log(&self, record: &log::Record<'_>) {
        println!("log {} {}: {}", record.level(), record.target(), record.args());
    }
    fn flush(&self) {}
}
