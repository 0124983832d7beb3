//! A binary is as safe as a source build, whatever happens to PoCL's own cache.

use crate::loading::answer;
use clkernel_tests::Driver::{self, *};
use clkernel_tests::pocl::{RELEASES, objects_in};
use clkernel_tests::{Fixture, Run, files_in, scratch};
use std::fs;

const POCLS: [Driver; 3] = [Pocl3, Pocl6, Pocl7];

/// Eight processes and eight threads of a ninth, beside source builds of the same text.
fn crowd(count: usize) {
    let (fixture, drivers) = (Fixture::new("fallback-crowd", ""), &POCLS);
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
fn many_loads_at_once_with_pocls_cache_on_and_off() {
    crowd(40);
}

mod stress {
    #[test]
    #[ignore = "takes minutes; run scripts/stress"]
    fn thousands_of_loads_at_once_with_pocls_cache_on_and_off() {
        super::crowd(200);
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

#[test]
fn our_loads_and_source_builds_leave_each_other_alone() {
    let fixture = Fixture::new("pocl-apart", "");
    fixture.kernel("a.cl", "", "42");
    let app = fixture.ship(&RELEASES);
    for driver in RELEASES {
        let cache = scratch();
        let run = |arguments: &str| app.on(driver, arguments).env("POCL_CACHE_DIR", cache.path());
        run("run").ok().has("= 42 Embedded");
        run("run --local=2").env("CLKERNEL_FORCE", "source").ok().has("= 42 Source");
        run("run --local=4").env("CLKERNEL_SPECIALIZE", "1").ok().has("= 42 Embedded");
        let before = objects_in(cache.path());
        run("run --local=8").ok().has("= 42 Embedded");
        assert_eq!(objects_in(cache.path()), before, "their bitcode made our launch compile");
    }
}
