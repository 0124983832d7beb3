//! What typed launches cost: for each launch, at start-up, and in a build.

use crate::{goal, median};
use clkernel_tests::Driver::{Intel, Pocl3, Pocl7};
use clkernel_tests::{Fixture, Run, scratch, suites};

pub fn launches() {
    let calls = r#".work_group_size([64, 1, 1]).program("step.cl", |step| step.bindings())"#;
    let (fixture, kernels) =
        (Fixture::new("bench-launches", calls).release(), include_str!("../launches/step.cl"));
    fixture.write("kernels/step.cl", kernels).write("kernels/plain.cl", kernels);
    fixture.write("src/main.rs", include_str!("../launches/main.rs"));
    fixture.edit(
        "Cargo.toml",
        "clkernel-runtime = {",
        "ocl = \"0.19\"\nclkernel-runtime = { features = [\"ocl\"],",
    );
    let app = fixture.ship(&[Pocl3, Pocl7, Intel]);
    for driver in [Pocl3, Pocl7, Intel] {
        let run = |command| {
            app.on(driver, command)
                .without("OPENCL_LAYERS")
                .env("CLKERNEL_FORCE", "binary")
                .ok()
                .stdout
        };
        let output = run("launches");
        for case in ["4 arguments, one value new: ", "16 arguments, all values new: "] {
            let rounds = output.lines().filter_map(|line| line.strip_prefix(case));
            let rounds: Vec<Vec<f64>> = rounds
                .map(|line| line.split(' ').map(|time| time.parse().unwrap()).collect())
                .collect();
            let [raw, typed, execute] =
                [0, 1, 2].map(|way| median(rounds.iter().map(|round| round[way])));
            let [to_raw, to_execute] =
                [0, 2].map(|way| median(rounds.iter().map(|round| round[1] / round[way])));
            println!(
                "{driver:?}, {case}raw {raw:.0} ns, typed {typed:.0} ns, ExecuteKernel {execute:.0} ns"
            );
            goal(
                "a typed launch costs at most 1.05x a raw one",
                format!("{to_raw:.3}x"),
                to_raw <= 1.05,
            );
            goal("and less than ExecuteKernel", format!("{to_execute:.3}x"), to_execute < 1.0);
            let ocl = median(rounds.iter().map(|round| round[3] / round[0]));
            goal("one with ocl's objects too", format!("{ocl:.3}x"), ocl <= 1.05);
        }
        let pairs: Vec<[f64; 2]> = (0..31)
            .map(|_| ["typed", "untyped"].map(|way| run(way).trim().parse().unwrap()))
            .collect();
        let [typed, untyped] = [0, 1].map(|way| median(pairs.iter().map(|pair| pair[way] / 1e3)));
        let figure = format!("{typed:.2} ms against {untyped:.2} ms, {:.2}x", typed / untyped);
        goal("a typed start takes at most 1.1x an untyped one", figure, typed <= 1.1 * untyped);
    }
}

/// The processor seconds of the build script with no device, and an empty store.
fn script_seconds(fixture: &Fixture) -> f64 {
    let once = |_| {
        let out = scratch();
        let run = Run::new("/usr/bin/time", &[]).args(["-f", "%U %S"]).arg(fixture.script_path());
        let run = run.env("CARGO_MANIFEST_DIR", &fixture.root).env("OUT_DIR", out.path());
        let output = run.env("CLKERNEL_DEVICES", "none").ok();
        output
            .text
            .lines()
            .last()
            .unwrap()
            .split(' ')
            .map(|part| part.parse::<f64>().unwrap())
            .sum()
    };
    median((0..5).map(once))
}

pub fn generating() {
    let mut fixture = suites::darktable("bench-bindings");
    fixture.set_release(false);
    fixture.build(&[]);
    let without = script_seconds(&fixture);
    let clean = fixture.build(&[Intel]).took.as_secs_f64();
    fixture.edit("build.rs", ".compile()", ".bindings().compile()").build(&[]);
    let seconds = script_seconds(&fixture) - without;
    let figure = format!("{seconds:.2} s of {clean:.1} s, {:.1}%", 100.0 * seconds / clean);
    goal(
        "generating darktable's bindings takes at most a tenth of its clean build",
        figure,
        seconds <= clean / 10.0,
    );
}

/// rustc's time for the bindings with every constant, and with the modules `consts` emptied.
pub fn constants() {
    let mut darktable = suites::darktable("bench-constants");
    darktable.set_release(false);
    darktable.edit("build.rs", ".compile()", ".bindings().compile()");
    for (name, fixture) in [
        ("darktable", darktable),
        ("a tenth of hashcat", suites::tenth_of_hashcat("bench-constants-2")),
    ] {
        suites::name_every_constant(&fixture);
        let main = "mod all { clkernel_runtime::bindings!(); }\nfn main() {}";
        let verbose = fixture.write("src/main.rs", main).cargo("build", &[]).arg("-vv").ok().text;
        let command =
            verbose.lines().rfind(|line| line.contains("--crate-name bench_constants")).unwrap();
        let command = command.trim().trim_start_matches("Running `").trim_end_matches('`');
        let file = fixture.out_dirs()[0].join("clkernel-bindings/all.rs");
        let with = std::fs::read_to_string(&file).unwrap();
        let is_constant = |line: &&str| {
            line.trim_start().starts_with("pub const ")
                && !line.contains("Self")
                && line.ends_with(';')
        };
        let mut without = Vec::new();
        for line in with.lines() {
            if is_constant(&line) {
                while without.pop_if(|it: &mut &str| it.trim_start().starts_with("///")).is_some() {
                }
            } else {
                without.push(line);
            }
        }
        let without = without.join("\n");
        let seconds = |text: &str| {
            std::fs::write(&file, text).unwrap();
            Run::new("sh", &[])
                .args(["-c", command])
                .in_folder(&fixture.root)
                .ok()
                .took
                .as_secs_f64()
        };
        let ratio = median((0..3).map(|_| seconds(&with) / seconds(&without)));
        let figure =
            format!("{ratio:.2}x with {} constants", with.lines().filter(is_constant).count());
        goal(
            &format!("constants add at most 30% to rustc's time for {name}"),
            figure,
            ratio <= 1.3,
        );
    }
}
