//! What `cargo build` does with errors, broken drivers and machines that have none.

use clkernel_tests::Driver::{self, *};
use clkernel_tests::{Fixture, Run, scratch};

#[test]
fn a_kernel_error_reads_like_rustcs_and_is_said_once() {
    let fixture = Fixture::new("building-error", "");
    fixture.write(
        "kernels/blur.cl",
        "kernel void k(global int *out, int width) {\n    int at = 1 + 2 * widht;\n}\n",
    );
    let expected = "   --> kernels/blur.cl:2:22\n    |\n  2 |     int at = 1 + 2 * widht;\n    |                      ^^^^^\n    = on every device: ";
    for driver in Driver::FIVE {
        fixture
            .cargo("build", &[driver])
            .fails()
            .times(1, "error: use of undeclared identifier 'widht'")
            .has(expected);
    }
    let all = fixture.cargo("build", &[Pocl3, Intel, Oclgrind]).fails();
    all.times(1, "undeclared identifier")
        .has("(PoCL 3")
        .has("(Intel 20")
        .has("no device compiles blur.cl")
        .has("CLKERNEL_DEVICES=none");

    fixture.cargo("build", &[Pocl3]).env("CLKERNEL_DEVICES", "none").ok().gave(0, 0);
    let at_run_time = fixture.executable().on(Oclgrind, "run").fails();
    at_run_time
        .has("blur.cl: the source does not build")
        .has("--> kernels/blur.cl:2:22")
        .has("kind=Build code=Some(-11) log=Some(");

    fixture
        .calls(".strictness(Strictness::Lenient)")
        .build(&[Oclgrind])
        .has("warning")
        .has("kernels/blur.cl:2:22");
    fixture.write("build.rs", r#"fn main() { println!("cargo:warning=got {:?}", clkernel_build::Build::new().try_compile().unwrap_err().to_string()) }"#);
    fixture.build(&[Oclgrind]).has("got \"error: use of undeclared");
}

#[test]
fn a_program_that_only_some_devices_compile_is_a_warning() {
    let fixture = Fixture::new("building-some", "");
    fixture.write("kernels/a.cl", "kernel void k(global uint *out) {\n#ifndef cl_khr_fp64\n#error needs double\n#endif\n*out = 42; }");
    fixture.build(&[Pocl3, Rusticl]).has("only 1 of 2 devices compile a.cl").has("kernels/a.cl:3");
    fixture.executable().on(Pocl3, "run").ok().has("= 42 Embedded");
    fixture
        .calls(".strictness(Strictness::Strict)")
        .cargo("build", &[Pocl3, Rusticl])
        .fails()
        .has("only 1 of 2")
        .gave(0, 0);
}

#[test]
fn a_broken_driver_costs_a_warning_and_its_own_binaries() {
    let faults = [
        ("crash-list", "crashed in clGetDeviceIDs"),
        ("crash-build", "crashed in clBuildProgram"),
        ("crash-load", "does not load again: the driver crashed"),
        ("hang-build", "hung in clBuildProgram"),
        ("refuse-create", "does not load again: clCreateProgramWithBinary"),
        ("refuse-build", "does not load again: clBuildProgram"),
        ("refuse-export", "CL_OUT_OF_RESOURCES"),
    ];
    for (fault, warning) in faults {
        let fixture = Fixture::new("building-faults", "");
        fixture.kernel("a.cl", "", "42");
        let build = || {
            fixture
                .cargo("build", &[Pocl3, Oclgrind])
                .faults(fault)
                .env("LAYER_ONLY", "Portable")
                .env("CLKERNEL_TIMEOUT", if fault == "hang-build" { "8" } else { "600" })
        };
        build().ok().has(warning);
        fixture.executable().on(Pocl3, "run").ok().has("= 42 Source");
        fixture.executable().on(Oclgrind, "run").ok().has("= 42 Embedded");
        if fault == "crash-build" {
            fixture.calls(".strictness(Strictness::Strict)");
            build().fails().has(warning).has("CLKERNEL_DEVICES=none");
            // A crash is not remembered.
            fixture.build(&[Pocl3, Oclgrind]);
            fixture.executable().on(Pocl3, "run").ok().has("= 42 Embedded");
        }
    }
}

#[test]
fn workers_do_not_run_the_users_main_or_speak_to_cargo() {
    let fixture = Fixture::new("building-workers", "");
    let runs = fixture.root.join("../runs");
    let main = format!(
        "use std::io::Write; fn main() {{
            std::fs::OpenOptions::new().append(true).create(true).open({runs:?}).unwrap().write_all(b\"x\").unwrap();
            clkernel_build::compile();
        }}"
    );
    fixture.write("build.rs", main).kernel("a.cl", "", "42").kernel("b.cl", "", "42");
    // With one job, cargo's jobserver has no token to spare.
    fixture.cargo("build", &[Pocl3]).arg("-j1").faults("chatter").ok().gave(2, 2);
    assert_eq!(std::fs::read_to_string(runs).unwrap(), "x");
    let directives = std::fs::read_to_string(fixture.out_dirs()[0].join("../output")).unwrap();
    assert!(directives.contains("rerun-if-changed") && !directives.contains("from_the_driver"));
}

