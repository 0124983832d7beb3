//! Other projects' kernels, unchanged and downloaded at test time. `scripts/test slow` runs them.

use crate::offline::amd::plain_binaries;
use crate::records::{entries, section};
use clkernel_tests::Driver::*;
use clkernel_tests::intel_gpu::current;
use clkernel_tests::{Fixture, suites};

#[test]
#[ignore = "downloads darktable and compiles for minutes"]
fn darktable() {
    let fixture = suites::darktable("real-darktable");
    fixture.write("src/main.rs", include_str!("real_code/darktable_main.rs"));
    let built = fixture.build(&[Intel]).text;
    // Cargo names that dependency when it compiles it.
    assert!(!built.replace("thiserror", "").contains("error"), "{built}");
    let app = fixture.executable();
    drop(fixture);
    app.on(Intel, "load").ok().times(36, "Embedded").gave(0, 36);
    app.on(Pocl3, "load").ok().times(36, "Source").gave(36, 0);
    app.on(Intel, "bloom").ok().has("agrees: Embedded");
    app.on(Pocl3, "bloom").ok().has("agrees: Source");
}

#[test]
#[ignore = "downloads hashcat and compiles for minutes"]
fn hashcat() {
    let app =
        suites::hashcat("real-hashcat", r#".file("kernels/m00000_a0-pure.cl")"#).ship(&[Intel]);
    app.on(Intel, "load").ok().has("m00000_a0-pure.cl Embedded").gave(0, 1);
    app.on(Pocl3, "load").ok().has("m00000_a0-pure.cl Source").gave(1, 0);
}

#[test]
#[ignore = "downloads and builds ec-gpu-gen"]
fn ec_gpu_field() {
    let fixture = suites::ec_gpu_field("real-field", "");
    fixture.write("src/main.rs", include_str!("real_code/field_main.rs"));
    let app = fixture.ship(&[Pocl3, Intel]);
    // The kernel loops over private arrays, so PoCL gets the binary with its bitcode too.
    for (driver, binaries) in [(Pocl3, 2), (Intel, 1)] {
        app.on(driver, "").ok().has("agrees: Embedded").gave(0, binaries);
        app.on(driver, "").env("CLKERNEL_FORCE", "source").ok().has("agrees: Source");
    }
}

#[test]
#[ignore = "downloads darktable and today's driver for Intel's GPUs, and compiles for minutes"]
fn darktable_on_todays_intel_gpus() {
    let (mut fixture, gpus) = (suites::darktable("real-intel-gpu"), ["mtl-h", "bmg-g21"]);
    let targets = gpus.map(|gpu| format!(".target(Target::IntelGpu({gpu:?}.into()))")).concat();
    fixture.set_release(false);
    current::build(fixture.calls(&format!(".option({:?}){targets}", suites::DARKTABLE_OPTIONS)))
        .ok()
        .lacks("warning");
    let app = fixture.executable();
    for gpu in gpus {
        current::on(&app, gpu, "load").ok().times(36, "Portable").gave(0, 36);
    }
    current::on(&app, "lnl-m", "load bloom.cl").ok().has("Source").gave(1, 0);
}

#[test]
#[ignore = "downloads today's driver for Intel's GPUs, whose version moves"]
fn todays_ocloc_names_the_gpus_and_makes_a_source_builds_code() {
    let fixture = Fixture::new("real-ocloc", r#".target(Target::IntelGpu("skl".into()))"#);
    fixture.kernel("a.cl", "", "as_uint(sqrt(as_float(out[out[1]])) / 3)");
    fixture.write(
        "kernels/b.cl",
        "kernel void k(read_only image2d_t a, global float4 *b) { *b = read_imagef(a, (int2)0); }",
    );
    current::build(&fixture).fails().has("ocloc knows no such GPU").has("bmg-g21");
    let targets = ["xe2", "0x7DD5", "dg2", "tgllp", "ptl-h"]
        .map(|gpu| format!(".target(Target::IntelGpu({gpu:?}.into()))"));
    current::build(fixture.calls(&targets.concat())).ok().lacks("warning");
    let (app, ours) = (fixture.executable(), entries(&fixture));
    for gpu in ["bmg-g21", "lnl-m", "mtl-h", "dg2", "tgllp", "ptl-h"] {
        current::on(&app, gpu, "load").ok().times(2, "Portable").gave(0, 2);
        for (name, plain) in
            plain_binaries(current::on(&app, gpu, ""), &fixture.root.join("kernels"), "")
        {
            let title = format!("{name} on binary for {gpu},");
            let entry = ours.iter().find(|it| it.label.title().starts_with(&title)).expect(&title);
            let code = |elf| section(elf, ".text.k\0").unwrap();
            assert!(code(&entry.codes[0].bytes) == code(&plain), "{title} differs");
        }
    }
}
