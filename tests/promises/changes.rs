//! A change that would alter a source build's result reruns the build script, and no other does.

use clkernel_tests::Driver::*;
use clkernel_tests::{Fixture, Run, command, copy_tree, files_in, scratch};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

const OCLGRIND: &str = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";

fn reruns(build: Run) -> bool {
    build.arg("-v").ok().text.contains("build-script-build`")
}

/// Builds until cargo is at rest after a second run of the script.
#[track_caller]
fn settle(fixture: &Fixture) {
    fixture.cargo("build", &[]).env("CLKERNEL_TIMEOUT", "500").ok();
    fixture.build(&[]);
    assert!(!reruns(fixture.cargo("build", &[])), "nothing has changed");
}

#[track_caller]
fn gives(fixture: &Fixture, value: u32) {
    fixture.build(&[]);
    fixture.executable().on(Oclgrind, "run").ok().has(&format!("a.cl = {value} "));
}

fn point(link: &Path, target: impl AsRef<Path>) {
    let _ = fs::remove_file(link);
    symlink(target, link).unwrap();
}

#[test]
fn a_link_that_is_pointed_elsewhere() {
    let calls = r#".include("vendor/current/include").include("../outside").include("top")"#;
    let fixture = Fixture::new("changes-links", calls);
    fixture.kernel(
        "a.cl",
        "#include <a.h>\n#include <b.h>\n#include <c.h>",
        "100 * A + 10 * B + C",
    );
    for version in [1, 2] {
        fixture.write(format!("vendor/v{version}/include/a.h"), format!("#define A {version}"));
        fixture.write(format!("../headers/b{version}.h"), format!("#define B {version}"));
        fixture.write(format!("../c{version}/c.h"), format!("#define C {version}"));
    }
    fixture.write("vendor/lib.rs", "").write("../outside/readme", "");
    let at = |path| fixture.root.join(path);
    point(&at("vendor/current"), "v1");
    point(&at("../outside/b.h"), "../headers/b1.h");
    point(&at("top"), "../c1");
    settle(&fixture);
    point(&at("vendor/current"), "v2");
    gives(&fixture, 211);
    point(&at("../outside/b.h"), "../headers/b2.h");
    gives(&fixture, 221);
    point(&at("top"), "../c2");
    gives(&fixture, 222);
}

