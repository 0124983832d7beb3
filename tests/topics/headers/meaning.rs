//! What the driver compiles means what the user's files mean.

use clkernel_tests::Driver::{self, *};
use clkernel_tests::{Executable, Fixture, Output, Run, files_in, scratch};
use std::fs;

/// A program's name, the text ahead of its kernel, what the kernel writes, and the right value.
type Sample<'a> = (&'a str, &'a str, &'a str, u32);

const INCLUDE: &str = "#include \"v.h\"";

fn crate_of(name: &str, calls: &str, samples: &[Sample]) -> Fixture {
    let fixture = Fixture::new(name, calls);
    fixture.write("kernels/v.h", "#define V 42\n");
    for (name, before, value, _) in samples {
        fixture.kernel(&format!("{name}.cl"), before, value);
    }
    fixture
}

fn plain(app: &Executable, fixture: &Fixture, driver: Driver, name: &str, options: &str) -> Output {
    let kernels = fixture.root.join("kernels");
    let options = format!("--option=-I{} {options}", kernels.display());
    let file = format!("--file={}", kernels.join(format!("{name}.cl")).display());
    app.on(driver, "plain").args([file, options]).output()
}

/// Asserts that a plain build and ours both give each sample's value. Ours runs in a folder that
/// holds other headers of the same names.
fn assert_like_plain(fixture: &Fixture, driver: Driver, options: &str, samples: &[Sample]) {
    let (app, decoys) = (fixture.executable(), scratch());
    for name in ["v.h", "absent.h"] {
        fs::write(decoys.path().join(name), "#define V 666\n").unwrap();
    }
    let mut wrong = Vec::new();
    for (name, _, _, value) in samples {
        let ours = app.on(driver, &format!("run {name}.cl")).in_folder(decoys.path()).output();
        let plain = plain(&app, fixture, driver, name, options);
        if !ours.stdout.starts_with(&format!("{name}.cl = {value} "))
            || plain.stdout != format!("plain = {value}\n")
        {
            wrong.push(format!("{name} is not {value}:\n{}\n{}", ours.text, plain.text));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn positions_are_those_of_the_users_files() {
    let samples = [
        ("line", "#line 40\n#include \"v.h\"", "__LINE__", 41),
        ("file", "#line 1 \"seven.c\"\n#include \"v.h\"", "sizeof __FILE__", 8),
        ("by-macro", "#define BASE 70\n#line BASE\n#include \"v.h\"", "__LINE__", 71),
        ("marker", "# 20 \"a.y\"\n#include \"v.h\"", "__LINE__", 21),
        ("taken", "#ifdef __OPENCL_VERSION__\n#line 50\n#endif\n#include \"v.h\"", "__LINE__", 52),
        ("skipped", "#ifdef NEVER\n#line 50\n#endif\n#include \"v.h\"", "__LINE__", 5),
        ("builtin", INCLUDE, "__builtin_LINE()", 2),
        ("pasted", "#define CAT(a, b) a ## b\n#include \"v.h\"", "CAT(__LI, NE__)", 3),
        ("arm", "#if 0\n#include \"v.h\"\n#elif __LINE__ == 3\n#define V 1\n#endif", "V", 1),
    ];
    let fixture = crate_of("text-positions", "", &samples);
    fixture.build(&[]);
    assert_like_plain(&fixture, Oclgrind, "", &samples);
}

#[test]
fn ordinary_forms_build_and_leave_no_lookup_to_the_driver() {
    let has = "#define HAS(x) __has_include(x)";
    let choose = "\n#define V 1\n#else\n#define V 2\n#endif";
    let used = format!("{has}\n#if HAS(\"v.h\") && !HAS(<absent.h>){choose}");
    let named = format!("#define H \"absent.h\"\n#if __has_include(H){choose}");
    let stand_in = format!(
        "#ifndef __has_include\n#define __has_include(x) 0\n#endif\n\
         #define HAS_V __has_include(\"v.h\")\n#if HAS_V{choose}"
    );
    let popped = "#define H \"v.h\"\n#pragma push_macro(\"H\")\n#undef H\n#define H \"absent.h\"\n\
        #pragma pop_macro(\"H\")\n#include H";
    let twice = |name| format!("enum {{ ZERO,\n#include \"{name}\"\n#include \"{name}\"\nN }};");
    let (operator, by_macro) = (twice("operator.h"), twice("macro.h"));
    let samples = [
        ("no-break-space", "\u{a0}#include \"v.h\"", "V", 42),
        ("wide-space", "#\u{3000}include\u{2003}\"v.h\"", "V", 42),
        ("warning", "#warning move this to kernels/*.cl\n#include \"v.h\"", "V", 42),
        ("unused-question", has, "42", 42),
        ("used-question", &used, "V", 1),
        ("named-question", &named, "V", 2),
        ("stand-in", &stand_in, "V", 1),
        ("trigraph", "??=include \"v.h\"", "V", 42),
        ("trigraph-splice", "#define V 1\n// what??/\n#include \"v.h\"", "V", 1),
        ("own-file", "#include \"self.h\"", "V", 42),
        ("two-slashes", "#include <impl//t.h>", "V", 42),
        ("dot-slashes", "#include \".//v.h\"", "V", 42),
        ("popped", popped, "V", 42),
        ("hard-link", "enum { ZERO,\n#include \"once.h\"\n#include \"hard.h\"\nN };", "N", 2),
        ("once-operator", &operator, "N", 2),
        ("once-macro", &by_macro, "N", 2),
    ];
    let fixture = crate_of("text-forms", "", &samples);
    let kernels = fixture.root.join("kernels");
    fixture
        .write(
            "kernels/self.h",
            "#ifndef AGAIN\n#define AGAIN 2\n#include __FILE__\n#else\n#define V 42\n#endif",
        )
        .write("kernels/impl/t.h", "#define V 42")
        .write("kernels/once.h", "#pragma once\nONE,")
        .write("kernels/operator.h", "_Pragma(\"once\") ONE,")
        .write("kernels/macro.h", "#define ONCE _Pragma(\"once\")\nONCE\nONE,");
    fs::hard_link(kernels.join("once.h"), kernels.join("hard.h")).unwrap();
    fixture.build(&[]);
    assert_like_plain(&fixture, Oclgrind, "", &samples);
    assert_like_plain(&fixture, Intel, "", &samples[..1]);
}

#[test]
fn an_unpaired_conditional_hides_no_include_from_us() {
    let skipped =
        [("skipped", "#if 0\n#error old /*\n#if 1\n*/\n#endif\n#include \"v.h\"", "V", 42)];
    let fixture = crate_of("text-unpaired", "", &skipped);
    let hidden = [
        ("trigraph.cl", "\u{a0}#ifdef A\n??=include \"v.h\""),
        ("space.cl", "??=if 1\n\u{a0}#include \"v.h\""),
        ("warning.cl", "#warning old /*\n#include \"v.h\"\n#if 1\n*/"),
    ];
    fixture.build(&[]);
    assert_like_plain(&fixture, Oclgrind, "", &skipped);
    for (name, text) in hidden {
        fixture.kernel(name, text, "1");
        fixture.cargo("build", &[Pocl3]).fails().has(name).has("#if without #endif");
        fs::remove_file(fixture.root.join("kernels").join(name)).unwrap();
    }
}

#[test]
fn options_that_change_how_text_is_read() {
    let raw = "constant char text[] = R\"(\n#include \"v.h\"\n)\";";
    let cpp = [
        ("cpp-raw", raw, "sizeof text", 17),
        ("cpp-digits", "constant int n = 1'000; /*\n#include \"absent.h\"\n*/", "n", 1000),
    ];
    let strict = [
        ("strict-level", "#include \"level.h\"", "LEVEL + __INCLUDE_LEVEL__", 1),
        ("strict-system", "#include \"system.h\"", "f()", 1),
    ];
    let builtin = "#if __has_include(<opencl-c-base.h>)\n#define V 1\n#else\n#define V 2\n#endif";
    let own = [("question", builtin, "V", 1), ("header", "#include <opencl-c.h>", "42", 42)];
    let calls = r#".program("cpp-*", |p| p.option("-cl-std=CLC++"))
        .program("strict-*", |p| p.option("-Werror"))"#;
    let fixture = crate_of("text-options", calls, &[cpp, strict, own].concat());
    fixture.write("kernels/level.h", "enum { LEVEL = __INCLUDE_LEVEL__ };");
    fixture
        .write("kernels/system.h", "#pragma GCC system_header\nint f(void) { 1 == 2; return 1; }");
    fixture.kernel("strict-after.cl", "#include \"system.h\"\nvoid g(void) { 1 == 2; }", "1");
    fixture.build(&[]);
    assert_like_plain(&fixture, Intel, "-cl-std=CLC++", &cpp);
    assert_like_plain(&fixture, Intel, "-Werror", &strict);
    assert_like_plain(&fixture, Intel, "", &own);
    // The warnings come back after the header.
    fixture.executable().on(Intel, "run strict-after.cl").fails().has("kernels/strict-after.cl:2:");
}

#[test]
fn what_only_looks_like_a_guard_gives_the_right_value_or_an_error() {
    let tuned = |guard: &str| {
        format!(
            "#ifndef {guard}\n#define {guard}\n#define TILE 8\n#endif\n#ifndef TILE\n\
             #if __has_include(\"tuned.h\")\n#include \"tuned.h\"\n#else\n#define TILE 16\n#endif\n\
             #endif"
        )
    };
    let (by_define, by_compiler) = (tuned("USE_TUNED"), tuned("__clang__"));
    let (first, rest) = by_define.split_at(by_define.find("#ifndef TILE").unwrap());
    let in_header = format!("#include \"defaults.h\"\n{rest}");
    let samples = [
        ("by-define", &*by_define, "TILE", 8),
        ("in-header", &in_header, "TILE", 8),
        ("by-compiler", &by_compiler, "TILE", 32),
        ("by-standard", &tuned("MAXFLOAT"), "TILE", 32),
    ];
    let fixture = crate_of("text-guards", "", &samples);
    fixture.kernel("by-device.cl", &tuned("_OPENCL_BASE_H_"), "TILE");
    fixture.write("kernels/defaults.h", first).write("kernels/tuned.h", "#define TILE 32");
    fixture.build(&[]);
    assert_like_plain(&fixture, Oclgrind, "", &samples);
    let (app, cache) = (fixture.executable(), scratch());
    let run = "run by-define.cl in-header.cl --define=USE_TUNED=1 --cache-always";
    app.on(Oclgrind, run).cache(cache.path()).ok().times(2, "= 32 Source");
    app.on(Oclgrind, "run by-device.cl").fails().has("took this line for unreachable");

    // The header behind the guard is in the key of what used it.
    fixture.write("kernels/tuned.h", "#define TILE 64").build(&[]);
    fixture.executable().on(Oclgrind, run).cache(cache.path()).ok().times(2, "= 64 Source");
}

#[test]
fn a_run_time_define_changes_a_condition_that_asks_through_a_macro() {
    let asking = "#define HAS(x) __has_include(x)\n#if HAS(\"v.h\") && FAST\n#include \"v.h\"\n\
                  #else\n#include \"slow.h\"\n#endif";
    let fixture = crate_of("text-asking", r#".define("FAST", 1)"#, &[("a", asking, "V", 42)]);
    fixture.write("kernels/slow.h", "#define V 7");
    let app = fixture.ship(&[]);
    app.on(Oclgrind, "run").ok().has("= 42 ");
    app.on(Oclgrind, "run --define=FAST=0").ok().has("= 7 ");
}

#[test]
fn a_debugger_names_the_header_and_its_line() {
    let fixture = Fixture::new("text-debugger", "");
    fixture.write(
        "kernels/util.h",
        "// One.\n// Two.\nuint bad(global uint *out) {\n    out[99] = 1;\n    return 1;\n}",
    );
    fixture.kernel("a.cl", "\n#include \"util.h\"", "bad(out)");
    let app = fixture.ship(&[Oclgrind]);
    for way in ["source", "binary"] {
        let output = app.on(Oclgrind, "run").env("CLKERNEL_FORCE", way).ok();
        let place = output.text.lines().find(|line| line.contains("At line")).map(str::trim);
        assert_eq!(place, Some("At line 4 (column 13) of kernels/util.h:"), "{}", output.text);
    }
}

#[test]
fn pocls_debug_information_names_the_header_and_its_line() {
    let fixture = Fixture::new("text-dwarf", r#".option("-g")"#);
    fixture.write(
        "kernels/util.h",
        "// One.\n// Two.\nuint f(global uint *out) {\n    out[1] = out[0] / 3;\n    return 1;\n}",
    );
    fixture.kernel("a.cl", "\n#include \"util.h\"", "f(out)");
    let app = fixture.ship(&[Pocl3]);
    for way in ["source", "binary"] {
        let cache = scratch();
        app.on(Pocl3, "run").env("CLKERNEL_FORCE", way).env("POCL_CACHE_DIR", cache.path()).ok();
        let mut code = files_in(cache.path());
        code.retain(|file| file.extension().is_some_and(|it| it == "so"));
        let table = Run::new("objdump", &[]).arg("--dwarf=decodedline").args(code).ok().stdout;
        let is_the_write = |row: &str| row.split_whitespace().take(2).eq(["util.h", "4"]);
        assert!(table.lines().any(is_the_write), "{way}: {table}");
    }
}

#[test]
fn many_branches_and_guarded_headers_under_switches_build() {
    let arms: String = (0..3000).map(|n| format!("#elif defined A{n}\n#define X {n}\n")).collect();
    let blocks: String =
        (0..3000).map(|n| format!("#if A{n}\n#undef X\n#define X {n}\n#endif\n")).collect();
    let then = format!("#if X == 2999\n{INCLUDE}\n#endif");
    let (arms, blocks) = (format!("#if 0\n{arms}#endif\n{then}"), blocks + &then);
    let samples = [
        ("arms", &*arms, "V", 42),
        ("blocks", &blocks, "V", 42),
        ("ifdef", "#include \"ifdef/40.h\"", "V40 + V39", 79),
        ("if", "#include \"if/40.h\"", "V40 + V39", 79),
        ("device", "#include \"device/40.h\"", "V40 + V1", 41),
    ];
    let fixture = crate_of("text-growth", r#".define("A2999", 1).define("USE_39", 1)"#, &samples);
    for n in 0..=40usize {
        let under = |test: &dyn Fn(usize) -> String| -> String {
            let include = |k| format!("{}\n#include \"{k}.h\"\n#endif\n", test(k));
            (n.saturating_sub(3)..n)
                .map(include)
                .chain([format!("enum {{ V{n} = {n} }};\n")])
                .collect()
        };
        let guarded = |body| format!("#ifndef G{n}\n#define G{n}\n{body}#endif");
        let once = "#pragma once\n".to_owned();
        fixture
            .write(format!("kernels/ifdef/{n}.h"), guarded(under(&|k| format!("#ifdef USE_{k}"))))
            .write(format!("kernels/if/{n}.h"), once + &under(&|k| format!("#if USE_{k}")))
            .write(
                format!("kernels/device/{n}.h"),
                guarded(under(&|_| "#if __OPENCL_VERSION__ >= 110".into())),
            );
    }
    fixture.build(&[]);
    assert_like_plain(&fixture, Oclgrind, "-DA2999=1 -DUSE_39=1", &samples);
    let app = fixture.executable();
    app.on(Oclgrind, "run ifdef.cl if.cl --define=USE_38=1 --define=USE_36=1")
        .ok()
        .times(2, "= 79 ");
}
