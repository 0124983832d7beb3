//! The benchmarks' stopwatch. It is in the fixture's executable so that it also runs on a machine
//! with no cargo.
//!
//! `time --way=W` measures once, in this process. `compare --ways=A,B [--runs=N]` measures each way
//! in fresh processes, taking turns, and prints `WAY MILLISECONDS ORIGIN` with the median.
//!
//! | Way | What is loaded | The driver's own cache |
//! |---|---|---|
//! | `clkernel` | whatever `load` chooses | empty |
//! | `source`, `warm` | `mix.cl`, by hand | empty; warm |
//! | `best`, `plain` | the binary in the file `--best=FILE` or `--plain=FILE`, by hand | empty |
//! | `first`, `second` | `load`, with the run-time cache on | empty; as the first start left it |

use crate::{Result, buffer, flag, median, number, queue};
use clkernel_runtime::Program;
use clkernel_runtime::opencl3::{self, context::Context, kernel::ExecuteKernel, kernel::Kernel};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

const MIX: &str = include_str!("../../../benches/mix.cl");

/// From the start of the load until each of `mix.cl`'s kernels has finished one launch.
pub fn time(programs: &[Program], context: &Context) -> Result {
    let way = flag("way").unwrap_or_default();
    let device = context.default_device();
    if way == "loads" {
        return time_loads(programs, context);
    }
    let queue = queue(context, device)?;
    let (out, input) =
        (buffer(context, &[0u32; 1024])?, buffer(context, &(0..1024).collect::<Vec<u32>>())?);
    let binary = flag(&way).filter(|_| ["best", "plain"].contains(&&*way));
    let binary = binary.map(std::fs::read).transpose()?;
    let names = (0..8).map(|index| format!("k{index}"));
    // A slow driver start-up must not leave threads running into the measurement.
    queue.finish()?;

    let started = Instant::now();
    let (mut origin, mut loaded, mut by_hand) = ("by-hand".to_owned(), None, None);
    let kernels: Vec<Kernel> = if way == "clkernel" {
        let loaded = loaded.insert(programs[0].load(context)?);
        names.map(|name| loaded.kernel(&name)).collect::<std::result::Result<_, _>>()?
    } else {
        let program = by_hand.insert(match &binary {
            Some(binary) => {
                opencl3::program::Program::create_and_build_from_binary(context, &[binary], "")?
            }
            None => opencl3::program::Program::create_and_build_from_source(context, MIX, "")?,
        });
        names.map(|name| Kernel::create(program, &name)).collect::<std::result::Result<_, _>>()?
    };
    for kernel in &kernels {
        let mut launch = ExecuteKernel::new(kernel);
        number("local").map(|size| launch.set_local_work_size(size));
        number("offset").map(|offset| launch.set_global_work_offset(offset));
        launch.set_global_work_size(number("global").unwrap_or(1024));
        // SAFETY: each kernel takes these two buffers, which have an element for each work-item.
        unsafe { launch.set_arg(&out).set_arg(&input).enqueue_nd_range(&queue) }?;
    }
    queue.finish()?;
    let millis = started.elapsed().as_secs_f64() * 1e3;

    if let Some(found) = loaded.as_ref().and_then(|loaded| loaded.origin(device)) {
        origin = format!("{:?}", found.kind());
    }
    let sum = crate::read(&queue, &out, 1024)?.into_iter().fold(0u32, u32::wrapping_add);
    println!("{millis} {origin} {sum}");
    Ok(())
}

/// Loads each program in turn, with `--kernels` creates those too, and prints each one's milliseconds.
fn time_loads(programs: &[Program], context: &Context) -> Result {
    for program in programs {
        let started = Instant::now();
        let loaded = program.load(context)?;
        if flag("kernels").is_some() {
            let kernels = opencl3::kernel::create_kernels_in_program(loaded.as_raw())
                .map_err(|code| code.to_string())?;
            kernels.into_iter().map(Kernel::new).for_each(drop);
        }
        let millis = started.elapsed().as_secs_f64() * 1e3;
        println!(
            "{millis} {:?} {}",
            loaded.origin(context.default_device()).ok_or("no origin")?.kind(),
            program.name()
        );
    }
    Ok(())
}

