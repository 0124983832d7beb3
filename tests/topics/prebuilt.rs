//! Capturing on one machine what another builds in: prebuilt entries and recorded runs.

mod pruning;

use clkernel_tests::Driver::*;
use clkernel_tests::pocl::compiled_shapes;
use clkernel_tests::{Fixture, command, copy_tree, files_in, scratch};
use std::fs;

const PREBUILT: &str = r#".prebuilt("prebuilt")"#;

#[test]
fn a_build_with_no_device_ships_captured_entries_until_a_header_changes() {
    let calls =
        format!(r#"{PREBUILT}.program("b.cl", |p| p.variant([("N", 1)]).variant([("N", 2)]))"#);
    let sources = |fixture: &Fixture, end: &str| {
        fixture
            .kernel("a.cl", "#include \"v.h\"", "V")
            .kernel("b.cl", "", "N")
            .write("kernels/v.h", format!("#define V 42{end}"));
    };
    // Stripped, with LTO.
    let first = Fixture::new("shipping-capture", &calls).release();
    sources(&first, "\n");
    let (app, machines) = (first.ship(&[]), [scratch(), scratch()]);
    for (driver, out) in [Intel, Pocl7].into_iter().zip(&machines) {
        let capture = command(&[driver])
            .env("PATH", "/usr/bin")
            .arg("capture")
            .arg(&app.path)
            .arg("--out")
            .arg(out.path());
        capture.ok().has("[3/3]").has("wrote 3 entries");
    }

    // Another checkout, with other line ends.
    let fixture = Fixture::in_folder("shipping-capture", "else where", &calls);
    sources(&fixture, "\r\n");
    let folder = fixture.root.join("prebuilt");
    machines.iter().for_each(|out| copy_tree(out.path(), &folder));
    fixture.write("prebuilt/README.md", "kept").build(&[]).lacks("warning");
    for driver in [Intel, Pocl7] {
        fixture.executable().on(driver, "run a.cl").ok().has("= 42 Embedded").gave(0, 1);
        fixture
            .executable()
            .on(driver, "run b.cl --define=N=2")
            .ok()
            .has("= 2 Embedded")
            .gave(0, 1);
    }
    fixture.build(&[Intel]).gave(0, 0);

    fixture.write("kernels/v.h", "#define V 43");
    let stale = fixture.build(&[]);
    stale
        .times(2, "its source or a header has changed")
        .has("cargo-clkernel capture EXECUTABLE --out prebuilt");
    for driver in [Intel, Pocl7] {
        fixture.executable().on(driver, "run a.cl").ok().has("= 43 Source").gave(1, 0);
        fixture.executable().on(driver, "run b.cl --define=N=1").ok().has("= 1 Embedded");
    }

    let broken = folder.join(format!("{}.clkernel", "0".repeat(64)));
    fs::write(&broken, &fs::read(&files_in(machines[0].path())[0]).unwrap()[..500]).unwrap();
    fixture.calls(
        &calls
            .replace(r#".variant([("N", 2)])"#, "")
            .replace(PREBUILT, &format!("{PREBUILT}.strictness(Strictness::Strict)")),
    );
    fixture
        .cargo("build", &[])
        .fails()
        .has("damaged: it is cut short")
        .times(2, "its defines or options have changed");
    fixture.cargo("build", &[]).env("CLKERNEL_PRUNE", "1").ok().times(5, "pruned prebuilt/");
    assert_eq!(files_in(&folder).len(), 3, "two entries and the README");
}

#[test]
fn a_recorded_run_brings_its_defines_and_launch_shapes() {
    for driver in [Pocl3, Pocl7] {
        let fixture = Fixture::new("shipping-record", &format!("{PREBUILT}.source_only()"));
        fixture.kernel("a.cl", "", "V").build(&[]);
        let (app, folder) = (fixture.executable(), fixture.root.join("prebuilt"));
        // The driver chooses the local size. Two runs' shapes add up, by either way of recording.
        let runs = ["run --define=V=7 --global=96", "run --define=V=7 --global=50"];
        app.on(driver, runs[0]).env("CLKERNEL_RECORD", &folder).ok();
        command(&[driver])
            .arg("record")
            .arg(&app.path)
            .arg("--out")
            .arg(&folder)
            .arg("--")
            .args(runs[1].split(' '))
            .ok()
            .has("= 7 Source");
        assert_eq!(files_in(&folder).len(), 1);

        let has_the_shapes = || {
            fixture.build(&[]).lacks("warning");
            let unpacked = compiled_shapes(&fixture.executable(), driver, "load --define=V=7");
            assert_eq!(
                runs.map(|run| compiled_shapes(&fixture.executable(), driver, run)),
                [unpacked; 2]
            );
        };
        has_the_shapes();
        command(&[driver])
            .arg("capture")
            .arg(&fixture.executable().path)
            .arg("--out")
            .arg(&folder)
            .ok();
        has_the_shapes();
    }
}

#[test]
fn a_new_work_group_size_is_added_to_a_prebuilt_entry() {
    let fixture = Fixture::new("shipping-sizes", PREBUILT);
    fixture.kernel("a.cl", "", "42").build(&[]);
    fixture
        .executable()
        .on(Pocl3, "run --local=2")
        .env("CLKERNEL_RECORD", fixture.root.join("prebuilt"))
        .ok();
    fixture.calls(&format!("{PREBUILT}.work_group_size([4, 1, 1])")).build(&[Pocl3]);
    let counts = ["load", "run --local=2", "run --local=4"]
        .map(|run| compiled_shapes(&fixture.executable(), Pocl3, run));
    assert_eq!(counts, [4; 3]);
}

#[test]
fn capturing_twice_changes_no_file() {
    let fixture = Fixture::new("fallback-twice", ".work_group_size([4, 1, 1])");
    fixture.kernel("a.cl", "", "42");
    let (app, folders) = (fixture.ship(&[]), [scratch(), scratch()]);
    let capture = |index: usize| {
        command(&[Pocl3, Pocl7, Intel])
            .arg("capture")
            .arg(&app.path)
            .arg("--out")
            .arg(folders[index].path())
            .ok();
        let state =
            |file| (fs::read(&file).unwrap(), fs::metadata(file).unwrap().modified().unwrap());
        files_in(folders[index].path()).into_iter().map(state).unzip::<_, _, Vec<_>, Vec<_>>()
    };
    let first = capture(0);
    assert!(first.0.len() == 3 && capture(0) == first, "into the same folder");
    assert!(capture(1).0 == first.0, "on another branch");
}

#[test]
fn a_changed_defines_for_function_makes_a_recorded_entry_stale_with_no_device() {
    let chosen = r#".defines_for(|device| [("TILE", device.max_work_group_size.min(16))])"#;
    let calls = format!(r#"{chosen}.prebuilt("prebuilt").strictness(Strictness::Strict)"#);
    let (fixture, program) = (Fixture::new("current-chosen", &calls), r#"program!("a.cl")"#);
    fixture.write(
        "src/main.rs",
        format!("fn main() {{ probe::run(clkernel_runtime::{program}{chosen}) }}"),
    );
    fixture.kernel("a.cl", "", "TILE").build(&[]);
    let folder = fixture.root.join("prebuilt");
    fixture.executable().on(Oclgrind, "").env("CLKERNEL_RECORD", &folder).ok();
    assert_eq!(files_in(&folder).len(), 1);
    fixture.build(&[]).lacks("warning");
    fixture.executable().on(Oclgrind, "").ok().has("= 16 Embedded");
    fixture.edit("build.rs", "min(16)", "min(32)").cargo("build", &[]).fails().has("stale: a.cl");
}
