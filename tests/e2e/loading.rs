//! Which code reaches a driver, and what happens when the driver refuses it.

use clkernel_core::format::envelope::{Kind, MAGIC, Record};
use clkernel_tests::Driver::{self, *};
use clkernel_tests::{Executable, Fixture, scratch};
use expect_test::expect;
use std::ops::Range;

fn answer(name: &str, drivers: &[Driver]) -> Executable {
    let fixture = Fixture::new(name, "");
    fixture.kernel("a.cl", "kernel void k_more(global uint *out) { out[0] = 43; }", "42");
    fixture.ship(drivers)
}

/// Where the first record of this kind is in an executable.
pub fn find_record(bytes: &[u8], kind: Kind) -> Range<usize> {
    let starts = (0..bytes.len()).filter(|&at| bytes[at] == MAGIC[0]);
    let mut records = starts.filter_map(|at| Some((at, Record::at_start_of(&bytes[at..]).ok()?)));
    let (at, record) = records.find(|(_, record)| record.is(kind)).unwrap();
    at..at + record.bytes().len()
}

fn on_one_driver(driver: Driver) {
    let app = answer(&format!("loading-{driver:?}").to_lowercase(), &[driver]);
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
    for at in [0, 8, 13, 20, 50, 130, entry.len() / 2, entry.len() - 1] {
        let damaged = app.altered(|bytes| bytes[entry.start + at] ^= 4);
        damaged.on(Pocl3, "run").ok().has("= 42 Source").has("damaged").gave(1, 0);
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
