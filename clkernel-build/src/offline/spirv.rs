//! SPIR-V: clang's unoptimised IR, translated. The driver then optimises it as it would source,
//! and supplies the same built-in functions.

use super::Toolchain;
use super::tools::{Clang, Workbench, missing};
use clkernel_core::model::target::Format;
use std::ffi::OsString;
use std::process::Command;

/// Every device that takes SPIR-V takes this version.
const VERSION: &str = "1.0";
/// What clang makes of `a * b + c`.
const MAY_FUSE: &str = "@llvm.fmuladd.";

pub fn find(clangs: &[Clang]) -> Result<Toolchain, String> {
    let found = clangs.iter().find_map(|clang| Some((clang, clang.companion("llvm-spirv")?)));
    let needs = || {
        missing(
            "clang and llvm-spirv of the same version",
            "clang-15 llvm-spirv-15",
            "clang spirv-llvm-translator-tools",
        )
    };
    let (clang, translator) = found.ok_or_else(needs)?;
    Ok(Toolchain::new(Format::SpirV, VERSION, clang, translator, Default::default()))
}

pub fn flags(toolchain: &Toolchain) -> Vec<OsString> {
    // The translators of these versions cannot read opaque pointers.
    let typed = if (15..=16).contains(&toolchain.clang.major) {
        &["-Xclang", "-no-opaque-pointers"][..]
    } else {
        &[]
    };
    ["-target", "spir64"].iter().chain(typed).map(OsString::from).collect()
}

/// Whether the code that `module` makes fuses multiplies and adds.
pub fn fuses(module: &str) -> bool {
    module.contains(MAY_FUSE)
}

pub fn make(bench: &Workbench<'_>, module: &str) -> Result<Vec<u8>, String> {
    // SPIR-V has no "fuse if that is faster". Its `mad` is rounded twice by PoCL, whose source
    // builds round once. So fuse outright, and offer the code only where source builds do too.
    bench.write("module.ll", module.replace(MAY_FUSE, "@llvm.fma.").as_bytes())?;
    let mut assemble = bench.toolchain.clang.command();
    assemble.args(flags(bench.toolchain)).args([
        "-Xclang",
        "-disable-llvm-passes",
        "-c",
        "-emit-llvm",
    ]);
    bench.step(assemble.args(["module.ll", "-o", "module.bc"]))?;
    let version = format!("--spirv-max-version={VERSION}");
    bench.step(Command::new(&bench.toolchain.finisher).args([
        &version,
        "module.bc",
        "-o",
        "module.spv",
    ]))?;
    bench.read("module.spv")
}
