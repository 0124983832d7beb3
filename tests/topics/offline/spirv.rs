//! SPIR-V is used only where it behaves as the source does.

mod compare;
mod generate;
mod samples;
mod search;

use clkernel_tests::Driver::{self, *};
use clkernel_tests::{Executable, Fixture, intel_gpu, scratch, suites};
use expect_test::expect;

/// Asserts that every kernel gives a source build's result, and returns the programs that did
/// not come as portable code.
fn left_to_source(app: &Executable, driver: Driver) -> Vec<String> {
    let (ours, source) = (
        app.on(driver, "digest").ok(),
        app.on(driver, "digest").env("CLKERNEL_FORCE", "source").ok(),
    );
    assert_eq!(ours.stdout.replace("Portable", "Source"), source.stdout, "on {driver:?}");
    ours.stdout
        .lines()
        .filter(|line| line.ends_with("Source"))
        .map(|line| line.split(' ').next().unwrap().to_owned())
        .collect()
}

#[test]
fn spirv_gives_a_source_builds_results() {
    let fixture = suites::conformance("portable-spirv", ".target(Target::SpirV)");
    // The host's flags must not reach a compile for a device.
    let build = fixture.cargo("build", &[]).env("CFLAGS", "-march=native").ok();
    build.reads(expect![[r#"
        warning: portable-spirv@0.1.0: images.cl on SPIR-V 1.0: left out, because `__translate_sampler_initializer` is not known to give a source build's results
        warning: portable-spirv@0.1.0: offsets.cl on SPIR-V 1.0: left out, because it calls `get_global_id` with a dimension that is not plainly 0, 1 or 2
        warning: portable-spirv@0.1.0: doubles.cl, exact_floats.cl, fused.cl, math.cl on SPIR-V 1.0: left out, because it computes with floating point, which a driver may round differently from SPIR-V
        warning: portable-spirv@0.1.0: device_macros.cl on SPIR-V 1.0: left out, because the source uses the device's own macros: __OPENCL_VERSION__, cl_khr_fp16
    "#]]);
    for driver in [Intel, Pocl7] {
        let expected =
            ["device_macros", "doubles", "exact_floats", "fused", "images", "math", "offsets"];
        let mut left = left_to_source(&fixture.executable(), driver);
        left.dedup();
        assert_eq!(left, expected.map(|name| format!("{name}.cl")));
    }
}

#[test]
fn portable_code_takes_its_place_among_the_candidates() {
    let fixture = Fixture::new(
        "portable-order",
        ".target(Target::SpirV).define(\"V\", 42).vendor_option(\"pocl\", \"-DV=7\")",
    );
    fixture.kernel("a.cl", "", "V");
    let (app, cache) = (fixture.ship(&[Intel]), scratch());
    let updated = || app.on(Intel, "run").env("LAYER_DRIVER", "99");
    app.on(Intel, "run").ok().has("= 42 Embedded");
    app.on(Intel, "run")
        .faults("refuse-create")
        .ok()
        .reads(expect![[r#"
            a.cl = 42 Portable: loaded portable SPIR-V in [time] (the driver refused the embedded binary: clCreateProgramWithBinary failed with CL_INVALID_VALUE (-30); the cache is off)
        "#]]);
    assert!(
        updated()
            .cache(cache.path())
            .ok()
            .has("= 42 Portable")
            .gave(0, 0)
            .calls
            .contains(&"il aligned".to_owned())
    );
    updated().cache(cache.path()).ok().has("= 42 Cache").gave(0, 1);
    updated().faults("refuse-il").ok().reads(expect![[r#"
        a.cl = 42 Source: built from source in [time] (embedded binary is for driver [version], this is 99; the cache is off; the driver refused the portable SPIR-V: clCreateProgramWithIL failed with CL_INVALID_VALUE (-30))
    "#]]);
    app.on(Intel, "signatures")
        .env("LAYER_DRIVER", "99")
        .ok()
        .reads(expect![[r#"
            k(global uint* out) None
        "#]])
        .gave(0, 0);
    for (driver, why) in
        [(Pocl3, "this device takes no IL"), (Pocl7, "SPIR-V 1.0 is for other defines or options")]
    {
        assert_eq!(app.on(driver, "run").ok().has("= 7 Source").has(why).count("il"), 0);
    }
}

#[test]
fn intels_gpu_driver_takes_spirv_with_no_floating_point() {
    let fixture = Fixture::new("portable-intel-spirv", ".target(Target::SpirV)");
    fixture.kernel("a.cl", "", "42").kernel("b.cl", "", "as_float(out[1]) / 3");
    // This GPU has no `double`, so its source builds read the constant as a `float`.
    fixture.kernel("c.cl", "", "16777217.0");
    let app = fixture.ship(&[]);
    let load = intel_gpu::on(&app, "tgllp", "load");
    assert_eq!(
        load.ok().stdout,
        "a.cl Portable with 1 kernels\nb.cl Source with 1 kernels\nc.cl Source with 1 kernels\n"
    );
}
