//! If a plain source build works, so does a load.

use clkernel_tests::Driver::{self, *};
use clkernel_tests::{Executable, Fixture, Run, command, files_in, scratch};
use expect_test::expect;
use std::fs;

const POCLS: [Driver; 3] = [Pocl3, Pocl6, Pocl7];

fn answer(name: &str, drivers: &[Driver]) -> Executable {
    let fixture = Fixture::new(name, "");
    fixture.kernel("a.cl", "", "42");
    fixture.ship(drivers)
}

/// Eight processes and eight threads of a ninth, beside source builds of the same text.
#[test]
fn many_loads_at_once_with_pocls_cache_on_and_off() {
    let (fixture, drivers, count) = (Fixture::new("fallback-crowd", ""), &POCLS, 200);
    fixture.kernel("a.cl", "", "42").build(drivers);
    let (app, file) = (fixture.executable(), fixture.root.join("kernels/a.cl"));
    for (&driver, keeps) in drivers.iter().flat_map(|driver| [(driver, "1"), (driver, "0")]) {
        let cache = scratch();
        let run = |threads: usize, builds_source: bool| {
            let run = app.on(driver, &format!("crowd --count={count} --threads={threads}"));
            let run = run.args(builds_source.then(|| format!("--file={}", file.display())));
            run.env("POCL_CACHE_DIR", cache.path())
                .env("POCL_KERNEL_CACHE", keeps)
                .ok()
                .has(&format!("{} right", threads * count));
        };
        std::thread::scope(|scope| {
            scope.spawn(|| run(8, false));
            (0..8).for_each(|process| drop(scope.spawn(move || run(1, process < 2))));
        });
        let is_ours = |file: &_| format!("{file:?}").contains("/clk-");
        assert!(
            keeps == "1" || !files_in(cache.path()).iter().any(is_ours),
            "nothing is left behind"
        );
    }
}

#[test]
fn a_damaged_or_vanished_cache_of_pocls_is_mended() {
    let app = answer("fallback-damaged", &POCLS);
    for (driver, specializes) in
        [(Pocl3, "0"), (Pocl3, "1"), (Pocl6, "0"), (Pocl7, "0"), (Pocl7, "1")]
    {
        let cache = scratch();
        let folder = cache.path().join("pocl");
        let run =
            |more: &str| app.on(driver, &format!("run {more}")).env("POCL_CACHE_DIR", &folder);
        run("").env("CLKERNEL_SPECIALIZE", specializes).ok();
        let damages: [fn(Vec<u8>) -> Vec<u8>; 2] =
            [|_| Vec::new(), |bytes| vec![0x55; bytes.len()]];
        for damage in damages {
            // What PoCL compiled itself is not ours to mend, so another shape is launched.
            for file in
                files_in(&folder).iter().filter(|file| !file.to_string_lossy().contains("goffs0"))
            {
                fs::write(file, damage(fs::read(file).unwrap())).unwrap();
            }
            run("--local=2").env("CLKERNEL_SPECIALIZE", specializes).ok().has("= 42 Embedded");
        }
        if specializes == "0" {
            run(&format!("--delete={}", folder.display())).ok().has("= 42 Embedded");
        }
    }
}

#[test]
fn with_no_room_in_pocls_cache_a_load_fails_as_a_plain_build_does() {
    let app = answer("fallback-full", &[Pocl3, Pocl7]);
    for driver in [Pocl3, Pocl7] {
        let limited =
            Run::new("sh", &[driver]).args(["-c", "trap '' XFSZ; ulimit -f 0; exec \"$0\" run"]);
        let output = limited.arg(&app.path).without("OPENCL_LAYERS").fails();
        output.has("kind=Build code=Some(-11)").has("in PoCL's cache: File too large");
    }
}

#[test]
fn an_export_does_not_spoil_the_programs_variables() {
    let fixture = Fixture::new("fallback-variables", r#".option("-cl-std=CL3.0")"#);
    fixture.kernel("a.cl", "global int counter = 41;", "++counter");
    let app = fixture.ship(&[]);
    for driver in [Pocl6, Pocl7] {
        let (cache, recorded) = (scratch(), scratch());
        for origin in ["= 42 Source", "= 42 Cache"] {
            app.on(driver, "run --cache-always").cache(cache.path()).ok().has(origin);
        }
        app.on(driver, "run").env("CLKERNEL_RECORD", recorded.path()).ok().has("= 42 Source");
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
fn an_export_that_crashes_does_so_at_most_once() {
    let (app, cache, folder) = (answer("fallback-crash", &[]), scratch(), scratch());
    let runs: [&dyn Fn() -> Run; 2] =
        [&|| app.on(Pocl3, "run --cache-always").cache(cache.path()), &|| {
            app.on(Pocl3, "run").env("CLKERNEL_RECORD", folder.path()).env("CLKERNEL_LOG", "1")
        }];
    for run in runs {
        assert_eq!(run().faults("crash-export").output().code, None);
        run().faults("crash-export").ok().has("= 42 Source").has("an earlier export crashed");
    }
    // The command exports in a worker, so the run itself is safe.
    let record = command(&[Pocl3]).arg("record").arg(&app.path).arg("--out").arg(folder.path());
    record
        .args(["--", "run"])
        .faults("crash-export")
        .fails()
        .has("= 42 Source")
        .has("the driver crashed");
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
fn a_trivial_program_tells_the_drivers_fault_from_the_programs() {
    let fixture = Fixture::new("fallback-blame", "");
    fixture.kernel("a.cl", "", "42");
    let build = || fixture.cargo("build", &[Oclgrind]);
    build().faults("reject-all").ok().has("fails on an empty kernel too").has("gfx1010.bc");
    // AMD's code for a misspelled option, and NVIDIA's for too much local memory.
    for code in ["-66", "-42"] {
        fixture.kernel("a.cl", &format!("int REFUSED(void); // {code}"), "42");
        build().env("LAYER_BUILD_ERROR", code).fails().has("k uses too much local memory");
    }
    build()
        .env("LAYER_BUILD_ERROR", "-9999")
        .ok()
        .has("no binary")
        .has("k uses too much local memory");
}

#[test]
fn a_device_that_gives_one_context_at_a_time_gets_every_binary() {
    let (fixture, folder) = (Fixture::new("fallback-exclusive", ""), scratch());
    (0..6).for_each(|index| _ = fixture.kernel(&format!("{index}.cl"), "", "42"));
    let build = fixture
        .cargo("build", &[Oclgrind])
        .arg("-j4")
        .env("LAYER_EXCLUSIVE", folder.path().join("lock"))
        .ok();
    assert!(build.lacks("warning").count("no context") > 0);
    fixture.executable().on(Oclgrind, "run").ok().times(6, "= 42 Embedded");
}

#[test]
fn a_refused_kernel_leads_to_the_cache_and_a_driver_that_refuses_its_exports_is_asked_twice() {
    let (app, cache) = (answer("fallback-refused", &[Oclgrind]), scratch());
    let run = || app.on(Oclgrind, "run").cache(cache.path()).faults("first-kernel").ok();
    run().has("= 42 Source");
    run().has("= 42 Cache").gave(0, 2);

    for fault in ["refuse-create", "refuse-kernel"] {
        let cache = scratch();
        let run = || app.on(Oclgrind, "run --define=X=1").cache(cache.path()).faults(fault).ok();
        assert_eq!([(); 4].map(|()| run().has("= 42 Source").count("export")), [1, 1, 0, 0]);
    }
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
