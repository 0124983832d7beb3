//! Code for AMD's GPUs, on AMD's real driver.

use crate::records::entries;
use clkernel_core::format::{open_entry, seal_entry};
use clkernel_core::model::{Family, Format, Target};
use clkernel_tests::{Driver, Fixture, Run, amd, command, files_in, scratch, suites};
use expect_test::expect;
use std::fs;
use std::path::Path;

pub const MI200: &str = "gfx90a:sramecc+:xnack-";
const RDNA3: &str = r#".target(Target::Amd("gfx1100".into()))"#;

/// Has `run` export a plain build of each `.cl` file in `folder`, and gives their names and binaries.
/// `FOLDER` in the options stands for it. Without `-cl-kernel-arg-info`,
/// a binary lacks the names of its arguments.
pub fn plain_binaries(run: Run, folder: &Path, options: &str) -> Vec<(String, Vec<u8>)> {
    let mut files = files_in(folder);
    files.retain(|file| file.extension().is_some_and(|it| it == "cl"));
    let options = format!(
        "--option={} -cl-kernel-arg-info",
        options.replace("FOLDER", folder.to_str().unwrap())
    );
    run.args(["export", &options])
        .args(files.iter().map(|it| format!("--file={}", it.display())))
        .ok();
    let take = |file: &std::path::PathBuf| {
        let (binary, name) = (file.with_extension("cl.bin"), file.strip_prefix(folder).unwrap());
        let bytes = fs::read(&binary).ok()?;
        fs::remove_file(binary).unwrap();
        Some((name.display().to_string(), bytes))
    };
    files.iter().filter_map(take).collect()
}

/// Asserts that the last build's code for `gpu` is a plain build's there. Gives how many programs
/// have code, and those that have none though a plain build takes them.
pub fn compare(fixture: &Fixture, folder: &Path, gpu: &str, options: &str) -> (usize, Vec<String>) {
    let mut ours = entries(fixture);
    ours.retain(|it| matches!(&it.label.target, Target::Portable(own) if own.name == gpu));
    let mut plain = plain_binaries(amd::on(&fixture.executable(), gpu, ""), folder, options);
    for entry in &ours {
        let name = &entry.label.program;
        let (_, bytes) = plain.remove(plain.iter().position(|it| it.0 == *name).expect(name));
        assert!(*entry.codes[0].bytes == bytes, "{name} differs on {gpu}");
    }
    (ours.len(), plain.into_iter().map(|(name, _)| name).collect())
}

