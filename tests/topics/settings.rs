//! Defines, options, variants, and programs that are not one file.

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
        .program("tiled.cl", |p| p.define("TILE", 1).variant([("TILE", 2)]))
        .program("late.cl", |p| p.source_only())"#;
    let fixture = Fixture::new("settings-variants", calls);
    fixture
        .kernel("sum.cl", "", "BASE + 100 * sizeof(T) + TILE")
        .kernel("tiled.cl", "", "TILE")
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
    run("tiled.cl").ok().has("= 1 Embedded");
    run("tiled.cl --option=-DTILE=2").ok().has("= 2 Embedded");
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

#[test]
fn one_broken_variant_of_an_included_program_leaves_the_others() {
    let calls = r#".program("a.cl", |p| p.variant([("T", "int")]).variant([("T", "nonsense")]))"#;
    let fixture = Fixture::new("changes-variant", calls);
    fixture.kernel("a.cl", "", "(T)42").write("kernels/b.cl", "#define T int\n#include \"a.cl\"");
    fixture.build(&[Oclgrind]).has("a.cl [T=nonsense]");
    fixture.executable().on(Oclgrind, "run a.cl --define=T=int").ok().has("= 42 Embedded");
}

#[test]
fn a_miss_says_what_differs_and_a_repeated_option_is_none() {
    let fixture = Fixture::new(
        "messages-miss",
        r#".option("-cl-mad-enable").variant([("N", 1)]).variant([("N", 2)])"#,
    );
    fixture.kernel("a.cl", "", "N");
    let app = fixture.ship(&[Oclgrind]);
    let runs = ["--option=-cl-mad-enable", "--option=-w"]
        .map(|option| app.on(Oclgrind, &format!("run --define=N=2 {option}")));
    expect![[r#"
        a.cl = 2 Embedded: loaded embedded binary in [time]
        a.cl = 2 Source: built from source in [time] (embedded binary is for other defines or options (N=2): it has [], this load has [-w]; the cache is off)
    "#]].assert_eq(&runs.map(|run| run.ok().snapshot()).concat());
}

#[test]
fn a_define_of_a_built_in_macro_means_what_it_does_to_the_driver() {
    let defines = [
        ("M_PI", "3.0f"),
        ("__OPENCL_VERSION__", "100"),
        ("MAX_WORK_DIM", "9"),
        ("cl_khr_fp64", "5"),
    ];
    let calls = String::from_iter(defines.map(|it| format!(".define{it:?}")));
    let fixture = Fixture::new("current-pi", &format!(r#".program("built.cl", |p| p{calls})"#));
    let sum = "10000 * (int)(1000 * M_PI) + __OPENCL_VERSION__ + 1000 * MAX_WORK_DIM + cl_khr_fp64";
    fixture.kernel("built.cl", "", sum).kernel("loaded.cl", "", sum);
    let each =
        |flag| String::from_iter(defines.map(|(name, value)| format!(" {flag}{name}={value}")));
    let drivers = [Oclgrind, Intel, Pocl3];
    fixture.build(&drivers);
    let app = fixture.executable();
    for driver in drivers {
        let plain =
            app.on(driver, "plain --file=kernels/built.cl").arg(format!("--option={}", each("-D")));
        let value = plain.in_folder(&fixture.root).ok().stdout.trim().replace("plain ", "");
        app.on(driver, "run built.cl").ok().has(&format!("{value} Embedded"));
        app.on(driver, &format!("run loaded.cl{}", each("--define=")))
            .ok()
            .has(&format!("{value} Source"));
    }
}

const OVERRIDDEN: &str = r#"
fn main() -> probe::Result {
    let (context, program) = (probe::context()?, clkernel_runtime::program!("a.cl").define("TILE", 32));
    let (loaded, device) = (program.load(&context)?, context.default_device());
    println!("defines: {:?}", loaded.defines(device).unwrap());
    // more
    probe::try_run(program)
}"#;

#[test]
fn a_define_that_the_file_replaces_is_reported_with_the_drivers_warning() {
    let fixture = Fixture::new("current-tile", r#".variant([("TILE", 32)])"#);
    fixture.kernel("a.cl", "#define TILE 16", "TILE").write("src/main.rs", OVERRIDDEN);
    let both_ways_have = |text: &str| {
        fixture.build(&[Oclgrind]);
        for (force, origin) in [("source", "= 16 Source"), ("embedded", "= 16 Embedded")] {
            let app = fixture.executable();
            app.on(Oclgrind, "").env("CLKERNEL_FORCE", force).ok().has(origin).has(text);
        }
    };
    both_ways_have(r#"defines: {"TILE": "16"}"#);
    let warnings = r#"let warnings: &[String] = loaded.origin(device).unwrap().warnings();
        println!("warned: {}", warnings.iter().any(|it| it.contains("'TILE' macro redefined")));"#;
    fixture.edit("src/main.rs", "// more", warnings);
    both_ways_have("warned: true");
}

mod real_code {
    use super::*;

    #[test]
    #[ignore = "takes many seconds"]
    fn thirty_thousand_variants_build_within_a_limit_on_processor_time() {
        let calls = r#".program("a.cl", |p| (0..30_000).fold(p, |p, n| p.variant([("N", n)])))"#;
        let (fixture, out) = (Fixture::new("growth-variants", ""), clkernel_tests::scratch());
        // With no kernel yet, the script only fails, but cargo has compiled it.
        fixture.calls(calls).cargo("build", &[]).fails();
        fixture.kernel("a.cl", "", "N");
        let limited =
            clkernel_tests::Run::new("prlimit", &[]).arg("--cpu=30").arg(fixture.script_path());
        limited
            .env("CARGO_MANIFEST_DIR", &fixture.root)
            .env("OUT_DIR", out.path())
            .ok()
            .lacks("warning");
    }
}
