//! Code made with no device.

use clkernel_core::format::open_entry;
use clkernel_core::model::entry::Entry;
use clkernel_core::model::target::Format;
use clkernel_tests::Driver::{self, *};
use clkernel_tests::{Executable, Fixture, Run, files_in, intel_gpu, scratch, suites};
use expect_test::expect;

/// Asserts that every kernel gives a source build's result, and returns the programs that did
/// not come as portable code.
pub fn left_to_source(app: &Executable, driver: Driver) -> Vec<String> {
    let (ours, source) = (
        app.on(driver, "digest").ok(),
        app.on(driver, "digest").env("CLKERNEL_FORCE", "source").ok(),
    );
    assert_eq!(ours.stdout.replace("Portable", "Source"), source.stdout, "on {driver:?}");
    ours.stdout
        .lines()
        .filter(|line| line.ends_with("Source"))
        .map(|line| line.split(' ').next().unwrap().to_owned())
        .collect()
}

/// The entries that the last build embedded, by program.
pub fn entries(fixture: &Fixture) -> Vec<Entry<'static>> {
    let files =
        files_in(&fixture.out_dirs()[0]).into_iter().map(|file| std::fs::read(file).unwrap());
    let mut entries =
        Vec::from_iter(files.filter_map(|bytes| Some(open_entry(&bytes).ok()?.into_owned())));
    entries.sort_by_key(|entry| entry.label.title());
    entries
}

/// Their code of this form.
fn embedded(fixture: &Fixture, format: Format) -> Vec<(String, Vec<u8>)> {
    let entries = entries(fixture).into_iter().filter(|entry| entry.codes[0].kind.format == format);
    entries.map(|entry| (entry.label.program, entry.codes[0].bytes.to_vec())).collect()
}

