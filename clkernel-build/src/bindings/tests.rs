//! The front end and the generated text, with no device. `tests/topics/bindings` has the drivers' view.

use super::model::{Body, Data, Interface, Takes, reached};
use super::rust::{Module, Variant};
use super::{assertions, declarations};
use crate::preprocess::{Input, Lexed, PastLimit, expand};
use clkernel_core::model::{Header, Scope, Setting};
use clkernel_core::paste::{File, Files, OpenError};
use expect_test::{expect, expect_file};
use std::sync::Arc;

/// A text whose first file is `main.cl`, and in which a line `== NAME` begins another.
struct Text<'a>(&'a str);

impl Files for Text<'_> {
    fn find(&mut self, _: &str, header: &Header) -> Option<String> {
        self.open(&header.name).ok().map(|_| header.name.clone())
    }

    fn open(&mut self, name: &str) -> Result<Arc<File>, OpenError> {
        let mut files = self.0.split("\n== ");
        let text = match name {
            "main.cl" => files.next(),
            _ => files.skip(1).find_map(|file| file.strip_prefix(name)?.strip_prefix('\n')),
        };
        Ok(Arc::new(File::parse(text.ok_or("absent")?.into())))
    }
}

fn read_with(
    source: &str,
    settings: &[Setting],
) -> Result<declarations::ProgramInterface, PastLimit> {
    let roots = ["main.cl".to_owned()];
    declarations::read(
        &Input::new(&roots, settings.iter()).unwrap(),
        &mut Text(source),
        &mut Lexed::default(),
    )
}

fn rust(interface: Interface) -> String {
    let base = Variant { interface, ..Variant::default() };
    Module::new(&base, &[], &Default::default(), &mut Default::default()).text()
}

fn brief(data: &Data) -> String {
    match data {
        Data::Scalar(scalar) => scalar.rust.to_owned(),
        Data::Vector(scalar, lanes) => scalar.vector_name(*lanes),
        Data::Array(element, len) => format!("[{}; {len}]", brief(element)),
        Data::Declared(declared) => declared.spelling.clone().unwrap_or("_".into()),
    }
}

/// A line for each kernel, and one for each type.
fn summary_with(source: &str, settings: &[Setting]) -> String {
    let (kernels, mut text) =
        (read_with(source, settings).unwrap().interface.kernels, String::new());
    for kernel in &kernels {
        let each = kernel.known_parameters().iter().map(|parameter| match &parameter.takes {
            Takes::Value(data) => brief(data),
            Takes::Pointer { space, is_const, to, .. } => {
                format!(
                    "{space:?}{} {}",
                    if *is_const { " const" } else { "" },
                    to.as_ref().map_or("void".into(), brief)
                )
            }
            Takes::Raw(why) => format!("<{why}>"),
            other => format!("{other:?}"),
        });
        let list: Vec<String> =
            each.chain(kernel.parameters.as_ref().err().map(|why| format!("..<{why}>"))).collect();
        let condition = kernel.condition.iter().map(|condition| format!(" if {condition}"));
        text += &format!("{}({}){}\n", kernel.name, list.join(", "), condition.collect::<String>());
    }
    for declared in reached(kernels.iter().flat_map(|kernel| kernel.known_parameters())) {
        let members: Vec<String> = match &declared.body {
            Body::Enum(_, all) => {
                all.iter().map(|it| format!("{}={}", it.name, it.value)).collect()
            }
            _ => declared
                .fields()
                .iter()
                .map(|it| format!("{}@{}", brief(&it.data), it.offset))
                .collect(),
        };
        let name = brief(&Data::Declared(declared.clone()));
        text += &format!("{name} {}/{}: {}\n", declared.size, declared.align, members.join(" "));
    }
    text
}

fn summary(source: &str) -> String {
    summary_with(source, &[])
}

