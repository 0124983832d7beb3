//! The code that runs is the code on disk, with the defines that it is said to have.

use clkernel_tests::Driver::*;
use clkernel_tests::{Fixture, files_in};
use std::fs::File;
use std::time::{Duration, SystemTime};

#[test]
fn a_kernel_with_an_old_date_is_current_after_any_edit_of_rust() {
    let fixture = Fixture::new("current-dates", "");
    fixture.edit("src/main.rs", "fn main", "mod inner { mod deep; }\nfn main");
    fixture.write("src/inner/deep.rs", "").kernel("a.cl", "", "1").build(&[]);
    for (value, edited) in [("2", "src/main.rs"), ("3", "src/inner/deep.rs")] {
        let kernel = File::open(fixture.kernel("a.cl", "", value).root.join("kernels/a.cl"));
        kernel.unwrap().set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
        fixture.edit(edited, "", "\n").build(&[]);
        fixture.executable().on(Oclgrind, "run").ok().has(&format!("a.cl = {value} "));
    }
}

#[test]
fn a_define_of_a_built_in_macro_means_what_it_does_to_the_driver() {
    let fixture =
        Fixture::new("current-pi", r#".program("built.cl", |p| p.define("M_PI", "3.0f"))"#);
    fixture.kernel("built.cl", "", "1000 * M_PI").kernel("loaded.cl", "", "1000 * M_PI");
    let drivers = [Oclgrind, Intel, Pocl3];
    fixture.build(&drivers);
    let app = fixture.executable();
    for driver in drivers {
        let plain = app.on(driver, "plain --file=kernels/built.cl --option=-DM_PI=3.0f");
        let value = plain.in_folder(&fixture.root).ok().stdout.trim().replace("plain ", "");
        app.on(driver, "run built.cl").ok().has(&format!("{value} Embedded"));
        app.on(driver, "run loaded.cl --define=M_PI=3.0f").ok().has(&format!("{value} Source"));
    }
}

const OVERRIDDEN: &str = r#"
fn main() -> probe::Result {
    let (context, program) = (probe::context()?, clkernel_runtime::program!("a.cl").define("TILE", 32));
    let (loaded, device) = (program.load(&context)?, context.default_device());
    println!("defines: {:?}", loaded.defines(device).unwrap());
    // more
    probe::try_run(program)
}"#;

#[test]
fn a_define_that_the_file_replaces_is_reported_with_the_drivers_warning() {
    let fixture = Fixture::new("current-tile", r#".variant([("TILE", 32)])"#);
    fixture.kernel("a.cl", "#define TILE 16", "TILE").write("src/main.rs", OVERRIDDEN);
    let both_ways_have = |text: &str| {
        fixture.build(&[Oclgrind]);
        for (force, origin) in [("source", "= 16 Source"), ("embedded", "= 16 Embedded")] {
            let app = fixture.executable();
            app.on(Oclgrind, "").env("CLKERNEL_FORCE", force).ok().has(origin).has(text);
        }
    };
    both_ways_have(r#"defines: {"TILE": "16"}"#);
    let warnings = r#"let warnings: &[String] = loaded.origin(device).unwrap().warnings();
        println!("warned: {}", warnings.iter().any(|it| it.contains("'TILE' macro redefined")));"#;
    fixture.edit("src/main.rs", "// more", warnings);
    both_ways_have("warned: true");
}

#[test]
fn a_changed_tuning_function_makes_a_recorded_entry_stale_with_no_device() {
    let tuning = r#".defines_for(|device| [("TILE", device.max_work_group_size.min(16))])"#;
    let calls = format!(r#"{tuning}.prebuilt("prebuilt").strictness(Strictness::Strict)"#);
    let (fixture, program) = (Fixture::new("current-tuning", &calls), r#"program!("a.cl")"#);
    fixture.write(
        "src/main.rs",
        format!("fn main() {{ probe::run(clkernel_runtime::{program}{tuning}) }}"),
    );
    fixture.kernel("a.cl", "", "TILE").build(&[]);
    let folder = fixture.root.join("prebuilt");
    fixture.executable().on(Oclgrind, "").env("CLKERNEL_RECORD", &folder).ok();
    assert_eq!(files_in(&folder).len(), 1);
    fixture.build(&[]).lacks("warning");
    fixture.executable().on(Oclgrind, "").ok().has("= 16 Embedded");
    fixture.edit("build.rs", "min(16)", "min(32)").cargo("build", &[]).fails().has("stale: a.cl");
}

#[test]
fn a_check_shows_clangs_warnings() {
    let fixture = Fixture::new("current-check", ".check_only()");
    let text = "kernel void k(global float *x, int off) { x = (global char *)x + off; *x = 1; }";
    fixture.write("kernels/a.cl", text).build(&[]).has("incompatible pointer types").has("a.cl:1:");
}
