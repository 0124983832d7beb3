//! A linked code object for one AMD architecture, with the device libraries that AMD's own
//! driver compiles against. Experimental: its structure is checked, but it has not been run.

use super::Toolchain;
use super::tools::{Clang, Workbench, missing};
use crate::cargo::Cargo;
use clkernel_core::model::signature::Signature;
use clkernel_core::model::target::Format;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

pub fn find(clangs: &[Clang], cargo: &mut Cargo, architecture: &str) -> Result<Toolchain, String> {
    let multiarch = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
    let roots = cargo.env("ROCM_PATH").into_iter().chain([
        multiarch,
        "/usr/lib64".into(),
        "/usr/lib".into(),
        "/opt/rocm".into(),
    ]);
    let library = roots
        .map(|root| PathBuf::from(root).join("amdgcn/bitcode"))
        .find(|folder| folder.join("ocml.bc").is_file());
    let linker = clangs.iter().find_map(|clang| Some((clang, clang.companion("ld.lld")?)));
    let needs = || {
        missing(
            "clang, lld and ROCm's device libraries",
            "clang-15 lld-15 rocm-device-libs",
            "clang lld rocm-device-libs",
        )
    };
    let ((clang, linker), library) = linker.zip(library).ok_or_else(needs)?;
    Ok(Toolchain::new(Format::AmdElf, architecture, clang, linker, library))
}

pub fn flags(toolchain: &Toolchain) -> Vec<OsString> {
    let mut library = OsString::from("--rocm-device-lib-path=");
    library.push(&toolchain.library);
    vec![
        "-target".into(),
        "amdgcn-amd-amdhsa".into(),
        format!("-mcpu={}", toolchain.level).into(),
        library,
    ]
}

pub fn make(bench: &Workbench<'_>, kernels: &[Signature]) -> Result<Vec<u8>, String> {
    bench.step(bench.clang(&flags(bench.toolchain)).args(["-c", "-o", "module.o"]))?;
    // The driver refuses an object that is not linked.
    bench.step(Command::new(&bench.toolchain.finisher).args([
        "-shared",
        "--no-undefined",
        "module.o",
        "-o",
        "module.so",
    ]))?;
    let elf = bench.read("module.so")?;
    check(&elf, kernels)?;
    Ok(elf)
}

/// A 64-bit shared object for AMD's HSA runtime, with metadata and each kernel's descriptor.
fn check(elf: &[u8], kernels: &[Signature]) -> Result<(), String> {
    const HSA_ABI: u8 = 64;
    const SHARED_OBJECT_FOR_AMDGPU: [u8; 4] = [3, 0, 224, 0];
    let is_right = elf.starts_with(b"\x7fELF\x02")
        && elf.get(7) == Some(&HSA_ABI)
        && elf.get(16..20) == Some(&SHARED_OBJECT_FOR_AMDGPU);
    if !is_right {
        return Err("the linker's output is no AMD code object".into());
    }
    let text = String::from_utf8_lossy(elf);
    let mut needed = kernels
        .iter()
        .map(|kernel| format!("{}.kd\0", kernel.name))
        .chain(["amdhsa.kernels".to_owned()]);
    needed.find(|name| !text.contains(name)).map_or(Ok(()), |name| {
        Err(format!("the code object lacks {}", name.trim_end_matches('\0')))
    })
}
