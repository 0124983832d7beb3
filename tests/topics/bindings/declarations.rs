//! `.bindings()` takes every program that a plain build takes, and gives the Rust that fits it.

use clkernel_tests::Driver::{self, *};
use clkernel_tests::{Executable, Fixture, files_in};
use std::fs;

/// A name, what comes ahead of the kernel `k`, and what that writes.
type Case = (String, String, &'static str);

fn case(name: &str, text: &str, value: &'static str) -> Case {
    (name.to_owned(), text.to_owned(), value)
}

/// A strict build of these programs, whose `main` launches each one's `k` typed and plain.
fn fixture_of(name: &str, cases: &[Case]) -> Fixture {
    let fixture = Fixture::new(name, ".bindings().strictness(Strictness::Strict)");
    let mut launches = String::new();
    for (name, text, value) in cases {
        fixture.kernel(&format!("{name}.cl"), text, value);
        launches += &format!(
            r#"probe::typed::plain("{name}.cl", &context);
            probe::typed::launch("typed {name}.cl", &context, |queue, out| unsafe {{
                {name}::load(&context)?.k(queue, 1, out)
            }});"#
        );
    }
    fixture.write("src/main.rs", main_with(&launches));
    fixture
}

fn main_with(body: &str) -> String {
    format!(
        "clkernel_runtime::bindings!();
        fn main() -> probe::Result {{ let context = probe::context()?; {body} Ok(()) }}"
    )
}

/// Asserts that each typed launch gives plain's value, from code of this origin.
#[track_caller]
fn agree(fixture: &Fixture, driver: Driver, force: &str, cases: &[Case]) {
    let app = fixture.executable();
    let output = app.on(driver, "").in_folder(&fixture.root).env("CLKERNEL_FORCE", force).ok();
    output.has_all(cases.iter().map(|(name, ..)| format!("plain {name}.cl = ")));
    let plain = output.stdout.lines().filter_map(|line| line.strip_prefix("plain "));
    output.has_all(plain.map(|result| format!("typed {result}\n")));
}

/// With no device, and then with the driver.
#[track_caller]
fn builds_and_agrees(fixture: &Fixture, driver: Driver, cases: &[Case]) {
    fixture.build(&[]);
    agree(fixture, driver, "source", cases);
    fixture.build(&[driver]);
    agree(fixture, driver, "binary", cases);
}

/// Two files with one text, each of which adds a field.
const TWICE_ONCE: &str = "typedef struct {
    #define FIELD a\n#include \"left/once.h\"\n#undef FIELD
    #define FIELD b\n#include \"right/once.h\"
    } Pair;
    kernel void row(global Pair *pair) {}";

fn write_once_files(fixture: &Fixture) {
    for side in ["left", "right"] {
        fixture.write(format!("kernels/{side}/once.h"), "#pragma once\nint FIELD;\n");
    }
}

#[test]
fn declarations_of_every_spelling_build_and_load() {
    let viewed = |qualifier: &str, kind: &str, body: &str| {
        format!(
            "{kind} Cell {{ {body} }}; typedef {qualifier} {kind} Cell CellView;
            kernel void row(global {kind} Cell *next, global CellView *prev) {{}}"
        )
    };
    let cases = [
        case("const_view", &viewed("const", "struct", "int n;"), "sizeof(CellView)"),
        case("volatile_view", &viewed("volatile", "struct", "int n;"), "sizeof(CellView)"),
        case("enum_view", &viewed("const", "enum", "DEAD, ALIVE"), "ALIVE"),
        case(
            "constant_view",
            "struct Cfg { int n; }; typedef constant struct Cfg ConstCfg;
            kernel void row(global struct Cfg *out, ConstCfg *in) {}",
            "sizeof(struct Cfg)",
        ),
        case(
            "wide_enum",
            "enum Bit { SIGN = 1L << 31, CARRY = SIGN << 1 };
            kernel void row(global enum Bit *bits) {}",
            "sizeof(enum Bit)",
        ),
        case(
            "labelled_pack",
            "#pragma pack(push, outer, 1)\n#pragma pack(push, 2)\n#pragma pack(pop, outer)
            typedef struct { char c; int n; } S; kernel void row(global S *s) {}",
            "sizeof(S)",
        ),
        case("twice_once", TWICE_ONCE, "sizeof(Pair)"),
    ];
    let fixture = fixture_of("bindings-spellings", &cases);
    write_once_files(&fixture);
    builds_and_agrees(&fixture, Oclgrind, &cases);
}

