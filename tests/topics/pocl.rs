//! What is particular to PoCL, whose binaries clkernel reads and changes.

mod cache;
mod launches;

use clkernel_tests::Driver::*;
use clkernel_tests::pocl::{RELEASES, objects};
use clkernel_tests::{Fixture, Run};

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
fn creating_a_kernel_costs_the_same_however_many_the_program_has() {
    let fixture = Fixture::new("pocl-many", "");
    let others: String = (0..8).map(|n| format!("kernel void other{n}(void) {{}}\n")).collect();
    fixture.kernel("many.cl", &others, "42").kernel("one.cl", "", "42");
    let output = fixture.ship(&[Pocl3]).on(Pocl3, "allocations").ok();
    let counts: Vec<&str> = output.gave(0, 2).stdout.split_whitespace().collect();
    assert_eq!(counts[1], counts[3], "{}", output.text);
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
