//! Which code reaches a driver, and what happens when the driver refuses it.

use crate::records::find_record;
use clkernel_core::format::Kind;
use clkernel_tests::Driver::{self, *};
use clkernel_tests::{Executable, Fixture, scratch};
use expect_test::expect;

pub fn answer(name: &str, drivers: &[Driver]) -> Executable {
    let fixture = Fixture::new(name, "");
    fixture.kernel("a.cl", "kernel void k_more(global uint *out) { out[0] = 43; }", "42");
    fixture.ship(drivers)
}

fn on_one_driver(driver: Driver) {
    let app =
        answer(&format!("loading-{driver:?}").to_lowercase(), &[driver]).keeping_pocls_cache();
    app.on(driver, "run").ok().has("a.cl = 42 Embedded").gave(0, 1);
    // One kernel's name is a prefix of the other's.
    app.on(driver, "run --kernel=k_more").ok().has("a.cl = 43 Embedded").gave(0, 1);

    for other in Driver::FIVE.into_iter().filter(|other| *other != driver) {
        app.on(other, "run").ok().has("a.cl = 42 Source").has("embedded binary is for").gave(1, 0);
    }
    let updated = app.on(driver, "run").env("LAYER_DRIVER", "99.1").ok();
    updated.has("= 42 Source").has("is for driver").has("this is 99.1").gave(1, 0);

    let refused = app.on(driver, "run").faults("refuse-create").ok();
    refused
        .reads(expect![[r#"
            a.cl = 42 Source: built from source in [time] (the driver refused the embedded binary: clCreateProgramWithBinary failed with CL_INVALID_VALUE (-30); the cache is off)
        "#]])
        .gave(1, 1);
    let unbuilt = app.on(driver, "run").faults("refuse-build").ok();
    unbuilt.reads(expect![[r#"
        a.cl = 42 Source: built from source in [time] (the driver refused the embedded binary: clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE (-11); the cache is off)
    "#]]).gave(1, 1);
    let no_kernel = app.on(driver, "run").faults("refuse-kernel").ok();
    no_kernel.reads(expect![[r#"
        a.cl = 42 Source: built from source in [time] (the driver refused the kernel `k` of the embedded binary: clCreateKernel failed with CL_OUT_OF_RESOURCES (-5); the cache is off)
    "#]]).gave(1, 1);
}

#[test]
fn pocl_3() {
    on_one_driver(Pocl3);
}

#[test]
fn pocl_7() {
    on_one_driver(Pocl7);
}

#[test]
fn intel() {
    on_one_driver(Intel);
}

#[test]
fn rusticl() {
    on_one_driver(Rusticl);
}

#[test]
fn oclgrind() {
    on_one_driver(Oclgrind);
}

#[test]
fn one_build_serves_every_platform_that_it_saw() {
    let app = answer("loading-many", &[Pocl3, Intel, Oclgrind]);
    for driver in [Pocl3, Intel, Oclgrind] {
        app.on(driver, "run").ok().has("= 42 Embedded").gave(0, 1);
    }
}

#[test]
fn a_damaged_binary_never_reaches_the_driver() {
    let app = answer("loading-damaged", &[Pocl3]);
    let entry = find_record(&app.bytes(), Kind::Entry);
    // The magic, the version, the length, the checksum, the label and the code.
    let pocls_cache = scratch();
    for at in [0, 8, 13, 20, 50, 130, entry.len() / 2, entry.len() - 1] {
        let damaged = app.altered(|bytes| bytes[entry.start + at] ^= 4);
        let run = damaged.on(Pocl3, "run").env("POCL_CACHE_DIR", pocls_cache.path());
        run.ok().has("= 42 Source").has("damaged").gave(1, 0);
    }
    let text = find_record(&app.bytes(), Kind::Text);
    let no_source = app.altered(|bytes| bytes[text.end - 3] ^= 1);
    no_source
        .on(Oclgrind, "run")
        .fails()
        .reads(expect![[r#"
            error: a.cl: cannot put the source together
            error: the embedded copy of kernels/a.cl is damaged: its checksum does not match
            kind=Damaged code=None log=None
        "#]])
        .gave(0, 0);
}

#[test]
fn variables_force_and_explain_the_choice() {
    let app = answer("loading-variables", &[Oclgrind]);
    let quiet = app.on(Oclgrind, "run").ok();
    assert_eq!(quiet.text, quiet.stdout, "nothing is printed unless asked");
    app.on(Oclgrind, "run").env("CLKERNEL_LOG", "1").ok().reads(expect![[r#"
        a.cl = 42 Embedded: loaded embedded binary in [time]
        clkernel: a.cl on Oclgrind Simulator: loaded embedded binary in [time]
    "#]]);
    app.on(Oclgrind, "run").env("CLKERNEL_LOG", "yes").ok().reads(expect![[r#"
        a.cl = 42 Embedded: loaded embedded binary in [time]
        clkernel: CLKERNEL_LOG="yes" is not understood; use `1` or `0`
    "#]]);
    app.on(Oclgrind, "run --log").ok().reads(expect![[r#"
        log INFO clkernel: a.cl on Oclgrind Simulator: loaded embedded binary in [time]
        a.cl = 42 Embedded: loaded embedded binary in [time]
    "#]]);

    app.on(Oclgrind, "run")
        .env("CLKERNEL_FORCE", "source")
        .ok()
        .reads(expect![[r#"
            a.cl = 42 Source: built from source in [time] (CLKERNEL_FORCE=source)
        "#]])
        .gave(1, 0);
    app.on(Oclgrind, "run").env("CLKERNEL_FORCE", "binary").ok().has("= 42 Embedded");
    app.on(Pocl3, "run")
        .env("CLKERNEL_FORCE", "binary")
        .fails()
        .reads(expect![[r#"
            error: a.cl: CLKERNEL_FORCE=binary, and no binary is usable on [cpu] (PoCL 3.1+debian): embedded binary is for another platform: Oclgrind Simulator (Oclgrind 21.10); the cache is off
            kind=NoBinary code=None log=None
        "#]])
        .gave(0, 0);
    app.on(Oclgrind, "run")
        .env("CLKERNEL_FORCE", "fast")
        .fails()
        .reads(expect![[r#"
            error: a.cl: CLKERNEL_FORCE="fast" is not understood; use `embedded`, `source` or `binary`
            kind=InvalidInput code=None log=None
        "#]]);

    app.on(Oclgrind, "run --kernel=nope").fails().reads(expect![[r#"
        error: a.cl: no kernel is named `nope`; there are: k_more, k
        kind=UnknownKernel code=None log=None
    "#]]);
    app.on(Oclgrind, "run b.cl").fails().reads(expect![[r#"
        error: b.cl: no such program; there are: a.cl
        kind=UnknownProgram code=None log=None
    "#]]);
    app.on(Oclgrind, "run --define=1x=2")
        .fails()
        .reads(expect![[r#"
            error: a.cl: define "1x": the name must be a C identifier, such as `TILE` or `SQUARE(x)`
            kind=InvalidInput code=None log=None
        "#]])
        .gave(0, 0);
    app.on(Oclgrind, "run --option=-I/tmp").fails().reads(expect![[r#"
        error: a.cl: option "-I/tmp": the driver may not read files, because no key would cover them; name header folders with `.include(path)` in build.rs
        kind=InvalidInput code=None log=None
    "#]]).gave(0, 0);
    app.on(Pocl3, "run --option=-no-such-option")
        .fails()
        .has("does not accept the options `-no-such-option`");

    // A name and a log that are padded with NULs still match and print.
    app.on(Oclgrind, "run").faults("pad").ok().has("= 42 Embedded").lacks("\0");
    app.on(Oclgrind, "run --define=uint=nope")
        .faults("pad")
        .fails()
        .has("kernels/a.cl:1")
        .lacks("\0")
        .lacks("\\0");
}

#[test]
fn signatures_survive_every_way_of_loading() {
    const EXPECTED: &str =
        "k(global uint* out, constant float* weights, local int* scratch, uint n) Some([2, 1, 1])";
    for driver in Driver::FIVE {
        let fixture = Fixture::new("loading-signatures", "");
        let head = "__attribute__((reqd_work_group_size(2, 1, 1))) kernel void k";
        fixture.write("kernels/a.cl", format!("{head}(global uint *out, constant float *weights, local int *scratch, uint n) {{ *out = n; }}"));
        let (app, cache) = (fixture.ship(&[driver]), scratch());
        app.on(driver, "signatures").ok().has(EXPECTED).gave(0, 1);
        for (sources, binaries) in [(1, 0), (0, 1)] {
            app.on(driver, "signatures --define=X=1 --cache-always")
                .cache(cache.path())
                .ok()
                .has(EXPECTED)
                .gave(sources, binaries);
        }
    }
}

#[test]
fn a_binary_answers_queries_as_the_source_does() {
    let fixture = Fixture::new("fallback-queries", "");
    let with_array = "kernel void j(global int *o) { local int a[8]; a[o[0]] = 1; barrier(CLK_LOCAL_MEM_FENCE); o[0] = a[o[1]]; }";
    fixture.kernel(
        "a.cl",
        &format!("{with_array}\n__attribute__((reqd_work_group_size(2, 1, 1)))"),
        "42",
    );
    let drivers = [Pocl3, Pocl6, Pocl7, Intel, Rusticl, Oclgrind];
    let app = fixture.ship(&drivers);
    let differences = drivers.map(|driver| {
        let (binary, source) = (
            app.on(driver, "queries").ok(),
            app.on(driver, "queries").env("CLKERNEL_FORCE", "source").ok(),
        );
        binary.gave(0, binary.count("binary").max(1));
        let pairs = binary.stdout.lines().zip(source.stdout.lines());
        let differing = pairs.filter(|(a, b)| a != b).map(|(a, _)| a.split(':').next().unwrap());
        let differing = differing.collect::<Vec<_>>().join(", ");
        format!("{driver:?}: {}\n", if differing.is_empty() { "none" } else { &differing })
    });
    // The manual names these.
    expect![[r#"
        Pocl3: j argument info, k attributes, k argument info
        Pocl6: j argument info, k attributes, k argument info
        Pocl7: j argument info, k attributes, k argument info
        Intel: j argument info, k attributes, k argument info
        Rusticl: none
        Oclgrind: k attributes
    "#]]
    .assert_eq(&differences.concat());
}

#[test]
fn an_opencl_1_1_driver_builds_and_loads() {
    let fixture = Fixture::new("fallback-old", "");
    fixture
        .kernel("a.cl", "", "42")
        .cargo("build", &[Oclgrind])
        .faults("opencl-1.1")
        .ok()
        .lacks("warning");
    let app = fixture.executable();
    app.on(Oclgrind, "run").faults("opencl-1.1").ok().has("= 42 Embedded");
    app.on(Oclgrind, "run --define=X=1").faults("opencl-1.1").ok().has("= 42 Source");
    app.on(Oclgrind, "run --kernel=j").faults("opencl-1.1").fails().has("there are: k");
}

#[test]
fn many_entries_for_other_drivers_give_a_short_reason() {
    let fixture = Fixture::new("messages-many", r#".prebuilt("prebuilt")"#);
    fixture.kernel("a.cl", "", "42").build(&[]);
    let app = fixture.executable();
    for version in 0..6 {
        app.on(Oclgrind, "load")
            .env("LAYER_DRIVER", format!("{version}.0"))
            .env("CLKERNEL_RECORD", fixture.root.join("prebuilt"))
            .ok();
    }
    expect![[r#"
        a.cl = 42 Source: built from source in [time] (embedded binary is for driver 0.0, this is Oclgrind 21.10; embedded binary is for driver 1.0, this is Oclgrind 21.10; embedded binary is for driver 2.0, this is Oclgrind 21.10; and 3 more like these; the cache is off)
    "#]].assert_eq(&fixture.ship(&[]).on(Oclgrind, "run").ok().snapshot());
}

#[test]
fn a_filled_cache_does_not_pass_for_an_embedded_binary() {
    let (fixture, cache) = (Fixture::new("messages-force", ""), scratch());
    fixture.kernel("a.cl", "", "42");
    let app = fixture.ship(&[Oclgrind]);
    let run = |arguments| app.on(Oclgrind, arguments).cache(cache.path());
    run("run --define=X=1").ok();
    run("run").env("CLKERNEL_FORCE", "embedded").ok().has("= 42 Embedded");
    expect![[r#"
        error: a.cl: CLKERNEL_FORCE=embedded, and no binary is usable on Oclgrind Simulator (Oclgrind 21.10): embedded binary is for other defines or options: it has [], this load has [X=1]; CLKERNEL_FORCE=embedded
        kind=NoBinary code=None log=None
    "#]]
        .assert_eq(&run("run --define=X=1").env("CLKERNEL_FORCE", "embedded").fails().snapshot());
}