#[test]
fn declarations() {
    expect![[r#"
        declared_first(i32)
        pointers(Global node_t, Global const f32, Global [f32; 3], Local u32, Global const [f32; 4], Constant float4, Global void)
        images(Image(ReadOnly, "image2d_t"), Image(WriteOnly, "image3d_t"), Sampler, u32)
        empty()
        node_t 336/8: u64@0 [[u64; 3]; 2]@8 [[f32; 3]; 2]@56 [i8; 256]@80
    "#]].assert_eq(&summary(
        r#"
        typedef struct node node_t;
        typedef __global const float *input;
        typedef float matrix[2][3], __attribute__((ext_vector_type(4))) quad;
        constant int LEN = 2 + 1;
        enum { COUNT = 'a' - 95, WIDE = (uchar)-1 + (~0u >> 31) + (-1 < 0u) };
        struct node { long unsigned int a, b[COUNT][LEN]; matrix m; char c[sizeof(quad) > 8 ? WIDE : 1]; };
        struct node helper(int x) { struct node { char shadow; } n; }
        constant struct node table[] = { {1}, {2} };
        kernel void declared_first(int n);
        void declared_first(int n) {}
        kernel void only_declared(int n);
        __attribute__((vec_type_hint(float4))) __kernel void __attribute__((reqd_work_group_size(1, 1, 1)))
        pointers(node_t global *restrict const a, input b, global matrix c, local volatile atomic_uint *d,
                 float const global (*e)[4], constant quad f[], global void *) {}
        kernel_exec(64, float4) void images(image2d_t a, __write_only image3d_t b, const sampler_t c, unsigned d) {}
        kernel void empty() {}
        "#,
    ));
}

