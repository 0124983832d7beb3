//! Includes, fragments, and files as people save them.

mod differential;
mod meaning;
mod trees;

use clkernel_tests::Driver::{self, *};
use clkernel_tests::{Fixture, suites};
use expect_test::expect;
use std::os::unix::fs::symlink;

#[test]
fn every_case_gives_42_on_every_driver_from_binary_and_from_source() {
    for driver in Driver::FIVE {
        let (fixture, programs) = suites::cases("headers-cases", "");
        fixture.build(&[driver]).lacks("warning");
        let (app, count) = (fixture.executable(), programs.len());
        drop(fixture);
        assert_eq!(app.on(driver, "list").ok().stdout.lines().collect::<Vec<_>>(), programs);
        app.on(driver, "run").ok().times(count, "= 42 Embedded").gave(0, count);
        app.on(driver, "run")
            .env("CLKERNEL_FORCE", "source")
            .ok()
            .times(count, "= 42 Source")
            .gave(count, 0);
    }
}

#[test]
fn the_device_decides_which_header_is_live() {
    let fixture = Fixture::new("headers-device", "");
    let choose = "#ifdef cl_khr_fp64\n#define IMPL \"wide.h\"\n#else\n#define IMPL \"narrow.h\"\n#endif\n#include IMPL";
    fixture
        .kernel("computed.cl", choose, "V")
        .write("kernels/wide.h", "#define V 64")
        .write("kernels/narrow.h", "#define V 32");
    fixture.kernel(
        "plain.cl",
        "#ifdef cl_khr_fp64\n#include \"wide.h\"\n#else\n#include <narrow.h>\n#endif",
        "V",
    );
    let app = fixture.ship(&[]);
    app.on(Oclgrind, "run").ok().times(2, "= 64 ");
    app.on(Rusticl, "run").ok().times(2, "= 32 ");
}

