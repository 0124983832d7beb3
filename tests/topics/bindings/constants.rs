//! Constants and types that the host shares with the kernel.

use crate::bindings::app::assert_quiet;
use clkernel_tests::Driver::{self, *};
use clkernel_tests::{Fixture, files_in};
use std::fs;

/// Asserts that the driver gives each generated constant its value and its type. Gives their number.
pub fn compare(fixture: &Fixture, drivers: &[Driver]) -> usize {
    clkernel_tests::suites::name_every_constant(fixture);
    fixture.write("src/main.rs", include_str!("constants/main.rs")).build(&[]);
    let (folder, mut count) = (fixture.out_dirs()[0].join("clkernel-bindings/programs"), 0);
    for file in files_in(&folder) {
        let text = fs::read_to_string(&file).unwrap();
        let module = text.split_once("\npub mod consts {\n").map_or("", |it| it.1);
        let lines = module
            .lines()
            .take_while(|it| *it != "}")
            .filter_map(|it| it.trim().strip_prefix("pub const "));
        let checks = lines.map(|line| {
            let (name, rest) = line.split_once(": ").unwrap();
            let (kind, value) = rest.trim_end_matches(';').split_once(" = ").unwrap();
            format!(
                "{} {}\n",
                name.trim_start_matches("r#"),
                check(name.trim_start_matches("r#"), kind, value)
            )
        });
        let checks = Vec::from_iter(checks);
        count += checks.len();

        fixture.write(format!("checks/{}", file.file_stem().unwrap().display()), checks.concat());
    }
    for &driver in drivers {
        fixture
            .executable()
            .on(driver, "")
            .in_folder(&fixture.root)
            .ok()
            .has(&format!("{count} are right"))
            .lacks("wrong");
    }
    count
}

/// A condition in C that holds if `name` has this Rust type and value.
fn check(name: &str, kind: &str, value: &str) -> String {
    let c = match kind {
        "f32" => {
            return format!(
                "_Generic({name}, float: as_uint((float)({name})) == {}u, default: 0)",
                value.parse::<f32>().unwrap().to_bits()
            );
        }
        "f64" => {
            return format!(
                "_Generic({name}, double: as_ulong((double)({name})) == {}ul, default: 0)",
                value.parse::<f64>().unwrap().to_bits()
            );
        }
        _ => format!("{}ul", value.parse::<i128>().unwrap() as u64),
    };
    let (size, is_signed) =
        (kind[1..].parse::<u32>().unwrap() / 8, u8::from(kind.starts_with('i')));
    format!(
        "(ulong)({name}) == {c} && sizeof({name}) == {size} && ((__typeof__(+({name})))-1 < 0) == ({is_signed} || {size} < 4)"
    )
}

#[test]
fn each_constant_has_the_devices_value_and_type() {
    let fixture = Fixture::new(
        "typed-values",
        r#".bindings().source_only().define("RATE", 0.1_f32).define("BIG", u64::MAX).option("-D ON")"#,
    );
    let source = "#define TILE 16\n#define SCALE (TILE * 0.5f)\n#define THIRD (1.0f / 3)\n#define TENTH 0.1\n#define HEX 0x1.8p1f\n\
        #define MASK 0xffffffff\n#define WIDE 4294967296\n#define NEGATIVE (-7 / 2)\n#define WRAPPED (0u - 1)\n#define SHIFTED (1ul << 40)\n\
        #define BYTE ((uchar)300)\n#define LETTER 'a'\n#define CUT ((int)2.9f)\n#define PICK (TILE > 8 ? 1 : 2u)\n\
        #define TWICE(x) (2 * (x))\n#define DOUBLED TWICE(TILE)\n#define LATE (EARLY + 1)\n#define EARLY 1\n\
        #if (TILE == 8)\n#define ARM 1\n#else\n#define ARM 2\n#endif\n\
        constant uint SEED = 7;\nconstant float HALF = 1 / 2.0f, ROUNDED = 0.1;\nconstant short SMALL = -TILE;";
    fixture.kernel("a.cl", source, "1");
    assert_eq!(compare(&fixture, &[Oclgrind, Intel]), 25);
}

const SOURCE: &str = "#define TILE 16\n#ifndef DEPTH\n#define DEPTH 4\n#endif\n#define AREA (TILE * N)\n\
    #ifdef cl_khr_fp16\n#define LANES 8\n#else\n#define LANES 4\n#endif\n\
    #ifdef __FAST_RELAXED_MATH__\n#define STEPS 1\n#else\n#define STEPS 3\n#endif\n\
    #define TWO 1\nconstant int EARLY = TWO;\n#undef TWO\n#define TWO 2\n\
    enum Flag { WRAP = 1, CLAMP = 2 };\ntypedef struct { char a; long b; } Spare;\n\
    uint helper(uint x) { return x * TILE; }";

