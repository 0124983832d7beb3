//! What ten times the input costs, in processor time and peak memory, and how soon a refusal comes.
//!
//! There is no device and no clang, so the figures are our own and rustc's.

use crate::goal;
use clkernel_tests::{Fixture, Output, Run, fixtures_folder, scratch};
use std::fs;

const MAX_RATIO: f64 = 15.0;
/// GNU time counts in hundredths of a second.
const RESOLUTION: f64 = 0.01;
const TIME: &str = "/usr/bin/time";
const FORMAT: &str = "\ncost %U %S %M";
const CALLS: &str = r#".program("*", |p| (0..std::env::var("VARIANTS").map_or(0, |n| n.parse().unwrap()))
    .fold(p, |p, n: u32| p.variant([("N", n)])))"#;
/// Makes the macro `X` decide an include, so that the walk must follow it.
const USES_X: &str = "#if X\n#include \"x.h\"\n#endif";

/// Writes the kernels for a size, and returns the number of variants.
type Shape = fn(&Fixture, usize) -> usize;

/// Seconds and megabytes.
type Cost = (f64, f64);

fn cost_in(text: &str) -> Cost {
    let figures = text.rsplit_once("cost ").unwrap().1.split_whitespace();
    let figures: Vec<f64> = figures.take(3).map(|figure| figure.parse().unwrap()).collect();
    ((figures[0] + figures[1]).max(RESOLUTION), figures[2] / 1024.0)
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

fn one_program(fixture: &Fixture, before: String) -> usize {
    fixture.write("kernels/x.h", "").kernel("a.cl", &before, "1");
    0
}

fn programs(fixture: &Fixture, count: usize, before: &str) -> usize {
    for index in 0..count {
        fixture.kernel(&format!("p{index}.cl"), before, &index.to_string());
    }
    0
}

fn long_header(fixture: &Fixture) -> &'static str {
    let text = lines(1000, |n| format!("#if LEVEL > {n}\n#define M{n} {n}\n#endif"));
    fixture.write("kernels/long.h", text);
    "#include \"long.h\""
}

const SHAPES: [(&str, usize, Shape); 8] = [
    ("programs", 300, |fixture, count| programs(fixture, count, "")),
    ("programs that share a 3,000-line header", 100, |fixture, count| {
        programs(fixture, count, long_header(fixture))
    }),
    ("variants", 1000, |fixture, count| one_program(fixture, String::new()) + count),
    ("variants with a 3,000-line header", 100, |fixture, count| {
        one_program(fixture, long_header(fixture).to_owned()) + count
    }),
    ("headers", 300, |fixture, count| {
        for index in 0..count {
            fixture.write(format!("kernels/h{index}.h"), format!("#pragma once\n#define H{index}"));
        }
        one_program(fixture, lines(count, |index| format!("#include \"h{index}.h\"")))
    }),
    ("headers that each include the three before under #ifdef", 18, |fixture, count| {
        for index in 0..count {
            let earlier = lines(index.min(3), |back| {
                format!("#ifdef USE_{0}\n#include \"h{0}.h\"\n#endif", index - 1 - back)
            });
            fixture.write(
                format!("kernels/h{index}.h"),
                format!("#ifndef H{index}\n#define H{index}\n{earlier}#endif"),
            );
        }
        one_program(fixture, format!("#include \"h{}.h\"", count - 1))
    }),
    ("#elif arms", 1000, |fixture, count| {
        let arms = lines(count, |index| format!("#elif defined A_{index}\n#define X {index}"));
        one_program(fixture, format!("#if 0\n{arms}#endif\n{USES_X}"))
    }),
    ("#if blocks that define one macro", 1000, |fixture, count| {
        one_program(
            fixture,
            lines(count, |index| format!("#if B == {index}\n#define X {index}\n#endif")) + USES_X,
        )
    }),
];

