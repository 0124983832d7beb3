//! Which launches on PoCL compile.

use clkernel_tests::Driver::{self, *};
use clkernel_tests::pocl::{compiled_shapes, objects, specialised_in};
use clkernel_tests::{Fixture, command, copy_tree, scratch, workspace};
use expect_test::expect;
use std::fs;

fn any_launch_gives_the_sources_results_with_no_compile(driver: Driver) {
    let fixture = Fixture::new(&format!("pocl-any-{driver:?}").to_lowercase(), "");
    copy_tree(&workspace().join("tests/launches"), &fixture.root.join("kernels"));
    let app = fixture.ship(&[driver]);
    let generic = |arguments| objects(app.on(driver, arguments).env("CLKERNEL_SPECIALIZE", "0"));
    let (unpacked, (ours, after)) = (generic("load").1, generic("digest --shapes"));
    ours.times(45, "Embedded").times(9, "item ").gave(0, 1);
    assert_eq!(after, unpacked);
    // A source build would compile 45 times, and the results do not depend on that.
    let source = app
        .on(driver, "digest --shapes")
        .env("CLKERNEL_FORCE", "source")
        .env("POCL_WORK_GROUP_SPECIALIZATION", "0");
    assert_eq!(ours.stdout.replace("Embedded", "Source"), source.ok().stdout);
    let specialised = app.on(driver, "digest").env("CLKERNEL_FORCE", "source").ok();
    assert!(
        specialised
            .stdout
            .lines()
            .all(|line| ours.stdout.contains(&line.replace("Source", "Embedded")))
    );
}

#[test]
fn any_launch_on_3_1() {
    any_launch_gives_the_sources_results_with_no_compile(Pocl3);
}

#[test]
fn any_launch_on_5_0() {
    any_launch_gives_the_sources_results_with_no_compile(Pocl5);
}

#[test]
fn any_launch_on_6_0() {
    any_launch_gives_the_sources_results_with_no_compile(Pocl6);
}

#[test]
fn any_launch_on_7_1() {
    any_launch_gives_the_sources_results_with_no_compile(Pocl7);
}

