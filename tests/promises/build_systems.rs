//! `OUT_DIR` can be copied and moved, nothing reruns for nothing, and a failure's first screen says
//! what is wrong.

use crate::entries::said::said;
use clkernel_tests::Driver::*;
use clkernel_tests::{Fixture, Run, files_in, fixture_target, scratch};
use std::fs;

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

/// The pause outlasts a tick of the file system's clock.
const COUNTING: &str = r#"
fn main() {
    std::thread::sleep(std::time::Duration::from_millis(50));
    let runs = std::fs::read_to_string("gpu/runs").unwrap_or_default();
    std::fs::write("gpu/runs", runs + "x").unwrap();
    clkernel_build::Build::new().dir("gpu/kernels").compile();
}"#;

#[test]
fn a_script_that_writes_beside_its_inputs_runs_once_in_cargos_new_layout() {
    let fixture = Fixture::new("systems-layout", "");
    // This layout shares nothing with the other fixtures, so it builds as little as it can.
    let manifest = fixture.manifest("systems-layout");
    fixture.write(
        "Cargo.toml",
        manifest.split("[dependencies]").next().unwrap().to_owned() + "[workspace]",
    );
    fixture.write("build.rs", COUNTING).write("src/main.rs", "fn main() {}");
    fixture.kernel("../gpu/kernels/a.cl", "", "42");
    let target = fixture_target().join("new-layout");
    for _ in 0..3 {
        let build = fixture.cargo("build", &[]).env("CARGO_TARGET_DIR", &target);
        build.env("RUSTC_BOOTSTRAP", "1").arg("-Zbuild-dir-new-layout").ok();
    }
    fs::remove_dir_all(target.join("debug/build/systems-layout")).unwrap();
    assert_eq!(fs::read_to_string(fixture.root.join("gpu/runs")).unwrap(), "x");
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
fn an_include_in_run_time_source_is_told_that_nothing_is_searched() {
    let fixture = Fixture::new("systems-include", "");
    let main = r##"fn main() {
        let program = clkernel_runtime::Program::from_source("made.cl", "#include \"v.h\"\n");
        println!("{}", probe::try_run(program).unwrap_err());
    }"##;
    fixture.kernel("a.cl", "", "42").write("src/main.rs", main);
    fixture.ship(&[]).on(Oclgrind, "").ok().has("v.h").lacks("looked in").has("no header");
}

#[test]
fn a_misspelled_name_of_bindings_lists_the_real_ones() {
    let fixture = Fixture::new("systems-misspelled", ".bindings()");
    fixture.kernel("blur.cl", "", "1").kernel("sum.cl", "", "2");
    fixture.write("src/main.rs", "clkernel_runtime::bindings!(\"blurr.cl\");\nfn main() {}");
    let build = fixture.cargo("build", &[]).fails();
    build.has(r#"no OpenCL program is named "blurr.cl""#).has(r#""blur.cl", "sum.cl""#);
    build.lacks("couldn't read");
}
