//! A machine with no device says what it lacks.

use crate::examples::example;
use clkernel_tests::Driver::*;
use clkernel_tests::{Fixture, Run, command, scratch};
use expect_test::expect;
use std::fs;

#[test]
fn the_example_the_command_and_the_builds_log_tell_four_causes_apart() {
    let (app, fixture, folder) =
        (example("copy", &[Pocl3]), Fixture::new("installation", ""), scratch());
    fixture.kernel("a.cl", "", "42").build(&[]);
    let path = |name: &str| folder.path().join(name);
    ["no-loader", "none", "broken", "idle", "out"]
        .iter()
        .for_each(|name| fs::create_dir(path(name)).unwrap());
    // The dynamic linker stops at a file of the library's name that is no library.
    fs::write(path("no-loader/libOpenCL.so.1"), "").unwrap();
    fs::write(path("broken/gone.icd"), "libgone.so.1\n").unwrap();
    fs::write(path("idle/rusticl.icd"), Rusticl.library()).unwrap();
    let machines = [
        ("LD_LIBRARY_PATH", "no-loader"),
        ("OCL_ICD_VENDORS", "none"),
        ("OCL_ICD_VENDORS", "broken"),
        ("OCL_ICD_VENDORS", "idle"),
    ];
    let said = machines.map(|(name, value)| {
        let on = |run: Run| run.env(name, path(value)).without("RUSTICL_ENABLE").without("LP_CL");
        let (listed, ran) =
            (on(command(&[]).arg("devices")).fails(), on(app.on(Pocl3, "")).fails());
        assert_eq!((listed.code, listed.text.replacen("error", "Error", 1)), (Some(3), ran.text));
        let cause =
            listed.text.lines().next().unwrap().strip_prefix("error: no OpenCL device: ").unwrap();
        on(fixture.script(&path("out"), &[])).env("CLKERNEL_BUILD_LOG", "1").ok().has(cause);
        listed.snapshot()
    });
    expect![[r#"
        error: no OpenCL device: the OpenCL loader is not installed, or does not load. Install it:
          Debian, Ubuntu: apt install ocl-icd-libopencl1     Fedora: dnf install ocl-icd
        error: no OpenCL device: the OpenCL loader finds no driver in [tmp]/none. Install one:
          any CPU    Debian, Ubuntu: apt install pocl-opencl-icd     Fedora: dnf install pocl
          NVIDIA     NVIDIA's graphics driver
          AMD        ROCm's rocm-opencl-runtime, or apt install rocm-opencl-icd or mesa-opencl-icd
          Intel GPU  apt install intel-opencl-icd; on Debian 13, a release of Intel's compute-runtime
        error: no OpenCL device: the driver that [tmp]/broken/gone.icd names fails to load: libgone.so.1: cannot open shared object file: No such file or directory. Reinstall it, or delete that file
        error: no OpenCL device: the driver rusticl has no device: it lists none until RUSTICL_ENABLE names one, such as radeonsi, iris or llvmpipe
    "#]].assert_eq(&said.concat());

    fs::write(path("broken/oclgrind.icd"), Oclgrind.library()).unwrap();
    let beside_another = command(&[]).arg("devices").env("OCL_ICD_VENDORS", path("broken")).ok();
    beside_another.has("Oclgrind Simulator").has("broken/gone.icd names fails to load");
}
