//! Launches on real drivers. The cases are in `app/src/main.rs`.

use crate::bindings::app;
use clkernel_tests::Driver::{self, *};
use clkernel_tests::{Executable, scratch};
use expect_test::expect;
use once_cell::sync::Lazy;

static APP: Lazy<Executable> = Lazy::new(|| {
    let fixture = app::fixture("typed-launches");
    app::assert_quiet(&fixture.build(&[Oclgrind, Intel]));
    fixture.executable()
});

#[test]
fn a_typed_start_takes_the_embedded_binary() {
    for driver in [Oclgrind, Intel] {
        assert_eq!(APP.on(driver, "start").ok().gave(0, 1).stdout, "Embedded\n");
    }
    APP.on(Intel, "variants").ok().gave(0, 3);
}

#[test]
fn every_kind_of_argument_arrives() {
    for driver in [Pocl3, Pocl7, Intel, Oclgrind] {
        APP.on(driver, "buffers kinds images").ok();
    }
    APP.on(Rusticl, "start buffers").ok();
}

#[test]
fn launches_wait_for_events_and_come_from_several_threads() {
    for driver in [Pocl3, Intel] {
        APP.on(driver, "order").ok();
    }
}

#[test]
fn an_svm_pointer_can_stand_for_a_buffer() {
    APP.on(Intel, "svm").ok();
}

#[test]
fn what_depends_on_the_device_or_on_a_define_is_raw() {
    let errors = expect![[r#"
        UnknownKernel
        devices.cl: cannot launch `untyped`: it takes 2 arguments, and was given 1
    "#]];
    // rusticl has no `double`.
    for driver in [Oclgrind, Rusticl] {
        errors.assert_eq(&APP.on(driver, "untyped").ok().stdout);
    }
}

#[test]
fn a_bad_grid_is_an_error_that_names_both_sizes() {
    expect![[r#"
        sim.cl: cannot launch `group_sums`: the grid's local size is [8], but its reqd_work_group_size is [4, 1, 1]
        sim.cl: cannot launch `group_sums`: the grid [6] is no multiple of its reqd_work_group_size, [4, 1, 1]
        sim.cl: cannot launch `group_sums`: the local size [4, 1] and the grid [8] differ in their number of dimensions
        sim.cl: cannot launch `group_sums`: the offset [0, 0] and the grid [8] differ in their number of dimensions
        sim.cl: cannot launch `nothing`: the local size [0] has no work-item
        sim.cl: cannot launch `nothing` on the grid [8] with the local size [3]: the grid is no multiple of the local size; clEnqueueNDRangeKernel failed with CL_INVALID_WORK_GROUP_SIZE (-54)
        sim.cl: cannot launch `add`: argument 2: clSetKernelArg failed with CL_INVALID_ARG_SIZE (-51)
        sim.cl: it was not loaded for these bindings; load it through their `load` or `program`
        weigh.cl: it was not loaded for these bindings; load it through their `load` or `program`
    "#]].assert_eq(&APP.on(Oclgrind, "grids").ok().stdout);
}

#[test]
fn a_typed_load_takes_only_its_own_binaries_from_the_cache() {
    let cache = scratch();
    let run = || APP.on(Intel, "defines").cache(cache.path()).ok().stdout;
    assert_eq!([run(), run()], ["Source\n", "Cache\n"]);
}

#[test]
fn each_device_can_have_defines_of_its_own() {
    let output = APP.on(Pocl3, "two-devices").env("POCL_DEVICES", "basic pthread").ok();
    assert_eq!(output.stdout, "START=20 gives 24\nSTART=80 gives 84\n");
}

#[test]
fn a_define_that_changes_a_signature_or_a_layout_is_an_error() {
    let errors = |driver| {
        let cache = scratch();
        APP.on(driver, "layouts").cache(cache.path()).ok().stdout
    };
    expect![[r#"
        weigh.cl: the source does not build on Oclgrind Simulator (Oclgrind 21.10): clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE (-11)
        error: 'bindings_need_Scales_total_as_float' declared as an array with a negative size
          --> <bindings>:14:50
           |
        14 | typedef char bindings_need_Scales_total_as_float[__builtin_types_compatible_p(__typeof__(((Scales *)0)->total), float) ? 1 : -1];
           |                                                  ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
        note: these settings or this device change a signature or a layout that the bindings rely on; use the module of a variant, or load with `program!`
        note: no binary was used on Oclgrind Simulator: embedded binary is for other defines or options: it has [], this load has [WEIGHT=int]; not in the cache
        weigh.cl: the source does not build on Oclgrind Simulator (Oclgrind 21.10): clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE (-11)
        error: scalar initializer cannot be empty
          --> <bindings>:15:85
           |
        15 | typedef char bindings_need_Scales_with_2_fields[sizeof((Scales[]){ [0].unit = 0, 0, {} }) == 2 * sizeof(Scales) ? 1 : -1];
           |                                                                                     ^
        note: these settings or this device change a signature or a layout that the bindings rely on; use the module of a variant, or load with `program!`
        note: no binary was used on Oclgrind Simulator: embedded binary is for other defines or options: it has [], this load has [MORE_FIELDS=char hidden;]; not in the cache
        fill.cl: the source does not build on Oclgrind Simulator (Oclgrind 21.10): clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE (-11)
        error: conflicting types for 'fill'
         --> <bindings>:2:15
          |
        2 | __kernel void fill(__global float *, float); /* as in the Rust bindings */
          |               ^^^^
        note: previous definition is here
         --> kernels/fill.cl:1:13
          |
        1 | kernel void fill(global T *out, T value) { out[get_global_id(0)] = value * TIMES; }
          |             ^^^^
        note: these settings or this device change a signature or a layout that the bindings rely on; use the module of a variant, or load with `program!`
        note: no binary was used on Oclgrind Simulator: embedded binary is for other defines or options (T=float TIMES=1): it has [T=float], this load has [T=int]; embedded binary is for other defines or options (T=long TIMES=1): it has [T=long], this load has [T=int]; not in the cache
    "#]].assert_eq(&errors(Oclgrind));
    let places = |text: String| -> Vec<String> {
        text.lines()
            .filter(|line| line.contains("--> <bindings>"))
            .map(|line| line.rsplit_once(':').unwrap().0.to_owned())
            .collect()
    };
    let expected = places(errors(Oclgrind));
    for driver in Driver::FIVE.into_iter().filter(|driver| *driver != Oclgrind) {
        assert_eq!(places(errors(driver)), expected, "{driver:?}");
    }
}

#[test]
fn portable_code_is_made_with_the_assertions() {
    let fixture = app::fixture("typed-portable");
    fixture.edit("build.rs", ".compile()", ".target(Target::SpirV).compile()");
    // Only the variant with no floating point has SPIR-V.
    assert_eq!(fixture.ship(&[]).on(Intel, "variants").ok().gave(2, 0).count("il"), 1);
}
