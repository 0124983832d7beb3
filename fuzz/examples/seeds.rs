//! Writes each target's first inputs into its folder below the one given.

use clkernel_core::drivers::pocl::binary::Binary;
use clkernel_core::format::{self, Kind, seal};
use clkernel_core::program::Generated;
// The instrumented code calls into libFuzzer.
use libfuzzer_sys as _;
use std::path::{Path, PathBuf};
use std::{fs, io};

const LOGS: [&str; 3] = [
    "error: 0.h:2:5 <Spelling=x.cl:1:1>: oops\nDevice failed",
    "<kernel>:9:5: error: \"a \\\"b\\\"\"\n ^\nopencl-c.h:9:1: note: candidate",
    "./1.h:2:2: warning: w\n0.h:40:1: fatal error: oops\ny:7:1: error: e",
];
const SOURCES: [&str; 3] = [
    "#define H(x, ...) __has_include(#x) __VA_OPT__(+ 1)\n#if H(1) || 'a'\n#include <1>\n\
     #elif __LINE__ << 2u\n#line 4 \"f\"\n#endif\nkernel\0_Pragma(\"once\")\n??=include __FILE__",
    "#define N \"1\"\n#pragma push_macro(\"N\")\n#undef N\n#pragma pop_macro(\"N\")\n#include N\n\
     R\"x(\n)x\" 1'0\0#ifndef G\n#define G\n#pragma GCC system_header\n#warning /*\n#endif",
    "#define O(a) _Pragma(#a)\n\u{a0}#ifdef A\n#include \"1\"\n#else\n#endif\0O(once)\n__INCLUDE_LEVEL__",
];

fn files_in(folder: &str) -> Vec<Vec<u8>> {
    let found = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
    found.into_iter().flatten().filter_map(|file| fs::read(file.path()).ok()).collect()
}

fn main() -> io::Result<()> {
    let top = PathBuf::from(std::env::args_os().nth(1).expect("give a folder"));
    let write = |target: &str, inputs: Vec<Vec<u8>>| {
        fs::create_dir_all(top.join(target))?;
        let path = |index: usize| top.join(format!("{target}/seed-{index}"));
        inputs.iter().enumerate().try_for_each(|(index, input)| fs::write(path(index), input))
    };
    let released = [
        files_in("../tests/stored/format-v1/prebuilt"),
        files_in("../tests/stored/misread/prebuilt"),
    ];
    let released = released.concat();
    let (mut entries, mut binaries) = (released.clone(), Vec::new());
    for mut entry in released.iter().flat_map(|bytes| format::open_entry(bytes)) {
        for code in &mut entry.codes {
            // Small inputs spend the time on the structure.
            if let Ok(mut binary) = Binary::parse(&code.bytes) {
                let kernels = binary.kernels.iter_mut().map(|kernel| &mut kernel.files);
                for file in binary.root.iter_mut().chain(kernels).flatten() {
                    file.bytes.to_mut().truncate(8);
                }
                binaries.push(binary.to_bytes());
            }
            code.bytes.to_mut().truncate(16);
        }
        entries.push(format::seal_entry(&entry));
    }
    let program = Generated::new("a.cl", SOURCES[0].split('\0').next().unwrap()).unwrap();
    let mut records: Vec<Vec<u8>> = program.records.into();
    records.extend([program.manifest, seal(format::LATEST, Kind::Layout, &[0; 16])]);
    records.extend(entries.last().cloned());
    write("executables", vec![records.join(&b"code"[..])])?;
    write("records", [entries, records].concat())?;
    write(
        "bindings",
        [files_in("../tests/topics/bindings/app/kernels"), files_in("../tests/kernels")].concat(),
    )?;
    write("pocl", binaries)?;
    write("logs", LOGS.map(Vec::from).into())?;
    write("includes", [files_in("../tests/cases"), SOURCES.map(Vec::from).into()].concat())
}
