//! Checks that embed no binary: with no device, on request, and for an editor.

use clkernel_tests::Driver::*;
use clkernel_tests::{Fixture, Output, Run, command, command_path, said};
use expect_test::expect;
use serde_json::Value;

fn without_clang(build: Run) -> Run {
    build.env("CLKERNEL_CLANG", "/nonexistent/clang")
}

#[test]
fn with_no_device_clang_warns_once_and_stops_only_a_required_check() {
    let fixture = Fixture::new("checking-clang", "");
    fixture.write("kernels/common.h", "int twice(int x) { return 2 * y; }");
    fixture.kernel("a.cl", "#include \"common.h\"", "1").kernel(
        "b.cl",
        "#include \"common.h\"",
        "2",
    );
    expect![[r#"
        ~ error: use of undeclared identifier 'y'
        ~  --> kernels/common.h:1:31
        ~   |
        ~ 1 | int twice(int x) { return 2 * y; }
        ~   |                               ^
        ~  = included from kernels/a.cl:1
        ~  = on clang 15
        ~ clang 15 rejects a.cl, b.cl, which no driver has compiled
        ~  = help: this does not stop the build, because a driver may know built-ins that clang does not
    "#]].assert_eq(&said(&fixture.build(&[])));
    fixture.calls(".require_check()");
    expect![[r#"
        error: use of undeclared identifier 'y'
         --> kernels/common.h:1:31
          |
        1 | int twice(int x) { return 2 * y; }
          |                               ^
          = included from kernels/a.cl:1
          = on clang 15

        error: clang 15 rejects a.cl, b.cl, which no driver has compiled
          = help: if clang only lacks a vendor's built-in, build with that vendor's driver, or commit a prebuilt entry
    "#]].assert_eq(&said(&fixture.cargo("build", &[]).fails()));
    fixture.edit("kernels/common.h", "* y", "* x").build(&[]).lacks("warning");
    expect![[r#"
        error: nothing has compiled a.cl, b.cl, and build.rs has `.require_check()`
          = help: install an OpenCL driver (`cargo-clkernel devices` says how), or clang
        cannot check with clang: it needs clang 14 or later
          = help: Debian, Ubuntu: apt install clang-15
          = help: Fedora: dnf install clang
          = help: elsewhere, install LLVM and set CLKERNEL_CLANG to its clang
    "#]]
    .assert_eq(&said(&without_clang(fixture.cargo("build", &[])).fails()));
    without_clang(fixture.cargo("build", &[])).env("DOCS_RS", "1").ok();

    // A prebuilt entry shows that its program compiles.
    let (app, out) = (fixture.executable(), fixture.root.join("prebuilt"));
    command(&[Oclgrind]).arg("capture").arg(&app.path).arg("--out").arg(out).ok();
    without_clang(fixture.cargo("build", &[]))
        .env("CLKERNEL_PREBUILT_DIR", "prebuilt")
        .ok()
        .lacks("warning");
}

#[test]
fn a_misspelled_kernel_keyword_is_reported_where_it_is() {
    let fixture = Fixture::new("checking-keyword", "");
    fixture.write("kernels/a.cl", "// a program\n__kernal void k(global uint *out) { *out = 1; }");
    let builds = [fixture.cargo("build", &[Oclgrind]).fails(), fixture.build(&[])];
    expect![[r#"
        error: unknown type name '__kernal'
         --> kernels/a.cl:2:1
          |
        2 | __kernal void k(global uint *out) { *out = 1; }
          | ^^^^^^^^
          = on every device: Oclgrind Simulator (Oclgrind 21.10)

        error: no device compiles a.cl
          = help: if this machine's driver is at fault, CLKERNEL_DEVICES=none builds without it

        ~ error: unknown type name '__kernal'
        ~  --> kernels/a.cl:2:1
        ~   |
        ~ 2 | __kernal void k(global uint *out) { *out = 1; }
        ~   | ^^^^^^^^
        ~  = on clang 15
        ~ clang 15 rejects a.cl, which no driver has compiled
        ~  = help: this does not stop the build, because a driver may know built-ins that clang does not
    "#]].assert_eq(&builds.each_ref().map(said).join("\n"));
}

#[test]
fn check_only_asks_a_driver_only_where_clang_cannot_say_yes() {
    let fixture =
        Fixture::new("checking-only", r#".check_only().variant([("N", 1)]).variant([("N", 2)])"#);
    fixture.kernel("a.cl", "", "N").build(&[Oclgrind]).lacks("warning").gave(0, 0);
    fixture.executable().on(Oclgrind, "run --define=N=2").ok().has("= 2 Source");
    let by_driver = without_clang(fixture.cargo("build", &[Oclgrind])).ok();
    assert_eq!(by_driver.lacks("warning").gave(2, 0).count("export"), 0);

    fixture.kernel("a.cl", "#if N == 2\n#error not for two\n#endif", "N");
    expect![[r#"
        error: not for two
         --> kernels/a.cl:2:2
          |
        2 | #error not for two
          |  ^^^^^
          = on every device: Oclgrind Simulator (Oclgrind 21.10)

        error: no device compiles a.cl [N=2]
          = help: if this machine's driver is at fault, CLKERNEL_DEVICES=none builds without it
    "#]]
    .assert_eq(&said(fixture.cargo("build", &[Oclgrind]).fails().gave(1, 0)));
    fixture.kernel("a.cl", "#ifndef POCL_DEVICE_ADDRESS_BITS\n#error only PoCL\n#endif", "N");
    fixture.build(&[Pocl3]).lacks("warning").gave(2, 0);
}

/// Each message's level, file, line and column, as rust-analyzer takes them from cargo's JSON.
fn places(check: &Output) -> String {
    let events = check.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let place = |event: Value| {
        assert!(event["package_id"].is_string() && event["target"]["src_path"].is_string());
        let (message, spans) = (&event["message"], event["message"]["spans"].as_array()?);
        let span = spans.iter().find(|span| span["is_primary"] == true)?;
        let file = span["file_name"].as_str()?.rsplit("/crate/").next()?;
        Some(format!(
            "{} {file}:{}:{}\n",
            message["level"].as_str()?,
            span["line_start"],
            span["column_start"]
        ))
    };
    events.filter(|event| event["reason"] == "compiler-message").filter_map(place).collect()
}

#[test]
fn an_editor_gets_the_kernels_line_beside_rusts_errors_and_rebuilds_nothing() {
    let fixture = Fixture::new("checking-editor", "");
    let path = std::env::var_os("PATH").unwrap();
    let path = [command_path().parent().unwrap().to_owned()]
        .into_iter()
        .chain(std::env::split_paths(&path));
    let path = std::env::join_paths(path).unwrap();
    let editor =
        || fixture.cargo("clkernel", &[Oclgrind]).env("PATH", &path).args(["check", "--workspace"]);
    let main = |body| {
        format!("fn main() {{\n    let _ = clkernel_runtime::program!(\"a.cl\");\n    {body}\n}}")
    };

    fixture.kernel("a.cl", "", "widht").write("src/main.rs", main("let _: u8 = \"\";"));
    expect![[r#"
        error kernels/a.cl:2:44
        error src/main.rs:3:17
    "#]]
    .assert_eq(&places(&editor().fails()));
    fixture.write("src/main.rs", main(""));
    expect![[r#"
        error kernels/a.cl:2:44
    "#]]
    .assert_eq(&places(&editor().fails()));
    fixture.cargo("build", &[Oclgrind]).fails().has("no device compiles a.cl");
    // An error that comes before any program is embedded.
    fixture.kernel("a.cl", &"#ifdef A\n".repeat(5000), "1");
    assert!(places(&editor().fails()).starts_with("error kernels/a.cl:"));

    fixture.kernel("a.cl", "", "42");
    assert_eq!(places(editor().ok().gave(1, 1)), "");
    fixture.build(&[Oclgrind]).gave(0, 0);
    editor().ok().lacks("Compiling").lacks("Checking");
    fixture.build(&[Oclgrind]).lacks("Compiling");
}

#[test]
fn a_check_shows_clangs_warnings() {
    let fixture = Fixture::new("current-check", ".check_only()");
    let text = "kernel void k(global float *x, int off) { x = (global char *)x + off; *x = 1; }";
    fixture.write("kernels/a.cl", text).build(&[]).has("incompatible pointer types").has("a.cl:1:");
}

mod real_code {
    use clkernel_tests::suites;

    #[test]
    #[ignore = "downloads darktable"]
    fn darktable_passes_a_required_check_with_no_device() {
        let mut fixture = suites::darktable("checking-darktable");
        fixture.set_release(false);
        fixture.calls(r#".option("-w -DUNKNOWN=1").require_check()"#);
        let check = || fixture.cargo("check", &[]).env("CLKERNEL_BUILD_LOG", "1");
        check().ok().times(36, "passes the check");
        let header = std::fs::read_to_string(fixture.root.join("kernels/common.h")).unwrap();
        fixture.write("kernels/common.h", format!("{header}constant int typo = widht;\n"));
        let line = header.lines().count() + 1;
        check()
            .fails()
            .times(1, "'widht'")
            .times(1, "-->")
            .has(&format!("--> kernels/common.h:{line}:"));
    }
}