#[test]
fn a_computed_include_embeds_what_it_can_reach_and_no_stray_file() {
    let calls = r#".program("typed.cl", |p| p.define("TYPE", "one"))
        .program("whole.cl", |p| p.define("FILE", "\"impl/one.h\"").computed_header("other/three.h"))"#;
    let fixture = Fixture::new("headers-reach", calls);
    fixture.kernel("typed.cl", "#define S(x) #x\n#define P(x) S(x)\n#include P(impl/TYPE.h)", "V");
    fixture.kernel("whole.cl", "#include FILE", "V");
    fixture.kernel("branch.cl", "#if MODE == 2\n#include \"impl/two.h\"\n#else\n#define V 0\n#endif\n#if 0\n#include \"dead.h\"\n#endif", "V");
    for (path, value) in [("impl/one.h", 1), ("impl/two.h", 2), ("other/three.h", 3)] {
        fixture.write(format!("kernels/{path}"), format!("#define V {value}"));
    }
    for stray in [
        "impl/signing.key",
        "impl/.env",
        "impl/data.csv",
        "impl/.hidden.h",
        "other/four.h",
        "dead.h",
    ] {
        fixture.write(format!("kernels/{stray}"), "STRAY_SECRET");
    }
    let app = fixture.ship(&[Oclgrind]);
    assert!(!String::from_utf8_lossy(&app.bytes()).contains("STRAY_SECRET"));
    app.on(Oclgrind, "run typed.cl whole.cl").ok().times(2, "= 1 Embedded");
    app.on(Oclgrind, "run typed.cl --define=TYPE=two").ok().has("= 2 Source");
    app.on(Oclgrind, "run branch.cl --define=MODE=2").ok().has("= 2 Source");
    app.on(Oclgrind, "run whole.cl --define=FILE=\"other/three.h\"").ok().has("= 3 Source");
    app.on(Oclgrind, "run whole.cl --define=FILE=\"other/four.h\"")
        .fails()
        .reads(expect![[r#"
            2 errors generated.
            error: whole.cl: the source does not build on Oclgrind Simulator (Oclgrind 21.10): clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE (-11)
            error: header 'other/four.h' not found among the embedded files; name it with `.computed_header(..)` in build.rs, or give these defines as a variant
             --> kernels/whole.cl:1:1
              |
            1 | #include FILE
              | ^^^^^^^^^^^^^
            error: use of undeclared identifier 'V'
             --> kernels/whole.cl:2:44
              |
            2 | kernel void k(global uint *out) { out[0] = V; }
              |                                            ^
            note: no binary was used on Oclgrind Simulator: embedded binary is for other defines or options: it has [FILE="impl/one.h"], this load has [FILE="other/four.h"]; the cache is off
            kind=Build code=Some(-11) log=Some("input.cl:10:2: error: \"header 'other/four.h' not found among the embedded files; name it with `.computed_header(..)` in build.rs, or give these defines as a variant\"\n#error \"header 'other/four.h' not found among the embedded files; name it with `.computed_header(..)` in build.rs, or give these defines as a variant\"\n ^\ninput.cl:18:44: error: use of undeclared identifier 'V'\nkernel void k(global uint *out) { out[0] = V; }\n  ^")
        "#]]);
}

#[test]
fn errors_name_the_real_header_and_the_chain() {
    let fixture = Fixture::new("headers-errors", r#".include("vendor")"#);
    fixture.write(
        "kernels/inc/outer.h",
        "// one\n#ifdef NEVER\n#include \"long.h\"\n#endif\n#include <inner.h>\n",
    );
    fixture
        .write("kernels/inc/long.h", "\n".repeat(50))
        .write("vendor/inner.h", "\n\nint f(void) { return nope; }\n");
    let expected = [
        "--> vendor/inner.h:3:22",
        "3 | int f(void) { return nope; }",
        "= included from kernels/inc/outer.h:5",
        "= included from kernels/a.cl:2",
    ];
    // With `__LINE__` in the source, the text has `#line`, which only some drivers honour.
    for value in ["1", "__LINE__"] {
        fixture.kernel("a.cl", "\n#include \"inc/outer.h\"", value);
        let at_build_time = fixture.cargo("build", &[Pocl3, Oclgrind]).fails();
        fixture.build(&[]);
        let at_run_time = Driver::FIVE.map(|driver| fixture.executable().on(driver, "run").fails());
        for (output, line) in at_run_time
            .iter()
            .chain([&at_build_time])
            .flat_map(|output| expected.map(|line| (output, line)))
        {
            output.has(line);
        }
    }
    fixture.write("vendor/inner.h", "#include \"gone.h\"\n");
    let missing = "error: header 'gone.h' not found; looked in vendor, kernels";
    fixture.cargo("build", &[Pocl3]).fails().has(missing).has("--> vendor/inner.h:1:1");
    fixture.build(&[]).reads(expect![[r#"
        warning: headers-errors@0.1.0: error: header 'gone.h' not found; looked in vendor, kernels
        warning: headers-errors@0.1.0:  --> vendor/inner.h:1:1
        warning: headers-errors@0.1.0:   |
        warning: headers-errors@0.1.0: 1 | #include "gone.h"
        warning: headers-errors@0.1.0:   | ^^^^^^^^^^^^^^^^^
        warning: headers-errors@0.1.0:  = included from kernels/inc/outer.h:5
        warning: headers-errors@0.1.0:  = included from kernels/a.cl:2
        warning: headers-errors@0.1.0: a.cl cannot compile
    "#]]);
    fixture.executable().on(Intel, "run").fails().reads(expect![[r#"
        error: a.cl: the source does not build on [cpu] (Intel [version]): clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE (-11)
        error: header 'gone.h' not found; looked in vendor, kernels
         --> vendor/inner.h:1:1
          |
        1 | #include "gone.h"
          | ^^^^^^^^^^^^^^^^^
          = included from kernels/inc/outer.h:5
          = included from kernels/a.cl:2
        note: no binary was used on [cpu]: no binary is embedded; the cache is off
        kind=Build code=Some(-11) log=Some("Compilation started\nvendor/inner.h:1:2: error: \"header 'gone.h' not found; looked in vendor, kernels\"\n    1 | #error \"header 'gone.h' not found; looked in vendor, kernels\"\n      |  ^\nCompilation failed")
    "#]]);
}

#[test]
fn fragments_and_excluded_files_are_no_programs() {
    let fixture = Fixture::new("headers-fragments", r#".exclude("old").exclude("*_metal.cl")"#);
    fixture.write("kernels/macros.h", "#define KERNEL_FQ __kernel\n#define ENTRY KERNEL_FQ void\n");
    fixture.write(
        "kernels/by_macro.cl",
        "#include \"macros.h\"\nENTRY k(global uint *out) { *out = 42; }",
    );
    fixture.write("kernels/template.cl", "kernel void k(global T *out) { *out = 42; }");
    fixture.write("kernels/instance.cl", "#define T uint\n#include \"template.cl\"");
    fixture
        .write("kernels/both.cl", "#include \"by_macro.cl\"")
        .write("kernels/orphan.cl", "word unused(word x);");
    fixture
        .write("kernels/old/broken.cl", "kernel oops")
        .write("kernels/sub/a_metal.cl", "kernel oops");
    fixture
        .build(&[Oclgrind])
        .reads(expect![[r#"
            warning: headers-fragments@0.1.0: error: unknown type name 'word'
            warning: headers-fragments@0.1.0:  --> kernels/orphan.cl:1:1
            warning: headers-fragments@0.1.0:   |
            warning: headers-fragments@0.1.0: 1 | word unused(word x);
            warning: headers-fragments@0.1.0:   | ^^^^
            warning: headers-fragments@0.1.0:  = on every device: Oclgrind Simulator (Oclgrind 21.10)
            warning: headers-fragments@0.1.0: orphan.cl does not compile alone and it has no kernel, so it is taken for a fragment; `.exclude` it to say so
            warning: headers-fragments@0.1.0: error: unknown type name 'T'
            warning: headers-fragments@0.1.0:  --> kernels/template.cl:1:22
            warning: headers-fragments@0.1.0:   |
            warning: headers-fragments@0.1.0: 1 | kernel void k(global T *out) { *out = 42; }
            warning: headers-fragments@0.1.0:   |                      ^
            warning: headers-fragments@0.1.0:  = on every device: Oclgrind Simulator (Oclgrind 21.10)
            warning: headers-fragments@0.1.0: template.cl does not compile alone and instance.cl includes it, so it is taken for a fragment; `.exclude` it to say so
        "#]]);
    assert_eq!(
        fixture.executable().on(Oclgrind, "list").ok().stdout,
        "both.cl\nby_macro.cl\ninstance.cl\n"
    );
    fixture.executable().on(Oclgrind, "run").ok().times(3, "= 42 Embedded");
    fixture
        .write("src/main.rs", "fn main() { let _ = clkernel_runtime::program!(\"orphan.cl\"); }");
    fixture.cargo("build", &[Oclgrind]).fails().has("unknown type name 'word'");
}

#[test]
fn odd_names_encodings_links_and_litter_change_nothing() {
    let text = "#include \"v é.h\"\r\nkernel void k(global uint *out) { *out = V; } // é";
    for folder in ["my kernels", "x -DBAD", "fft-gpu/naïve \"日本\" 'q'"] {
        let fixture = Fixture::in_folder("headers-saved", folder, "");
        let utf16 = |bom: &str, bytes: fn(u16) -> [u8; 2]| {
            format!("{bom}{text}").encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
        };
        fixture
            .write("kernels/v é.h", "#pragma once\rconstant uint V = 42;\r")
            .write("kernels/UPPER.CL", text);
        fixture
            .write("kernels/le.cl", utf16("\u{feff}", u16::to_le_bytes))
            .write("kernels/be.cl", utf16("", u16::to_be_bytes));
        fixture
            .write("kernels/a \"b\" e\u{301}.cl", text)
            .write("kernels/line\ncargo:warning=x.cl", text);
        fixture
            .write("kernels/twice.cl", format!("#include \"alias.h\"\n{text}"))
            .write("elsewhere/real.cl", text);
        for litter in
            ["a.cl~", "#a.cl#", ".a.cl.swp", "._a.cl", "a.cl.bak", "a.cl.orig", ".git/x.cl"]
        {
            fixture.write(format!("kernels/{litter}"), b"\0 not source");
        }
        let links = [
            ("v é.h", "alias.h"),
            ("../elsewhere/real.cl", "linked.cl"),
            (".", "loop"),
            ("..", "up"),
            ("me@host.1", ".#a.cl"),
            ("self", "self"),
        ];
        for (target, link) in links {
            symlink(target, fixture.root.join("kernels").join(link)).unwrap();
        }
        let named = "probe::run(clkernel_runtime::program!(\"a \\\"b\\\" e\u{301}.cl\"));";
        fixture.edit("src/main.rs", "probe::main", &format!("{named} probe::main"));
        let driver = if folder == "my kernels" { Pocl3 } else { Oclgrind };
        fixture.build(&[driver]).lacks("warning: headers-saved");
        fixture.executable().on(driver, "run").ok().times(8, "= 42 Embedded");
        fixture
            .executable()
            .on(Oclgrind, "run")
            .env("CLKERNEL_FORCE", "source")
            .ok()
            .times(8, "= 42 Source");
    }
}

#[test]
fn two_megabytes_of_awkward_text_survive() {
    let fixture = Fixture::new("headers-large", "");
    let line = r###""\"# \\ r#\"{}\" \"##\t""###;
    let text = format!("{line}\n").repeat(2_000_000 / line.len());
    fixture.kernel(
        "a.cl",
        &format!("constant char text[] =\n{text};"),
        "sizeof text + text[sizeof text - 3]",
    );
    let expected = 2_000_000 / line.len() * "\"# \\ r#\"{}\" \"##\t".len() + 1 + usize::from(b'#');
    let app = fixture.ship(&[]);
    app.on(Pocl3, "run").ok().has(&format!("= {expected} Source"));
}

#[test]
fn input_past_the_limits_is_refused_by_name() {
    let fixture = Fixture::new("headers-limits", "");
    let refused = |message: &str| {
        fixture.cargo("check", &[]).fails().has(message).has("kernels/");
    };
    fixture.kernel("a.cl", "#include \"h.h\"", "42");
    fixture.write("kernels/h.h", "#include \"h.h\"");
    refused("includes nest more than 200 deep");
    fixture.write("kernels/h.h", "#ifdef A\n#include \"h.h\"\n#include \"h.h\"\n#endif");
    refused("grows past 64 MiB or 50000 includes");
    fixture
        .write("kernels/h.h", "#include \"big.h\"\n".repeat(100))
        .write("kernels/big.h", vec![b' '; 1 << 20]);
    refused("grows past 64 MiB");
    fixture
        .write("kernels/h.h", "#ifdef A\n".repeat(5000) + "#define B\n" + &"#endif\n".repeat(5000));
    refused("nest more than 600 deep");
    std::fs::File::create(fixture.root.join("kernels/h.h")).unwrap().set_len(1 << 40).unwrap();
    refused("larger than the limit of 16 MiB");
    fixture.write("kernels/h.h", "int a;\nint\0b;");
    refused("line 2 has a NUL byte");
    std::fs::remove_file(fixture.root.join("kernels/h.h")).unwrap();
    symlink("/dev/zero", fixture.root.join("kernels/h.h")).unwrap();
    refused("not a plain file");
}
