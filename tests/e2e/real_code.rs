//! Other projects' kernels, unchanged and downloaded at test time. `scripts/test slow` runs them.

use clkernel_tests::Driver::*;
use clkernel_tests::suites;

#[test]
#[ignore = "downloads darktable and compiles for minutes"]
fn darktable() {
    let fixture = suites::darktable("real-darktable");
    fixture.write("src/main.rs", include_str!("real_code/darktable_main.rs"));
    fixture.build(&[Intel]).lacks("error");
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
    for driver in [Pocl3, Intel] {
        app.on(driver, "").ok().has("agrees: Embedded").gave(0, 1);
        app.on(driver, "").env("CLKERNEL_FORCE", "source").ok().has("agrees: Source");
    }
}