#[test]
fn equal_devices_compile_once_and_kernels_are_created_before_the_export() {
    let fixture = Fixture::new("building-equal", "");
    fixture.kernel("a.cl", "", "42");
    let build = fixture.cargo("build", &[Pocl3]).env("POCL_DEVICES", "pthread pthread").ok();
    let kinds: Vec<&str> = build
        .calls
        .iter()
        .filter_map(|call| call.split(' ').next())
        .filter(|kind| !["alive", "took"].contains(kind))
        .collect();
    assert_eq!(kinds, ["source", "build", "kernel", "export", "binary", "build", "kernel"]);
}

#[test]
fn with_no_opencl_the_crate_builds_with_source_only() {
    let fixture = Fixture::new("building-nothing", "");
    fixture.kernel("a.cl", "", "42");
    let source_only = |build: Run| {
        build.ok().gave(0, 0).lacks("warning");
        fixture
            .executable()
            .on(Oclgrind, "run")
            .ok()
            .has("= 42 Source")
            .has("no binary is embedded");
    };
    source_only(fixture.cargo("build", &[]));
    source_only(fixture.cargo("build", &[Rusticl]).without("RUSTICL_ENABLE").without("LP_CL"));
    source_only(fixture.cargo("build", &[Oclgrind]).env("DOCS_RS", "1"));
    source_only(fixture.cargo("build", &[Pocl3]).env("CLKERNEL_DEVICES", "gpu"));
    // The dynamic loader stops at a file of the library's name that is no library.
    let folder = scratch();
    std::fs::write(folder.path().join("libOpenCL.so.1"), "").unwrap();
    source_only(fixture.cargo("build", &[Oclgrind]).env("LD_LIBRARY_PATH", folder.path()));

    // No second target need be installed: cargo tells a script of a cross-compile by TARGET alone.
    for (target, sources) in [("aarch64-unknown-linux-gnu", 0), ("x86_64-unknown-linux-gnu", 1)] {
        let run = fixture.script(folder.path(), &[Pocl3]);
        run.env("HOST", "x86_64-unknown-linux-gnu")
            .env("TARGET", target)
            .ok()
            .has("CLKERNEL_GENERATED")
            .gave(sources, sources);
    }
}

#[test]
fn settings_that_are_not_understood_are_reported_with_those_that_are() {
    let fixture = Fixture::new("building-settings", "");
    fixture.kernel("a.cl", "", "42");
    let build = |name, value| fixture.cargo("build", &[Pocl3, Oclgrind]).env(name, value);
    build("CLKERNEL_DEVICES", "gpus")
        .ok()
        .has("matches no device; use `all`, `none`, `gpu`, `cpu`")
        .has("Oclgrind Simulator");
    build("CLKERNEL_TIMEOUT", "soon").fails().has("use a number of seconds");
    build("CLKERNEL_LOG", "on").fails().has("use `1` or `0`");
    let chosen = build("CLKERNEL_DEVICES", "OCLGRIND").env("CLKERNEL_LOG", "1").ok();
    chosen.gave(1, 1).has("clkernel: a.cl on Oclgrind Simulator").has("compiled in");

    let mistakes = [
        (r#".dir("absent")"#, "cannot open the folder absent"),
        (r#".file("absent.cl")"#, "cannot read absent.cl"),
        (r#".dir("kernels").source("a.cl", "")"#, "two programs are named \"a.cl\""),
        (r#".program("b.cl", |p| p)"#, "matches no program; there are: a.cl"),
        (r#".define("A", "1\ncargo:rustc-cfg=x")"#, "must be one line"),
        (r#".option("-I kernels")"#, "`.include(path)`"),
        (".work_group_size([64, 0, 0])", "use 1 for a dimension"),
        (r#".target(Target::Amd("-o x".into()))"#, "is no AMD architecture"),
    ];
    for (calls, message) in mistakes {
        fixture.calls(calls).cargo("check", &[]).fails().has(message);
    }
}