#[test]
fn an_older_header_that_is_moved_in() {
    let fixture = Fixture::new("changes-moved", r#".include(".").include("deps/inc")"#);
    fixture.kernel("a.cl", "#include <v.h>", "V").write("deps/inc/v.h", "#define V 1");
    for value in [2, 3, 4] {
        fixture.write(format!("../old{value}/v.h"), format!("#define V {value}"));
    }
    let rename = |from, to| fs::rename(fixture.root.join(from), fixture.root.join(to)).unwrap();
    settle(&fixture);
    rename("../old2/v.h", "deps/inc/v.h");
    gives(&fixture, 2);
    rename("deps/inc", "../gone");
    rename("../old3", "deps/inc");
    gives(&fixture, 3);
    rename("../old4/v.h", "v.h");
    gives(&fixture, 4);
}

#[test]
fn a_prebuilt_folder_that_arrives_with_its_old_times() {
    let (fixture, out) = (Fixture::new("changes-arrives", r#".prebuilt("prebuilt")"#), scratch());
    fixture.kernel("a.cl", "", "42").build(&[]);
    command(&[Oclgrind])
        .arg("capture")
        .arg(&fixture.executable().path)
        .arg("--out")
        .arg(out.path())
        .ok();
    settle(&fixture);
    assert!(
        Command::new("cp")
            .arg("-a")
            .arg(out.path())
            .arg(fixture.root.join("prebuilt"))
            .status()
            .unwrap()
            .success()
    );
    fixture.build(&[]);
    fixture.executable().on(Oclgrind, "run").ok().has("= 42 Embedded");
}

#[test]
fn a_driver_that_the_library_path_brings() {
    let (fixture, folder) = (Fixture::new("changes-library-path", ""), scratch());
    fixture.kernel("a.cl", "", "42");
    let (vendors, libraries) = (folder.path().join("vendors"), folder.path().join("lib"));
    [&vendors, &libraries].map(fs::create_dir).into_iter().for_each(Result::unwrap);
    fs::write(vendors.join("a.icd"), "libswitched.so").unwrap();
    symlink(OCLGRIND, libraries.join("libswitched.so")).unwrap();
    let build = || fixture.cargo("build", &[]).env("OCL_ICD_VENDORS", &vendors);
    build().ok().gave(0, 0);
    build().env("LD_LIBRARY_PATH", &libraries).ok().gave(1, 1);
    assert!(!reruns(build().env("LD_LIBRARY_PATH", &libraries)));
}

#[test]
fn a_driver_that_is_named_by_its_file_alone() {
    let (fixture, vendors) = (Fixture::new("changes-icd-name", ""), scratch());
    fixture.kernel("a.cl", "", "42");
    let icd = vendors.path().join("mine.icd");
    let build = || {
        fixture
            .cargo("build", &[])
            .env("OPENCL_VENDOR_PATH", vendors.path())
            .env("OCL_ICD_VENDORS", "mine.icd")
    };
    fs::write(&icd, "libabsent.so").unwrap();
    build().ok().gave(0, 0);
    fs::write(&icd, OCLGRIND).unwrap();
    build().ok().gave(1, 1);
}

#[test]
fn a_drivers_variable_that_is_on_no_list() {
    let fixture = Fixture::new("changes-variable", "");
    fixture.kernel("a.cl", "", "42");
    let build = |value| fixture.cargo("build", &[Pocl3]).env("POCL_OF_TOMORROW", value);
    build("1").ok().gave(1, 1);
    build("2").ok().gave(1, 1);
}

#[test]
fn a_clang_that_is_installed() {
    let calls = ".target(Target::SpirV).strictness(Strictness::Lenient)";
    let (fixture, bin) = (Fixture::new("changes-clang", calls), scratch());
    fixture.kernel("a.cl", "", "42");
    let clang = bin.path().join("clang-15");
    let build = || fixture.cargo("build", &[]).env("CLKERNEL_CLANG", &clang);
    build().ok().has("cannot make Target::SpirV");
    symlink("/usr/bin/clang-15", &clang).unwrap();
    build().ok().lacks("warning");
}

#[test]
fn the_time_of_the_compile() {
    let fixture = Fixture::new("changes-time", "");
    fixture.kernel("a.cl", "", "__TIME__[7]").kernel("b.cl", "", "1").build(&[Oclgrind]).gave(2, 2);
    fixture.edit("kernels/b.cl", "1", "1").build(&[Oclgrind]).gave(1, 1);
}

#[test]
fn a_crate_that_is_reached_through_a_link_has_the_same_keys() {
    let calls = r#".include(concat!(env!("CARGO_MANIFEST_DIR"), "/../shared"))"#;
    let (fixture, elsewhere) = (Fixture::new("changes-linked-crate", calls), scratch());
    fixture.kernel("a.cl", "#include <v.h>", "V").write("../shared/v.h", "#define V 42");
    fixture.build(&[Oclgrind]).gave(1, 1);
    let link = elsewhere.path().join("link");
    symlink(fixture.root.parent().unwrap(), &link).unwrap();
    fixture.calls(calls);
    let build = fixture
        .cargo("build", &[Oclgrind])
        .arg("--manifest-path")
        .arg(link.join("crate/Cargo.toml"));
    build.arg("-v").ok().has("build-script-build`").gave(0, 0);
}

#[test]
fn the_log_of_one_run_rebuilds_nothing() {
    let fixture = Fixture::new("changes-log", "");
    fixture.kernel("a.cl", "", "42").build(&[]);
    fixture.cargo("build", &[]).env("CLKERNEL_LOG", "1").ok().lacks("Compiling");
    fixture.build(&[]).lacks("Compiling");
    fixture.cargo("build", &[]).env("CLKERNEL_BUILD_LOG", "1").ok().has("a.cl: source only");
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
fn one_broken_variant_of_an_included_program_leaves_the_others() {
    let calls = r#".program("a.cl", |p| p.variant([("T", "int")]).variant([("T", "nonsense")]))"#;
    let fixture = Fixture::new("changes-variant", calls);
    fixture.kernel("a.cl", "", "(T)42").write("kernels/b.cl", "#define T int\n#include \"a.cl\"");
    fixture.build(&[Oclgrind]).has("a.cl [T=nonsense]");
    fixture.executable().on(Oclgrind, "run a.cl --define=T=int").ok().has("= 42 Embedded");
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
