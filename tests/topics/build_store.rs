//! The store, which keeps the outcomes of compiles between builds.

use crate::rebuilding::compiles;
use clkernel_tests::Driver::*;
use clkernel_tests::{Fixture, copy_tree, files_in, scratch};
use std::fs;

#[test]
fn check_clippy_debug_and_release_share_the_work() {
    let mut fixture = Fixture::new("incremental-profiles", "").release();
    fixture.set_release(false);
    // The store in the target folder outlives this test, so the source must be new.
    fixture.kernel("a.cl", &format!("// {}", fixture.root.display()), "42");
    let cargo = |subcommand| fixture.cargo(subcommand, &[Oclgrind]).without("CLKERNEL_STORE_DIR");
    assert_eq!(compiles(cargo("check")), Some(1));
    for build in [cargo("clippy"), cargo("build")] {
        assert_eq!(compiles(build).unwrap_or(0), 0);
    }
    fixture.set_release(true);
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
    fs::write(&old, clkernel_core::format::MAGIC).unwrap();
    let file = fs::OpenOptions::new().write(true).open(&old).unwrap();
    file.set_len(300 << 20).and_then(|()| file.set_modified(std::time::UNIX_EPOCH)).unwrap();
    fixture.build(&[Oclgrind]);
    assert!(!old.exists() && files_in(&fixture.store()).len() == 1);
}

#[test]
fn the_store_stays_in_target_below_a_tagged_folder() {
    let (fixture, home) = (Fixture::new("changes-tag", ""), scratch());
    fixture.kernel("a.cl", "", "42").build(&[]);
    let target = home.path().join("project/target");
    let out = target.join("debug/build/crate-0/out");
    fs::create_dir_all(&out).unwrap();
    for folder in [home.path(), &target] {
        fs::write(folder.join("CACHEDIR.TAG"), "Signature: 8a477f597d28d172789f06886806bc55")
            .unwrap();
    }
    fixture.script(&out, &[Oclgrind]).ok();
    assert_eq!(files_in(&target.join("clkernel")).len(), 1);
    assert!(!home.path().join("clkernel").exists());
}

#[test]
fn the_time_of_the_compile() {
    let fixture = Fixture::new("changes-time", "");
    fixture.kernel("a.cl", "", "__TIME__[7]").kernel("b.cl", "", "1").build(&[Oclgrind]).gave(2, 2);
    fixture.edit("kernels/b.cl", "1", "1").build(&[Oclgrind]).gave(1, 1);
}

#[test]
fn a_relative_store_starts_at_the_workspaces_root() {
    let fixture = Fixture::new("stored-relative", "");
    let member = "[dependencies]\nstored-member = { path = \"member\" }\n";
    fixture.edit("Cargo.toml", "[dependencies]\n", member).kernel("a.cl", "", "1");
    fixture.write("member/Cargo.toml", fixture.manifest("stored-member"));
    fixture.write("member/build.rs", "fn main() { clkernel_build::compile() }");
    fixture.write("member/src/lib.rs", "").kernel("../member/kernels/a.cl", "", "2");
    fixture.cargo("build", &[Oclgrind]).env("CLKERNEL_STORE_DIR", "kept").ok();
    let is_used = |folder| !files_in(&fixture.root.join(folder)).is_empty();
    assert_eq!(["kept", "member/kept"].map(is_used), [true, false]);
}

mod real_code {
    use super::*;
    use clkernel_tests::workspace;

    #[test]
    #[ignore = "compiles clkernel-build twice"]
    fn another_revision_of_clkernel_under_one_version_compiles_again() {
        let (fixture, copy) = (Fixture::new("changes-revision", ""), scratch());
        let (original, edited) =
            (workspace().join("clkernel-build"), copy.path().join("clkernel-build"));
        copy_tree(&original, &edited);
        let manifest = fs::read_to_string(workspace().join("Cargo.toml")).unwrap();
        let shared = manifest[manifest.find("[workspace.package]").unwrap()..]
            .replace("path = \"", &format!("path = \"{}/", workspace().display()));
        fs::write(
            copy.path().join("Cargo.toml"),
            format!("[workspace]\nmembers = [\"clkernel-build\"]\n{shared}"),
        )
        .unwrap();
        fixture.edit("Cargo.toml", original.to_str().unwrap(), edited.to_str().unwrap());
        fixture.kernel("a.cl", "", "42").build(&[Oclgrind]).gave(1, 1);
        let library = edited.join("src/lib.rs");
        fs::write(&library, fs::read_to_string(&library).unwrap() + "// a later commit\n").unwrap();
        fixture.build(&[Oclgrind]).gave(1, 1);
    }

    #[test]
    #[ignore = "waits for over 30 seconds"]
    fn one_slow_compile_is_not_called_compiles() {
        let fixture = Fixture::new("changes-slow", "");
        let build = fixture.kernel("a.cl", "", "42").cargo("build", &[Oclgrind]);
        build.faults("hang-build").env("CLKERNEL_TIMEOUT", "31").ok().has("1 OpenCL compile took");
    }
}
