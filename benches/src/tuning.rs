//! Our search of `tune.cl` beside Kernel Tuner's, each with the driver's cache empty.

use crate::goal;
use clkernel_tests::Driver::{self, Intel, Pocl7};
use clkernel_tests::{Run, scratch, suites, workspace};

const N: usize = 512;

/// The seconds and the setting on a search's last line.
fn search(run: Run) -> (f64, String) {
    let output = run.without("OPENCL_LAYERS").ok().stdout;
    output
        .lines()
        .filter(|line| line.contains("settings tried"))
        .for_each(|line| println!("  {line}"));
    let (seconds, setting) = output.lines().last().unwrap().split_once(' ').unwrap();
    (seconds.parse().unwrap(), setting.to_owned())
}

pub fn beside_kernel_tuner() {
    let app = suites::tuning("bench-tuning").ship(&[]);
    for (driver, prefix) in [(Intel, "intel"), (Pocl7, "pocl7")] {
        let python = Run::new(Driver::prefix("kernel-tuner").join("bin/python"), &[driver]);
        // Python has loaded an older one by the time that the driver asks for this library.
        let python = python.env("LD_PRELOAD", Driver::prefix(prefix).join("lib/libstdc++.so.6"));
        let (their_seconds, theirs) =
            search(python.arg(workspace().join("benches/tuning/theirs.py")).arg(N.to_string()));
        let (seconds, ours) = search(app.on(driver, &format!("{N} tune")).cache(scratch().path()));
        // Their winner is there twice, to show the noise.
        let compared = app.on(driver, &format!("{N} compare 16,1,1,16 {ours} {theirs} {theirs}"));
        let times = compared.without("OPENCL_LAYERS").ok().stdout;
        let times = Vec::from_iter(times.split_whitespace().map(|it| it.parse::<f64>().unwrap()));
        let [defaults, own, other, again] = times[..] else { panic!("{times:?}") };
        println!(
            "{driver:?}: the defaults {defaults} ms; ours, {ours}, {own} ms; theirs, {theirs}, {other} and {again} ms"
        );
        let ratio = own / other.max(again);
        goal(
            "our winner takes at most 1.05x the time of theirs",
            format!("{ratio:.2}x"),
            ratio <= 1.05,
        );
        let figure =
            format!("{seconds} s against {their_seconds} s, {:.2}x", seconds / their_seconds);
        goal("our search takes at most half the time", figure, seconds <= their_seconds / 2.0);
    }
}