#[test]
fn the_code_is_a_source_builds_byte_for_byte() {
    let calls = format!(
        r#".target(Target::Amd("{MI200}".into())){RDNA3}.bindings().option("-Werror").vendor_option("AMD", "-cl-fast-relaxed-math")"#
    );
    let fixture = Fixture::new("amd-equal", &calls);
    fixture.kernel("divides.cl", "", "as_uint(sqrt(as_float(out[1])) / as_float(out[2]))");
    fixture.kernel("prints.cl", "", r#"printf("%u\n", out[1])"#);
    fixture.kernel(
        "asks.cl",
        "#if __IMAGE_SUPPORT__ && cl_khr_fp16\n#define N 7\n#endif",
        "N * __OPENCL_VERSION__ + __LINE__",
    );
    // The code is for other machines, so this one's settings must not shape it.
    amd::build(&fixture, None).env("AMD_OCL_BUILD_OPTIONS_APPEND", "-O0").ok().lacks("warning");
    for gpu in [MI200, "gfx1100"] {
        let options = "-Werror -cl-fast-relaxed-math";
        assert_eq!(compare(&fixture, &fixture.root.join("kernels"), gpu, options), (3, vec![]));
        let cache = scratch();
        amd::on(&fixture.executable(), gpu, "load")
            .cache(cache.path())
            .ok()
            .times(3, "Portable")
            .gave(0, 3);
        assert!(files_in(cache.path()).is_empty());
    }
}

/// A folder with a copy of the driver's compiler that is another build of it.
fn another_compiler() -> tempfile::TempDir {
    let (folder, name) = (scratch(), "libamd_comgr.so.2");
    let bytes = fs::read(Driver::prefix("amd").join("usr/lib/x86_64-linux-gnu").join(name));
    fs::write(folder.path().join(name), [bytes.unwrap(), vec![0]].concat()).unwrap();
    folder
}

/// What each program's `origin` says, with the compiler's digest masked.
fn origins(run: Run) -> String {
    let masked =
        regex_lite::Regex::new(r"-[0-9a-f]{8}|no binary is embedded; the cache is off;? ?| = \d+")
            .unwrap();
    masked.replace_all(&run.ok().snapshot(), "").into_owned()
}

#[test]
fn other_gpus_settings_and_compilers_build_the_source_and_say_why() {
    let fixture = Fixture::new("amd-others", r#".target(Target::Amd("gfx90a:xnack-".into()))"#);
    fixture.kernel("float.cl", "", "as_float(out[1]) * 3").kernel("int.cl", "", "42");
    fixture.kernel("images.cl", "#ifdef __IMAGE_SUPPORT__\n#endif", "42");
    amd::build(&fixture, None).ok().lacks("warning");
    let (app, compiler) = (fixture.executable(), another_compiler());
    let on = |gpu, program| amd::on(&app, gpu, &format!("run {program}"));
    let runs = [
        on(MI200, ""),
        on("gfx1030", "int.cl"),
        on("gfx90a:sramecc+:xnack+", "int.cl"),
        on(MI200, "int.cl").env("GPU_ENABLE_WGP_MODE", "0"),
        on(MI200, "int.cl").faults("refuse-build"),
        on(MI200, "images.cl int.cl").env("AMD_STAND_IN_LACKS_IMAGES", "1"),
        on(MI200, "float.cl int.cl").env("LD_LIBRARY_PATH", compiler.path()),
        on(MI200, "float.cl int.cl").env("LAYER_DRIVER", "3649.0 (HSA1.1,LC)"),
        on(MI200, "int.cl").env("LAYER_DRIVER", "3513.0 (HSA1.1,LC)"),
        on(MI200, "int.cl").env("LAYER_DRIVER", "3649.0 (PAL,LC)"),
    ];
    expect![[r#"
        float.cl Portable: loaded portable code object in [time] ()
        images.cl Portable: loaded portable code object in [time] ()
        int.cl Portable: loaded portable code object in [time] ()

        int.cl Source: built from source in [time] (code object for gfx90a:sramecc+:xnack-, driver 3590.0 HSA comgr2 or later does not fit: this device is gfx1030; code object for gfx90a:sramecc-:xnack-, driver 3590.0 HSA comgr2 or later does not fit: this device is gfx1030; code object for gfx90a:xnack-, driver 3590.0 HSA comgr2 or later does not fit: this device is gfx1030)

        int.cl Source: built from source in [time] (code object for gfx90a:sramecc+:xnack-, driver 3590.0 HSA comgr2 or later does not fit: this device is gfx90a:sramecc+:xnack+; code object for gfx90a:sramecc-:xnack-, driver 3590.0 HSA comgr2 or later does not fit: this device is gfx90a:sramecc+:xnack+; code object for gfx90a:xnack-, driver 3590.0 HSA comgr2 or later does not fit: this device is gfx90a:sramecc+:xnack+)

        int.cl Source: built from source in [time] (code object for gfx90a:sramecc+:xnack-, driver 3590.0 HSA comgr2 or later does not fit: GPU_ENABLE_WGP_MODE=0 changes what the driver compiles)

        int.cl Source: built from source in [time] (the driver refused the portable code object: clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE (-11))

        images.cl Source: built from source in [time] (code object for gfx90a:sramecc+:xnack-, driver 3590.0 HSA comgr2 does not fit: this device differs in `__IMAGE_SUPPORT__`, which the source asks about)
        int.cl Portable: loaded portable code object in [time] ()

        float.cl Source: built from source in [time] (code object for gfx90a:sramecc+:xnack-, driver 3590.0 HSA comgr2 does not fit: this driver is 3590.0 HSA comgr2)
        int.cl Portable: loaded portable code object in [time] ()

        float.cl Source: built from source in [time] (code object for gfx90a:sramecc+:xnack-, driver 3590.0 HSA comgr2 does not fit: this driver is 3649.0 HSA comgr2)
        int.cl Portable: loaded portable code object in [time] ()

        int.cl Source: built from source in [time] (code object for gfx90a:sramecc+:xnack-, driver 3590.0 HSA comgr2 or later does not fit: this driver is 3513.0 HSA comgr2)

        int.cl Source: built from source in [time] (code object for gfx90a:sramecc+:xnack-, driver 3590.0 HSA comgr2 or later does not fit: this driver is 3649.0 PAL comgr2)
    "#]]
    .assert_eq(&runs.map(origins).join("\n"));
}

#[test]
fn a_devices_own_binaries_are_for_one_compiler() {
    let (fixture, compiler, cache) =
        (Fixture::new("amd-compiler", ""), another_compiler(), scratch());
    amd::build(fixture.kernel("a.cl", "", "42"), Some("gfx1100")).ok();
    let app = fixture.executable();
    let load = |arguments| amd::on(&app, "gfx1100", arguments).cache(cache.path());
    load("run").ok().has("Embedded");
    load("run").env("LD_LIBRARY_PATH", compiler.path()).ok().has("Source").has("compiler comgr2-");
    load("run --define=A=1").ok().has("Source");
    load("run --define=A=1").ok().has("Cache");
    load("run --define=A=1").env("LD_LIBRARY_PATH", compiler.path()).ok().has("Source");
}

#[test]
fn a_grid_that_a_source_build_refuses_is_refused_from_every_origin() {
    let calls = r#".program("new.cl", |it| it.option("-cl-std=CL2.0")).program("named.cl", |it| it.option("-cl-std=CL1.2"))"#;
    let (fixture, cache) = (Fixture::new("amd-grid", calls), scratch());
    fixture.kernel("old.cl", "", "42").kernel("named.cl", "", "42").kernel("new.cl", "", "42");
    amd::build(&fixture, Some("gfx1100")).ok();
    let embedded = fixture.executable();
    amd::build(fixture.calls(&format!("{calls}{RDNA3}")), None).ok();
    let portable = fixture.executable();
    for (app, gpu, origin) in [
        (&embedded, "gfx1100", "Embedded"),
        (&portable, "gfx1100", "Portable"),
        (&embedded, "gfx1030", "Source"),
        (&embedded, "gfx1030", "Cache"),
    ] {
        let run = |arguments| amd::on(app, gpu, arguments).cache(cache.path());
        run("run new.cl --global=100 --local=64").ok().has(origin);
        for refused in
            ["run old.cl --global=100 --local=64", "run named.cl --global=100 --local=64"]
        {
            run(refused)
                .fails()
                .has("CL_INVALID_WORK_GROUP_SIZE")
                .gave(usize::from(origin == "Source"), usize::from(origin != "Source"));
        }
        run("run old.cl --global=128 --local=64").ok();
    }
}

#[test]
fn a_capture_serves_other_gpus_and_clangs_code_serves_none() {
    let fixture = Fixture::new("amd-capture", r#".prebuilt("prebuilt")"#);
    fixture.kernel("a.cl", "", "42").build(&[]);
    let (app, folder) = (fixture.executable(), fixture.root.join("prebuilt"));
    let capture = |gpu, names| {
        let arguments = ["capture", app.path.to_str().unwrap(), "--architectures", names, "--out"];
        amd::with(command(&[]), gpu).args(arguments).arg(&folder)
    };
    capture(None, "gfx1299").fails().has("no code can be made for gfx1299");
    capture(None, "gfx1030").ok().has("wrote 1 entry").lacks("warning");
    let [stored] = &files_in(&folder)[..] else { panic!("one entry was written") };
    let bytes = fs::read(stored).unwrap();
    let mut old = open_entry(&bytes).unwrap();
    old.label.target = Target::Portable(Family::new(Format::CodeObject, "gfx1030"));
    fs::write(stored, seal_entry(&old)).unwrap();
    capture(Some("gfx1100"), "rdna3").ok().has("wrote 5 entries");
    capture(Some("gfx1100"), "rdna3").ok().has("kept 5 entries");

    fixture
        .build(&[])
        .has("code object gfx1030: such prebuilt code may not give a source build's results");
    let app = fixture.executable();
    amd::on(&app, "gfx1100", "load").ok().has("Embedded").gave(0, 1);
    amd::on(&app, "gfx1102", "load").ok().has("Portable").gave(0, 1);
    amd::on(&app, "gfx1030", "run").ok().has("Source").gave(1, 0);
}

#[test]
fn what_cannot_be_made_is_explained() {
    let fixture = Fixture::new("amd-messages", RDNA3);
    fixture.kernel("a.cl", "", "widht");
    fixture.cargo("build", &[]).fails().has("apt install rocm-opencl-icd libclang-common-17-dev");
    amd::build(&fixture, None)
        .fails()
        .times(1, "undeclared identifier 'widht'")
        .has("--> kernels/a.cl:2:");
    fixture.kernel("a.cl", "", "42").calls(r#".target(Target::Amd("gfx1299".into()))"#);
    amd::build(&fixture, None).fails().has("knows no such GPU").has("gfx1102");
    fixture.kernel("b.cl", "", "CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE").calls(&format!(
        r#"{RDNA3}.option("-cl-std=CL2.0").program("a.cl", |it| it.option("-cl-fp32-correctly-rounded-divide-sqrt"))"#
    ));
    amd::build(&fixture, None)
        .ok()
        .has("only with the GPU present")
        .has("depends on the card's memory");
}

#[test]
#[ignore = "downloads three code bases and compiles for minutes"]
fn real_code_is_a_source_builds_byte_for_byte() {
    let gpus = [MI200, "gfx1030", "gfx1100"];
    let targets: String =
        gpus.map(|gpu| format!(".target(clkernel_build::Target::Amd({gpu:?}.into()))")).concat();
    for (name, fixture) in suites::real("real-amd", &targets) {
        amd::build(&fixture, None).ok();
        let options = &format!(
            "-I FOLDER {}",
            if name == "darktable" { suites::DARKTABLE_OPTIONS } else { "" }
        );
        let folder = if name == "ec-gpu-gen" {
            fixture.out_dirs()[0].join("plain")
        } else {
            fixture.root.join("kernels")
        };
        for gpu in gpus {
            let (equal, mut left_out) = compare(&fixture, &folder, gpu, options);
            left_out.retain(|name| {
                !amd::on(&fixture.executable(), gpu, "load")
                    .arg(name)
                    .ok()
                    .text
                    .contains(" 0 kernels")
            });
            println!("{name} on {gpu}: {equal} are equal");
            assert!(equal > 0 && left_out.is_empty(), "{name} on {gpu} lacks {left_out:?}");
            assert!(name != "darktable" || equal == 36);
        }
    }
}
