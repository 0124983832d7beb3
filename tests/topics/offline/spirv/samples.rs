//! Programs on which clang's SPIR-V, taken as it comes, differs from a source build.

use super::compare::{SPIRV_DRIVERS, portable_programs};
use clkernel_tests::Driver::*;
use clkernel_tests::{Fixture, Output, scratch, workspace};
use expect_test::expect;

/// Each program's name, what comes ahead of its kernel, and the kernel's body, which has the
/// random numbers `a`, `b` and `c` and sets `r`.
type Sample = (&'static str, &'static str, &'static str);

#[rustfmt::skip]
const IN_DOUBT: &[Sample] = &[
    ("float-sum", "", "r = as_uint(as_float(a) + as_float(b));"),
    ("float-comparison", "", "r = 1 + (as_float(a) < as_float(b));"),
    ("float-conversion", "", "r = as_uint((float)a);"),
    ("float-builtin", "", "r = as_uint(fabs(as_float(a)));"),
    ("float-converter", "", "r = convert_uint_sat(as_float(a));"),
    ("double-constant", "", "r = (uint)(0.1 * 1e9);"),
    ("dimension", "", "r = get_global_size(a % 6);"),
    ("constant-dimension", "", "r = get_local_size(3);"),
    ("extern-inline", "extern inline uint twice(uint x) { return x + x; }", "r = twice(a);"),
    ("defaulted-macro", "#ifndef __x86_64__\n#define __x86_64__ 0\n#endif", "r = __x86_64__ ? 8 : 32;"),
    ("compiler-version", "", "r = __clang_major__;"),
    ("pasted-macro", "#define CAT(a, b) a##b", "r = CAT(_, _clang_major__);"),
    ("builtin-as-macro", "#ifndef mix\n#define mix(a, b, c) 7\n#endif", "r = mix(a, b, c);"),
    ("drivers-macro", "#ifndef MAX_WORK_DIM\n#define MAX_WORK_DIM 9\n#endif", "r = MAX_WORK_DIM;"),
    ("has-builtin", "", "r = 1;\n#if __has_builtin(__builtin_elementwise_sqrt)\nr = 2;\n#endif"),
    ("overload-like-a-builtin", "__attribute__((overloadable)) int convert_int_scaled(float x) { return x * 100; }", "r = convert_int_scaled(1.5f);"),
    ("overload-of-a-builtin", "__attribute__((overloadable)) int max(int a, int b, int c) { return max(max(a, b), c); }", "r = max(1, 42, 3);"),
    ("function-named-as-a-builtin", "float step(float x, float y, float z) { return x + z; }", "r = step(a, b, c);"),
    ("c-library-name", "float sqrtf(float x) { return x + 42; }\nfloat fabsf(float x) { return x + 1; }", "r = sqrtf(4) + fabsf(a);"),
    ("not-inlined", "__attribute__((noinline)) float3 f(float3 x, float3 y) { return x / y; }", "r = f((float3)(a), (float3)(b, c, 3)).z;"),
    ("kernel-call", "kernel void inner(global uint *out) { local uint n[4]; n[LOCAL_ITEM % 4] = 0; barrier(CLK_LOCAL_MEM_FENCE); \
        atomic_add(n, 1); barrier(CLK_LOCAL_MEM_FENCE); OUT(1) = n[0]; }", "inner(out); r = 1;"),
    ("reassociation", "", "{\n#pragma clang fp reassociate(on)\nr = a + 1e8f - 1e8f + 1; }"),
    ("compiler-builtin", "", "r = __builtin_clz(IN(0) | 1);"),
    ("half-storage", "", "vstore_half(1.0f, ITEM * 32 + 2, (global half *)out); r = 1;"),
    ("printing", "", "if (!a) printf(\"%u\", b); r = 1;"),
    ("copying", "", "local uint l[16]; event_t e = async_work_group_copy(l, in, 16, 0); wait_group_events(1, &e); r = l[3];"),
    ("variable-cl2", "global int counter = 41;", "r = counter;"),
];

#[rustfmt::skip]
const PORTABLE: &[Sample] = &[
    ("moved-floats", "", "((global float *)out)[ITEM * 16 + 1] = 0.1f; vstore2(vload2(ITEM, (global const float *)in), ITEM * 8 + 1, (global float *)out); r = 1;"),
    ("inline-only", "inline uint twice(uint x) { return x + x; }", "r = twice(a);"),
    ("own-guards", "#ifndef __UTIL_H__\n#define __UTIL_H__\n#ifndef word\n#define word uint\n#endif\n#endif", "word x = a; r = x;"),
    ("standard-macros", "#ifndef M_PI_F\n#define M_PI_F 3\n#endif\n#if INT_MAX < 1 << 20 || !defined FLT_MAX\n#error\n#endif", "r = as_uint(M_PI_F);"),
    ("layouts", "typedef struct __attribute__((packed)) { char c; uint u; } P;\n\
        typedef struct { char c; short s __attribute__((aligned(16))); int3 v; union { uint u; uchar b[4]; }; } Q;\n\
        constant Q table[2] = {{1, 2, (int3)(3, 4, 5), {6}}, {7, 8, (int3)(9), {0x0a0b0c0d}}};",
        "Q q = table[IN(0) & 1], z = {0}; r = ((global const P *)in)[ITEM].u % 1000 + sizeof(Q) + q.s + q.v.z + q.b[1] + z.c;"),
    ("control-flow", "", "int n = 0; again: switch ((ulong)IN(n) << 32 >> 62 << 33) { case 1ul << 33: r += 1; case 0: r += 2; break; default: if (++n < 5) goto again; }\n\
        do { if (n & 1) continue; r += 8; } while (++n < 9 && a > 1);"),
    ("all-atomics", "", "local int l; l = 5; barrier(CLK_LOCAL_MEM_FENCE); atomic_min(&l, -(int)LOCAL_ITEM); barrier(CLK_LOCAL_MEM_FENCE); r = l;\n\
        global uint *p = &OUT(1); atomic_xchg(p, IN(0)); atomic_sub(p, IN(1)); atomic_or(p, IN(2)); atomic_and(p, IN(3)); atomic_dec(p); atom_inc(p);\n\
        mem_fence(CLK_GLOBAL_MEM_FENCE); read_mem_fence(CLK_GLOBAL_MEM_FENCE); write_mem_fence(CLK_GLOBAL_MEM_FENCE); OUT(2) = atomic_min(p, IN(4));"),
    ("truth-values", "", "bool p = a > 1, q = IN(1) & 1; int4 v = as_int4(vload4(ITEM * 4, in)) % 3, w = (!v || v.wzyx > 0) && ~v;\n\
        r = p + 2 * (p ^ q) + 4 * (p < q) + 8 * (bool)b + 16 * -(int)q + 32 * (w.x + 2 * w.y + (w ? v : -v).z);"),
    ("pointers", "constant int n[3] = {4, 5, 6};\nconstant int *constant last = n + 2;\nconstant char text[] = \"@k(\";\n\
        typedef struct { uint3 v; char c; } S;\nS turn(S s) { s.v = s.v.zxy; s.c++; return s; }",
        "local int l[2]; local int *p = IN(0) & 1 ? l + 1 : 0; int ones[9] = {-1, -1, -1, -1, -1, -1, -1, -1, -1}; S s = {(uint3)(a, b, c), 3};\n\
        r = !p + 2 * (p == l + 1) + (last - n) + *last + text[IN(1) % 3] + (in + 5 > in + IN(2) % 9) + ones[IN(3) % 9]; OUT(1) = as_uint(turn(turn(s)).v.x);"),
    ("barriers", "uint sum(local uint *l, uint x) { l[LOCAL_ITEM] = x; for (uint n = 8; n; n /= 2) { barrier(CLK_LOCAL_MEM_FENCE); \
        if (LOCAL_ITEM < n) l[LOCAL_ITEM] += l[LOCAL_ITEM + n]; } barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); return l[0]; }",
        "local uint l[16]; OUT(1) = sum(l, IN(0)); barrier(0); r = 1;"),
    ("wide-atomics", "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable",
        "global ulong *p = (global ulong *)&OUT(2); atom_add(p, upsample(IN(0), IN(1))); OUT(1) = atom_cmpxchg(p, 1ul, 2ul) >> 20;\n\
        atomic_xchg(&OUT(4), a); r = atomic_xchg(&OUT(4), b); OUT(5) = atomic_cmpxchg(&OUT(6), 0u, 3u) + atomic_max((global int *)&OUT(6), -1);"),
    ("wide-vectors", "", "uint16 u = vload16(ITEM, in); uint8 g = select(u.even, u.odd * u.lo + a, u.hi);\n\
        vstore8(g, ITEM * 2 + 1, out); vstore4(convert_uint4(shuffle(convert_uchar16_sat(u >> 23), convert_uchar4(u.s0123))), ITEM * 4 + 1, out); r = 1 + any(u > 9);"),
    ("vectors-cl3", "", "uint t[32]; vstore16(vload16(ITEM, in), 0, t); vstore8(vload8(1, t), 2, t); vstore3(vload3(1, t), 8, t); vstore2(vload2(0, t), 14, t);\n\
        uint8 v = vload8(2, t); v[IN(0) % 8] = 5; r = (v[IN(1) % 8] ^ t[24 + IN(2) % 3] ^ t[29]) % 1000;"),
];

fn fixture(name: &str, samples: &[Sample]) -> Fixture {
    let fixture = Fixture::new(name, "");
    fixture
        .write("kernels/grid.h", std::fs::read(workspace().join("tests/kernels/grid.h")).unwrap());
    let mut calls = ".target(Target::SpirV).option(\"-w\")".to_owned();
    for (name, ahead, body) in samples {
        if let Some((_, major)) = name.rsplit_once("-cl").filter(|(_, rest)| rest.len() == 1) {
            calls += &format!(".program(\"{name}.cl\", |it| it.option(\"-cl-std=CL{major}.0\"))");
        }
        let text = format!(
            "#include \"grid.h\"\n{ahead}\nkernel void k(global uint *out, global const uint *in) {{\n\
             uint a = IN(0), b = IN(1), c = IN(2), r = 0;\n{body}\nOUT(0) = r;\n}}\n"
        );
        fixture.write(format!("kernels/{name}.cl"), text);
    }
    fixture.calls(&calls);
    fixture
}

/// The build script's warnings, without cargo's prefix. A file has them if they are many.
fn warnings(build: &Output) -> String {
    let shown = build.text.lines().filter_map(|line| Some(line.split_once("@0.1.0: ")?.1));
    let file = shown.clone().find_map(|line| Some(line.split_once("all are in ")?.1));
    let all = file.map(|file| std::fs::read_to_string(file).unwrap());
    let lines =
        all.as_ref().map_or(Vec::from_iter(shown), |all| all.split_terminator("\n\n").collect());
    let mut lines: Vec<String> = lines.iter().map(|line| format!("{line}\n")).collect();
    lines.sort();
    lines.concat()
}

#[test]
fn what_is_in_doubt_is_left_out_with_its_reason() {
    let fixture = fixture("portable-doubts", IN_DOUBT);
    fixture.kernel("undefined-function.cl", "int f(int);", "f(1)");
    fixture.kernel("undefined-constant.cl", "extern constant int n;", "n");
    fixture.kernel(
        "recursion.cl",
        "int f(int n) { return n < 2 ? 1 : f(n - 1) + f(n - 2); }",
        "f(out[1])",
    );
    expect![[r#"
        builtin-as-macro.cl on SPIR-V 1.0: left out, because the source uses the device's own macros: mix
        c-library-name.cl on SPIR-V 1.0: left out, because some drivers take its function `sqrtf` for the C library's
        compiler-builtin.cl on SPIR-V 1.0: left out, because the meaning of `__builtin_clz` is up to each compiler
        compiler-version.cl, pasted-macro.cl on SPIR-V 1.0: left out, because the source uses the device's own macros: __clang_major__
        constant-dimension.cl on SPIR-V 1.0: left out, because it calls `get_local_size` with a dimension that is not plainly 0, 1 or 2
        copying.cl on SPIR-V 1.0: left out, because `async_work_group_copy` is not known to give a source build's results
        defaulted-macro.cl on SPIR-V 1.0: left out, because the source uses the device's own macros: __x86_64__
        dimension.cl on SPIR-V 1.0: left out, because it calls `get_global_size` with a dimension that is not plainly 0, 1 or 2
        double-constant.cl, float-builtin.cl, float-comparison.cl, float-conversion.cl, float-converter.cl and 2 more on SPIR-V 1.0: left out, because it computes with floating point, which a driver may round differently from SPIR-V
        drivers-macro.cl on SPIR-V 1.0: left out, because the source uses the device's own macros: MAX_WORK_DIM
        extern-inline.cl on SPIR-V 1.0: left out, because `extern inline` is not known to give a source build's results
        function-named-as-a-builtin.cl on SPIR-V 1.0: left out, because its function `step` has the name of a built-in
        has-builtin.cl on SPIR-V 1.0: left out, because the source uses the device's own macros: __builtin_elementwise_sqrt, __has_builtin
        kernel-call.cl on SPIR-V 1.0: left out, because it calls the kernel `inner` as a function
        not-inlined.cl on SPIR-V 1.0: left out, because the effect of the attribute `noinline` is up to each driver
        overload-like-a-builtin.cl, overload-of-a-builtin.cl on SPIR-V 1.0: left out, because the effect of the attribute `overloadable` is up to each driver
        printing.cl on SPIR-V 1.0: left out, because `printf` is not known to give a source build's results
        reassociation.cl on SPIR-V 1.0: left out, because the effect of `#pragma clang fp reassociate(on)` is up to each driver
        recursion.cl on SPIR-V 1.0: left out, because its function `f` is recursive
        undefined-constant.cl on SPIR-V 1.0: left out, because it calls or uses `n`, which is declared but never defined
        undefined-function.cl on SPIR-V 1.0: left out, because it calls or uses `f`, which is declared but never defined
        variable-cl2.cl on SPIR-V 1.0: left out, because drivers differ in how they set up the program-scope variable `counter`
    "#]].assert_eq(&warnings(&fixture.build(&[])));
    let app = fixture.executable();
    let samples =
        ["defaulted-macro.cl", "float-sum.cl", "kernel-call.cl", "overload-of-a-builtin.cl"];
    assert_eq!(app.on(Pocl7, "digest").args(samples).ok().times(5, " Source").count("il"), 0);
    app.on(Pocl7, "run undefined-function.cl").fails();
}

#[test]
fn what_only_moves_floats_or_computes_with_integers_stays_portable() {
    let fixture = fixture("portable-mended", PORTABLE);
    let build = fixture.build(&[]);
    for driver in SPIRV_DRIVERS {
        assert_eq!(portable_programs(&fixture, driver).len(), PORTABLE.len(), "{}", build.text);
    }
}

#[test]
fn a_grid_that_source_refuses_is_refused() {
    let calls = r#".target(Target::SpirV)
        .program("cl2.cl", |it| it.option("-cl-std=CL2.0"))"#;
    let fixture = Fixture::new("portable-grid", calls);
    fixture.kernel("a.cl", "", "42").kernel("cl2.cl", "", "42");
    let (app, cache) = (fixture.ship(&[]), scratch());
    for driver in SPIRV_DRIVERS {
        app.on(driver, "run a.cl --global=8 --local=4").ok().has("= 42 Portable");
        app.on(driver, "run a.cl --global=7 --local=4").fails().has("CL_INVALID_WORK_GROUP_SIZE");
    }
    // The binary that is made of the SPIR-V refuses it too.
    app.on(Intel, "run a.cl").cache(cache.path()).ok();
    let cached = app.on(Intel, "run a.cl --global=7 --local=4").cache(cache.path()).fails();
    cached.has("CL_INVALID_WORK_GROUP_SIZE").gave(0, 1);
    app.on(Intel, "run cl2.cl --global=7 --local=4").ok().has("= 42 Portable");
    app.on(Intel, "run cl2.cl --global=7 --local=4").env("CLKERNEL_FORCE", "source").ok();
}