#[test]
fn macros_and_includes() {
    expect![[r#"
        make_a(f32)
        make_b(i32)
        split(i16, i32)
        braces(PACKED_T)
        make_last(i64)
        PACKED_T 6/2: i8@0 i32@2
    "#]]
    .assert_eq(&summary(
        r#"
        #include "once.h"
        #include "once.h"
        #define STRING(x) #x
        #include STRING(list.h)
        #if __has_include("absent.h") || !__has_include("list.h")
        kernel void wrong() {}
        #endif
        #pragma push_macro("T")
        #undef T
        #define T short
        kernel void split(T a,
        #undef T
        #pragma pop_macro("T")
            T b) {
        #define BEGIN(name) kernel void name(PACKED_T p) { if (1) {
        #define END }}
            if (a) { }
        }
        _Pragma("pack(push, 2)") typedef struct { char a; int b; } PACKED_T; _Pragma("pack(pop)")
        BEGIN(braces) END
        #define EACH for (;;) {
        #define LOOP EACH
        void helper() { if (1) { max(1, 2); LOOP } } }
        MAKE(last,
        #define UNUSED
            long)
== once.h
        #pragma once
        #ifdef T
        #error twice
        #endif
        #define T int
        #define MAKE(name, type) kernel void make_##name(type x) { }
== list.h
        MAKE(a, float) MAKE(b, T)
        "#,
    ));
}

#[test]
fn what_has_no_type_is_never_guessed() {
    expect![[r#"
        defines(<`T` is not defined at build time>, <`N` is not defined at build time>, <`OTHER` is not defined at build time>, i32)
        sizes(<the size of `size_t` depends on the device>, <a pointer in memory cannot be typed>, <the size of `long long` depends on the device>, <a pipe cannot be typed>)
        others(<a bit-field cannot be typed>, <an array with no length cannot be typed>, <a type of 2 GiB or more cannot be typed>, <its declaration cannot be read at `b`>, <`struct opaque` has no definition>, <a type that holds itself cannot be typed>)
        any_number(..<`MORE` is not defined at build time>)
        qualified(..<`SPACE` is not defined at build time>)
    "#]].assert_eq(&summary(
        r#"
        this is no C, and no kernel reaches it;
        typedef struct { float a[N]; } Sized;
        typedef struct { size_t n; } Counted;
        typedef struct { global int *p; } Linked;
        typedef struct { int a : 3; } Bits;
        typedef struct { int n; float rest[]; } Open;
        typedef struct { char a[1 << 30], b[1 << 30]; } Vast;
        typedef struct { int a b; } Typo;
        typedef enum { A = OTHER, B } Unknown;
        struct opaque;
        struct loop { struct loop inner; };
        kernel void defines(global T *a, Sized b, Unknown c, int fine) {}
        kernel void sizes(global Counted *a, global Linked *b, global long long *c, read_only pipe int d) {}
        kernel void others(Bits a, global Open *b, global Vast *c, Typo d, global struct opaque *e, struct loop f) {}
        kernel void any_number(int a, MORE) {}
        kernel void qualified(SPACE float *a) {}
        kernel void NAME(x)(int a) {}
        "#,
    ));
}

#[test]
fn what_the_device_decides() {
    let source = r#"
        #ifndef __COMMON_CL__
        #define __COMMON_CL__
        #if defined(cl_khr_fp64) || defined(cl_amd_fp64)
        #define HAS_DOUBLES
        typedef double real;
        #else
        typedef float real;
        #endif
        #ifndef cl_khr_int64_base_atomics
        #error this is needed
        typedef char wide;
        #else
        typedef long wide;
        #endif
        typedef struct { real r; } Cell;
        kernel void partly(global Cell *cells, wide n) {}
        #ifdef HAS_DOUBLES
        kernel void doubles(double x) {}
        #endif
        #if __OPENCL_C_VERSION__ >= 200
        kernel void recent(int x) {}
        kernel void longer(int x, int y) {}
        #else
        kernel void longer(int x) {}
        #endif
        #ifdef FOR_NVIDIA
        kernel void vendor(int x) {}
        #elif defined __CUDACC__
        kernel void never(int x) {}
        #endif
        #endif
        "#;
    let vendor = Setting::Option("-DFOR_NVIDIA".into(), Scope::Vendor("nvidia".into()));
    expect![[r#"
        partly(<the device's macros change it>, i64)
        doubles(f64) if !(!defined(cl_amd_fp64) && !defined(cl_khr_fp64))
        recent(i32) if __OPENCL_C_VERSION__ >= 200
        longer(..<the device's macros change it>)
        vendor(..<the device's macros change it>)
    "#]]
    .assert_eq(&summary_with(source, &[vendor]));
    expect![[r#"
        partly(<the device's macros change it>, i64)
        doubles(f64) if !(!defined(cl_amd_fp64) && !defined(cl_khr_fp64))
        longer(i32)
    "#]]
    .assert_eq(&summary_with(source, &[Setting::Option("-cl-std=CL1.2".into(), Scope::All)]));
}

#[test]
fn a_standard_macro_may_have_each_device_s_own_value() {
    expect![[r#"
        everywhere(<the device's macros change it>)
        some(i32) if (CLK_GLOBAL_MEM_FENCE == 2)
    "#]]
    .assert_eq(&summary(
        r#"
        #if FP_ILOGB0 < 0
        typedef short T;
        #else
        typedef int T;
        #endif
        #ifdef FP_ILOGB0
        kernel void everywhere(T x) {}
        #endif
        #if CLK_GLOBAL_MEM_FENCE == 2
        kernel void some(int x) {}
        #endif
        "#,
    ));
}

#[test]
fn a_prototype_s_own_spelling_of_a_type_is_tied_to_the_proven_one() {
    let source = "struct Cell { int a; }; typedef const struct Cell View;
        kernel void k(global struct Cell *next, global View *last) {}";
    let declarations::ProgramInterface { interface, macros, .. } = read_with(source, &[]).unwrap();
    let text = assertions::text(&interface, &macros);
    assert!(text.contains("__builtin_types_compatible_p(struct Cell, View) ? 1 : -1"), "{text}");
    assert!(text.contains("k(__global struct Cell *, __global const View *)"), "{text}");
}

#[test]
fn a_kernel_is_raw_if_the_source_turns_its_condition_around() {
    expect![[r#"
        kept(f64) if !(!defined(cl_amd_fp64) && !defined(cl_khr_fp64))
        changed_later(..<the device's macros change it>)
        defined_later(..<the device's macros change it>)
    "#]]
    .assert_eq(&summary(
        r#"
        #if !defined(cl_khr_fp64) && defined(cl_amd_fp64)
        #define cl_khr_fp64 1
        #endif
        #ifdef cl_khr_fp64
        kernel void kept(double x) {}
        #endif
        #ifndef HALF_MAX
        kernel void defined_later(int x) {}
        #define HALF_MAX 65504
        #endif
        #if CLK_GLOBAL_MEM_FENCE == 2
        kernel void changed_later(int x) {}
        #endif
        #undef CLK_GLOBAL_MEM_FENCE
        "#,
    ));
}

#[test]
fn a_kernel_is_put_down_to_its_own_macros_among_many_or_else_is_raw() {
    let others =
        |count| String::from_iter((0..count).map(|n| format!("#ifdef cl_a_{n}\n#endif\n")));
    let kernels = "#if defined cl_x_a || defined cl_x_b\nkernel void either(int n) {}\n#endif
        #ifdef cl_x_c\nkernel void one(int n) {}\n#endif\nkernel void always(int n) {}";
    expect![[r#"
        either(i32) if !(!defined(cl_x_a) && !defined(cl_x_b))
        one(i32) if defined(cl_x_c)
        always(i32)
        either(..<the device's macros change it>)
        one(..<the device's macros change it>)
        always(i32)
    "#]]
    .assert_eq(&[70, 130].map(|count| summary(&(others(count) + kernels))).concat());
}

#[test]
fn what_is_kept_of_conditions_and_comments_grows_with_the_text() {
    let arms = String::from_iter((0..300).map(|n| format!("#elif X{n}\n")));
    let constants = String::from_iter((0..300).map(|n| format!("constant int c{n} = 1;\n")));
    let source = format!("#if X\n{arms}#else\n#pragma pack(1)\n{constants}#endif\n{constants}");
    let (roots, trace) = (["main.cl".to_owned()], Some(Default::default()));
    let (setup, device, lexed) = (&Default::default(), &Default::default(), &mut Lexed::default());
    let trace = expand(&roots, setup, device, trace, &mut Text(&source), lexed).unwrap().trace;
    let sizes = trace.unwrap().causes.into_iter().map(|it| it.influences.len() + it.earlier.len());
    assert!(sizes.sum::<usize>() < 3000);

    let names = Vec::from_iter((0..300).map(|n| format!("f{n}"))).join(", ");
    let source =
        format!("struct S {{\n// remark\nint {names};\n}}; kernel void k(struct S s) {{}}");
    assert_eq!(rust(read_with(&source, &[]).unwrap().interface).matches("remark").count(), 16);
}

#[test]
fn input_past_a_limit_is_refused() {
    let doubling: String = (0..40).map(|n| format!("#define M{} M{n} M{n}\n", n + 1)).collect();
    let wide: String = (0..20)
        .map(|n| format!("\n== {n}.h\n#include \"{0}.h\"\n#include \"{0}.h\"", n + 1))
        .collect();
    let sources = [
        format!("#define M0 {}\n{doubling}M40;", "x".repeat(4000)),
        format!("#define F(x) x\n{}1{};", "F(".repeat(200), ")".repeat(200)),
        "#include \"main.cl\"".to_owned(),
        format!("#include \"0.h\"{wide}"),
    ];
    let refusals = sources.map(|source| read_with(&source, &[]).err().unwrap().to_string() + "\n");
    expect![[r#"
        its macros expand to more than 32 MiB
         --> main.cl:42
        its macro calls or conditions nest more than 100 deep
         --> main.cl:2
        its includes nest more than 200 deep
         --> main.cl:1
        it has more than 50000 includes, 64 MiB of text, or 4194304 tokens outside functions
         --> 19.h:1
    "#]]
    .assert_eq(&refusals.concat());
}

#[test]
fn deep_nesting_leaves_an_argument_raw() {
    let nested = |open: &str, inside: &str, close: &str| {
        [&open.repeat(5000), inside, &close.repeat(5000)].concat()
    };
    let chain: String =
        (0..5000).map(|n| format!("typedef struct {{ C{n} a; }} C{};", n + 1)).collect();
    let source = format!(
        "typedef struct {{ {} }} A; typedef struct {{ int a[{}]; }} B; typedef int C0; {chain}
         typedef int D{}; typedef struct {{ int {}; }} E;
         kernel void k(A a, B b, C5000 c, global D *d, E e) {{ {} }}",
        nested("struct {", "int a;", "} b;"),
        nested("(-", "1", ")"),
        "[1]".repeat(5000),
        nested("(", "a", ")"),
        nested("{", "", "}"),
    );
    expect![[r#"
        k(<a declaration that nests more than 64 deep cannot be typed>
        <a declaration that nests more than 64 deep cannot be typed>
        <a declaration that nests more than 64 deep cannot be typed>
        <a declaration that nests more than 64 deep cannot be typed>
        <a declaration that nests more than 64 deep cannot be typed>)
    "#]]
    .assert_eq(&summary(&source).replace(", ", "\n"));
}

#[test]
fn generated_text() {
    let program = read_with(include_str!("tests/sample.cl"), &[]).unwrap();
    expect_file!["tests/sample.assertions.cl"]
        .assert_eq(&assertions::text(&program.interface, &program.macros));
    expect_file!["tests/sample.bindings.txt"].assert_eq(&rust(program.interface));
}

#[test]
fn any_mutation_of_a_program_gives_valid_rust() {
    let sample = include_str!("tests/sample.cl");
    let pieces: Vec<&str> = sample.split_inclusive([' ', '\n', ';', ',', '(', ')', '[']).collect();
    let mut with_kernels = 0;
    for seed in 0..150 {
        let (mut random, mut mutated) = (fastrand::Rng::with_seed(seed), pieces.clone());
        for _ in 0..random.usize(1..12) {
            let (at, other) = (random.usize(..mutated.len()), *random.choice(&pieces).unwrap());
            match random.u8(..3) {
                0 => mutated[at] = "",
                1 => mutated[at] = other,
                _ => mutated.insert(at, other),
            }
        }
        let program = read_with(&mutated.concat(), &[]).unwrap();
        with_kernels += usize::from(!program.interface.kernels.is_empty());
        assert!(assertions::text(&program.interface, &program.macros).ends_with('\n'));
        syn::parse_file(&rust(program.interface)).unwrap();
    }
    assert!(with_kernels > 100, "only {with_kernels} mutations left a kernel");
}
