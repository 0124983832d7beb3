//! Code for Intel's GPUs, on Intel's real driver.

use crate::records::{embedded, section};
use clkernel_core::model::Format;
use clkernel_tests::Driver::{self, *};
use clkernel_tests::{Fixture, intel_gpu, scratch};
use expect_test::expect;

const TIGER_LAKE: &str = r#".target(Target::IntelGpu("tgllp".into()))"#;

#[test]
fn intel_gpu_code_goes_to_its_own_gpu_and_driver_and_is_never_compiled_again() {
    let fixture = Fixture::new("portable-intel-gpu", TIGER_LAKE);
    fixture.kernel("plain.cl", "", "42").kernel("asks.cl", "", "__OPENCL_VERSION__");
    fixture.kernel("float.cl", "", "as_float(out[1]) * 3 + 0.5f");
    intel_gpu::build(&fixture).ok().lacks("left out").lacks("no binary");
    let (app, codes) = (fixture.executable(), embedded(&fixture, Format::Native));
    let on = |family, arguments| intel_gpu::on(&app, family, arguments);
    on("tgllp", "load")
        .ok()
        .reads(expect![[r#"
            asks.cl Portable with 1 kernels
            float.cl Portable with 1 kernels
            plain.cl Portable with 1 kernels
        "#]])
        .gave(0, 3);
    on("tgllp", "signatures plain.cl").ok().reads(expect![[r#"
        k(global uint* out) None
    "#]]);
    on("tgllp", "run plain.cl --global=7 --local=4").fails().reads(expect![[r#"
        error: CL_INVALID_WORK_GROUP_SIZE
    "#]]);

    // The driver itself would take Tiger Lake's code on the first two.
    for family in ["adlp", "dg1", "skl"] {
        on(family, "load plain.cl").ok().has("Source").gave(1, 0);
    }
    app.on(Intel, "run plain.cl").ok().has("= 42 Source").gave(1, 0);
    let later = on("tgllp", "load").env("LAYER_DRIVER", "99.1.1").ok();
    assert_eq!(
        later.gave(2, 1).stdout,
        "asks.cl Source with 1 kernels\nfloat.cl Source with 1 kernels\nplain.cl Portable with 1 kernels\n"
    );
    on("tgllp", "load plain.cl").env("LAYER_DRIVER", "21.1.1").ok().has("Source").gave(1, 0);
    on("tgllp", "load plain.cl").faults("refuse-build").ok().has("Source").gave(1, 1);

    // There is nothing to compile again from, and the code is what the driver makes of the source.
    intel_gpu::with(fixture.calls("").cargo("build", &[]), "tgllp").ok();
    let exports = embedded(&fixture, Format::Native);
    assert_eq!((codes.len(), exports.len()), (3, 3));
    for ((_, code), (_, export)) in codes.iter().zip(&exports) {
        assert_eq!(section(code, "SPIRV Object"), None);
        assert!(section(export, "SPIRV Object").is_some());
        let machine_code = |elf| section(elf, "Intel(R) OpenCL Device Binary").unwrap();
        assert!(machine_code(code) == machine_code(export));
    }
}

#[test]
fn ocloc_finds_a_typo_and_is_noticed_when_it_is_installed() {
    let (fixture, tools) =
        (Fixture::new("portable-ocloc", r#".target(Target::IntelGpu("xe".into()))"#), scratch());
    fixture.kernel("a.cl", "", "widht");
    intel_gpu::build(&fixture).fails().has("give the GPU's PCI device id");
    intel_gpu::build(fixture.calls(TIGER_LAKE))
        .fails()
        .times(1, "undeclared identifier 'widht'")
        .has("--> kernels/a.cl:2:");

    fixture
        .kernel("a.cl", "", "42")
        .calls(&format!("{TIGER_LAKE}.strictness(Strictness::Lenient)"));
    let build =
        || fixture.cargo("build", &[]).env("CLKERNEL_OCLOC", tools.path().join("ocloc")).ok();
    build().reads(expect![[r#"
        warning: portable-ocloc@0.1.0: cannot make Target::IntelGpu("tgllp"): it needs ocloc, the compiler of Intel's GPU driver
        warning: portable-ocloc@0.1.0:  = help: Debian, Ubuntu: apt install intel-ocloc (on Debian 12 and Ubuntu 24.04, intel-opencl-icd; Debian 13 has neither)
        warning: portable-ocloc@0.1.0:  = help: Fedora: dnf install intel-ocloc
        warning: portable-ocloc@0.1.0:  = help: elsewhere, install a release of Intel's compute-runtime, and set CLKERNEL_OCLOC to its ocloc
    "#]]);
    build().lacks("Compiling");
    let ocloc = Driver::prefix("intel-gpu").join("bin/ocloc");
    std::os::unix::fs::symlink(ocloc, tools.path().join("ocloc")).unwrap();
    build().lacks("apt install");
    intel_gpu::on(&fixture.executable(), "tgllp", "load").ok().has("Portable");
}