#[test]
fn layouts_follow_every_way_of_packing_and_aligning() {
    let cases = [
        ("hex", "#pragma pack(0x2)"),
        ("suffix", "#pragma pack(push, 4u)"),
        ("ignored", "#pragma pack(push, 2, label)\n#pragma pack 1"),
        ("options", "#pragma options align=packed"),
        ("align", "#pragma align=packed"),
        ("announced", "struct __attribute__((packed)) S;"),
        ("wider", "struct __attribute__((aligned(32))) S;"),
        ("in_body", "void f(void) {\n_Pragma(\"pack(1)\")\n}"),
        ("by_macro", "#define TIGHT _Pragma(\"pack(1)\")\nvoid f(void) { if (1) {\nTIGHT\n} }"),
        ("twice", "typedef long T __attribute__((aligned(16)));"),
    ]
    .map(|(name, before)| {
        let text = format!(
            "{before}\ntypedef long T; struct S {{ char c; T n; }};
            kernel void row(global struct S *s) {{}}"
        );
        case(name, &text, "sizeof(struct S)")
    });
    builds_and_agrees(&fixture_of("bindings-packing", &cases), Oclgrind, &cases);
}

#[test]
fn conditions_mean_what_they_do_to_the_driver() {
    let mut cases = Vec::from(
        [
            ("wide", "#if ~0UL == 0xFFFFFFFFFFFFFFFF || (1 << 63) < 0"),
            ("comma", "#if (0, 1)"),
            ("letters", "#if 'ab' == 24930 && L'a' == 97"),
            ("keyword", "#if defined(_Alignas) || defined(__attribute)"),
            ("level", "#include \"level.h\"\n#ifdef ALONE"),
        ]
        .map(|(name, condition)| case(name, &chosen_by(condition), "sizeof(T)")),
    );
    for (name, other) in [("typedef", "typedef int row;"), ("table", "constant int row[1] = {1};")]
    {
        let text =
            format!("#ifdef cl_amd_printf\nkernel void row(int n) {{}}\n#else\n{other}\n#endif");
        cases.push(case(&format!("absent_{name}"), &text, "1"));
    }
    let fixture = fixture_of("bindings-conditions", &cases);
    fixture.write("kernels/level.h", "#if __INCLUDE_LEVEL__ == 0\n#define ALONE\n#endif\n");
    builds_and_agrees(&fixture, Intel, &cases);
}

/// A kernel whose parameter's type `T` rests on this `#if`.
fn chosen_by(condition: &str) -> String {
    format!(
        "{condition}\ntypedef long T;\n#else\ntypedef short T;\n#endif
        kernel void row(global T *values) {{}}"
    )
}

#[test]
fn the_macros_that_options_bring_are_seen() {
    let calls = r#".bindings()
        .program("fast.cl", |it| it.option("-cl-fast-relaxed-math"))
        .program("cpp.cl", |it| it.option("-cl-std=CLC++"))"#;
    let fixture = Fixture::new("bindings-options", calls);
    let only = |condition| format!("{}\n{condition}\n{ONLY}\n#endif\n", chosen_by(condition));
    const ONLY: &str = "kernel void only(global uint *out) { *out = sizeof(T); }";
    let inner = "namespace n { typedef int T; kernel void inner(global T *out) { *out = 3; } }";
    let body = r#"use probe::typed::launch;
        launch("fast", &context, |queue, out| unsafe { fast::load(&context)?.only(queue, 1, out) });
        launch("cpp", &context, |queue, out| unsafe { cpp::load(&context)?.only(queue, 1, out) });
        launch("inner", &context, |queue, out| unsafe {
            use clkernel_runtime::{launch::Raw, opencl3::memory::ClMem};
            cpp::load(&context)?.inner(queue, 1, &[Raw::mem(out.get())])
        });"#;
    fixture
        .write("kernels/fast.cl", only("#ifdef __FAST_RELAXED_MATH__"))
        .write("kernels/cpp.cl", only("#ifdef __cplusplus") + inner)
        .write("src/main.rs", main_with(body));
    fixture.ship(&[]).on(Intel, "").ok().has_all(["fast = 8", "cpp = 8", "inner = 3"]);
}

