//! PTX and machine code for NVIDIA's GPUs.

use crate::records::{embedded, section};
use clkernel_core::model::Format;
use clkernel_tests::Driver::{self, *};
use clkernel_tests::{Fixture, suites};
use expect_test::expect;

#[test]
fn nvidia_code_is_made_only_where_it_is_assured() {
    let fixture =
        suites::conformance("portable-nvidia", r#".target(Target::Nvidia("sm_90".into()))"#);
    let build = fixture.cargo("build", &[]).env("CUDA_PATH", Driver::prefix("ptxas")).ok();
    build
        .reads(expect![[r#"
            warning: portable-nvidia@0.1.0: fused.cl on PTX for sm_52: left out, because NVIDIA's compiler and clang may fuse its floating-point multiplies and adds differently
            warning: portable-nvidia@0.1.0: math.cl on PTX for sm_52: left out, because NVIDIA's compiler and clang round `float` division differently
            warning: portable-nvidia@0.1.0: images.cl on PTX for sm_52: left out, because libclc's `read_imagef` may not give the results of NVIDIA's
            warning: portable-nvidia@0.1.0: device_macros.cl on PTX for sm_52: left out, because the source uses the device's own macros: __OPENCL_VERSION__, cl_khr_fp16
            warning: portable-nvidia@0.1.0: note: 4 of the messages are not shown; all are in [target]/debug/build/portable-nvidia/out/clkernel-report-0.txt
        "#]]);
    let report = fixture.out_dirs()[0].join("clkernel-report-0.txt");
    let report = std::fs::read_to_string(report).unwrap();
    let left_out = |form: &str| {
        let lines = report.lines().filter_map(|line| line.split_once(form));
        lines.collect::<Vec<_>>()
    };
    assert_eq!(left_out(" on PTX for sm_52:").len(), 4, "{report}");
    assert_eq!(left_out(" on machine code for sm_90:"), left_out(" on PTX for sm_52:"));
    let (ptx, cubins) = (embedded(&fixture, Format::Ptx), embedded(&fixture, Format::Cubin));
    for codes in [&ptx, &cubins] {
        let names: Vec<&str> = codes.iter().map(|(name, _)| name.as_str()).collect();
        assert_eq!(
            names,
            [
                "atomics.cl",
                "doubles.cl",
                "exact_floats.cl",
                "integers.cl",
                "memory.cl",
                "offsets.cl"
            ]
        );
    }
    assert!(cubins.iter().all(|(_, cubin)| cubin.starts_with(b"\x7fELF")));
    assert!(String::from_utf8_lossy(&ptx[4].1).contains(".reqntid 8, 2, 1"));
    assert!(String::from_utf8_lossy(&ptx[5].1).contains("%envreg3"), "the global offset is read");
    fixture.executable().on(Oclgrind, "load offsets.cl").ok().has("Source").gave(1, 0);
}

#[test]
fn the_drivers_own_assembler_needs_no_gpu_and_no_ptxas() {
    let fixture = Fixture::new("portable-assembler", r#".target(Target::Nvidia("sm_80".into()))"#);
    fixture.kernel("a.cl", "#ifndef M_PI_F\n#define M_PI_F 3\n#endif", "42");
    let library = Driver::prefix("nvidia").join("usr/lib/x86_64-linux-gnu/nvidia/current");
    fixture.cargo("build", &[]).env("LD_LIBRARY_PATH", library).ok().lacks("warning");
    let cubins = embedded(&fixture, Format::Cubin);
    assert!(matches!(&cubins[..], [(_, cubin)] if section(cubin, ".text.k\0").is_some()));
}

#[test]
fn variables_name_clang_and_libclc() {
    let fixture = Fixture::new("portable-ptx", ".target(Target::Ptx)");
    let build = fixture.kernel("a.cl", "", "42").cargo("build", &[]);
    let build = build.env("CLKERNEL_CLANG", "clang-15").env("CLKERNEL_LIBCLC", "/usr/lib/clc");
    build.env("CLKERNEL_BUILD_LOG", "1").ok().has("a.cl on PTX");
    assert_eq!(embedded(&fixture, Format::Ptx).len(), 1);
}
