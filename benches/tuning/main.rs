//! `N tune` searches `tune.cl`, and `N all` tries every setting in turn. Both end with a line of
//! their seconds and their best setting. `N compare SETTING...` prints each one's milliseconds,
//! measured in turns. A setting is `SIDE,ROWS,COLUMNS,DEPTH`.

use clkernel_runtime::opencl3::kernel::ExecuteKernel;
use clkernel_runtime::{Loaded, Trial, program};
use std::time::{Duration, Instant};

const NAMES: [&str; 4] = ["SIDE", "ROWS", "COLUMNS", "DEPTH"];

fn main() -> probe::Result {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let (n, context) = (arguments[0].parse::<usize>()?, probe::context()?);
    let (device, program) = (context.default_device(), program!("tune.cl").define("N", n));
    let (queue, mut host) =
        (probe::queue(&context, device)?, Vec::from_iter((0..n * n).map(|i| (i % 7) as f32)));
    let (input, mut output) = (probe::buffer(&context, &host)?, probe::buffer(&context, &host)?);
    let mut run = |loaded: &Loaded| -> probe::Result<(Duration, u32)> {
        let (defines, kernel) = (loaded.defines(device).unwrap(), loaded.kernel("multiply")?);
        let [side, rows, columns, _] = NAMES.map(|name| defines[name].parse::<usize>().unwrap());
        let mut launch = ExecuteKernel::new(&kernel);
        launch.set_global_work_sizes(&[n / columns, n / rows]).set_local_work_sizes(&[side, side]);
        // SAFETY: each buffer holds n * n floats, and the read blocks.
        unsafe {
            queue.enqueue_fill_buffer(&mut output, &[0.0], 0, 4 * n * n, &[])?.wait()?;
            let started = Instant::now();
            launch
                .set_arg(&output)
                .set_arg(&input)
                .set_arg(&input)
                .enqueue_nd_range(&queue)?
                .wait()?;
            let time = started.elapsed();
            queue.enqueue_read_buffer(&output, 1, 0, &mut host, &[])?;
            Ok((
                time,
                host.iter()
                    .zip(1_u32..)
                    .fold(0, |sum: u32, (it, at)| sum.wrapping_add(it.to_bits().wrapping_mul(at))),
            ))
        }
    };
    let load = |setting: &str| {
        NAMES
            .iter()
            .zip(setting.split(','))
            .fold(program.clone(), |it, (name, value)| it.define(name, value))
            .load(&context)
    };
    let started = Instant::now();
    let best = match arguments[1].as_str() {
        "tune" => {
            let report = program
                .tune(&context, |it| run(it).map(|(time, sum)| Trial::new(time).result(sum)))?;
            println!("{report}");
            Vec::from_iter(report.rows()[0].values.iter().map(|it| &*it.1)).join(",")
        }
        "all" => {
            let mut times = Vec::new();
            for at in 0..144 {
                let setting = format!(
                    "{},{},{},{}",
                    8 << (at % 3),
                    1 << (at / 3 % 4),
                    1 << (at / 12 % 4),
                    8 << (at / 48)
                );
                let Ok(loaded) = load(&setting) else { continue };
                if let Ok(runs) = (0..3).map(|_| run(&loaded)).collect::<probe::Result<Vec<_>>>() {
                    let time = runs.iter().min().unwrap().0;
                    println!("{setting} {time:.2?}");
                    times.push((time, setting));
                }
            }
            times.into_iter().min().ok_or("no setting runs")?.1
        }
        _ => {
            let loaded = arguments[2..].iter().map(|it| load(it)).collect::<Result<Vec<_>, _>>()?;
            let mut times = vec![Vec::new(); loaded.len()];
            for at in (0..31).flat_map(|_| 0..loaded.len()) {
                times[at].push(run(&loaded[at])?.0.as_secs_f64() * 1e3);
            }
            println!(
                "{}",
                Vec::from_iter(times.into_iter().map(|it| format!("{:.3}", probe::median(it))))
                    .join(" ")
            );
            return Ok(());
        }
    };
    println!("{:.2} {best}", started.elapsed().as_secs_f64());
    Ok(())
}