#[test]
fn types_that_the_devices_macros_choose_build_and_load() {
    let cases = [
        ("dbl_max", "#ifdef DBL_MAX"),
        ("flt_max", "#ifdef FLT_MAX"),
        ("pi", "#ifdef M_PI"),
        ("lp64", "#ifdef _LP64"),
        ("fence", "#ifndef CLK_LOCAL_MEM_FENCE"),
        ("pointer", "#if __SIZEOF_POINTER__ == 8"),
    ]
    .map(|(name, condition)| case(name, &chosen_by(condition), "sizeof(T)"));
    builds_and_agrees(&fixture_of("bindings-macros", &cases), Intel, &cases);
}

#[test]
fn pocls_own_macros_may_rename_a_field_or_choose_a_type() {
    let text = "#ifndef min\n#define min(a, b) ((a) < (b) ? (a) : (b))\n#endif
        typedef struct { int min, max; } Range; kernel void row(global Range *range) {}";
    let own = chosen_by("#ifdef _CL_OVERLOADABLE");
    let cases = [case("range", text, "min(3, 4)"), case("own", &own, "sizeof(T)")];
    builds_and_agrees(&fixture_of("bindings-renamed", &cases), Pocl3, &cases);
}

#[test]
fn a_kernel_of_newer_compilers_does_not_break_the_load_there() {
    let text = "#if __clang_major__ >= 16\nkernel void row(global int *v) {}\n#endif";
    let cases = [case("newer", text, "__clang_major__")];
    let fixture = fixture_of("bindings-newer", &cases);
    fixture.build(&[Pocl3]);
    for (driver, force) in [(Pocl3, "binary"), (Intel, "source"), (Pocl7, "source")] {
        agree(&fixture, driver, force, &cases);
    }
}

const EVERY_METHOD: &str = r#"
    use probe::typed::launch;
    let kernels = a::load(&context)?;
    launch("doubles", &context, |queue, out| unsafe { kernels.doubles(queue, 1, out) });
    launch("enclosed", &context, |queue, out| unsafe { kernels.enclosed(queue, 1, out) });
    launch("aliased", &context, |queue, out| unsafe { kernels.aliased(queue, 1, out) });
    launch("listed", &context, |queue, out| unsafe { kernels.listed(queue, 1, out) });
    launch("old", &context, |queue, out| unsafe {
        use clkernel_runtime::{launch::Raw, opencl3::memory::ClMem};
        kernels.old(queue, 1, &[Raw::mem(out.get()), Raw::value(&7u32)])
    });
    launch("pasted", &context, |queue, out| unsafe { kernels.g3(queue, 1, out) });
    launch("latest", &context, |queue, out| unsafe { kernels.latest(queue, 1, out) });
"#;

#[test]
fn every_kernel_has_a_method_of_its_name() {
    let fixture = Fixture::new("bindings-methods", ".bindings()");
    let text = "#define PASTE(a, b) a##b
        #define NAME(a, b) PASTE(a, b)
        kernel void NAME(g, __LINE__)(global uint *out) { *out = 1; }
        #ifdef DBL_MAX
        kernel void doubles(global uint *out) { *out = 2; }
        #endif
        kernel void (enclosed)(global uint *out) { *out = 3; }
        kernel void old(out, n) global uint *out; uint n; { *out = n; }
        typedef void Nothing;
        kernel Nothing (aliased)(global uint *out) { *out = 5; }
        kernel void listed(global uint *out), other(global uint *out);
        void listed(global uint *out) { *out = 6; }
        #if __OPENCL_VERSION__ >= 310
        kernel void latest(global uint *out) { *out = 4; }
        #endif";
    fixture.write("kernels/a.cl", text).write("src/main.rs", main_with(EVERY_METHOD));
    // Intel's compiler crashes on a kernel whose name is in parentheses.
    let output = fixture.ship(&[Oclgrind]).on(Oclgrind, "").ok();
    output.has_all([
        "pasted = 1",
        "doubles = 2",
        "enclosed = 3",
        "aliased = 5",
        "listed = 6",
        "old = 7",
        "latest failed",
    ]);
}

