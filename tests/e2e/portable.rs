//! Code made with no device.

use clkernel_core::format::open_entry;
use clkernel_core::model::target::Format;
use clkernel_tests::Driver::{self, *};
use clkernel_tests::{Executable, Fixture, Run, files_in, scratch, suites};
use std::process::Command;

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

/// The code of this form that the last build embedded.
fn embedded(fixture: &Fixture, format: Format) -> Vec<(String, Vec<u8>)> {
    let files =
        files_in(&fixture.out_dirs()[0]).into_iter().map(|file| std::fs::read(file).unwrap());
    let entries = files
        .filter_map(|bytes| Some(open_entry(&bytes).ok()?.into_owned()))
        .filter(|entry| entry.codes[0].kind.format == format);
    let mut codes: Vec<_> =
        entries.map(|entry| (entry.label.program, entry.codes[0].bytes.to_vec())).collect();
    codes.sort();
    codes
}

#[test]
fn spirv_gives_a_source_builds_results() {
    let fixture = suites::conformance("portable-spirv", ".target(Target::SpirV)");
    // The host's flags must not reach a compile for a device.
    let build = fixture.cargo("build", &[]).env("CFLAGS", "-march=native").ok();
    build.has("device_macros.cl on SPIR-V 1.0: left out, because the source uses the device's own macros: __OPENCL_VERSION__, cl_khr_fp16");
    for driver in [Intel, Pocl7] {
        assert_eq!(left_to_source(&fixture.executable(), driver), ["device_macros.cl"]);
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
        .has("= 42 Portable")
        .has("refused the embedded binary");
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
    updated().faults("refuse-il").ok().has("= 42 Source").has("refused the portable SPIR-V");
    app.on(Intel, "signatures")
        .env("LAYER_DRIVER", "99")
        .ok()
        .has("k(global uint* out) None")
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
        .has("may fuse its floating-point")
        .has("`float` division")
        .has("device's own macros")
        .has("images.cl on PTX");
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
fn amd_code_is_a_linked_object_with_descriptors_and_metadata() {
    let fixture = suites::conformance("portable-amd", r#".target(Target::Amd("gfx1030".into()))"#);
    fixture.build(&[]).times(1, "left out").lacks("no binary");
    let (codes, folder) = (embedded(&fixture, Format::AmdElf), scratch());
    assert_eq!(codes.len(), 9);
    let file = folder.path().join("memory.so");
    std::fs::write(&file, &codes.iter().find(|(name, _)| name == "memory.cl").unwrap().1).unwrap();
    let described = Command::new("readelf").args(["-hsnW"]).arg(file).output().unwrap();
    let described = String::from_utf8_lossy(&described.stdout);
    for expected in [
        "DYN (Shared object",
        "AMD GPU",
        "gfx1030",
        "barriers.kd",
        "constants.kd",
        "NT_AMDGPU_METADATA",
    ] {
        assert!(described.contains(expected), "{expected} is not in {described}");
    }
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
    fixture.kernel("a.cl", "", "42").build(&[]).has("ptxas is not installed").has("CUDA toolkit");
    let without_clang =
        || -> Run { fixture.cargo("build", &[]).env("CLKERNEL_CLANG", "/nonexistent/clang") };
    without_clang()
        .fails()
        .has("apt install clang-15 llvm-spirv-15")
        .has("apt install clang-15 libclc-15");
    fixture.calls(".target(Target::SpirV).strictness(Strictness::Lenient)");
    without_clang().ok().has("apt install clang-15");
    fixture
        .calls(".target(Target::SpirV).option(\"-cl-fast-relaxed-math\")")
        .build(&[])
        .has("`-cl-fast-relaxed-math` is up to each driver");
}
