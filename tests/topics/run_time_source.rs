//! Source that is made at run time.

use clkernel_tests::Driver::*;
use clkernel_tests::{Fixture, command, scratch};
use expect_test::expect;

const MAIN: &str = r#"
fn main() -> probe::Result {
    let value = std::env::args().nth(1).unwrap().replace("NUL", "\0");
    let text = format!("\u{feff}// made\r\nkernel void k(global uint *out) {{\r\n    *out = {value};\r\n}}");
    let program = match std::env::args().nth(2) {
        Some(_) => clkernel_runtime::programs!().with_source("made", text),
        None => clkernel_runtime::Program::from_source("made", text),
    };
    probe::try_run(program.define("V", 2))
}
"#;

#[test]
fn it_compiles_once_names_its_lines_and_can_be_recorded() {
    let fixture = Fixture::new("run-time-source", r#".prebuilt("prebuilt")"#);
    fixture.kernel("a.cl", "", "1").write("src/main.rs", MAIN).build(&[]);
    let (app, cache) = (fixture.executable(), scratch());
    let run = |value| app.on(Intel, value).cache(cache.path());
    run("40+V").ok().has("made = 42 Source").gave(1, 0);
    run("40+V").ok().has("made = 42 Cache").gave(0, 1);
    run("41+V").ok().has("made = 43 Source").gave(1, 0);
    expect![[r#"
        1 error generated.
        Error: made: the source does not build on Oclgrind Simulator (Oclgrind 21.10): clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE (-11)
        error: use of undeclared identifier 'widht'
         --> made:3:12
          |
        3 |     *out = widht;
          |            ^^^^^
        note: no binary was used on Oclgrind Simulator: no binary is embedded; the cache is off
        Error: made: line 3 has a NUL byte, so it is not source text
    "#]].assert_eq(
        &["widht", "NUL"].map(|value| app.on(Oclgrind, value).fails().snapshot()).concat(),
    );

    let record = command(&[Intel])
        .arg("record")
        .arg(&app.path)
        .arg("--out")
        .arg(fixture.root.join("prebuilt"));
    record.args(["--", "40+V"]).ok().reads(expect![[r#"
        made = 42 Source: built from source in [time] (no binary is embedded; the cache is off)
        wrote 1 entry of source made at run time to [tmp]/crate/prebuilt
    "#]]);
    fixture.build(&[]).lacks("warning");
    fixture.executable().on(Intel, "40+V recorded").ok().has("made = 42 Embedded").gave(0, 1);
    fixture.executable().on(Intel, "41+V recorded").ok().has("made = 43 Source").gave(1, 0);
}

#[test]
fn an_include_in_run_time_source_is_told_that_nothing_is_searched() {
    let fixture = Fixture::new("systems-include", "");
    let main = r##"fn main() {
        let program = clkernel_runtime::Program::from_source("made.cl", "#include \"v.h\"\n");
        println!("{}", probe::try_run(program).unwrap_err());
    }"##;
    fixture.kernel("a.cl", "", "42").write("src/main.rs", main);
    fixture.ship(&[]).on(Oclgrind, "").ok().has("v.h").lacks("looked in").has("no header");
}
