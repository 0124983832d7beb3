//! Capturing on one machine what another builds in: prebuilt entries and recorded runs.

use clkernel_tests::Driver::*;
use clkernel_tests::pocl::compiled_shapes;
use clkernel_tests::{Fixture, command, copy_tree, files_in, scratch, workspace};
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

/// `tests/stored/format-v1` holds entries as version 1 wrote them. They are never made again: every
/// later release must take them as they are.
#[test]
fn entries_of_format_version_1_still_fit_and_load() {
    let kept = workspace().join("tests/stored/format-v1");
    let fixture = Fixture::new("format-v1", "");
    copy_tree(&kept, &fixture.root);
    let entries = files_in(&kept.join("prebuilt")).len();
    fixture
        .cargo("build", &[])
        .env("CLKERNEL_LOG", "1")
        .ok()
        .times(entries, ": prebuilt")
        .lacks("stale");
    let app = fixture.executable();
    command(&[])
        .args(["inspect", "--json"])
        .arg(&app.path)
        .ok()
        .times(entries, "\"key\"")
        .has("k(global uint* out)");
    // The SPIR-V among them runs on any machine; the others need their own processor or card.
    let on_another_driver = app.on(Intel, "run --define=N=2").env("LAYER_DRIVER", "other").ok();
    on_another_driver.has("= 42 Portable").gave(0, 0);
}

/// The same for `tests/stored/format-v2`.
#[test]
fn entries_of_format_version_2_still_fit_and_load() {
    let kept = workspace().join("tests/stored/format-v2");
    let fixture = Fixture::new("format-v2", "");
    copy_tree(&kept, &fixture.root);
    let entries = files_in(&kept.join("prebuilt")).len();
    let build = fixture.cargo("build", &[]).env("CLKERNEL_LOG", "1").ok();
    build.times(entries, ": prebuilt").lacks("stale");
    let app = fixture.executable();
    let listed = command(&[]).args(["inspect", "--json"]).arg(&app.path).ok();
    listed.times(entries, "\"key\"").has("tag(global Item* items, uchar value)");
    listed.has("sm_52").has("sm_120");
    let on_another_driver = app.on(Intel, "run --define=N=2").env("LAYER_DRIVER", "other").ok();
    on_another_driver.times(2, "= 42 Portable").gave(0, 0);
}
