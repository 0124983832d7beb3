//! What shapes a binary is in its key, and nothing else is.

use clkernel_tests::Driver::*;
use clkernel_tests::{Fixture, Run, command, intel_gpu, scratch};
use expect_test::expect;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

#[test]
fn a_driver_setting_that_changes_the_code_is_part_of_the_key() {
    let fixture = Fixture::new("loading-setting", "");
    fixture.kernel("a.cl", "#ifndef V\n#define V 1\n#endif", "V");
    let run = fixture.ship(&[Pocl3]);
    let output = run.on(Pocl3, "run").env("POCL_EXTRA_BUILD_FLAGS", "-DV=2").ok();
    output.reads(expect![[r#"
        a.cl = 2 Source: built from source in [time] (embedded binary is for driver settings [], these are [POCL_EXTRA_BUILD_FLAGS=-DV=2]; the cache is off)
    "#]]).gave(1, 0);
}

#[test]
fn any_variable_of_a_drivers_is_in_the_key_unless_it_is_harmless() {
    let fixture = Fixture::new("drivers-variables", "");
    fixture.kernel("a.cl", "#ifndef V\n#define V 1\n#endif", "V");
    let (app, cache) = (fixture.ship(&[Intel, Pocl7]), scratch());
    let run = |driver| app.on(driver, "run").cache(cache.path());
    run(Intel).env("OPENCL_PROGRAM_COMPILE_OPTIONS", "-DV=2").ok().has("= 2 Source");
    let updated = || run(Intel).env("LAYER_DRIVER", "99");
    updated().env("OPENCL_PROGRAM_COMPILE_OPTIONS", "-DV=2").ok().has("= 2 Source");
    updated().ok().has("= 1 Source");
    for (driver, name, origin) in [
        (Intel, "CL_CONFIG_CPU_RT_LOOP_UNROLL_FACTOR", "Source"),
        (Intel, "CL_CONFIG_OF_A_LATER_RELEASE", "Source"),
        (Intel, "CL_CONFIG_CPU_TBB_NUM_WORKERS", "Embedded"),
        (Intel, "POCL_FORCE_PARALLEL_OUTER_LOOP", "Embedded"),
        (Pocl7, "POCL_FORCE_PARALLEL_OUTER_LOOP", "Source"),
        (Pocl7, "POCL_VECTORIZER_PREFER_VECTOR_WIDTH", "Source"),
        (Pocl7, "POCL_CPU_MAX_CU_COUNT", "Embedded"),
    ] {
        run(driver).env(name, "1").ok().has(&format!("= 1 {origin}"));
    }
}

#[test]
fn amds_variables_are_in_its_key() {
    let fixture = Fixture::new("drivers-amd", "");
    fixture.kernel("a.cl", "", "42");
    let amd = "AMD Accelerated Parallel Processing";
    fixture.cargo("build", &[Oclgrind]).env("LAYER_PLATFORM", amd).ok();
    let app = fixture.executable();
    for (name, origin) in [
        ("GPU_ENABLE_WAVE32_MODE", "Source"),
        ("GPU_ENABLE_WGP_MODE", "Source"),
        ("AMD_OCL_LINK_OPTIONS_APPEND", "Source"),
        ("GPU_MAX_HEAP_SIZE", "Embedded"),
    ] {
        app.on(Oclgrind, "run")
            .env("LAYER_PLATFORM", amd)
            .env(name, "0")
            .ok()
            .has(&format!("= 42 {origin}"));
    }
}

#[test]
fn intels_configuration_file_is_in_the_key() {
    // A copy of the driver's library, so that its configuration is this test's own.
    let (library, prefix) = (Intel.library(), scratch());
    let library = Path::new(library.trim()).canonicalize().unwrap();
    let (own, real) = (prefix.path().join("lib/driver"), library.parent().unwrap());
    fs::create_dir_all(&own).unwrap();
    for (from, to) in [(real, &*own), (real.parent().unwrap(), own.parent().unwrap())] {
        for file in fs::read_dir(from).unwrap().map(|file| file.unwrap().path()) {
            let copy = to.join(file.file_name().unwrap());
            let is_own = file == library || file.ends_with("cl.cfg");
            if is_own { fs::copy(file, copy).map(drop) } else { symlink(file, copy) }.unwrap();
        }
    }
    let icd = prefix.path().join("own.icd");
    fs::write(&icd, own.join(library.file_name().unwrap()).as_os_str().as_encoded_bytes()).unwrap();
    let shipped = fs::read_to_string(own.join("cl.cfg")).unwrap();

    let fixture = Fixture::new("drivers-configuration", "");
    fixture.kernel("a.cl", "", "10 + (uint)((out[1] + 1 + 1e8f) - 1e8f)");
    let build = || fixture.cargo("build", &[]).env("OCL_ICD_VENDORS", &icd).ok();
    let run = || fixture.executable().on(Intel, "run").env("OCL_ICD_VENDORS", &icd).ok();
    fs::write(own.join("cl.cfg"), shipped.replace("RELAXED_MATH = False", "RELAXED_MATH = True"))
        .unwrap();
    build();
    run().has("= 11 Embedded");
    fs::write(own.join("cl.cfg"), shipped).unwrap();
    run().has("= 10 Source").has("cl.cfg:CL_CONFIG_USE_FAST_RELAXED_MATH=True");
    build();
    run().has("= 10 Embedded");
}

#[test]
fn two_intel_devices_of_one_name_do_not_share_a_binary() {
    let fixture = Fixture::new("drivers-device-id", "");
    fixture.kernel("a.cl", "", "42").cargo("build", &[Intel]).env("LAYER_DEVICE_ID", "39497").ok();
    let app = fixture.executable();
    app.on(Intel, "run").env("LAYER_DEVICE_ID", "39497").ok().has("= 42 Embedded");
    app.on(Intel, "run").env("LAYER_DEVICE_ID", "18086").ok().has("= 42 Source").gave(1, 0);
}

#[test]
fn apples_key_has_the_systems_build_and_the_architecture_of_the_process() {
    let settings = |platform| {
        let devices = command(&[Oclgrind]).arg("devices").env("LAYER_PLATFORM", platform).ok();
        devices.stdout.lines().find(|line| line.contains("driver settings")).map(str::to_owned)
    };
    let apples = settings("Apple").expect("no driver settings");
    assert!(
        apples.contains(std::env::consts::ARCH) && apples.contains("system build="),
        "{apples}"
    );
    assert_eq!(settings("Another"), None);
}

#[test]
fn two_intel_gpus_of_one_name_share_no_binary() {
    let fixture = Fixture::new("portable-intel-names", "");
    fixture.kernel("a.cl", "", "42");
    let named = |run: Run| run.env("LAYER_DEVICE", "Intel(R) Iris(R) Xe Graphics");
    named(intel_gpu::with(fixture.cargo("build", &[]), "tgllp")).ok();
    let app = fixture.executable();
    named(intel_gpu::on(&app, "tgllp", "load")).ok().has("Embedded").gave(0, 1);
    named(intel_gpu::on(&app, "adlp", "load")).ok().has("Source").gave(1, 0);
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
fn a_crate_that_is_reached_through_a_link_finds_its_cached_entries() {
    let fixture = Fixture::new(
        "text-linked",
        r#".include(std::env::var("CARGO_MANIFEST_DIR").unwrap() + "/../shared")"#,
    );
    fixture.write("../shared/v.h", "#define V 42\nconstant char name[] = __FILE__;");
    fixture.kernel("a.cl", "#include <v.h>", "sizeof name");
    let (link, cache) = (scratch(), scratch());
    symlink(&fixture.root, link.path().join("crate")).unwrap();
    let run = |expected: &str| {
        let value = format!("= {} {expected}", "../shared/v.h".len() + 1);
        fixture
            .executable()
            .on(Oclgrind, "run --cache-always")
            .cache(cache.path())
            .ok()
            .has(&value);
    };
    fixture.build(&[]);
    run("Source");
    fixture.kernel("a.cl", "#include <v.h>", "sizeof name");
    let manifest = link.path().join("crate/Cargo.toml");
    fixture.cargo("build", &[]).arg("--manifest-path").arg(manifest).ok();
    run("Cache");
}
