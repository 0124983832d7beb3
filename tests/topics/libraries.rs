//! Libraries, and applications that ship their dependencies' binaries.

use clkernel_tests::Driver::{self, *};
use clkernel_tests::{Executable, Fixture, Output, command, copy_tree, files_in, said, workspace};
use expect_test::expect;
use std::fs;
use std::process::Command;

/// Runs the example, and asserts that each precision is right and needed no compiler.
#[track_caller]
fn sums(app: &Executable, driver: Driver) -> Output {
    let run = app.on(driver, "").env("CLKERNEL_FORCE", "embedded").ok();
    let precisions = 3 - run.text.matches("not on this device").count();
    run.times(precisions, "sum 999 with").has("Float: sum").has("Double: sum").gave(0, precisions);
    run
}

/// The example application, with its library in a vendored registry that nobody may write to.
fn vendored_example() -> Fixture {
    let (fixture, examples) = (Fixture::new("libraries-app", ""), workspace().join("examples"));
    fs::remove_file(fixture.root.join("build.rs")).unwrap();
    for part in ["src", ".cargo"] {
        copy_tree(&examples.join("sum_app").join(part), &fixture.root.join(part));
    }
    copy_tree(&examples.join("sum_library"), &fixture.root.join("vendor/sum_library"));
    let manifest = fs::read_to_string(examples.join("sum_library/Cargo.toml")).unwrap();
    let manifest = manifest.replace("../..", workspace().to_str().unwrap());
    fixture.write("vendor/sum_library/Cargo.toml", manifest);
    fixture.write("vendor/sum_library/.cargo-checksum.json", r#"{"files": {}}"#);
    let dependency = "[dependencies]\nsum_library = { path = \"vendor/sum_library\" }\n";
    fixture.edit("Cargo.toml", "[dependencies]\n", dependency);
    set_mode(&fixture, "a-w");
    fixture
}

fn set_mode(fixture: &Fixture, mode: &str) {
    let status = Command::new("chmod").args(["-R", mode]).arg(fixture.root.join("vendor")).status();
    assert!(status.unwrap().success());
}

#[test]
fn the_library_example_needs_no_compiler_when_built_or_captured_on_each_driver() {
    let fixture = vendored_example();
    let vendored =
        || files_in(&fixture.root.join("vendor")).into_iter().map(|it| fs::read(it).unwrap());
    let before: Vec<Vec<u8>> = vendored().collect();
    let ship = |how, app: &Executable, driver| {
        command(&[driver])
            .arg(how)
            .arg(&app.path)
            .arg("--out")
            .arg(fixture.root.join("prebuilt"))
            .ok();
    };
    fixture.build(&[]).lacks("warning");
    let (bare, mut with_half) = (fixture.executable(), Vec::new());
    for driver in [Pocl3, Pocl7, Intel] {
        fixture.build(&[driver]).lacks("warning");
        let has_half = sums(&fixture.executable(), driver).text.contains("Half: sum");
        with_half.extend(has_half.then_some(driver));
        match driver {
            // The last machine has only an executable that was built with no device.
            Intel => ship("record", &bare, driver),
            _ => ship("capture", &fixture.executable(), driver),
        }
    }
    fixture
        .cargo("build", &[])
        .env("CLKERNEL_STRICTNESS", "strict")
        .ok()
        .lacks("warning")
        .gave(0, 0);
    for driver in [Pocl3, Pocl7, Intel] {
        sums(&fixture.executable(), driver);
    }
    assert!(!with_half.is_empty() && !with_half.contains(&Pocl3), "{with_half:?}");
    assert!(vendored().eq(before));
    set_mode(&fixture, "u+w");
}

#[test]
fn a_device_without_an_extension_skips_the_program_without_a_word() {
    let calls = r#".strictness(Strictness::Strict).program("odd.cl", |p| p.requires("cl_of_no_vendor"))
        .program("a.cl", |p| p.variant([("T", "int")]).variant_with(|v| v.define("T", "odd").requires("cl_of_no_vendor")))
        .program("double.cl", |p| p.requires("cl_khr_fp64"))"#;
    let fixture = Fixture::new("libraries-requires", calls);
    fixture.kernel("odd.cl", "", "odd_built_in()").kernel("a.cl", "", "(T)1").kernel(
        "double.cl",
        "",
        "2.0",
    );
    fixture.build(&[Oclgrind]).lacks("warning").gave(2, 2);
    let typo = fixture.kernel("double.cl", "", "widht").cargo("build", &[Oclgrind]).fails();
    expect![[r#"
        error: use of undeclared identifier 'widht'
         --> kernels/double.cl:2:44
          |
        2 | kernel void k(global uint *out) { out[0] = widht; }
          |                                            ^^^^^
          = on every device: Oclgrind Simulator (Oclgrind 21.10)

        error: no device compiles double.cl
          = help: if this machine's driver is at fault, CLKERNEL_DEVICES=none builds without it
    "#]]
    .assert_eq(&said(&typo));
}

#[test]
fn a_variable_makes_a_lenient_library_strict_for_its_author() {
    let fixture = Fixture::new("libraries-strictness", ".strictness(Strictness::Lenient)");
    fixture.kernel("a.cl", "", "widht").build(&[Oclgrind]).reads(expect![[r#"
        warning: libraries-strictness@0.1.0: error: use of undeclared identifier 'widht'
        warning: libraries-strictness@0.1.0:  --> kernels/a.cl:2:44
        warning: libraries-strictness@0.1.0:   |
        warning: libraries-strictness@0.1.0: 2 | kernel void k(global uint *out) { out[0] = widht; }
        warning: libraries-strictness@0.1.0:   |                                            ^^^^^
        warning: libraries-strictness@0.1.0:  = on every device: Oclgrind Simulator (Oclgrind 21.10)
        warning: libraries-strictness@0.1.0: no device compiles a.cl
    "#]]);
    fixture.write(".cargo/config.toml", "[env]\nCLKERNEL_STRICTNESS = \"strict\"\n");
    fixture.cargo("build", &[Oclgrind]).fails().has("error: no device compiles a.cl");
    let unknown = fixture.cargo("build", &[]).env("CLKERNEL_STRICTNESS", "harsh").fails();
    expect![[r#"
        error: CLKERNEL_STRICTNESS="harsh" is not understood; use `strict`, `normal` or `lenient`
    "#]]
    .assert_eq(&said(&unknown));
}

#[test]
fn a_dependency_of_edition_2015_takes_its_entries_from_the_application() {
    let fixture = Fixture::new("libraries-old-app", "");
    fixture.edit(
        "Cargo.toml",
        "[dependencies]\n",
        "[dependencies]\nlibraries-old = { path = \"../old\" }\n",
    );
    fixture.write("../old/Cargo.toml", fixture.manifest("libraries-old").replace("2024", "2015"));
    fixture.write(
        "../old/build.rs",
        "extern crate clkernel_build;\nfn main() { clkernel_build::compile() }",
    );
    let library = "#[macro_use]\nextern crate clkernel_runtime;
        pub fn both() -> [clkernel_runtime::Program; 2] { [program!(\"a.cl\"), programs!().get(\"a.cl\").unwrap()] }";
    let main = "fn main() { libraries_old::both().into_iter().for_each(probe::run); probe::run(clkernel_runtime::program!(\"a.cl\")) }";
    let kernel = |value| format!("kernel void k(global uint *out) {{ *out = {value}; }}");
    fixture.write("../old/src/lib.rs", library).write("../old/kernels/a.cl", kernel(1));
    fixture.write("src/main.rs", main).kernel("a.cl", "", "2").build(&[]).lacks("warning");

    let folder = fixture.root.join("shipped");
    command(&[Oclgrind])
        .arg("capture")
        .arg(&fixture.executable().path)
        .arg("--out")
        .arg(&folder)
        .ok();
    let build = || fixture.cargo("build", &[]).env("CLKERNEL_PREBUILT_DIR", &folder);
    build().ok().lacks("warning");
    fixture.executable().on(Oclgrind, "").ok().times(2, "= 1 Embedded").has("= 2 Embedded");

    fixture.write("../old/kernels/a.cl", kernel(3));
    build().env("CLKERNEL_PRUNE", "1").ok().times(1, "pruned ");
    assert_eq!(files_in(&folder).len(), 1);
}
