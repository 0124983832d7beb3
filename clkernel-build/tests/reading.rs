//! What a build tells from a program's text. No driver and no cargo is needed.

use clkernel_build::prebuilt::changed_since;
use clkernel_build::reach::Usage;
use clkernel_core::lex::Dialect;
use clkernel_core::model::Header;
use clkernel_core::paste::{self, File, Files, OpenError, Walk};
use clkernel_core::program::REVISION;
use std::sync::Arc;

/// `main.cl`, and `h.h` as every header but `absent.h`.
struct TwoFiles([String; 2]);

impl Files for TwoFiles {
    fn find(&mut self, _: &str, header: &Header) -> Option<String> {
        (header.name != "absent.h").then(|| "h.h".into())
    }
    fn open(&mut self, name: &str) -> Result<Arc<File>, OpenError> {
        Ok(Arc::new(File::parse(self.0[usize::from(name == "h.h")].clone().into_bytes())))
    }
}

fn walk(main: &str, header: &str) -> Walk {
    let mut files = TwoFiles([format!("{main}\n"), format!("{header}\n")]);
    paste::walk(Dialect::C, &mut files, "", &["main.cl".into()]).unwrap()
}

#[test]
fn what_revision_1_misread_is_told_from_what_it_read_right() {
    let reason = |main: &str, header: &str| changed_since(&walk(main, header), 1);
    let twice = "#include \"h.h\"\n#include \"h.h\"";
    let misread = [
        ("#line 40\n#include \"h.h\"\n__LINE__", ""),
        ("__builtin_LINE()", ""),
        ("#define L __LINE__\n#if A\n#include \"h.h\"\n#elif L > 3\n#endif", ""),
        ("\u{a0}#include \"h.h\"", ""),
        ("??=include \"h.h\"", ""),
        ("// ??/\n#include \"h.h\"", ""),
        ("#warning a/*b\n#include \"h.h\"\n/**/", ""),
        (twice, "_Pragma(\"once\")"),
        (twice, "#define ONCE _Pragma(\"once\")\nONCE"),
        ("#define S(x) #x\n#define P(x) S(x)\n#include P(__OPENCL_VERSION__.h)", ""),
        ("#define H \"h.h\"\n_Pragma(\"pop_macro(\\\"H\\\")\")\n#include H", ""),
    ];
    let reasons: String = misread
        .iter()
        .map(|(main, header)| format!("{}\n", reason(main, header).unwrap_or(main)))
        .collect();
    expect_test::expect![[r#"
        an include undid the effect of #line
        line numbers and file names were those of the pasted text
        __LINE__ was wrong in an #elif
        a directive was overlooked, or text was taken for one
        a directive was overlooked, or text was taken for one
        a directive was overlooked, or text was taken for one
        a directive was overlooked, or text was taken for one
        _Pragma("once") was ignored
        _Pragma("once") was ignored
        a computed include overlooked a macro
        a computed include overlooked a macro
    "#]]
    .assert_eq(&reasons);
    let read_right = [
        ("#line 40\n#include \"h.h\"", ""),
        ("#include \"h.h\"\n#line 40\n__LINE__", "__FILE__ __INCLUDE_LEVEL__"),
        ("#if A\n#elif __LINE__\n#include \"h.h\"\n#endif", ""),
        ("// é, why??\n#include \"h.h\"\u{a0}\n#warning a/*b*/", "\u{a0}#define A"),
        ("#include \"h.h\"", "_Pragma(\"once\")"),
        (twice, "#pragma once\nLAST_OF_AN_ENUM"),
        (twice, "#ifndef G\n#define G\n_Pragma(\"once\")\n#endif"),
        ("#define H \"h.h\"\n#include H\n#if __has_include(\"absent.h\")\n#endif", ""),
    ];
    for (main, header) in read_right {
        assert_eq!(reason(main, header), None, "{main}");
    }
    assert_eq!(changed_since(&walk(misread[0].0, ""), REVISION), None);
}

#[test]
fn the_devices_macros_are_told_from_the_programs() {
    let found = |text: &str| {
        Usage::default().device_questions(&walk(text, "")).into_iter().collect::<Vec<_>>().join(" ")
    };
    let own = "#ifndef _OWN_H\n#define _OWN_H\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#if TILE > 1 || defined(FAST)\n\
        __kernel __attribute__((x)) void k() { barrier(CLK_LOCAL_MEM_FENCE); M_PI_F; __LINE__; __alignof__(int); } // cl_khr_fp16\n#endif\n#endif";
    assert_eq!(found(own), "");
    assert_eq!(
        found("#ifdef cl_khr_fp64\n#endif\n#if defined(__AVX2__)\n#endif"),
        "__AVX2__ cl_khr_fp64"
    );
    assert_eq!(
        found("#define NEW (POCL_DEVICE_ADDRESS_BITS > 1)\n#if NEW\n#endif"),
        "POCL_DEVICE_ADDRESS_BITS"
    );
    assert_eq!(
        found("#define V __OPENCL_C_VERSION__\nint v = V + __CUDA_ARCH__;"),
        "__CUDA_ARCH__ __OPENCL_C_VERSION__"
    );
}
