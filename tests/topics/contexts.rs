//! Several devices, threads and programs, and what is left after many rounds.

use clkernel_tests::Driver::{self, *};
use clkernel_tests::{Executable, Fixture, files_in, scratch};
use expect_test::expect;

fn built_for(name: &str, calls: &str, devices: &str) -> clkernel_tests::Executable {
    let fixture = Fixture::new(name, &format!(r#".define("V", 42){calls}"#));
    fixture.kernel("a.cl", "", "V");
    let build = fixture.cargo("build", &[Pocl3]);
    if devices.is_empty() {
        build.env("CLKERNEL_DEVICES", "none")
    } else {
        build.env("POCL_DEVICES", devices)
    }
    .ok();
    fixture.executable().keeping_pocls_cache()
}

#[test]
fn equal_devices_share_one_binary() {
    let (app, cache) = (built_for("contexts-equal", "", "pthread"), scratch());
    let run = |arguments| {
        app.on(Pocl3, arguments).env("POCL_DEVICES", "pthread pthread").cache(cache.path()).ok()
    };
    run("run").times(2, "= 42 Embedded").gave(0, 2);
    run("run --define=V=7 --cache-always").times(2, "= 7 Source").gave(1, 0);
    run("run --define=V=7").times(2, "= 7 Cache").gave(0, 2);
    assert_eq!(files_in(cache.path()).len(), 1);
}

#[test]
fn unequal_devices_each_get_their_own_binary_or_none() {
    for (built, first, second) in [
        ("pthread basic", "Embedded", ["Embedded"; 2]),
        ("basic", "Source", ["Cache", "Embedded"]),
        ("", "Source", ["Cache"; 2]),
    ] {
        let (app, cache) = (built_for("contexts-unequal", "", built), scratch());
        let run = || {
            app.on(Pocl3, "run --cache-always")
                .env("POCL_DEVICES", "pthread basic")
                .cache(cache.path())
        };
        let output = run().ok();
        output.times(2, &format!("= 42 {first}"));
        if built == "basic" {
            output.reads(expect![[r#"
                a.cl = 42 Source: built from source in [time] (its binary is not used, because the context's devices do not all have one)
                a.cl = 42 Source: built from source in [time] (embedded binary is for device [cpu], this is [cpu]
            "#]]).gave(1, 0);
        }
        let output = run().ok();
        let mut kinds: Vec<&str> = output
            .gave(0, 2)
            .stdout
            .lines()
            .map(|line| line.split([' ', ':']).nth(3).unwrap())
            .collect();
        kinds.sort_unstable();
        assert_eq!(kinds, second);
        run().faults("refuse-build").ok().times(2, "= 42 Source").times(2, "the driver refused");
    }
}

#[test]
fn one_device_of_two_gets_the_right_binary() {
    let (app, cache) = (built_for("contexts-subset", "", ""), scratch());
    for device in [1, 0] {
        for origin in ["= 42 Source", "= 42 Cache"] {
            let run = app
                .on(Pocl3, &format!("run --cache-always --device={device}"))
                .env("POCL_DEVICES", "pthread basic");
            run.cache(cache.path())
                .ok()
                .has(origin)
                .times(1, "is not loaded on this device")
                .lacks("refused");
        }
    }
}

#[test]
fn devices_of_one_context_may_have_different_options() {
    for built in ["", "pthread basic"] {
        let app = built_for("contexts-options", r#".device_option("basic", "-DV=7")"#, built);
        app.on(Pocl3, "run")
            .env("POCL_DEVICES", "pthread basic")
            .ok()
            .times(1, "= 42 ")
            .times(1, "= 7 ");
    }
}

#[test]
fn devices_whose_kernels_differ_in_shape_are_not_joined_on_pocl() {
    let fixture =
        Fixture::new("contexts-shapes", r#".define("N", 2).device_option("basic", "-DN=64")"#);
    let body = "local uint a[N]; a[out[1]] = N; barrier(CLK_LOCAL_MEM_FENCE); *out = a[out[2]];";
    fixture.write("kernels/a.cl", format!("kernel void k(global uint *out) {{ {body} }}"));
    fixture.cargo("build", &[Pocl3]).env("POCL_DEVICES", "pthread basic").ok();
    let app = fixture.executable();
    let run = |arguments| app.on(Pocl3, arguments).env("POCL_DEVICES", "pthread basic").output();
    run("run")
        .reads(expect![[r#"
            error: a.cl: cannot join devices that have different options: PoCL gives all devices the first one's arguments, `local` arrays and required sizes, and these differ; load each with `load_raw`
            kind=Driver code=None log=None
        "#]]);
    assert!(
        run("run --device=0").text.contains("= 2 ") != run("run --device=1").text.contains("= 2 ")
    );
}

#[test]
fn sub_devices_take_their_parents_binary() {
    let fixture = Fixture::new("contexts-sub", "");
    fixture.kernel("a.cl", "", "42");
    let app = fixture.ship(&[Pocl3, Pocl7, Intel]);
    for driver in [Pocl3, Pocl7, Intel] {
        app.on(driver, "run --sub-devices")
            .ok()
            .has("= 42 Embedded")
            .lacks("Source")
            .lacks("not loaded");
        app.on(driver, "run --sub-devices --option=-w").ok().has("= 42 Source").lacks("not loaded");
    }
}

#[test]
fn many_threads_and_many_programs_load_at_once() {
    let fixture = Fixture::new("contexts-threads", r#".program("late.cl", |p| p.source_only())"#);
    fixture.kernel("a.cl", "", "1").kernel("b.cl", "", "2").kernel("late.cl", "", "UNDEFINED");
    let app = fixture.ship(&[Pocl3, Pocl7, Intel]);
    for driver in Driver::FIVE {
        let cache = scratch();
        app.on(driver, "threads a.cl b.cl")
            .cache(cache.path())
            .ok()
            .times(4, "a.cl = 1")
            .times(4, "b.cl = 2");
        let all = app.on(driver, "all b.cl late.cl a.cl").ok();
        let lines: Vec<&str> = all
            .stdout
            .lines()
            .map(|line| line.split_inclusive(char::is_numeric).next().unwrap())
            .collect();
        assert_eq!(
            lines,
            ["progress 1", "progress 2", "progress 3", "b.cl = 2", "failed late.cl", "a.cl = 1"]
        );
    }
}

#[test]
fn a_thousand_rounds_leak_nothing() {
    let fixture = Fixture::new("contexts-rounds", r#".define("V", 42)"#);
    fixture.kernel("a.cl", "", "V");
    let (app, cache) = (fixture.ship(&[Pocl3, Intel, Oclgrind]), scratch());
    let nothing_is_left = |output: clkernel_tests::Output| {
        output.has("grew by 0 bytes");
        assert_eq!(output.calls.last().unwrap(), "alive programs=0 kernels=0 contexts=0");
    };
    nothing_is_left(app.on(Oclgrind, "rounds --count=1000 --quiet").ok());
    nothing_is_left(
        app.on(Oclgrind, "rounds --count=1000 --quiet --define=V=1").cache(cache.path()).ok(),
    );
    for fault in ["refuse-create", "refuse-build", "refuse-kernel"] {
        nothing_is_left(app.on(Oclgrind, "rounds --count=5 --quiet").faults(fault).ok());
    }
    // A context is dropped and a new one made.
    for driver in [Pocl3, Intel] {
        let output = app.on(driver, "rounds --count=5").ok();
        output.times(5, "= 42 Embedded");
        nothing_is_left(output);
    }
}

#[test]
fn options_that_a_driver_reads_at_a_load_reach_joined_binaries() {
    let calls = r#".option("-cl-denorms-are-zero").device_option("basic", "-cl-mad-enable")"#;
    let fixture = Fixture::new("fallback-denormals", calls);
    fixture.kernel("a.cl", "", "10 + as_uint(as_float(out[1] + 4) * (out[2] + 1.0f))");
    let run = |app: &Executable, arguments: &str| {
        app.on(Pocl3, arguments).env("POCL_DEVICES", "pthread basic")
    };
    let plain = format!(
        "plain --file={} --option=-cl-denorms-are-zero",
        fixture.root.join("kernels/a.cl").display()
    );
    for drivers in [&[][..], &[Pocl3]] {
        fixture.cargo("build", drivers).env("POCL_DEVICES", "pthread basic").ok();
        run(&fixture.executable(), "run").ok().times(2, "= 10 ");
    }
    run(&fixture.executable(), &plain).ok().times(2, "= 10");
    fixture.calls(r#".device_option("basic", "-cl-denorms-are-zero")"#).build(&[]);
    expect![[r#"
        error: a.cl: the driver applies `-cl-denorms-are-zero` to all devices of a program or to none; load each with `load_raw`
        kind=InvalidInput code=None log=None
    "#]].assert_eq(&run(&fixture.executable(), "run").fails().snapshot());
}
