//! A change that would alter a source build's result reruns the build script, and no other does.

use clkernel_tests::Driver::*;
use clkernel_tests::{Fixture, Run, command, files_in, fixtures_folder, scratch};
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime};

/// Builds, and gives the number of compiles; `None` if cargo did not run the script.
pub fn compiles(build: Run) -> Option<usize> {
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
fn the_log_of_one_run_rebuilds_nothing() {
    let fixture = Fixture::new("changes-log", "");
    fixture.kernel("a.cl", "", "42").build(&[]);
    fixture.cargo("build", &[]).env("CLKERNEL_LOG", "1").ok().lacks("Compiling");
    fixture.build(&[]).lacks("Compiling");
    fixture.cargo("build", &[]).env("CLKERNEL_BUILD_LOG", "1").ok().has("a.cl: source only");
}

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
    let target = fixtures_folder().join("new-layout");
    for _ in 0..3 {
        let build = fixture.cargo("build", &[]).env("CARGO_TARGET_DIR", &target);
        build.env("RUSTC_BOOTSTRAP", "1").arg("-Zbuild-dir-new-layout").ok();
    }
    fs::remove_dir_all(target.join("debug/build/systems-layout")).unwrap();
    assert_eq!(fs::read_to_string(fixture.root.join("gpu/runs")).unwrap(), "x");
}
