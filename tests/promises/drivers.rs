//! A change to a driver or its settings changes the key.

use clkernel_tests::Driver::*;
use clkernel_tests::{Fixture, scratch};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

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
fn relative_paths_in_the_loaders_variables_reach_the_workers() {
    let fixture = Fixture::new("drivers-relative", "");
    fixture.kernel("a.cl", "", "42").write("vendors/oclgrind.icd", Oclgrind.library());
    fs::copy(clkernel_tests::layer(), fixture.root.join("layer.so")).unwrap();
    let build =
        fixture.cargo("build", &[]).without("OCL_ICD_VENDORS").env("OPENCL_VENDOR_PATH", "vendors");
    build.env("OPENCL_LAYERS", "./layer.so").ok().gave(1, 1);
    fixture.executable().on(Oclgrind, "run").ok().has("= 42 Embedded");
}

#[test]
fn what_was_built_from_portable_code_does_not_outlive_it() {
    let (fixture, cache) = (Fixture::new("drivers-outlives", ".target(Target::SpirV)"), scratch());
    fixture.kernel("a.cl", "", "42").build(&[]);
    let run = || fixture.executable().on(Intel, "run").cache(cache.path()).ok();
    run().has("= 42 Portable");
    run().has("= 42 Cache");
    fixture.calls("").build(&[]);
    run().has("= 42 Source");
}
