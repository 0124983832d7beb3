//! Build times, load times and sizes on real code bases.

use crate::{goal, median};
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

/// The least that these compiles could take on this machine's cores.
fn ideal(seconds: &[f64]) -> f64 {
    let cores = std::thread::available_parallelism().unwrap().get() as f64;
    seconds.iter().copied().fold(seconds.iter().sum::<f64>() / cores, f64::max)
}

pub fn darktable() {
    let mut fixture = suites::darktable("bench-darktable");
    darktable_builds(&mut fixture);
    fixture.set_release(true);
    let app = fixture.ship(&[Intel]);
    let loads = || app.on(Intel, "time --way=loads");
    let ratios = (0..3).map(|_| {
        let embedded = || load_times(loads(), "Embedded").iter().sum::<f64>();
        let before = [embedded(), embedded()];
        let source = load_times(loads().env("CLKERNEL_FORCE", "source"), "Source");
        let (total, embedded) = (
            source.iter().sum::<f64>(),
            median(before.into_iter().chain((0..3).map(|_| embedded()))),
        );
        println!(
            "loading all: {total:.1} s from source (ideal build {:.1} s), {:.0} ms embedded",
            ideal(&source),
            embedded * 1e3
        );
        total / embedded
    });
    let ratio = median(ratios);
    goal(
        "loading all is at least 60x faster than from source",
        format!("{ratio:.0}x"),
        ratio >= 60.0,
    );
}

/// Builds as a developer meets them: debug, with the Rust dependencies built already.
fn darktable_builds(fixture: &mut Fixture) {
    fixture.set_release(false);
    fixture.build(&[]);
    let clean = fixture.build(&[Intel]);
    // The driver's time is taken in this same build, where its compiles share the cores.
    let compiles: Vec<f64> = clean
        .gave(36, 36)
        .calls
        .iter()
        .filter_map(|call| call.strip_prefix("took ")?.parse().ok())
        .collect();
    let (seconds, ideal) = (clean.took.as_secs_f64(), ideal(&compiles));
    let figure = format!("{seconds:.1} s against {ideal:.1} s, {:.2}x", seconds / ideal);
    goal("a clean build takes at most 1.25x the ideal", figure, seconds <= 1.25 * ideal);
    let edit = fixture.edit("kernels/bloom.cl", "100.0f", "100.00f").build(&[Intel]);
    goal(
        "one edit is one compile",
        format!("{} in {:.1} s", edit.count("source"), edit.took.as_secs_f64()),
        edit.count("source") == 1,
    );

    let time =
        |run: &dyn Fn() -> Run| median((0..7).map(|_| run().ok().gave(0, 0).took.as_secs_f64()));
    let touch = time(&|| fixture.edit("kernels/common.h", "#", "#").cargo("build", &[Intel]));
    let rust = time(&|| fixture.edit("src/main.rs", "fn", "fn").cargo("build", &[Intel]));
    let out = scratch();
    let script =
        time(&|| fixture.script(out.path(), &[Intel]).env("CLKERNEL_STORE_DIR", fixture.store()));
    let share = |part: f64| format!("{part:.2} s, {:.1}%", 100.0 * part / seconds);
    println!(
        "a touch compiles nothing; all of cargo build: {}; the same for a touched Rust file: {}",
        share(touch),
        share(rust)
    );
    goal(
        "the script's run after a touch is under 2% of a clean build",
        share(script),
        script < 0.02 * seconds,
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
