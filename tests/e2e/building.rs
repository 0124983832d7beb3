//! What `cargo build` does with errors, broken drivers and machines that have none.

mod checking;
mod said;

pub use said::said;

use clkernel_tests::Driver::{self, *};
use clkernel_tests::{Fixture, Run, scratch};
use expect_test::expect;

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
    expect![[r#"
        error: use of undeclared identifier 'widht'; did you mean 'width'?
         --> kernels/blur.cl:2:22
          |
        2 |     int at = 1 + 2 * widht;
          |                      ^^^^^
          = on every device: [cpu] (PoCL 3.1+debian), [cpu] (Intel [version]), Oclgrind Simulator (Oclgrind 21.10)

        note: 'width' declared here
         --> kernels/blur.cl:1:36
          |
        1 | kernel void k(global int *out, int width) {
          |                                    ^^^^^

        error: no device compiles blur.cl
          = help: if this machine's driver is at fault, CLKERNEL_DEVICES=none builds without it
    "#]].assert_eq(&said(&all));

    fixture.cargo("build", &[Pocl3]).env("CLKERNEL_DEVICES", "none").ok().gave(0, 0);
    expect![[r#"
        1 error generated.
        error: blur.cl: the source does not build on Oclgrind Simulator (Oclgrind 21.10): clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE (-11)
        error: use of undeclared identifier 'widht'; did you mean 'width'?
         --> kernels/blur.cl:2:22
          |
        2 |     int at = 1 + 2 * widht;
          |                      ^^^^^
        note: 'width' declared here
         --> kernels/blur.cl:1:36
          |
        1 | kernel void k(global int *out, int width) {
          |                                    ^^^^^
        note: no binary was used on Oclgrind Simulator: no binary is embedded; the cache is off
        kind=Build code=Some(-11) log=Some("input.cl:4:22: error: use of undeclared identifier 'widht'; did you mean 'width'?\n  int at = 1 + 2 * widht;\n  ^~~~~\n  width\ninput.cl:3:36: note: 'width' declared here\nkernel void k(global int *out, int width) {\n  ^")
    "#]].assert_eq(&fixture.executable().on(Oclgrind, "run").fails().snapshot());

    let lenient = fixture.calls(".strictness(Strictness::Lenient)").build(&[Oclgrind]);
    expect![[r#"
        ~ error: use of undeclared identifier 'widht'; did you mean 'width'?
        ~  --> kernels/blur.cl:2:22
        ~   |
        ~ 2 |     int at = 1 + 2 * widht;
        ~   |                      ^^^^^
        ~  = on every device: Oclgrind Simulator (Oclgrind 21.10)
        ~ note: 'width' declared here
        ~  --> kernels/blur.cl:1:36
        ~   |
        ~ 1 | kernel void k(global int *out, int width) {
        ~   |                                    ^^^^^
        ~ no device compiles blur.cl
    "#]]
    .assert_eq(&said(&lenient));
    let main = r#"fn main() {
        let it = clkernel_build::Build::new().try_compile().unwrap_err();
        println!("cargo:warning={:?}", (it.kind(), it.program(), it.file(), it.line(), it.column()));
        println!("cargo:warning={}", it.to_string().lines().next().unwrap());
    }"#;
    expect![[r#"
        ~ (Compile, Some("blur.cl"), Some("kernels/blur.cl"), Some(2), Some(22))
        ~ error: use of undeclared identifier 'widht'; did you mean 'width'?
    "#]]
    .assert_eq(&said(&fixture.write("build.rs", main).build(&[Oclgrind])));
}

#[test]
fn a_program_that_only_some_devices_compile_is_a_warning() {
    let fixture = Fixture::new("building-some", "");
    fixture.write("kernels/a.cl", "kernel void k(global uint *out) {\n#ifndef cl_khr_fp64\n#error needs double\n#endif\n*out = 42; }");
    expect![[r#"
        ~ error: needs double
        ~  --> kernels/a.cl:3:2
        ~   |
        ~ 3 | #error needs double
        ~   |  ^^^^^
        ~  = on llvmpipe (rusticl 22.3.6)
        ~ only 1 of 2 devices compile a.cl
    "#]]
    .assert_eq(&said(&fixture.build(&[Pocl3, Rusticl])));
    fixture.executable().on(Pocl3, "run").ok().has("= 42 Embedded");
    let strict = fixture.calls(".strictness(Strictness::Strict)").cargo("build", &[Pocl3, Rusticl]);
    expect![[r#"
        error: needs double
         --> kernels/a.cl:3:2
          |
        3 | #error needs double
          |  ^^^^^
          = on llvmpipe (rusticl 22.3.6)

        error: only 1 of 2 devices compile a.cl
          = help: if this machine's driver is at fault, CLKERNEL_DEVICES=none builds without it
    "#]]
    .assert_eq(&said(strict.fails().gave(0, 0)));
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
            .reads(expect![[r#"
                a.cl = 42 Source: built from source in [time] (no binary is embedded; the cache is off)
            "#]]);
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
    let builds = [
        build("CLKERNEL_DEVICES", "gpus").ok(),
        build("CLKERNEL_TIMEOUT", "soon").fails(),
        build("CLKERNEL_LOG", "on").fails(),
        build("CLKERNEL_DEVICES", "OCLGRIND").env("CLKERNEL_LOG", "1").ok(),
    ];
    builds[3].gave(1, 1);
    expect![[r#"
        ~ CLKERNEL_DEVICES="gpus" matches no device; use `all`, `none`, `gpu`, `cpu`, or part of a platform's or device's name ([cpu] (PoCL 3.1+debian), Oclgrind Simulator (Oclgrind 21.10))
        error: CLKERNEL_TIMEOUT="soon" is not understood; use a number of seconds above 0, such as 600
        error: CLKERNEL_LOG="on" is not understood; use `1` or `0`
        ~ clkernel: a.cl on Oclgrind Simulator (Oclgrind 21.10): compiled in [time] ([size])
    "#]].assert_eq(&builds.each_ref().map(said).concat());

    let mistakes = [
        r#".dir("absent")"#,
        r#".file("absent.cl")"#,
        r#".dir("kernels").source("a.cl", "")"#,
        r#".program("b.cl", |p| p)"#,
        r#".define("A", "1\ncargo:rustc-cfg=x")"#,
        r#".option("-I kernels")"#,
        ".work_group_size([64, 0, 0])",
        r#".target(Target::Amd("-o x".into()))"#,
        r#".requires("cl_khr_fp16 cl_khr_fp64")"#,
        r#".defines_for(|_| [("1A", 1)])"#,
    ];
    let errors = mistakes.map(|calls| said(&fixture.calls(calls).cargo("check", &[]).fails()));
    expect![[r#"
        error: cannot open the folder absent: No such file or directory (os error 2)
        error: cannot read absent.cl: No such file or directory (os error 2)
        error: two programs are named "a.cl": <build.rs>/a.cl and kernels/a.cl; rename or `.exclude` one
        error: `.program("b.cl", ..)` matches no program; there are: a.cl
        error: a.cl: define "A": the value "1\ncargo:rustc-cfg=x" must be one line, with no NUL, unclosed comment or final backslash
        error: a.cl: option "-I kernels": the driver may not read files, because no key would cover them; name header folders with `.include(path)` in build.rs
        error: a.cl: the work-group size [64, 0, 0] is not valid; use 1 for a dimension that a launch lacks
        error: "-o x" is no AMD GPU; write it like "gfx1030", "gfx90a:xnack-", "rdna3" or "all"
        error: a.cl: "cl_khr_fp16 cl_khr_fp64" is no extension's name; write it like "cl_khr_fp16", one for each `.requires`
        error: a.cl: define "1A": the name must be a C identifier, such as `TILE` or `SQUARE(x)`
    "#]].assert_eq(&errors.concat());
}

#[test]
fn the_log_says_why_there_is_no_device() {
    let fixture = Fixture::new("building-absence", "");
    fixture.kernel("a.cl", "", "42");
    let build = || fixture.cargo("build", &[Rusticl]).without("RUSTICL_ENABLE").without("LP_CL");
    build().arg("-vv").ok().has("] clkernel: no device: the driver rusticl has no device");
    expect![[r#"
        ~ clkernel: no device: the driver rusticl has no device: it lists none until RUSTICL_ENABLE names one, such as radeonsi, iris or llvmpipe
        ~ clkernel: a.cl on clang 15: unchanged (passes the check)
        ~ clkernel: a.cl: source only
    "#]].assert_eq(&said(&build().env("CLKERNEL_BUILD_LOG", "1").ok()));
}