const PAST_A_LIMIT: [(&str, Shape); 4] = [
    ("a header that includes itself twice", |fixture, _| {
        fixture.write("kernels/self.h", "#include \"self.h\"\n#include \"self.h\"");
        one_program(fixture, "#include \"self.h\"".to_owned())
    }),
    ("headers that double 40 times", |fixture, _| {
        for index in 0..40 {
            fixture.write(
                format!("kernels/h{index}.h"),
                format!("#include \"h{}.h\"\n", index + 1).repeat(2),
            );
        }
        one_program(fixture.write("kernels/h40.h", "// the end"), "#include \"h0.h\"".to_owned())
    }),
    ("an include under 5,000 nested conditions", |fixture, _| {
        one_program(
            fixture,
            "#ifdef A\n".repeat(5000) + "#include \"x.h\"\n" + &"#endif\n".repeat(5000),
        )
    }),
    ("a file of 100 MiB", |fixture, _| one_program(fixture, "// a line of 16\n".repeat(100 << 16))),
];

fn lay_out(fixture: &Fixture, shape: Shape, size: usize) -> usize {
    let _ = fs::remove_dir_all(fixture.root.join("kernels"));
    shape(fixture, size)
}

/// The build script alone, with an empty store.
fn script(fixture: &Fixture, variants: usize) -> Output {
    let out = scratch();
    let run = Run::new(TIME, &[]).args(["-f", FORMAT]).arg(fixture.script_path());
    let run = run.env("CARGO_MANIFEST_DIR", &fixture.root).env("OUT_DIR", out.path());
    let run = run.env("CLKERNEL_DEVICES", "none").env("CLKERNEL_CLANG", "none");
    run.env("VARIANTS", variants.to_string()).output()
}

/// rustc on the crate, in which each program is named `sites` times.
fn rustc(fixture: &Fixture, count: usize, sites: usize) -> Cost {
    lay_out(fixture, SHAPES[0].2, count);
    let uses = lines(count * sites, |site| {
        format!("clkernel_runtime::program!(\"p{}.cl\"),", site % count)
    });
    let main = format!(
        "static ALL: &[clkernel_runtime::Program] = &[\n{uses}];\nfn main() {{ println!(\"{{ALL:?}}\") }}"
    );
    let (wrapper, report) = (fixtures_folder().join("timed-rustc"), fixture.root.join("../cost"));
    fs::write(&wrapper, format!("#!/bin/sh\nexec {TIME} -o \"$COST\" -f '{FORMAT}' \"$@\"\n"))
        .unwrap();
    fs::set_permissions(&wrapper, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let build = fixture.write("src/main.rs", main).cargo("build", &[]);
    build
        .env("RUSTC_WORKSPACE_WRAPPER", wrapper)
        .env("COST", &report)
        .env("CLKERNEL_CLANG", "none")
        .ok();
    cost_in(&fs::read_to_string(report).unwrap())
}

fn compare(what: &str, size: usize, cost: impl Fn(usize) -> Cost) {
    let (small, large) = (cost(size), cost(10 * size));
    let (time, memory) = (large.0 / small.0, large.1 / small.1);
    let figure = format!(
        "{:.2} s to {:.2} s ({time:.1}x), {:.0} MB to {:.0} MB ({memory:.1}x)",
        small.0, large.0, small.1, large.1
    );
    goal(&format!("{size} to {} {what}", 10 * size), figure, time.max(memory) <= MAX_RATIO);
}

pub fn tenfold() {
    println!("ten times the input costs at most {MAX_RATIO} times the time and the memory");
    let fixture = Fixture::new("bench-growth", CALLS);
    fixture.kernel("a.cl", "", "1").build(&[]);
    for (what, size, shape) in SHAPES {
        compare(what, size, |size| {
            let run = script(&fixture, lay_out(&fixture, shape, size));
            assert_eq!(run.code, Some(0), "{}", run.text);
            cost_in(&run.lacks("cargo:warning").text)
        });
    }
    for (what, shape) in PAST_A_LIMIT {
        let run = script(&fixture, lay_out(&fixture, shape, 0));
        let (seconds, is_refused) = (cost_in(&run.text).0, run.text.contains("error: "));
        goal(
            &format!("{what}: refused within 2 s"),
            format!("{seconds:.2} s"),
            is_refused && seconds < 2.0,
        );
    }
    compare("programs, each named once, in rustc", 100, |count| rustc(&fixture, count, 1));
    compare("call sites of 50 programs, in rustc", 100, |sites| rustc(&fixture, 50, sites / 50));
}
