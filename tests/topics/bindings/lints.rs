//! Generated code is the same on every machine, and clean under every edition and tool.

use crate::bindings::app;
use clkernel_tests::Driver::Oclgrind;
use clkernel_tests::{Fixture, files_in};
use std::fs;

fn generated(fixture: &Fixture) -> Vec<String> {
    let files = files_in(&fixture.out_dirs()[0].join("clkernel-bindings"));
    files.iter().map(|file| fs::read_to_string(file).unwrap()).collect()
}

#[test]
fn bindings_are_the_same_with_a_device_and_on_docs_rs() {
    let fixture = app::fixture("typed-same");
    fixture.cargo("check", &[Oclgrind]).arg("--lib").ok();
    let with_a_device = generated(&fixture);
    assert_eq!(with_a_device.len(), 7);
    fixture.cargo("check", &[]).arg("--lib").env("DOCS_RS", "1").ok();
    assert_eq!(generated(&fixture), with_a_device);
}

#[test]
fn bindings_pass_clippy_and_rustdoc_in_every_edition() {
    let fixture = app::fixture("typed-lints");
    fs::remove_file(fixture.root.join("src/main.rs")).unwrap();
    let lints = "#![deny(warnings, missing_docs, missing_debug_implementations, unsafe_code, \
                 unreachable_pub, unused_qualifications, elided_lifetimes_in_paths, unsafe_op_in_unsafe_fn, clippy::pedantic)]";
    let private = "mod unused { clkernel_runtime::bindings!(\"kinds.cl\"); }";
    fixture.edit("src/lib.rs", "\n\n", &format!("\n{lints}\n{private}\n"));
    fixture.edit(
        "build.rs",
        "#[allow(unused_imports)]\nuse clkernel_build::{Build, Strictness, Target};",
        "",
    );
    fixture.edit("build.rs", "Build::new", "clkernel_build::Build::new");
    let mut current = "2024";
    for edition in ["2015", "2018", "2021", "2024"] {
        fixture.edit(
            "Cargo.toml",
            &format!("edition = \"{current}\""),
            &format!("edition = \"{edition}\""),
        );
        app::assert_quiet(&fixture.cargo("clippy", &[]).ok());
        current = edition;
    }
    app::assert_quiet(&fixture.cargo("doc", &[]).arg("--no-deps").ok());
    fixture.cargo("test", &[]).arg("--doc").ok().has("running 0 tests");
}