#[test]
fn spirv_gives_a_source_builds_results() {
    let fixture = suites::conformance("portable-spirv", ".target(Target::SpirV)");
    // The host's flags must not reach a compile for a device.
    let build = fixture.cargo("build", &[]).env("CFLAGS", "-march=native").ok();
    build.reads(expect![[r#"
        warning: portable-spirv@0.1.0: images.cl on SPIR-V 1.0: left out, because `__translate_sampler_initializer` is not known to give a source build's results
        warning: portable-spirv@0.1.0: offsets.cl on SPIR-V 1.0: left out, because it calls `get_global_id` with a dimension that is not plainly 0, 1 or 2
        warning: portable-spirv@0.1.0: doubles.cl, exact_floats.cl, fused.cl, math.cl on SPIR-V 1.0: left out, because it computes with floating point, which a driver may round differently from SPIR-V
        warning: portable-spirv@0.1.0: device_macros.cl on SPIR-V 1.0: left out, because the source uses the device's own macros: __OPENCL_VERSION__, cl_khr_fp16
    "#]]);
    for driver in [Intel, Pocl7] {
        let expected =
            ["device_macros", "doubles", "exact_floats", "fused", "images", "math", "offsets"];
        let mut left = left_to_source(&fixture.executable(), driver);
        left.dedup();
        assert_eq!(left, expected.map(|name| format!("{name}.cl")));
    }
}

#[test]
fn portable_code_takes_its_place_among_the_candidates() {
    let fixture = Fixture::new(
        "portable-order",
        ".target(Target::SpirV).define(\"V\", 42).vendor_option(\"pocl\", \"-DV=7\")",
    );
    fixture.kernel("a.cl", "", "V");
    let (app, cache) = (fixture.ship(&[Intel]), scratch());
    let updated = || app.on(Intel, "run").env("LAYER_DRIVER", "99");
    app.on(Intel, "run").ok().has("= 42 Embedded");
    app.on(Intel, "run")
        .faults("refuse-create")
        .ok()
        .reads(expect![[r#"
            a.cl = 42 Portable: loaded portable SPIR-V in [time] (the driver refused the embedded binary: clCreateProgramWithBinary failed with CL_INVALID_VALUE (-30); the cache is off)
        "#]]);
    assert!(
        updated()
            .cache(cache.path())
            .ok()
            .has("= 42 Portable")
            .gave(0, 0)
            .calls
            .contains(&"il aligned".to_owned())
    );
    updated().cache(cache.path()).ok().has("= 42 Cache").gave(0, 1);
    updated().faults("refuse-il").ok().reads(expect![[r#"
        a.cl = 42 Source: built from source in [time] (embedded binary is for driver [version], this is 99; the cache is off; the driver refused the portable SPIR-V: clCreateProgramWithIL failed with CL_INVALID_VALUE (-30))
    "#]]);
    app.on(Intel, "signatures")
        .env("LAYER_DRIVER", "99")
        .ok()
        .reads(expect![[r#"
            k(global uint* out) None
        "#]])
        .gave(0, 0);
    for (driver, why) in
        [(Pocl3, "this device takes no IL"), (Pocl7, "SPIR-V 1.0 is for other defines or options")]
    {
        assert_eq!(app.on(driver, "run").ok().has("= 7 Source").has(why).count("il"), 0);
    }
}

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
            warning: portable-nvidia@0.1.0: fused.cl on machine code for sm_90: left out, because NVIDIA's compiler and clang may fuse its floating-point multiplies and adds differently
            warning: portable-nvidia@0.1.0: math.cl on machine code for sm_90: left out, because NVIDIA's compiler and clang round `float` division differently
            warning: portable-nvidia@0.1.0: images.cl on machine code for sm_90: left out, because libclc's `read_imagef` may not give the results of NVIDIA's
            warning: portable-nvidia@0.1.0: device_macros.cl on machine code for sm_90: left out, because the source uses the device's own macros: __OPENCL_VERSION__, cl_khr_fp16
        "#]]);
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
fn clang_finds_a_typo_and_a_missing_tool_says_how_to_install_it() {
    let fixture = Fixture::new(
        "portable-tools",
        r#".target(Target::SpirV).target(Target::Nvidia("sm_90".into()))"#,
    );
    fixture.kernel("a.cl", "", "widht");
    fixture
        .cargo("build", &[])
        .fails()
        .times(1, "undeclared identifier 'widht'")
        .has("--> kernels/a.cl:2:");
    fixture.kernel("a.cl", "", "42").build(&[]).reads(expect![[r#"
        warning: portable-tools@0.1.0: no machine code for Target::Nvidia("sm_90"): NVIDIA's assembler is not installed; it comes with NVIDIA's driver, and as ptxas with the CUDA toolkit or conda-forge's cuda-nvcc-tools
    "#]]);
    let without_clang =
        || -> Run { fixture.cargo("build", &[]).env("CLKERNEL_CLANG", "/nonexistent/clang") };
    without_clang()
        .fails()
        .has("apt install clang-15 llvm-spirv-15")
        .has("apt install clang-15 libclc-15");
    fixture.calls(".target(Target::SpirV).strictness(Strictness::Lenient)");
    without_clang().ok().reads(expect![[r#"
        warning: portable-tools@0.1.0: cannot make Target::SpirV: it needs clang and llvm-spirv of the same version
        warning: portable-tools@0.1.0:  = help: Debian, Ubuntu: apt install clang-15 llvm-spirv-15
        warning: portable-tools@0.1.0:  = help: Fedora: dnf install clang spirv-llvm-translator-tools
        warning: portable-tools@0.1.0:  = help: elsewhere, install LLVM and set CLKERNEL_CLANG to its clang
    "#]]);
    fixture
        .calls(".target(Target::SpirV).option(\"-cl-fast-relaxed-math\")")
        .build(&[])
        .reads(expect![[r#"
            warning: portable-tools@0.1.0: a.cl on SPIR-V 1.0: left out, because the effect of `-cl-fast-relaxed-math` is up to each driver
        "#]]);
}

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

/// The contents of a 64-bit ELF file's section.
pub fn section<'a>(elf: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let number = |at: usize, len: usize| {
        elf[at..at + len].iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte))
    };
    let header = |index: usize| number(0x28, 8) + 64 * index;
    let contents = |header: usize| &elf[number(header + 0x18, 8)..][..number(header + 0x20, 8)];
    let names = contents(header(number(0x3e, 2)));
    let is_named = |&header: &usize| names[number(header, 4)..].starts_with(name.as_bytes());
    (0..number(0x3c, 2)).map(header).find(is_named).map(contents)
}

#[test]
fn two_intel_gpus_of_one_name_share_no_binary() {
    let fixture = Fixture::new("portable-intel-names", "");
    fixture.kernel("a.cl", "", "42");
    let named = |run: Run| run.env("LAYER_DEVICE", "Intel(R) Iris(R) Xe Graphics");
    named(intel_gpu::with(fixture.cargo("build", &[]), "tgllp")).ok();
    let app = fixture.executable();
    named(intel_gpu::on(&app, "tgllp", "load")).ok().has("Embedded").gave(0, 1);
    named(intel_gpu::on(&app, "adlp", "load")).ok().has("Source").gave(1, 0);
}

#[test]
fn intels_gpu_driver_takes_spirv_with_no_floating_point() {
    let fixture = Fixture::new("portable-intel-spirv", ".target(Target::SpirV)");
    fixture.kernel("a.cl", "", "42").kernel("b.cl", "", "as_float(out[1]) / 3");
    // This GPU has no `double`, so its source builds read the constant as a `float`.
    fixture.kernel("c.cl", "", "16777217.0");
    let app = fixture.ship(&[]);
    let load = intel_gpu::on(&app, "tgllp", "load");
    assert_eq!(
        load.ok().stdout,
        "a.cl Portable with 1 kernels\nb.cl Source with 1 kernels\nc.cl Source with 1 kernels\n"
    );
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
        warning: portable-ocloc@0.1.0:  = help: Debian, Ubuntu: apt install intel-opencl-icd (intel-ocloc from Debian 13 on)
        warning: portable-ocloc@0.1.0:  = help: Fedora: dnf install intel-ocloc
        warning: portable-ocloc@0.1.0:  = help: elsewhere, install Intel's compute runtime and set CLKERNEL_OCLOC to its ocloc
    "#]]);
    build().lacks("Compiling");
    let ocloc = Driver::prefix("intel-gpu").join("bin/ocloc");
    std::os::unix::fs::symlink(ocloc, tools.path().join("ocloc")).unwrap();
    build().lacks("apt install");
    intel_gpu::on(&fixture.executable(), "tgllp", "load").ok().has("Portable");
}
