//! Drivers' build logs.

#![no_main]

use clkernel_core::diagnostic::Severity;
use clkernel_core::lex::Dialect;
use clkernel_core::paste::{self, Unit, read_log};
use clkernel_fuzz::Tree;
use std::sync::LazyLock;

static UNIT: LazyLock<Unit> = LazyLock::new(|| {
    let files = "one\n#include \"1\"\n#line 40\n#include \"1\"\n#line 7 \"y\"\nlast\0two\n\té bad;";
    let walk = paste::walk(Dialect::C, &mut Tree::new(files.as_bytes()), "", &Tree::roots());
    paste::render(&walk.unwrap())
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let diagnostics = read_log(&String::from_utf8_lossy(data), &UNIT, true);
    assert!(diagnostics.iter().any(|it| it.severity == Severity::Error));
    diagnostics.iter().for_each(|it| drop(it.to_string()));
});
