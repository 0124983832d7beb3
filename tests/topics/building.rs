//! What `cargo build` does with errors, broken drivers and machines that have none.

use clkernel_tests::Driver::{self, *};
use clkernel_tests::{Fixture, Run, files_in, said, scratch};
use expect_test::expect;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

#[test]
fn devices_in_build_rs_choose_the_compilers_unless_the_variable_does() {
    let fixture = Fixture::new(
        "building-devices",
        r#".devices("oclgrind").program("b.cl", |b| b.devices("none"))"#,
    );
    fixture.kernel("a.cl", "", "1").kernel("b.cl", "", "2").build(&[Oclgrind, Intel]);
    let titles = || {
        Vec::from_iter(
            crate::records::entries(&fixture).iter().map(|it| it.label.title()[..12].to_owned()),
        )
    };
    assert_eq!(titles(), ["a.cl on Oclg"]);
    fixture.cargo("build", &[Oclgrind, Intel]).env("CLKERNEL_DEVICES", "all").ok();
    assert_eq!(titles().len(), 4);
}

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
                .cargo("build", &[Intel, Oclgrind])
                .faults(fault)
                .env("LAYER_ONLY", "Intel")
                .env("CLKERNEL_TIMEOUT", if fault == "hang-build" { "8" } else { "600" })
        };
        build().ok().has(warning);
        fixture.executable().on(Intel, "run").ok().has("= 42 Source");
        fixture.executable().on(Oclgrind, "run").ok().has("= 42 Embedded");
        if fault == "crash-build" {
            fixture.calls(".strictness(Strictness::Strict)");
            build().fails().has(warning).has("CLKERNEL_DEVICES=none");
            // A crash is not remembered.
            fixture.build(&[Intel, Oclgrind]);
            fixture.executable().on(Intel, "run").ok().has("= 42 Embedded");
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
        build("CLKERNEL_BUILD_LOG", "on").fails(),
        build("CLKERNEL_DEVICES", "OCLGRIND").env("CLKERNEL_BUILD_LOG", "1").ok(),
    ];
    builds[3].gave(1, 1);
    expect![[r#"
        ~ CLKERNEL_DEVICES="gpus" matches no device; use `all`, `none`, `gpu`, `cpu`, or part of a platform's or device's name ([cpu] (PoCL 3.1+debian), Oclgrind Simulator (Oclgrind 21.10))
        error: CLKERNEL_TIMEOUT="soon" is not understood; use a number of seconds above 0, such as 600
        error: CLKERNEL_BUILD_LOG="on" is not understood; use `1` or `0`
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

#[test]
fn a_trivial_program_tells_the_drivers_fault_from_the_programs() {
    let fixture = Fixture::new("fallback-blame", "");
    fixture.kernel("a.cl", "", "42");
    let build = || fixture.cargo("build", &[Oclgrind]);
    build().faults("reject-all").ok().has("fails on an empty kernel too").has("gfx1010.bc");
    // AMD's code for a misspelled option, and NVIDIA's for too much local memory.
    for code in ["-66", "-42"] {
        fixture.kernel("a.cl", &format!("int REFUSED(void); // {code}"), "42");
        build().env("LAYER_BUILD_ERROR", code).fails().has("k uses too much local memory");
    }
    build()
        .env("LAYER_BUILD_ERROR", "-9999")
        .ok()
        .has("no binary")
        .has("k uses too much local memory");
}

#[test]
fn a_device_that_gives_one_context_at_a_time_gets_every_binary() {
    let (fixture, folder) = (Fixture::new("fallback-exclusive", ""), scratch());
    (0..6).for_each(|index| _ = fixture.kernel(&format!("{index}.cl"), "", "42"));
    let build = fixture
        .cargo("build", &[Oclgrind])
        .arg("-j4")
        .env("LAYER_EXCLUSIVE", folder.path().join("lock"))
        .ok();
    assert!(build.lacks("warning").count("no context") > 0);
    fixture.executable().on(Oclgrind, "run").ok().times(6, "= 42 Embedded");
}

#[test]
fn relative_paths_in_the_loaders_variables_reach_the_workers() {
    let fixture = Fixture::new("drivers-relative", "");
    fixture.kernel("a.cl", "", "42").write("vendors/oclgrind.icd", Oclgrind.library());
    fs::copy(clkernel_tests::layer(), fixture.root.join("layer.so")).unwrap();
    let build =
        fixture.cargo("build", &[]).without("OCL_ICD_VENDORS").env("OPENCL_VENDOR_PATH", "vendors");
    build.env("OPENCL_LAYERS", "./layer.so").ok().gave(1, 1);
    fixture.executable().on(Oclgrind, "run").ok().has("= 42 Embedded");
}

#[test]
fn many_errors_or_warnings_fill_one_screen_and_name_a_file_that_has_them_all() {
    let fixture = Fixture::new("systems-many", "");
    let names: Vec<String> = (0..90).map(|n| format!("absent_{n}_here")).collect();
    for (index, names) in names.chunks(15).enumerate() {
        fixture.kernel(&format!("{index}.cl"), "", &names.join(";\nout[0] = "));
    }
    let outputs = ["normal", "lenient"].map(|strictness| {
        let build = fixture.cargo("build", &[Oclgrind]).env("CLKERNEL_STRICTNESS", strictness);
        let output = if strictness == "normal" { build.fails() } else { build.ok() };
        let words = output.text.split_whitespace().map(|word| word.trim_matches(['`', ',', ';']));
        let has_them_all = words
            .filter_map(|word| fs::read_to_string(fixture.root.join(word)).ok())
            .any(|text| names.iter().all(|name| text.contains(name)));
        (said(output.has("undeclared identifier")).lines().count(), has_them_all)
    });
    assert!(
        outputs.iter().all(|&(lines, has_them_all)| lines <= 70 && has_them_all),
        "{outputs:?}"
    );
}

#[test]
fn the_output_folder_can_be_copied_through_its_links() {
    let (fixture, copy) = (Fixture::new("systems-copy", r#".prebuilt("absent")"#), scratch());
    fixture.kernel("a.cl", "", "42").build(&[Oclgrind]);
    Run::new("cp", &[]).arg("-rL").arg(&fixture.out_dirs()[0]).arg(copy.path()).ok();
    assert!(!files_in(copy.path()).is_empty());
}

#[test]
fn no_generated_file_names_the_output_folder() {
    let fixture = Fixture::new("systems-paths", ".bindings().target(Target::SpirV)");
    fixture.kernel("a.cl", "", "42").build(&[]);
    let out = &fixture.out_dirs()[0];
    let names_it = |file: &_| {
        String::from_utf8_lossy(&fs::read(file).unwrap()).contains(out.to_str().unwrap())
    };
    let (wrong, right): (Vec<_>, Vec<_>) = files_in(out).into_iter().partition(names_it);
    assert!(wrong.is_empty() && !right.is_empty(), "{wrong:?}");
    let run = fixture.executable().on(Intel, "run").ok();
    assert_eq!(run.has("= 42 Portable").count("il aligned"), 1, "{:?}", run.calls);
}

/// Waits for something that another process does. Only a failure takes long.
#[track_caller]
fn eventually(what: &str, is_so: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < Duration::from_secs(60), "{what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// The processes whose environment names this folder.
fn processes_with(folder: &Path) -> Vec<String> {
    let names = fs::read_dir("/proc")
        .unwrap()
        .map(|process| process.unwrap().file_name().into_string().unwrap());
    let has_it = |name: &String| {
        String::from_utf8_lossy(&fs::read(format!("/proc/{name}/environ")).unwrap_or_default())
            .contains(&*folder.to_string_lossy())
    };
    names.filter(has_it).collect()
}

#[test]
fn an_interrupted_or_terminated_build_leaves_no_folder_and_no_worker() {
    let fixture = Fixture::new("messages-leftovers", "");
    fixture.kernel("a.cl", "", "42").build(&[]);
    // Ctrl-C reaches cargo's whole process group; `kill` reaches cargo alone.
    for (signal, group) in [("-INT", "-"), ("-TERM", "")] {
        let (temporary, log) = (scratch(), scratch());
        let (count, calls) =
            (|| fs::read_dir(temporary.path()).unwrap().count(), log.path().join("calls"));
        let build = fixture.cargo("build", &[Pocl3]).faults("hang-build").env("LAYER_LOG", &calls);
        let mut build = build.env("TMPDIR", temporary.path()).in_a_group_of_its_own();
        let mut cargo = build.spawn();
        while !fs::read_to_string(&calls).is_ok_and(|calls| calls.contains("build")) {
            assert!(cargo.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(50));
        }
        assert!(count() > 0);
        Run::new("kill", &[]).args([signal, "--", &format!("{group}{}", cargo.id())]).ok();
        cargo.wait().unwrap();
        eventually("the workers end", || processes_with(temporary.path()).is_empty());
        assert_eq!(count(), 0);
    }
}
