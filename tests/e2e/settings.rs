//! Defines, options, variants, and programs that are not one file.

mod libraries;

use clkernel_tests::Driver::*;
use clkernel_tests::Fixture;
use expect_test::expect;

#[test]
fn defines_reach_the_kernel_with_their_types() {
    let calls = r#".define("F", 1.0f32).define("D", 0.1f64).define("TINY", f32::from_bits(1)).define("INF", f32::NEG_INFINITY)
        .define("B", true).define("MIN", i64::MIN).define("MAX", u64::MAX).define("SUM(a, b)", "((a) + (b))")
        .define("TEXT", String::from("\"a  b -DX \\\\ \\\"\"")).define("LATER", 1).option("-DLATER=2 -D \"SPACED=3 + 4\"")"#;
    let checks = [
        "F / 2 == 0.5f && sizeof(F) == 4",
        "as_ulong(D) == 0x3FB999999999999AUL",
        "as_uint(TINY) == 1 && INF < -MAXFLOAT",
        "B == 1 && MIN == LONG_MIN && MAX == ULONG_MAX",
        "SUM(1, 2) == 3 && sizeof(TEXT) == 13",
        "LATER == 2 && (SPACED) == 7",
    ];
    let fixture = Fixture::new("settings-defines", calls);
    let bits: Vec<String> =
        checks.iter().enumerate().map(|(bit, check)| format!("({check}) << {bit}")).collect();
    fixture.kernel("a.cl", "", &bits.join(" | "));
    fixture.cargo("build", &[Pocl3]).env("LC_ALL", "de_DE.UTF-8").ok();
    let app = fixture.executable();
    app.on(Intel, "run").ok().has("= 63 Source");
    // The same float, given again under another locale, has the same key.
    app.on(Pocl3, "run --define=F=f32:1").env("LC_ALL", "C").ok().has("= 63 Embedded");
    app.on(Pocl3, "run --define=F=f32:1.5").ok().reads(expect![[r#"
        a.cl = 62 Source: built from source in [time] (embedded binary is for other defines or options: it has [F=1.0f], this load has [F=1.5f]; the cache is off)
        6 warnings generated.
    "#]]);
}

#[test]
fn run_time_defines_pick_a_variant_in_any_order() {
    let calls = r#".define("BASE", 1000)
        .program("sum.cl", |p| p.variant([("T", "char"), ("TILE", "8")]).variant([("T", "int"), ("TILE", "16")]))
        .program("tuned.cl", |p| p.define("TILE", 1).variant([("TILE", 2)]))
        .program("late.cl", |p| p.source_only())"#;
    let fixture = Fixture::new("settings-variants", calls);
    fixture
        .kernel("sum.cl", "", "BASE + 100 * sizeof(T) + TILE")
        .kernel("tuned.cl", "", "TILE")
        .kernel("late.cl", "", "LATE");
    fixture.build(&[Oclgrind]).gave(4, 4);
    let app = fixture.executable();
    let run = |arguments: &str| app.on(Oclgrind, &format!("run {arguments}"));
    run("sum.cl --define=T=char --define=TILE=8").ok().has("= 1108 Embedded").gave(0, 1);
    run("sum.cl --define=TILE=8 --define=T=int --define=TILE=16").ok().has("= 1416 Embedded");
    run("sum.cl --define=T=int --define=TILE=8")
        .ok()
        .reads(expect![[r#"
            sum.cl = 1408 Source: built from source in [time] (embedded binary is for other defines or options (T=char TILE=8): it has [T=char], this load has [T=int]; embedded binary is for other defines or options (T=int TILE=16): it has [TILE=16], this load has [TILE=8]; the cache is off)
        "#]])
        .gave(1, 0);
    run("sum.cl --define=T=int --define=TILE=16 --define=BASE=0").ok().has("= 416 Source");
    run("sum.cl --define=T=int --define=TILE=16 --option=-cl-mad-enable").ok().has("= 1416 Source");
    run("tuned.cl").ok().has("= 1 Embedded");
    run("tuned.cl --option=-DTILE=2").ok().has("= 2 Embedded");
    run("late.cl --define=LATE=5").ok().has("= 5 Source");
}

#[test]
fn options_can_be_for_one_vendor_or_device() {
    let calls = r#".define("V", 1).vendor_option("pocl", "-DV=2 -cl-fast-relaxed-math").device_option("simulator", "-DV=3")
        .vendor_option("nvidia", "-cl-nv-verbose")"#;
    let fixture = Fixture::new("settings-vendors", calls);
    fixture.kernel(
        "a.cl",
        "#ifndef __FAST_RELAXED_MATH__\n#define __FAST_RELAXED_MATH__ 0\n#endif",
        "V + 10 * __FAST_RELAXED_MATH__",
    );
    let app = fixture.ship(&[Pocl3, Oclgrind]);
    for (driver, result) in [
        (Pocl3, "= 12 Embedded"),
        (Oclgrind, "= 3 Embedded"),
        (Pocl7, "= 12 Source"),
        (Intel, "= 1 Source"),
    ] {
        app.on(driver, "run").ok().has(result);
    }
}

#[test]
fn programs_come_from_strings_files_and_joined_files() {
    let calls = r##".source("made.cl", "#include \"gen/a.h\"\n#include <disk.h>\nkernel void k(global uint *out) { *out = A + DISK; }")
        .header("gen/a.h", "#include \"../b.h\"\n#define A B").header("b.h", "#define B 40")
        .include("first").include("second").file("loose/one.cl").dir("kernels")
        .joined("whole.cl", ["kernels/2_head.cl", "kernels/1_body.cl"])"##;
    let fixture = Fixture::new("settings-inputs", calls);
    fixture.write("first/disk.h", "#define DISK 2").write("second/disk.h", "#define DISK 0");
    fixture
        .write(
            "loose/one.cl",
            "#include \"b.h\"\nkernel void k(global uint *out) { *out = B + 2; }",
        )
        .write("loose/other.cl", "broken");
    fixture.write("kernels/2_head.cl", "#define HEAD 42 // no final newline").kernel(
        "1_body.cl",
        "",
        "HEAD",
    );
    let output = fixture.ship(&[Oclgrind]).on(Oclgrind, "run").ok();
    output
        .has("made.cl = 42 Embedded")
        .has("one.cl = 42 Embedded")
        .has("whole.cl = 42 Embedded")
        .times(3, "= 42");
}