#[test]
fn a_constant_that_can_change_is_left_out_or_the_load_is_refused() {
    let calls =
        r#".bindings().define("N", 2).variant([("N", 3)]).variant((("N", 4), ("T", "float")))"#;
    let fixture = Fixture::new("typed-constants", calls);
    let main = r#"clkernel_runtime::bindings!();
        fn main() {
            let context = probe::context().unwrap();
            let all: [i32; 4] = [a::consts::TILE, a::consts::DEPTH, a::consts::AREA, a::n_3::consts::AREA];
            println!("{all:?} {} {}", a::Flag::CLAMP.value, size_of::<a::Spare>());
            for (name, value) in [("N", 2), ("N", 5), ("DEPTH", 8), ("FREE", 1), ("TILE", 9)] {
                let loaded = a::load_with(&context, |it| it.define(name, value));
                probe::typed::launch(&format!("{name}={value}"), &context, |queue, out| unsafe { loaded?.k(queue, 1, out) });
            }
            probe::typed::launch("variant", &context, |queue, out| unsafe { a::n_3::load(&context)?.k(queue, 1, out) });
            probe::run(clkernel_runtime::program!("a.cl").define("N", 5));
        }"#;
    assert_quiet(
        &fixture.kernel("a.cl", SOURCE, "AREA + DEPTH").write("src/main.rs", main).build(&[]),
    );
    fixture.executable().on(Oclgrind, "").ok().has_all([
        "[16, 4, 32, 48] 2 16",
        "N=2 = 36",
        "N=5 failed: a.cl: the define `N`",
        "DEPTH=8 failed: a.cl: the define `DEPTH`",
        "FREE=1 = 36",
        "TILE=9 = 36",
        "variant = 52",
        "a.cl = 84",
    ]);
    let main = "clkernel_runtime::bindings!();\nfn main() { let _ = (a::consts::LANES, a::consts::STEPS, a::consts::TWO); }";
    let output = fixture.write("src/main.rs", main).cargo("check", &[]).fails();
    output
        .times(3, "cannot find value")
        .has("`consts::LANES` is left out, because")
        .has("more than one definition");
}

#[test]
fn what_is_left_out_refuses_no_load() {
    let source = "#ifndef BIAS\n#define BIAS 0\n#define NARROW\n#endif
        #ifdef NARROW\ntypedef struct { int a; } Spare;\n#endif
        #ifdef __GNUC__\n#undef NARROW\n#endif\n#pragma pack(2)\ntypedef union { ulong a; } Other;
        #ifdef __GNUC__\n#undef BIAS\n#define BIAS 1\n#endif\n";
    let main = r#"clkernel_runtime::bindings!();
        fn main() { // Spare, Other
            a::load_with(&probe::context().unwrap(), |it| it.define("BIAS", 7)).unwrap();
        }"#;
    let fixture = Fixture::new("typed-left-out", ".bindings()");
    fixture.kernel("a.cl", source, "BIAS").write("src/main.rs", main).build(&[]);
    fixture.executable().on(Oclgrind, "").ok();
}

#[test]
fn a_type_rests_on_the_conditions_that_can_change_its_packing_and_no_others() {
    let source = "#ifdef DEBUG\n#define LEVEL 1\n#endif
        #ifndef LEAN\n#include \"balanced.h\"\n#endif
        #ifndef LOOSE\n#include \"begin.h\"\n#endif
        #ifdef TIGHT\n#pragma pack(1)\n#endif
        typedef struct { char a; long b; } Spare;
        #pragma pack()";
    let main = r#"clkernel_runtime::bindings!();
        fn main() {
            for name in ["DEBUG", "LEAN", "LOOSE", "TIGHT"] {
                let loaded = a::load_with(&probe::context().unwrap(), |it| it.define(name, 1));
                println!("{name}: {} {}", size_of::<a::Spare>(), loaded.is_ok());
            }
        }"#;
    let fixture = Fixture::new("typed-packing", ".bindings()");
    fixture
        .write("kernels/balanced.h", "#pragma pack(push, 4)\n#pragma pack(pop)\n")
        .write("kernels/begin.h", "#pragma pack(2)\n");
    fixture.kernel("a.cl", source, "1").write("src/main.rs", main).build(&[]);
    let verdicts = ["DEBUG: 10 true", "LEAN: 10 true", "LOOSE: 10 false", "TIGHT: 10 false"];
    fixture.executable().on(Oclgrind, "").ok().has_all(verdicts);
}

#[test]
fn a_helper_function_is_tested_by_a_kernel_that_never_ships() {
    let fixture = Fixture::new("typed-helper", r#".define("N", 2)"#);
    let main = r#"fn main() { probe::run(clkernel_runtime::program!("a.cl")) }
        #[test]
        fn helps() {
            let context = probe::context().unwrap();
            let test = clkernel_runtime::program!("a.cl").append("kernel void only_in_tests(global uint *out) { *out = helper(N); }");
            let kernel = test.load(&context).unwrap().kernel("only_in_tests").unwrap();
            assert_eq!(probe::value(&kernel, &context, context.default_device()).unwrap(), 32);
        }"#;
    fixture
        .kernel("a.cl", SOURCE, "1")
        .write("src/main.rs", main)
        .cargo("test", &[Oclgrind])
        .ok()
        .has("1 passed");
    let app = fixture.ship(&[Oclgrind]);
    app.on(Oclgrind, "").ok().gave(0, 1);
    assert!(!app.bytes().windows(13).any(|it| it == b"only_in_tests"));
}