const EVERY_TYPE: &str = r#"
    use probe::typed::launch;
    let kernels = a::load(&context)?;
    let place = clkernel_runtime::launch::vectors::Float4::from([1.0, 2.0, 3.0, 4.0]);
    let packed = a::Packed { tag: 10, place: place.into() };
    launch("vector", &context, |queue, out| unsafe { kernels.packed(queue, 1, out, packed) });
    let packed = a::Packed { tag: 20, place: [1.0, 2.0, 3.0, 4.0].into() };
    launch("lanes", &context, |queue, out| unsafe { kernels.packed(queue, 1, out, packed) });
    launch("narrow", &context, |queue, out| unsafe { kernels.narrow(queue, 1, out, a::Dir::DOWN) });
    println!("a Dir has {} byte", size_of::<a::Dir>());
    println!("{:?}", once::Pair { a: 1, b: 2 });
"#;

#[test]
fn packed_vectors_narrow_enums_and_fields_from_equal_headers_are_typed() {
    let fixture = Fixture::new("bindings-types", ".bindings()");
    let text = "#pragma pack(push, 2)
        typedef struct { char tag; float4 place; } Packed;
        #pragma pack(pop)
        kernel void packed(global uint *out, Packed p) { *out = p.tag + p.place.w; }
        enum Dir : uchar { UP, DOWN = 200 };
        kernel void narrow(global uint *out, enum Dir dir) { *out = dir; }";
    fixture.write("kernels/a.cl", text).write("kernels/once.cl", TWICE_ONCE);
    write_once_files(fixture.write("src/main.rs", main_with(EVERY_TYPE)));
    fixture.ship(&[]).on(Intel, "").ok().has_all([
        "vector = 14",
        "lanes = 24",
        "narrow = 200",
        "a Dir has 1 byte",
        "Pair { a: 1, b: 2 }",
    ]);
}

/// Builds one program for a driver, with a `main` that has it as `kernels`.
fn launching(name: &str, calls: &str, text: &str, body: &str, driver: Driver) -> Executable {
    let fixture = Fixture::new(name, &format!(".bindings(){calls}"));
    let body = format!("use probe::typed::launch; let kernels = a::load(&context)?; {body}");
    fixture.write("kernels/a.cl", text).write("src/main.rs", main_with(&body));
    fixture.ship(&[driver])
}

#[test]
fn a_kernel_that_pocl_renames_is_launched() {
    let text = "kernel void step(global uint *out) { *out = 42; }";
    let body = r#"launch("step", &context, |queue, out| unsafe { kernels.step(queue, 1, out) });"#;
    let app = launching("bindings-step", "", text, body, Pocl3);
    for force in ["binary", "source"] {
        app.on(Pocl3, "").env("CLKERNEL_FORCE", force).ok().has("step = 42");
    }
}

