//! PTX from clang and libclc, and machine code from `ptxas`.

use super::tools::{Clang, Workbench, missing, on_path};
use super::{Toolchain, ir};
use crate::cargo::Cargo;
use clkernel_core::model::signature::Signature;
use clkernel_core::model::target::Format;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

const OLDEST: &str = "sm_52";
const LIBCLC: &str = "nvptx64--nvidiacl.bc";
/// The work-item functions as NVIDIA's driver means them.
const PRELUDE: &str = include_str!("nvidia_prelude.h");

/// The tools for PTX, or for machine code of `architecture`.
pub fn find(
    clangs: &[Clang],
    cargo: &mut Cargo,
    architecture: Option<&str>,
) -> Result<Toolchain, String> {
    let named = cargo.env("CLKERNEL_LIBCLC").map(PathBuf::from);
    let library = |clang: &Clang| {
        let usual = [
            clang.prefix().join("share/clc"),
            "/usr/lib/clc".into(),
            "/usr/lib64/clc".into(),
            "/usr/share/clc".into(),
        ];
        let folders = named.clone().map_or(usual.to_vec(), |folder| vec![folder]);
        folders.into_iter().map(|folder| folder.join(LIBCLC)).find(|file| file.is_file())
    };
    // A clang reads the bitcode of older versions only, so the newest is the best bet.
    let found = clangs
        .iter()
        .filter_map(|clang| Some((clang, library(clang)?)))
        .max_by_key(|(clang, _)| clang.major);
    let needs = || {
        missing(
            "clang and libclc (CLKERNEL_LIBCLC names its folder)",
            "clang-15 libclc-15",
            "clang libclc",
        )
    };
    let (clang, library) = found.ok_or_else(needs)?;
    let Some(architecture) = architecture else {
        return Ok(Toolchain::new(Format::Ptx, OLDEST, clang, PathBuf::new(), library));
    };
    let toolkits = [cargo.env("CUDA_PATH"), Some("/usr/local/cuda".into())].into_iter().flatten();
    let ptxas = on_path("ptxas").or_else(|| {
        toolkits.filter_map(|toolkit| on_path(Path::new(&toolkit).join("bin/ptxas"))).next()
    });
    let ptxas = ptxas.ok_or("ptxas is not installed; it comes with NVIDIA's CUDA toolkit, and with conda-forge's cuda-nvcc-tools")?;
    Ok(Toolchain::new(Format::Cubin, architecture, clang, ptxas, library))
}

pub fn flags() -> Vec<OsString> {
    // With libclc's own triple, `nvptx64--nvidiacl`, the PTX builds and then fails at launch.
    ["-target", "nvptx64-nvidia-nvcl", &format!("-march={OLDEST}")].map(OsString::from).to_vec()
}

pub fn make(bench: &Workbench<'_>, kernels: &[Signature]) -> Result<Vec<u8>, String> {
    let toolchain = bench.toolchain;
    bench.write("prelude.h", PRELUDE.as_bytes())?;
    let compile = |output: &[&str]| {
        let mut clang = bench.clang(&flags());
        clang
            .args(["-Wno-linker-warnings", "-include", "prelude.h", "-S", "-o", "clang.out"])
            .args(output);
        bench.step(
            clang.args(["-Xclang", "-mlink-builtin-bitcode", "-Xclang"]).arg(&toolchain.library),
        )?;
        bench.read("clang.out").map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    };
    // clang writes PTX with a missing function in it as if nothing were wrong.
    if let Some(name) =
        ir::externals(&compile(&["-emit-llvm"])?).find(|name| !name.starts_with("llvm."))
    {
        return Err(format!("libclc lacks `{name}`"));
    }
    let ptx = with_required_sizes(&compile(&[])?, kernels)?;
    if toolchain.format == Format::Ptx {
        return Ok((ptx + "\0").into_bytes());
    }
    bench.write("module.ptx", ptx.as_bytes())?;
    let architecture = format!("-arch={}", toolchain.level);
    bench.step(Command::new(&toolchain.finisher).args([
        &architecture,
        "module.ptx",
        "-o",
        "module.cubin",
    ]))?;
    bench.read("module.cubin")
}

/// clang drops `reqd_work_group_size` for this target, and the driver reads it from `.reqntid`.
fn with_required_sizes(ptx: &str, kernels: &[Signature]) -> Result<String, String> {
    let mut ptx = ptx.to_owned();
    for kernel in kernels {
        let Some([x, y, z]) = kernel.required_work_group_size else { continue };
        let start = ptx.find(&format!(".entry {}(", kernel.name));
        let head = start.and_then(|start| Some(start..start + ptx[start..].find('{')?));
        let head =
            head.ok_or_else(|| format!("the kernel `{}` is missing from the PTX", kernel.name))?;
        if !ptx[head.clone()].contains(".reqntid") {
            ptx.insert_str(head.end, &format!(".reqntid {x}, {y}, {z}\n"));
        }
    }
    Ok(ptx)
}
