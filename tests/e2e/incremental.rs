//! What makes cargo rerun the script, and what the script then compiles.

use clkernel_tests::Driver::*;
use clkernel_tests::{Fixture, Run, files_in, scratch};
use std::fs;

/// Builds, and gives the number of compiles; `None` if cargo did not run the script.
fn compiles(build: Run) -> Option<usize> {
    let output = build.arg("-v").ok();
    output.text.contains("build-script-build`").then(|| output.count("source"))
}

#[test]
fn content_decides_what_is_compiled() {
    let fixture = Fixture::new(
        "incremental-content",
        r#".include("first").include("second").prebuilt("absent")"#,
    );
    fixture
        .kernel("a.cl", "#include \"outer.h\"", "V")
        .kernel("b.cl", "", "2")
        .write("first/readme", "");
    fixture.write("second/outer.h", "#include <inner.h>").write("second/inner.h", "#define V 1");
    let build = || compiles(fixture.cargo("build", &[Oclgrind]));
    let gives = |result: &str| {
        fixture.executable().on(Oclgrind, "run").ok().has(result);
    };
    assert_eq!(build(), Some(2));
    assert_eq!(build(), None, "nothing changed, though a watched folder is absent");
    fixture.edit("src/main.rs", "fn main", "// an edit\nfn main");
    assert_eq!(build(), Some(0), "Rust code changed");
    fixture.edit("kernels/a.cl", "V", "V");
    assert_eq!(build(), Some(0), "a touch");
    fixture.edit("kernels/b.cl", "\n", "\r\n");
    assert_eq!(build(), Some(0), "line ends");

    fixture.edit("kernels/b.cl", "2", "3");
    assert_eq!(build(), Some(1));
    gives("b.cl = 3 Embedded");
    fixture.edit("second/inner.h", "1", "4");
    assert_eq!(build(), Some(1));
    gives("a.cl = 4 Embedded");
    fixture.write("first/inner.h", "#define V 5");
    assert_eq!(build(), Some(1), "a new header shadows the old");
    gives("a.cl = 5 Embedded");
    fixture.kernel("sub/c.cl", "", "6");
    assert_eq!(build(), Some(1));
    gives("sub/c.cl = 6 Embedded");
    fs::remove_file(fixture.root.join("kernels/sub/c.cl")).unwrap();
    assert_eq!(build(), Some(0));
    fixture.executable().on(Oclgrind, "list").ok().lacks("c.cl");

    assert_eq!(
        compiles(fixture.cargo("build", &[Oclgrind]).env("CLKERNEL_TIMEOUT", "500")),
        Some(0)
    );
    assert_eq!(build(), Some(0));
    fs::create_dir(fixture.root.join("absent")).unwrap();
    assert_eq!(build(), Some(0), "the folder appeared");
    assert_eq!(build(), None);

    for file in files_in(&fixture.store()) {
        fs::write(&file, &fs::read(&file).unwrap()[..100]).unwrap();
    }
    fixture.edit("kernels/a.cl", "V", "V");
    assert_eq!(build(), Some(2), "a damaged store is only slower");
}

#[test]
fn a_kernel_at_the_crates_root_does_not_rerun_every_build() {
    let fixture = Fixture::new("incremental-root", r#".file("a.cl").include("inc")"#);
    fixture
        .write("a.cl", "#include \"v.h\"\nkernel void k(global uint *out) { *out = V; }")
        .write("inc/v.h", "#define V 1");
    let build = || compiles(fixture.cargo("build", &[Oclgrind]));
    assert_eq!((build(), build()), (Some(1), None));
    fixture.write("notes.txt", "");
    assert_eq!(build(), None);
    fixture.write("v.h", "#define V 2");
    assert_eq!(build(), Some(1));
    fixture.executable().on(Oclgrind, "run").ok().has("= 2 Embedded");
}

#[test]
fn an_installed_driver_is_seen() {
    let (fixture, vendors) = (Fixture::new("incremental-driver", ""), scratch());
    fixture.kernel("a.cl", "", "42");
    let build = || {
        compiles(fixture.cargo("build", &[]).env("OCL_ICD_VENDORS", vendors.path().join("vendors")))
    };
    assert_eq!((build(), build()), (Some(0), None));
    fs::create_dir(vendors.path().join("vendors")).unwrap();
    fs::copy("/etc/OpenCL/vendors/pocl.icd", vendors.path().join("vendors/pocl.icd")).unwrap();
    assert_eq!((build(), build()), (Some(1), None));
    fixture.executable().on(Pocl3, "run").ok().has("= 42 Embedded");
}

#[test]
fn check_clippy_debug_and_release_share_the_work() {
    let fixture = Fixture::new("incremental-profiles", "");
    // The store in the target folder outlives this test, so the source must be new.
    fixture.kernel("a.cl", &format!("// {}", fixture.root.display()), "42");
    let cargo = |subcommand| fixture.cargo(subcommand, &[Oclgrind]).without("CLKERNEL_STORE_DIR");
    assert_eq!(compiles(cargo("check")), Some(1));
    for build in [cargo("clippy"), cargo("build")] {
        assert_eq!(compiles(build).unwrap_or(0), 0);
    }
    let fixture = fixture.release();
    assert_eq!(
        compiles(fixture.cargo("build", &[Oclgrind]).without("CLKERNEL_STORE_DIR")),
        Some(0)
    );
    fixture.executable().on(Oclgrind, "run").ok().has("= 42 Embedded");
}

#[test]
fn concurrent_builds_share_one_store_safely() {
    let fixture = Fixture::new("incremental-concurrent", "");
    for index in 0..4 {
        fixture.kernel(&format!("{index}.cl"), "", "42");
    }
    fixture.build(&[]);
    // cargo would make builds in one target folder wait for each other, so run the script itself.
    let outs = [scratch(), scratch(), scratch(), scratch()];
    let script = |out: &tempfile::TempDir| {
        fixture.script(out.path(), &[Oclgrind]).env("CLKERNEL_STORE_DIR", fixture.store())
    };
    std::thread::scope(|scope| {
        outs.iter().for_each(|out| drop(scope.spawn(|| script(out).ok().lacks("warning").code)))
    });
    fixture.build(&[Oclgrind]).gave(0, 0);
    fixture.executable().on(Oclgrind, "run").ok().times(4, "= 42 Embedded");
}

#[test]
fn the_store_drops_what_old_builds_left() {
    let fixture = Fixture::new("incremental-bound", "");
    fixture.kernel("a.cl", "", "42");
    let old = fixture.store().join(format!("{}.clkcache", "0".repeat(64)));
    fs::create_dir(fixture.store()).unwrap();
    fs::write(&old, clkernel_core::format::envelope::MAGIC).unwrap();
    let file = fs::OpenOptions::new().write(true).open(&old).unwrap();
    file.set_len(300 << 20).and_then(|()| file.set_modified(std::time::UNIX_EPOCH)).unwrap();
    fixture.build(&[Oclgrind]);
    assert!(!old.exists() && files_in(&fixture.store()).len() == 1);
}