#[test]
fn a_grid_need_not_be_whole_groups_where_the_driver_allows_that() {
    let text = "__attribute__((reqd_work_group_size(4, 1, 1)))
        kernel void k(global uint *out) { atomic_inc(out); }";
    let body = r#"launch("items", &context, |queue, out| unsafe { kernels.k(queue, 7, out) });"#;
    let app = launching("bindings-grid", r#".option("-cl-std=CL2.0")"#, text, body, Intel);
    app.on(Intel, "").ok().has("items = 7");
}

#[test]
fn a_refused_local_size_comes_with_the_reason_or_the_limit() {
    let body = r#"let grid = |global: usize, local: usize| clkernel_runtime::Grid::new(global).local(local);
        let limit = kernels.kernel("k")?.get_work_group_size(context.default_device())?;
        println!("{limit}");
        for (name, grid) in [("uneven", grid(1000, 32)), ("large", grid(limit * 3, limit * 3))] {
            launch(name, &context, |queue, out| unsafe { kernels.k(queue, grid, out) });
        }"#;
    let text = "kernel void k(global uint *out) {}";
    let output = launching("bindings-local", "", text, body, Oclgrind).on(Oclgrind, "").ok();
    let lines: Vec<&str> = output.stdout.lines().collect();
    let explained = [lines[1].contains("no multiple"), lines[2].contains(lines[0])];
    assert_eq!(explained, [true; 2], "{}", output.text);
}

const UNIONS: &str = r#"
clkernel_runtime::bindings!("a.cl");

/// An inherent constant wins over a trait's, where its bounds hold.
struct Compares<T>(T);
trait Otherwise { const YES: bool = false; }
impl<T> Otherwise for Compares<T> {}
impl<T: PartialEq> Compares<T> { const YES: bool = true; }

/// A union with one member set, over memory that held `old`.
fn over<U, M>(old: u8, member: M) -> Box<U> {
    let mut memory = Box::<U>::new_uninit();
    unsafe {
        memory.as_mut_ptr().write_bytes(old, 1);
        memory.as_mut_ptr().cast::<M>().write(member);
        memory.assume_init()
    }
}

fn main() {
    let [one, same] = [170, 85].map(|old| over::<Lanes, _>(old, [1f32, 2.0, 3.0]));
    let other = over::<Lanes, _>(170, [1f32, 2.0, 4.0]);
    println!("equal: {} {}", one == same, one == other);
    println!("lanes shown alike: {}", format!("{one:?}") == format!("{same:?}"));
    let short = |old, c: i8| format!("{:?}", over::<Uneven, _>(old, c));
    println!("short shown alike: {} {}", short(170, 7) == short(85, 7), short(85, 7) == short(85, 8));
    let compare = [Compares::<Lanes>::YES, Compares::<Uneven>::YES, Compares::<Holder>::YES];
    println!("compare: {compare:?}");
}"#;

#[test]
fn a_union_shows_and_compares_only_bytes_that_every_member_covers() {
    let fixture = Fixture::new("bindings-unions", ".bindings()");
    let text = "typedef union { float3 v; float a[3]; } Lanes;
        typedef union { char c; int n; } Uneven;
        typedef struct { Uneven inner; } Holder;
        kernel void k(global Lanes *lanes, global Holder *holder) {}";
    fixture.write("kernels/a.cl", text).write("src/main.rs", UNIONS);
    fixture.ship(&[]).on(Oclgrind, "").ok().has_all([
        "equal: true false",
        "lanes shown alike: true",
        "short shown alike: true false",
        "compare: [true, false, false]",
    ]);
}

#[test]
fn what_is_generated_for_nested_structs_grows_with_their_text() {
    let nested = |depth| {
        let fields = "struct { ".repeat(depth) + "char n; " + &"} a, b; ".repeat(depth);
        let text = format!("typedef struct {{ {fields} }} S; kernel void row(global S *s) {{}}");
        [case("nested", &text, "sizeof(S)")]
    };
    let fixture = fixture_of("bindings-nested", &nested(1));
    let generated = |depth| {
        let [(_, text, value)] = nested(depth);
        fixture.kernel("nested.cl", &text, value).build(&[]);
        let files = fixture.out_dirs().into_iter().flat_map(|out| files_in(&out));
        files.map(|file| fs::metadata(file).unwrap().len()).sum::<u64>()
    };
    // A small step first, so that doubling at each level fails before it fills the memory.
    let small = generated(6);
    for (depth, factor) in [(12, 3), (22, 8)] {
        let size = generated(depth);
        assert!(size < small * factor, "{small} bytes at depth 6, and {size} at {depth}");
    }
    agree(&fixture, Oclgrind, "source", &nested(22));
}
