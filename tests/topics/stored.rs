//! The entries in `tests/stored`, which earlier releases made and users have checked in, still load.

mod keys;

use cargo_clkernel::scan::scan;
use clkernel_core::format::{key, open_entry, seal_entry};
use clkernel_core::model::Identity;
use clkernel_core::model::Target;
use clkernel_tests::Driver::{self, *};
use clkernel_tests::{
    Executable, Fixture, Output, Run, amd, command, copy_tree, files_in, workspace,
};
use expect_test::expect;
use std::fs;
use std::sync::Arc;

/// Builds a frozen set, and asserts that each of its entries fits and is embedded. Gives the
/// executable, and what `inspect` lists of it.
fn embed_all_of(set: &str) -> (Executable, Output) {
    let (kept, fixture) = (workspace().join("tests/stored").join(set), Fixture::new(set, ""));
    copy_tree(&kept, &fixture.root);
    let entries = files_in(&kept.join("prebuilt")).len();
    let build = fixture.cargo("build", &[]).env("CLKERNEL_BUILD_LOG", "1").ok();
    build.times(entries, ": prebuilt").lacks("stale");
    let app = fixture.executable();
    let listed = command(&[]).args(["inspect", "--json"]).arg(&app.path).ok();
    listed.times(entries, "\"key\"");
    (app, listed)
}

/// `tests/stored/format-v1` holds entries as version 1 wrote them. They are never made again: every
/// later release must take them as they are.
#[test]
fn entries_of_format_version_1_still_fit_and_load() {
    let (app, listed) = embed_all_of("format-v1");
    listed.has("k(global uint* out)");
    // The SPIR-V among them runs on any machine; the others need their own processor or card.
    let on_another_driver = app.on(Intel, "run --define=N=2").env("LAYER_DRIVER", "other").ok();
    on_another_driver.has("= 42 Portable").gave(0, 0);
}

/// The same for `tests/stored/format-v2`.
#[test]
fn entries_of_format_version_2_still_fit_and_load() {
    let (app, listed) = embed_all_of("format-v2");
    listed.has("tag(global Item* items, uchar value)");
    listed.has("sm_52").has("sm_120");
    let on_another_driver = app.on(Intel, "run --define=N=2").env("LAYER_DRIVER", "other").ok();
    on_another_driver.times(2, "= 42 Portable").gave(0, 0);
}

/// The same for `tests/stored/format-v3`, which has notes, tuned values and AMD's code too.
#[test]
fn entries_of_format_version_3_still_fit_and_load() {
    let (app, listed) = embed_all_of("format-v3");
    listed.has("sm_52").has("sm_120");
    let run = |driver| app.on(driver, "run --define=N=2").env("LAYER_DRIVER", "other").ok();
    run(Intel).has("plain.cl = 42 Portable");
    run(Oclgrind).times(3, "= 42 Source").has("tuned: T=2");
    amd::on(&app, "gfx1100", "load --define=N=2").ok().times(3, "Portable").gave(0, 3);
}

/// Has PoCL compile for the processor that the frozen sets were made on, whose binaries it
/// otherwise refuses.
fn as_haswell(run: Run) -> Run {
    run.env("POCL_KERNELLIB_NAME", "avx2").env("POCL_LLVM_CPU_NAME", "haswell")
}

/// Loads a frozen set's binaries for these drivers. Only what names the processor is replaced in
/// their labels. Each driver comes with the `N` that its binaries were made for, and how many it gets.
fn frozen_binaries_load(set: &str, made: [(Driver, u32, usize); 2], programs: usize) {
    let drivers = &made.map(|(driver, ..)| driver);
    let (kept, fixture) = (workspace().join("tests/stored").join(set), Fixture::new(set, ""));
    as_haswell(fixture.kernel("a.cl", "", "1").cargo("build", drivers)).ok();
    let bytes = fixture.executable().bytes();
    let targets = scan(&bytes).entries.into_iter().map(|entry| entry.summary.label.target);
    let local: Vec<Arc<Identity>> = targets
        .filter_map(|target| if let Target::Device(here) = target { Some(here) } else { None })
        .collect();

    copy_tree(&kept, &fixture.root);
    for file in files_in(&fixture.root.join("prebuilt")) {
        let bytes = fs::read(&file).unwrap();
        fs::remove_file(file).unwrap();
        let mut entry = open_entry(&bytes).unwrap();
        let Target::Device(made_on) = &mut entry.label.target else { continue };
        if made_on.driver_name() == "NVIDIA" {
            continue;
        }
        let here = local.iter().find(|here| here.driver_version == made_on.driver_version);
        let Identity { device, device_version, host, environment, .. } =
            Identity::clone(here.unwrap_or_else(|| panic!("{made_on} is not installed")));
        *made_on =
            Identity { device, device_version, host, environment, ..Identity::clone(made_on) }
                .into();
        fixture.write(format!("prebuilt/{}.clkernel", key(&entry.label)), seal_entry(&entry));
    }
    let app = fixture.ship(&[]);
    for (driver, n, binaries) in made {
        let output = as_haswell(app.on(driver, &format!("run --define=N={n}"))).ok();
        output.times(programs, &format!("= {} Embedded", 40 + n)).gave(0, binaries);
    }
}

#[test]
fn the_frozen_binaries_of_format_1_load_with_no_source_build() {
    frozen_binaries_load("format-v1", [(Pocl7, 3, 1), (Intel, 2, 1)], 1);
}