pub fn compare() -> Result {
    let ways = flag("ways").ok_or("--ways is missing")?;
    let ways: Vec<&str> = ways.split(',').collect();
    let mut samples = vec![Vec::new(); ways.len()];
    let (folder, mut sums) =
        (std::env::temp_dir().join(format!("clkernel-bench-{}", std::process::id())), Vec::new());
    for run in 0..number("runs").unwrap_or(5) {
        for (way, samples) in ways.iter().zip(&mut samples) {
            // A compile is long enough to be steady, and too long to repeat as often.
            if run >= number("slow-runs").unwrap_or(usize::MAX) && ["source", "first"].contains(way)
            {
                continue;
            }
            let (millis, origin, sum) = sample(way, &folder)?;
            samples.push((millis, origin));
            sums.push(sum);
        }
    }
    std::fs::remove_dir_all(&folder)?;
    if sums.iter().any(|sum| *sum != sums[0]) {
        return Err(format!("the ways give different results: {sums:?}").into());
    }
    for (way, samples) in ways.into_iter().zip(samples) {
        let millis = median(samples.iter().map(|(millis, _)| *millis));
        let (_, origin) = samples.iter().find(|sample| sample.0 == millis).ok_or("no sample")?;
        println!("{way} {millis:.2} {origin}");
    }
    Ok(())
}

/// One fresh process. `warm` follows `source`, and `second` follows `first`, in their caches.
fn sample(way: &str, folder: &Path) -> Result<(f64, String, String)> {
    let (inner, cache, is_fresh) = match way {
        "warm" => ("source", "source", false),
        "first" => ("clkernel", "first", true),
        "second" => ("clkernel", "first", false),
        way => (way, way, true),
    };
    let cache = folder.join(cache);
    if is_fresh {
        let _ = std::fs::remove_dir_all(&cache);
        std::fs::create_dir_all(&cache)?;
    }
    // `--embedded=EXE` adds the way `embedded`: `clkernel` in another executable.
    let other = flag("embedded").filter(|_| way == "embedded");
    let mut command =
        Command::new(other.clone().map_or_else(std::env::current_exe, |path| Ok(path.into()))?);
    command
        .arg("time")
        .arg(format!("--way={}", if other.is_some() { "clkernel" } else { inner }))
        .args(std::env::args().filter(|word| word.starts_with("--") && !word.starts_with("--way")));
    command.env("XDG_CACHE_HOME", &cache).env("CUDA_CACHE_PATH", &cache);
    let on = if flag("cache-always").is_some() { "always" } else { "on" };
    command.env("CLKERNEL_CACHE", if ["first", "second"].contains(&way) { on } else { "off" });
    if let Some(count) = number("crowd").filter(|_| way == "first") {
        crowd(&cache.join("clkernel"), count)?;
    }
    let output = command.output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    match text.split_whitespace().collect::<Vec<_>>()[..] {
        [millis, origin, sum] => Ok((millis.parse()?, origin.to_owned(), sum.to_owned())),
        _ => Err(format!("{way} failed: {}", String::from_utf8_lossy(&output.stderr)).into()),
    }
}

/// Fills a run-time cache with other entries' files.
fn crowd(dir: &Path, count: usize) -> Result {
    use std::os::unix::fs::DirBuilderExt;
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(dir)?;
    let filler = [&b"\x89clkrnl\n"[..], &[0; 4000]].concat();
    let write = |index| std::fs::write(dir.join(format!("{index:064x}.clkcache")), &filler);
    Ok((0..count).try_for_each(write)?)
}