#[test]
fn captured_recorded_and_cached_entries_compile_nothing_either() {
    let fixture = Fixture::new("pocl-entries", r#".prebuilt("prebuilt")"#);
    fixture.kernel("a.cl", "#ifndef V\n#define V 1\n#endif", "V").build(&[]);
    let (bare, folder, cache) = (fixture.executable(), fixture.root.join("prebuilt"), scratch());
    command(&[Pocl3]).arg("capture").arg(&bare.path).arg("--out").arg(&folder).ok();
    bare.on(Pocl3, "run --define=V=2").env("CLKERNEL_RECORD", &folder).ok();
    bare.on(Pocl3, "run --define=V=3 --cache-always").cache(cache.path()).ok();
    let app = fixture.ship(&[]);
    for (define, result) in
        [("", "= 1 Embedded"), ("--define=V=2", "= 2 Embedded"), ("--define=V=3", "= 3 Cache")]
    {
        let run =
            |what: &str| objects(app.on(Pocl3, &format!("{what} {define}")).cache(cache.path()));
        let (output, count) = run("run --global=21 --local=7");
        output.has(result);
        assert_eq!(count, run("load").1);
    }
}

#[test]
fn named_shapes_get_specialised_code_and_others_only_on_request() {
    for driver in [Pocl3, Pocl7] {
        let fixture = Fixture::new(
            "pocl-shapes",
            ".work_group_size([4, 1, 1]).work_group_size([1 << 20, 1, 1])",
        );
        fixture.kernel("hinted.cl", "", "42").kernel(
            "required.cl",
            "__attribute__((reqd_work_group_size(2, 1, 1)))",
            "42",
        );
        let app = fixture.ship(&[driver]);
        for (program, size) in [("hinted.cl", 4), ("required.cl", 2)] {
            let unpacked = compiled_shapes(&app, driver, &format!("load {program}"));
            for global in [size, 1 << 20] {
                assert_eq!(
                    compiled_shapes(
                        &app,
                        driver,
                        &format!("run {program} --local={size} --global={global}")
                    ),
                    unpacked
                );
            }
        }
        let other = compiled_shapes(&app, driver, "run hinted.cl --local=8");
        assert_eq!(
            other,
            compiled_shapes(&app, driver, "load hinted.cl") + 1,
            "another shape compiles, and works"
        );

        // The dynamic linker says which object PoCL opens.
        let opened = |local: &str| {
            app.on(driver, &format!("run hinted.cl --local={local}")).env("LD_DEBUG", "files").ok()
        };
        opened("4").has("/k/4-1-1-goffs0-smallgrid/k.so").lacks("/k/0-0-0/");
        opened("8").has("/k/0-0-0/k.so");
    }
}

#[test]
fn the_log_says_what_launches_do_and_an_unknown_release_gets_its_binary_untouched() {
    let fixture = Fixture::new("pocl-unknown", "");
    fixture.kernel("a.cl", "", "42").build(&[Pocl7]);
    let known = fixture.executable();
    fixture
        .edit("kernels/a.cl", "42", "42")
        .cargo("build", &[Pocl7])
        .env("LAYER_DRIVER", "8.0")
        .ok();
    let (unknown, folder) = (fixture.executable(), scratch());
    let later = || {
        unknown
            .on(Pocl7, "run")
            .env("LAYER_DRIVER", "8.0")
            .env("LAYER_COPY", folder.path().join("given"))
    };
    let runs = [
        known.on(Pocl7, "run"),
        known.on(Pocl7, "run").env("CLKERNEL_SPECIALIZE", "1"),
        later(),
        later().env("POCL_KERNEL_CACHE", "0"),
    ];
    expect![[r#"
        a.cl = 42 Embedded: loaded embedded binary in [time]; no first launch compiles, and a typed kernel that keeps running is then specialised
        a.cl = 42 Embedded: loaded embedded binary in [time]; the driver specialises each launch shape at its first launch, as asked
        a.cl = 42 Embedded: loaded embedded binary in [time]; this driver specialises each launch shape at its first launch
        a.cl = 42 Source: built from source in [time] (the driver refused the embedded binary: with POCL_KERNEL_CACHE off, this PoCL deletes a binary's files while other loads use them; the cache is off)
    "#]].assert_eq(&runs.map(|run| run.ok().snapshot()).concat());

    let (bytes, given) = (unknown.bytes(), fs::read(folder.path().join("given")).unwrap());
    let embedded = cargo_clkernel::scan::scan(&bytes).entries[0].bytes;
    assert!(clkernel_core::format::open_entry(embedded).unwrap().codes[0].bytes == given);
}

const GROUPED: &str = "void wait(void) { barrier(CLK_LOCAL_MEM_FENCE); }
    kernel void grouped(global uint *out) { local uint n; n = 42; wait(); out[0] = n; }";

#[test]
fn only_untyped_kernels_that_work_as_a_group_compile_and_the_log_says_so() {
    let fixture =
        Fixture::new("pocl-untyped", r#".program("named.cl", |p| p.work_group_size([4, 1, 1]))"#);
    fixture
        .kernel("a.cl", GROUPED, "42")
        .kernel("named.cl", GROUPED, "42")
        .kernel("flat.cl", "", "42");
    let drivers = [Pocl3, Pocl5, Pocl7];
    let app = fixture.ship(&drivers);
    for driver in drivers {
        let compiled = |arguments: &str, force: &str| {
            let cache = scratch();
            let run = app.on(driver, arguments).env("POCL_CACHE_DIR", cache.path());
            (
                run.env("CLKERNEL_FORCE", force).env("CLKERNEL_LOG", "1").output(),
                specialised_in(cache.path()),
            )
        };
        let (output, shapes) = compiled("run a.cl --kernel=grouped --local=4", "binary");
        output.has("= 42 Embedded").has("the driver compiles for a new size");
        assert_eq!(shapes, ["grouped/4-1-1-goffs0-smallgrid"]);
        let (output, shapes) = compiled("run a.cl --local=4", "embedded");
        assert!(output.has("= 42 Embedded").code == Some(0) && shapes.is_empty());
        let (output, _) = compiled("run a.cl --kernel=grouped", "embedded");
        output.has("would compile `grouped`").has("kind=NoBinary");
        let (output, _) = compiled("raw a.cl", "embedded");
        assert_ne!(output.has("would compile `grouped`").code, Some(0));
        compiled("raw flat.cl", "embedded").0.has("raw = 42").has("compile nothing");

        let named = "run named.cl --kernel=grouped --local=4";
        compiled(named, "embedded").0.has("= 42 Embedded");
        // Two programs are unpacked, each with two shapes of two kernels.
        assert_eq!(compiled(named, "binary").1.len(), 8);
        let opened = app.on(driver, named).env("LD_DEBUG", "files").ok();
        opened.has("/grouped/4-1-1-goffs0-smallgrid/grouped.so").lacks("tempfile");
    }
}

const TYPED: &str = r#"
mod a { clkernel_runtime::bindings!("a.cl"); }
fn main() -> probe::Result {
    let context = probe::context()?;
    let (kernels, queue) = (a::load(&context)?, probe::queue(&context, context.default_device())?);
    for word in std::env::args().skip(1) {
        let Some((count, size)) = word.split_once('x') else {
            std::fs::remove_dir_all(std::env::var("POCL_CACHE_DIR")?)?;
            continue;
        };
        let (mut out, size) = (probe::buffer(&context, &[0u32])?, size.parse::<usize>()?);
        for _ in 0..count.parse()? {
            unsafe { kernels.grouped(&queue, clkernel_runtime::Grid::new(size).local(size), &mut out) }?;
        }
        assert_eq!(probe::read(&queue, &out, 1)?, [42]);
    }
    Ok(())
}"#;

#[test]
fn a_typed_kernel_compiles_only_once_it_keeps_running_and_survives_the_caches_deletion() {
    let fixture = Fixture::new("pocl-typed", ".bindings()");
    fixture.kernel("a.cl", GROUPED, "42").write("src/main.rs", TYPED);
    let drivers = [Pocl3, Pocl5, Pocl7];
    let app = fixture.ship(&drivers);
    for driver in drivers {
        let compiled = |launches: &str, force: &str| {
            let cache = scratch();
            app.on(driver, launches)
                .env("POCL_CACHE_DIR", cache.path())
                .env("CLKERNEL_FORCE", force)
                .ok();
            specialised_in(cache.path())
        };
        assert_eq!(compiled("1x4 1x8 delete 1x16", "binary"), [""; 0]);
        assert_eq!(compiled("1x4 100x8", "binary"), ["grouped/8-1-1-goffs0-smallgrid"]);
        assert_eq!(compiled("100x8 delete 1x16", "binary"), ["grouped/16-1-1-goffs0-smallgrid"]);
        assert_eq!(compiled("100x8 delete 1x16", "embedded"), [""; 0]);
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
