//! On PoCL, a binary is as safe as a source build, whatever happens to the driver's cache.

use clkernel_tests::Driver::*;
use clkernel_tests::pocl::{RELEASES, objects, specialised_in};
use clkernel_tests::{Fixture, Run, scratch};
use std::fs;

/// With no argument, it launches typed before and after the cache is deleted.
const DELETING: &str = r#"
mod a { clkernel_runtime::bindings!("a.cl"); }
fn main() -> probe::Result {
    if std::env::args().len() > 1 {
        return Ok(probe::main(clkernel_runtime::programs!()));
    }
    let context = probe::context()?;
    let kernels = a::load(&context)?;
    for grid in [1024, 1000] {
        probe::typed::launch("a.cl", &context, |queue, out| unsafe { kernels.k(queue, grid, out) });
        std::fs::remove_dir_all(std::env::var("POCL_CACHE_DIR")?)?;
    }
    Ok(())
}"#;

#[test]
fn typed_and_untyped_kernels_survive_the_caches_deletion() {
    let fixture = Fixture::new("pocl-lost", ".bindings()");
    fixture.kernel("a.cl", "", "42").write("src/main.rs", DELETING);
    let (app, mut wrong) = (fixture.ship(&[Pocl3, Pocl7]), Vec::new());
    for driver in [Pocl3, Pocl7] {
        for is_typed in [true, false] {
            let cache = scratch();
            let untyped = format!("lost --folder={}", cache.path().display());
            let run = app.on(driver, if is_typed { "" } else { &untyped });
            let run = run.env("POCL_CACHE_DIR", cache.path()).env("CLKERNEL_FORCE", "binary");
            let output = run.output();
            if output.code != Some(0) || output.stdout != "a.cl = 42\n".repeat(2) {
                wrong.push((driver, is_typed, output.code, output.text));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_raw_program_can_be_exported_and_shares_the_programs_variables() {
    let fixture =
        Fixture::new("pocl-raw", r#".program("counter.cl", |p| p.option("-cl-std=CL3.0"))"#);
    let counter = "#ifdef __opencl_c_program_scope_global_variables\nglobal int n = 41;\n#else\n#define n out[1]\n#endif";
    fixture.kernel("a.cl", "", "42").kernel("counter.cl", counter, "++n");
    let app = fixture.ship(&RELEASES);
    for driver in RELEASES {
        assert_eq!(
            app.on(driver, "raw a.cl").ok().stdout,
            "raw = 42\nexported = 42\nown = 42\nits program's export = 42\n"
        );
    }
    for driver in [Pocl6, Pocl7] {
        assert_eq!(
            app.on(driver, "raw counter.cl").ok().stdout,
            "raw = 42\nexported = 42\nown = 43\nits program's export = 42\n"
        );
        assert_eq!(
            objects(app.on(driver, "run counter.cl")).1,
            objects(app.on(driver, "load counter.cl")).1
        );
    }
}

#[test]
fn the_raw_programs_kernels_compile_nothing_if_the_log_says_so() {
    let fixture = Fixture::new("pocl-raw-launch", "");
    fixture.kernel("a.cl", "", "42");
    let (app, cache) = (fixture.ship(&[Pocl3]), scratch());
    let run = app.on(Pocl3, "raw-run --local=4").env("POCL_CACHE_DIR", cache.path());
    let output = run.env("CLKERNEL_FORCE", "embedded").env("CLKERNEL_LOG", "1").ok();
    output.has("raw = 42").has("compile nothing");
    assert_eq!(specialised_in(cache.path()), [""; 0]);
}

#[test]
fn creating_a_kernel_costs_the_same_however_many_the_program_has() {
    let fixture = Fixture::new("pocl-many", "");
    let others: String = (0..8).map(|n| format!("kernel void other{n}(void) {{}}\n")).collect();
    fixture.kernel("many.cl", &others, "42").kernel("one.cl", "", "42");
    let output = fixture.ship(&[Pocl3]).on(Pocl3, "allocations").ok();
    let counts: Vec<&str> = output.gave(0, 2).stdout.split_whitespace().collect();
    assert_eq!(counts[1], counts[3], "{}", output.text);
}

#[test]
fn our_folders_in_pocls_cache_are_bounded_in_size_and_age() {
    let fixture = Fixture::new("pocl-bounded", "");
    fixture.kernel("a.cl", "", "42");
    let (app, cache) = (fixture.ship(&[Pocl3]), scratch());
    let folders = [
        ("clk-200000-a", 1, true),
        ("clk-200000-b", 2, false),
        ("clk-c", 400, false),
        ("AB", 400, true),
    ];
    for (name, hours, _) in folders {
        fs::create_dir(cache.path().join(name)).unwrap();
        let time = std::time::SystemTime::now() - std::time::Duration::from_secs(hours * 3600);
        fs::File::open(cache.path().join(name)).unwrap().set_modified(time).unwrap();
    }
    app.on(Pocl3, "run").env("POCL_CACHE_DIR", cache.path()).ok().has("= 42 Embedded");
    for (name, _, is_kept) in folders {
        assert_eq!(cache.path().join(name).exists(), is_kept, "{name}");
    }
}

#[test]
fn a_temporary_folder_that_forbids_execution_loses_no_binary() {
    let (fixture, temporary) = (Fixture::new("pocl-noexec", ""), scratch());
    fixture.kernel("a.cl", "", "42");
    let mount = r#"mount -t tmpfs -o noexec tmpfs "$TMPDIR" && exec "$@""#;
    let build = fixture.cargo("build", &[Pocl3, Pocl7]).env("TMPDIR", temporary.path());
    build.through("unshare", &["-rm", "sh", "-c", mount, "sh"]).ok().lacks("warning");
    for driver in [Pocl3, Pocl7] {
        fixture.executable().on(driver, "run").ok().has("= 42 Embedded");
    }
}

const LOCAL_ARRAY: &str = "kernel void k(global uint *out) {
    local uint a[N]; a[out[1]] = N; barrier(CLK_LOCAL_MEM_FENCE); *out = a[out[2]];
}";

#[test]
fn unequal_kernels_are_not_joined_in_a_format_that_cannot_be_read() {
    let fixture = Fixture::new("pocl-join", r#".define("N", 2).device_option("basic", "-DN=64")"#);
    fixture.write("kernels/a.cl", LOCAL_ARRAY);
    let old = |run: Run| {
        run.env("POCL_DEVICES", "pthread basic").env("LAYER_DRIVER", "1.8").faults("other-format")
    };
    old(fixture.cargo("build", &[Pocl3])).ok().lacks("warning");
    let app = fixture.executable();
    old(app.on(Pocl3, "run --device=0")).ok().has("Embedded");
    old(app.on(Pocl3, "load")).fails().has("cannot join devices").has("`local` arrays");
}

#[test]
fn the_preferred_multiple_is_not_zero_on_releases_around_7_1() {
    let fixture = Fixture::new("pocl-multiple", r#".define("N", 8)"#);
    // PoCL exports a multiple only for a kernel that has a `local` array.
    for release in ["7.0", "7.2"] {
        fixture
            .write("kernels/a.cl", LOCAL_ARRAY)
            .cargo("build", &[Pocl7])
            .env("LAYER_DRIVER", release)
            .ok();
        let output = fixture.executable().on(Pocl7, "queries").env("LAYER_DRIVER", release).ok();
        output.has("preferred multiple: Ok(").lacks("preferred multiple: Ok(0)").gave(0, 1);
    }
}
