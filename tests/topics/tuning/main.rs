//! `tune` searches, and then loads as any other command does. The launches and their results are
//! real. The times are made up, so that the winner is known: `A=4 B=2`, or `--best=A,B`.

mod a {
    clkernel_runtime::bindings!("a.cl");
}

use clkernel_runtime::opencl3::context::Context;
use clkernel_runtime::{Grid, Loaded, Trial};
use std::time::Duration;

fn flag(name: &str) -> Option<String> {
    std::env::args().find_map(|it| Some(it.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
}

/// The result, and the setting as the kernel has it.
fn launch(loaded: &Loaded, context: &Context, local: usize) -> probe::Result<Vec<u32>> {
    let (queue, mut out) =
        (probe::queue(context, context.default_device())?, probe::buffer(context, &[0; 3])?);
    let kernels = a::Kernels::try_from(loaded.clone())?;
    // SAFETY: the kernel writes three words.
    unsafe { kernels.k(&queue, Grid::new([local]).local([local]), &mut out) }?;
    probe::read(&queue, &out, 3)
}

fn main() -> probe::Result {
    let (context, mut program, mut trials) = (probe::context()?, a::program(), 0);
    if let Some((name, value)) = flag("--define").as_ref().and_then(|it| it.split_once('=')) {
        program = program.define(name, value);
    }
    let device = context.default_device();
    let trial = |loaded: &Loaded| -> probe::Result<Trial> {
        let defines = loaded.defines(device).unwrap();
        let setting = format!("{},{}", defines["A"], defines["B"]);
        println!("trial {setting}");
        trials += 1;
        if flag("--abort-at") == Some(setting.clone())
            || flag("--abort-after") == Some(trials.to_string())
        {
            std::process::abort();
        }
        let out = launch(loaded, &context, if defines["A"] == "5" { 1 << 20 } else { 1 })?;
        assert_eq!(format!("{},{}", out[1], out[2]), setting);
        let is_best = setting == flag("--best").unwrap_or("4,2".into());
        let millis = if out[1] == 2 {
            1
        } else if is_best {
            10
        } else {
            100 - 10 * out[1] - out[2]
        };
        Ok(Trial::new(Duration::from_millis(millis.into())).result(out[0]))
    };
    if std::env::args().any(|it| it == "tune") {
        let budget =
            flag("--budget").map_or(Duration::MAX, |it| Duration::from_secs(it.parse().unwrap()));
        println!("{}", program.tuner().budget(budget).tune(&context, trial)?);
    }
    let loaded = program.load(&context)?;
    let (origin, defines) = (loaded.origin(device).unwrap(), loaded.defines(device).unwrap());
    let out = launch(&loaded, &context, 1)?;
    assert_eq!(
        [out[1].to_string(), out[2].to_string()],
        ["A", "B"].map(|name| defines[name].clone())
    );
    println!("= {out:?} {:?} {}: {origin}", origin.kind(), origin.is_tuned());
    Ok(())
}