#[test]
fn the_frozen_binaries_of_format_2_load_with_no_source_build() {
    frozen_binaries_load("format-v2", [(Pocl3, 2, 2), (Oclgrind, 2, 2)], 2);
}

#[test]
fn the_frozen_binaries_of_format_3_load_with_no_source_build() {
    // PoCL gets that of the kernel with a barrier twice: with its bitcode too.
    frozen_binaries_load("format-v3", [(Pocl3, 2, 4), (Oclgrind, 2, 3)], 3);
}

/// The entries were made on Oclgrind by release 3232d7d, which gave the `wrong-` programs another
/// value than 42.
#[test]
fn an_entry_that_an_earlier_release_misread_is_stale_and_the_others_fit() {
    let fixture = Fixture::new("keys-misread", r#".prebuilt("prebuilt")"#);
    copy_tree(&workspace().join("tests/stored/misread"), &fixture.root);
    let output = fixture.cargo("build", &[]).env("CLKERNEL_BUILD_LOG", "1").ok();
    output.times(5, "): prebuilt");
    let stale: Vec<&str> = output.text.lines().filter(|line| line.contains("stale")).collect();
    for name in ["wrong-arm", "wrong-builtin", "wrong-line", "wrong-once"] {
        assert!(stale.iter().any(|line| line.contains(name)), "{}", output.text);
    }
    assert!(!stale.iter().any(|line| line.contains("right-")), "{}", output.text);
    fixture.executable().on(Oclgrind, "run").ok().times(9, "= 42 ");
}

/// `tests/stored/spirv-v1` holds what the first release made of its kernels, with `Target::SpirV`.
#[test]
fn wrong_portable_code_of_the_first_release_is_stale() {
    let kept = workspace().join("tests/stored/spirv-v1");
    let fixture = Fixture::new("portable-format-1", r#".prebuilt("prebuilt")"#);
    copy_tree(&kept, &fixture.root);
    assert_eq!(files_in(&kept.join("prebuilt")).len(), 5);
    fixture.build(&[]).times(4, "stale:");
    let run = fixture.executable().on(Pocl7, "run").ok();
    let values: Vec<&str> = run.stdout.lines().filter_map(|line| line.split(':').next()).collect();
    expect![[r#"
        dimension.cl = 1 Source
        library.cl = 42 Source
        macro.cl = 8 Source
        overload.cl = 150 Source
        sound.cl = 42 Portable"#]]
    .assert_eq(&values.join("\n"));
}

/// `scripts/test slow` runs these.
mod real_code {
    use clkernel_tests::{Driver, Executable, Fixture, Run, cargo, files_in, workspace};
    use std::fs;

    /// Captures on each driver with a revision's own crates, and loads with today's.
    fn entries_load(revision: &str, format: u8) {
        // Its executables have the same names as today's, so they get a target folder of their own.
        let releases = workspace().join("target/releases");
        let (old, target) = (releases.join(revision), releases.join("target"));
        fs::create_dir_all(&old).unwrap();
        let archive = old.with_extension("tar");
        let git = Run::new("git", &[]).in_folder(workspace());
        git.args(["archive", revision, "--output"]).arg(&archive).ok();
        Run::new("tar", &[]).in_folder(&old).arg("-xf").arg(&archive).ok();
        let build = cargo(&target, &[]).in_folder(&old);
        build.args(["build", "--locked", "--package", "cargo-clkernel"]).ok();
        let old_command = Executable::copy_of(&target.join("debug/cargo-clkernel"));

        let calls = r#".define("N", 2).prebuilt("prebuilt").strictness(Strictness::Strict)"#;
        let fixture = Fixture::new("stored-release", calls);
        fixture.kernel("a.cl", "#include \"v.h\"", "V + N").write("kernels/v.h", "#define V 40\n");
        let todays = ["Cargo.toml", "Cargo.lock", "src/main.rs"]
            .map(|name| (name, fs::read_to_string(fixture.root.join(name)).unwrap()));
        let manifest = todays[0].1.lines().filter(|line| !line.starts_with("probe"));
        let manifest = manifest.collect::<Vec<_>>().join("\n");
        let [from, to] = [workspace(), &old].map(|path| path.to_str().unwrap());
        fixture.write("Cargo.toml", manifest.replace(from, to));
        fixture.write("Cargo.lock", fs::read(old.join("Cargo.lock")).unwrap());
        let main = r#"fn main() { println!("{}", clkernel_runtime::program!("a.cl").name()) }"#;
        fixture
            .write("src/main.rs", main)
            .cargo("build", &[])
            .env("CARGO_TARGET_DIR", &target)
            .ok();

        let folder = fixture.root.join("prebuilt");
        for driver in Driver::FIVE {
            let capture =
                old_command.on(driver, "capture").arg(target.join("debug/stored-release"));
            capture.arg("--out").arg(&folder).ok();
        }
        // The version follows the eight bytes of the signature.
        let formats: Vec<u8> =
            files_in(&folder).iter().map(|it| fs::read(it).unwrap()[8]).collect();
        assert_eq!(formats, Driver::FIVE.map(|_| format));
        for (name, text) in todays {
            fixture.write(name, text);
        }
        fixture.build(&[]).lacks("warning");
        for driver in Driver::FIVE {
            fixture.executable().on(driver, "run").ok().has("= 42 Embedded").gave(0, 1);
        }
    }

    #[test]
    #[ignore = "builds two earlier releases, from git's history"]
    fn entries_that_earlier_releases_captured_load_on_every_driver() {
        entries_load("3232d7d", 1);
        entries_load("f62f40b", 2);
    }
}
