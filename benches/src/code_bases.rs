//! Build times, load times and sizes on real code bases.

use crate::goal;
use clkernel_tests::Driver::Intel;
use clkernel_tests::{Executable, Fixture, Run, files_in, scratch, suites};
use std::fs;

/// Each program's load time in seconds.
fn load_times(load: Run, origin: &str) -> Vec<f64> {
    let output = load.without("OPENCL_LAYERS").ok();
    output
        .times(36, origin)
        .stdout
        .lines()
        .map(|line| line.split(' ').next().unwrap().parse::<f64>().unwrap() / 1e3)
        .collect()
}

pub fn darktable() {
    let mut fixture = suites::darktable("bench-darktable");
    // The builds are timed as a developer meets them: debug, with the Rust dependencies built.
    fixture.set_release(false);
    fixture.build(&[]);
    let clean = fixture.build(&[Intel]);
    clean.gave(36, 36);
    let seconds = clean.took.as_secs_f64();
    let edit = fixture.edit("kernels/bloom.cl", "100.0f", "100.00f").build(&[Intel]);
    let touch = fixture.edit("kernels/common.h", "#", "#").build(&[Intel]);
    fixture.set_release(true);
    let app = fixture.ship(&[Intel]);

    let loads = || app.on(Intel, "time --way=loads");
    let from_source = load_times(loads().env("CLKERNEL_FORCE", "source"), "Source");
    let (total, longest) =
        (from_source.iter().sum::<f64>(), from_source.iter().copied().fold(0.0, f64::max));
    let mut totals: Vec<f64> =
        (0..5).map(|_| load_times(loads(), "Embedded").iter().sum()).collect();
    totals.sort_by(f64::total_cmp);
    let cores = std::thread::available_parallelism().unwrap().get();
    let ideal = longest.max(total / cores as f64);
    println!(
        "from source {total:.1} s, the longest {longest:.1} s; {cores} cores; clean build {seconds:.1} s; embedded {:.0} ms",
        totals[2] * 1e3
    );

    goal(
        "a clean build takes at most 1.25x the ideal",
        format!("{:.2}x", seconds / ideal),
        seconds <= 1.25 * ideal,
    );
    goal(
        "one edit is one compile",
        format!("{} in {:.1} s", edit.count("source"), edit.took.as_secs_f64()),
        edit.count("source") == 1,
    );
    let share = 100.0 * touch.took.as_secs_f64() / seconds;
    let figure =
        format!("{} in {:.2} s, {share:.1}%", touch.count("source"), touch.took.as_secs_f64());
    goal(
        "a touch is none, and under 2% of a clean build",
        figure,
        touch.count("source") == 0 && share < 2.0,
    );
    goal(
        "loading all is at least 60x faster than from source",
        format!("{:.0}x", total / totals[2]),
        total / totals[2] >= 60.0,
    );
}

/// The build script's seconds and peak megabytes, with an empty store.
fn script_cost(fixture: &Fixture) -> (f64, f64) {
    let out = scratch();
    let run = Run::new("/usr/bin/time", &[]).args(["-f", "peak %M"]).arg(fixture.script_path());
    let output = run.env("CARGO_MANIFEST_DIR", &fixture.root).env("OUT_DIR", out.path()).ok();
    let kilobytes: f64 = output.text.rsplit_once("peak ").unwrap().1.trim().parse().unwrap();
    (output.took.as_secs_f64(), kilobytes * 1024.0 / 1e6)
}

pub fn hashcat() {
    let megabytes = |app: &Executable| app.bytes().len() as f64 / 1e6;
    let empty = Fixture::new("bench-hashcat", ".source(\"a.cl\", \"\")").release().ship(&[]);
    let fixture = suites::hashcat("bench-hashcat", ".source_only()");
    fixture.build(&[]).lacks("warning");
    let app = fixture.executable();
    let (added, programs) =
        (megabytes(&app) - megabytes(&empty), app.on(Intel, "list").ok().stdout.lines().count());
    let (seconds, memory) = script_cost(&fixture);
    println!("{programs} programs: {seconds:.1} s, {memory:.0} MB");
    goal("adds under 4 MB to an executable", format!("{added:.2} MB"), added < 4.0);
    goal("the script stays under 500 MB", format!("{memory:.0} MB"), memory < 500.0);

    let is_program =
        |path: &std::path::PathBuf| path.file_name().unwrap().to_string_lossy().starts_with('m');
    for (index, path) in
        files_in(&fixture.root.join("kernels")).into_iter().filter(is_program).enumerate()
    {
        if index % 10 != 0 {
            fs::remove_file(path).unwrap();
        }
    }
    let (tenth_seconds, tenth_memory) = script_cost(&fixture);
    println!("a tenth of them: {tenth_seconds:.1} s, {tenth_memory:.0} MB");
    let (time, space) = (seconds / tenth_seconds, memory / tenth_memory);
    goal(
        "ten times the programs cost at most ten times as much",
        format!("{time:.1}x the time, {space:.1}x the memory"),
        time <= 10.0 && space <= 10.0,
    );
}
