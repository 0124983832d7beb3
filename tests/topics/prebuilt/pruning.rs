//! Nothing sound is deleted, nothing outside the user's workspace is written, and no entry is
//! ignored in silence.

use clkernel_tests::Driver::*;
use clkernel_tests::{Fixture, Run, command, copy_tree, files_in, said};
use expect_test::expect;
use std::fs;
use std::path::Path;

const STRICT: &str = r#".prebuilt("prebuilt").strictness(Strictness::Strict)"#;

/// Captures the executable that was built last.
fn capture(fixture: &Fixture, folder: &str) {
    let (app, out) = (fixture.executable(), fixture.root.join(folder));
    command(&[Oclgrind]).arg("capture").arg(&app.path).arg("--out").arg(out).ok();
}

fn pruning(fixture: &Fixture) -> Run {
    fixture.cargo("build", &[]).env("CLKERNEL_PRUNE", "1")
}

fn count(fixture: &Fixture, folder: &str) -> usize {
    files_in(&fixture.root.join(folder)).len()
}

#[test]
fn nothing_is_pruned_in_a_dependency_or_through_a_link() {
    let fixture = Fixture::new("entries-dependency", r#".prebuilt("prebuilt")"#);
    fixture.kernel("a.cl", "", "1").build(&[]);
    capture(&fixture, "../sound");
    let entry = fs::read(&files_in(&fixture.root.join("../sound"))[0]).unwrap();
    let mut dependencies = "[dependencies]\n".to_owned();
    for (name, folder) in [("entries-outside", "../outside"), ("entries-vendored", "vendor/a")] {
        let at = |file| Path::new(folder).join(file);
        fixture.write(at("Cargo.toml"), fixture.manifest(name)).write(at("src/lib.rs"), "");
        fixture.write(at("build.rs"), fs::read(fixture.root.join("build.rs")).unwrap());
        fixture.write(at("kernels/a.cl"), "").write(at("prebuilt/cut.clkernel"), &entry[..100]);
        dependencies += &format!("{name} = {{ path = {folder:?} }}\n");
    }
    fixture
        .write("vendor/a/.cargo-checksum.json", "{}")
        .write("../linked/cut.clkernel", &entry[..100]);
    std::os::unix::fs::symlink("../linked", fixture.root.join("prebuilt")).unwrap();
    let build = pruning(fixture.edit("Cargo.toml", "[dependencies]\n", &dependencies)).ok();
    assert_eq!(
        ["../outside/prebuilt", "vendor/a/prebuilt", "../linked"].map(|it| count(&fixture, it)),
        [1; 3]
    );
    build.times(3, "kept 1 entry outside your workspace");
}

#[test]
fn two_calls_of_compile_share_a_folder() {
    let [first, second] = ["first", "second"].map(|name| format!("{STRICT}.dir({name:?})"));
    let both = |between| format!("{first}.compile(); {between} Build::new(){second}");
    let fixture = Fixture::new("entries-twice", &both(""));
    for name in ["../first/a.cl", "../second/b.cl", "../second/c.cl"] {
        fixture.kernel(name, "", "1");
    }
    fixture.build(&[]);
    capture(&fixture, "prebuilt");
    pruning(&fixture).ok().lacks("warning");
    fixture.executable().on(Oclgrind, "run").ok().times(3, "Embedded");

    pruning(fixture.calls(&both("if true { std::process::exit(1) }"))).fails();
    assert_eq!(count(&fixture, "prebuilt"), 3, "the second call was never reached");
    pruning(fixture.calls(&first)).ok().lacks("warning");
    assert_eq!(count(&fixture, "prebuilt"), 3, "the second call's files are still there");

    fs::remove_file(fixture.root.join("second/b.cl")).unwrap();
    let gone = fixture.calls(&both("")).cargo("build", &[]).fails();
    let broken = fixture.kernel("../second/d.cl", "", "widht").cargo("build", &[Oclgrind]);
    broken.env("CLKERNEL_PRUNE", "1").fails().has("widht");
    assert_eq!(count(&fixture, "prebuilt"), 3, "the call failed");
    fs::remove_file(fixture.root.join("second/d.cl")).unwrap();
    expect![[r#"
        error: prebuilt entries are left out
          prebuilt/[key].clkernel: stale: b.cl for Oclgrind Simulator (Oclgrind 21.10): the program is gone
          = help: to refresh them, run `cargo-clkernel capture EXECUTABLE --out prebuilt` on each device's machine
          = help: to delete them, build with CLKERNEL_PRUNE=1
        ~ pruned prebuilt/[key].clkernel: stale: b.cl for Oclgrind Simulator (Oclgrind 21.10): the program is gone
    "#]].assert_eq(&(said(&gone) + &said(&pruning(&fixture).ok())));
    assert_eq!(count(&fixture, "prebuilt"), 2);
}

#[test]
fn builds_with_other_features_or_variables_share_a_folder() {
    let defines =
        r#".define("WIDE", cfg!(feature = "wide")).define("N", std::env::var("N").unwrap())"#;
    let fixture = Fixture::new("entries-features", &format!(r#"{defines}.prebuilt("prebuilt")"#));
    fixture.edit("Cargo.toml", "[workspace]", "[features]\nwide = []\n[workspace]");
    fixture.kernel("a.cl", "", "10 * WIDE + N");
    let builds = [("", "1", 1), ("wide", "1", 11), ("", "2", 2)];
    let build = |features, n| {
        fixture
            .edit("kernels/a.cl", "N", "N")
            .cargo("build", &[])
            .args(["--features", features])
            .env("N", n)
    };
    for (features, n, _) in builds {
        build(features, n).ok();
        capture(&fixture, "prebuilt");
    }
    fixture.calls(&format!("{defines}{STRICT}"));
    for (features, n, value) in builds {
        build(features, n).env("CLKERNEL_PRUNE", "1").ok();
        fixture.executable().on(Oclgrind, "run").ok().has(&format!("= {value} Embedded"));
    }
    build("", "2").ok().lacks("warning");
    build("", "2").env("CLKERNEL_PRUNE", "all").ok();
    assert_eq!(count(&fixture, "prebuilt"), 1);
}

#[test]
fn two_versions_of_a_crate_share_a_folder() {
    let fixture = Fixture::new("entries-versions", r#".prebuilt("prebuilt")"#);
    fixture.kernel("a.cl", "", "1").build(&[]);
    capture(&fixture, "prebuilt");
    let alone = pruning(fixture.edit("Cargo.toml", "0.1.0", "0.2.0").kernel("a.cl", "", "2")).ok();
    capture(&fixture, "prebuilt");
    assert_eq!(count(&fixture, "prebuilt"), 2);
    expect![[r#"
        ~ prebuilt entries are left out
        ~  prebuilt/[key].clkernel: a.cl for Oclgrind Simulator (Oclgrind 21.10) is from another build of this crate (0.1.0): its source or a header has changed
        ~  = help: to refresh them, run `cargo-clkernel capture EXECUTABLE --out prebuilt` on each device's machine
        ~  = help: if no other build needs them, CLKERNEL_PRUNE=all deletes them
        ~ kept 1 entry that another build of this crate may need; CLKERNEL_PRUNE=all deletes those too
    "#]].assert_eq(&said(&alone));
    fixture.build(&[]).lacks("warning");
}

#[test]
fn a_renamed_crate_hears_of_its_stale_entries() {
    let fixture = Fixture::new("entries-old-name", r#".prebuilt("prebuilt")"#);
    fixture.kernel("a.cl", "", "1").build(&[]);
    capture(&fixture, "prebuilt");
    let renamed = Fixture::new("entries-new-name", r#".prebuilt("prebuilt")"#);
    copy_tree(&fixture.root.join("prebuilt"), &renamed.root.join("prebuilt"));
    expect![[r#"
        ~ prebuilt entries are left out
        ~  prebuilt/[key].clkernel: a.cl for Oclgrind Simulator (Oclgrind 21.10) is from the crate entries-old-name, and does not fit this one's program: its source or a header has changed
        ~  = help: to refresh them, run `cargo-clkernel capture EXECUTABLE --out prebuilt` on each device's machine
        ~  = help: if nothing else needs them, delete them by hand
    "#]].assert_eq(&said(&pruning(renamed.kernel("a.cl", "", "2")).ok()));
    assert_eq!(count(&renamed, "prebuilt"), 1);
}

#[test]
fn entries_are_found_in_subfolders() {
    let fixture = Fixture::new("entries-below", STRICT);
    fixture.kernel("a.cl", "", "42").build(&[]);
    capture(&fixture, "prebuilt/runner-1/prebuilt");
    fixture.build(&[]).lacks("warning");
    fixture.executable().on(Oclgrind, "run").ok().has("= 42 Embedded");
}

#[test]
fn what_may_be_sound_elsewhere_is_explained_and_kept() {
    let fixture = Fixture::new("entries-foreign", r#".prebuilt("prebuilt")"#);
    fixture.kernel("a.cl", "", "42");
    fixture.write(
        "prebuilt/a.clkernel",
        "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n",
    );
    fixture.write("prebuilt/b.clkernel", [&b"\x89clkrnl\n\x63\0"[..], &[0; 60]].concat());
    fixture.write("prebuilt/runner-1.zip", "PK");
    expect![[r#"
        ~ prebuilt entries are left out
        ~  prebuilt/a.clkernel: is a Git LFS pointer, not the entry itself
        ~  prebuilt/b.clkernel: is from a later clkernel: it has format version 99; this clkernel reads up to 3
        ~  prebuilt/runner-1.zip: is an archive, whose entries are not read
        ~  = help: run `git lfs pull`
        ~  = help: update clkernel to use them
        ~  = help: unpack it there, and delete it
    "#]].assert_eq(&said(&pruning(&fixture).ok()));
    assert_eq!(count(&fixture, "prebuilt"), 3);
}
