//! A linked code object for one AMD architecture, with the device libraries that AMD's own
//! driver compiles against. Experimental: its structure is checked, but it has not been run.

use crate::offline::assurance;
use crate::offline::backend::{Backend, Input, Output};
use crate::offline::clang::{self, Clang};
use crate::offline::tools::{Finder, Needs};
use crate::offline::workbench::{Stop, ToolError};
use clkernel_core::model::signature::Signature;
use clkernel_core::model::target::{Family, Format};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

const NEEDS: Needs = clang::needs(
    "clang, lld and ROCm's device libraries",
    "clang-15 lld-15 rocm-device-libs",
    "clang lld rocm-device-libs",
);

pub struct Amd {
    architecture: String,
    clang: Clang,
    linker: PathBuf,
    /// One of the device libraries. The others lie beside it.
    library: PathBuf,
}

pub fn is_architecture(name: &str) -> bool {
    let is_number = |rest: &str| !rest.is_empty() && rest.bytes().all(|b| b.is_ascii_hexdigit());
    name.strip_prefix("gfx").is_some_and(is_number)
}

impl Amd {
    pub fn find(finder: &mut Finder<'_>, architecture: &str) -> Result<Self, Needs> {
        let multiarch = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
        let usual = [&multiarch, "/usr/lib64", "/usr/lib", "/opt/rocm"].map(PathBuf::from);
        let mut roots = finder.variable("ROCM_PATH").into_iter().chain(usual);
        let library = roots.find_map(|root| finder.file(root.join("amdgcn/bitcode/ocml.bc")));
        let found = Clang::find(finder, |finder, clang| {
            let (linker, library) = (clang.companion(finder, "ld.lld")?, library.clone()?);
            Some(Self { architecture: architecture.to_owned(), clang, linker, library })
        });
        found.ok_or(NEEDS)
    }

    fn command(&self, input: Input<'_>) -> Command {
        let mut libraries = OsString::from("--rocm-device-lib-path=");
        libraries.push(self.library.with_file_name(""));
        let processor = format!("-mcpu={}", self.architecture);
        let flags = ["-target".into(), "amdgcn-amd-amdhsa".into(), processor.into(), libraries];
        self.clang.on_source(&flags, input.options)
    }
}

impl Backend for Amd {
    fn family(&self) -> Family {
        Family::Machine { format: Format::AmdElf, architecture: self.architecture.clone() }
    }

    fn files(&self) -> Vec<&Path> {
        vec![&self.clang.path, &self.linker, &self.library]
    }

    fn compile(&self, input: Input<'_>) -> Result<Output, Stop> {
        // clang links the device libraries in at once, and the rules are for the program alone.
        let alone = || {
            let mut command = self.command(input);
            command.arg("-nogpulib");
            command
        };
        assurance::with_clang(input, alone, |_, _, kernels| {
            let bench = input.bench;
            bench.step(self.command(input).args(["-c", "-o", "module.o"]))?;
            // The driver refuses an object that is not linked.
            let link = ["-shared", "--no-undefined", "module.o", "-o", "module.so"];
            bench.step(Command::new(&self.linker).args(link))?;
            let elf = bench.read("module.so")?;
            check(&elf, kernels)?;
            Ok((self.family(), elf))
        })
    }
}

/// A 64-bit shared object for AMD's HSA runtime, with metadata and each kernel's descriptor.
fn check(elf: &[u8], kernels: &[Signature]) -> Result<(), ToolError> {
    const HSA_ABI: u8 = 64;
    const SHARED_OBJECT_FOR_AMDGPU: [u8; 4] = [3, 0, 224, 0];
    let is_right = elf.starts_with(b"\x7fELF\x02")
        && elf.get(7) == Some(&HSA_ABI)
        && elf.get(16..20) == Some(&SHARED_OBJECT_FOR_AMDGPU);
    if !is_right {
        return Err(ToolError::Lacks("the header of an AMD code object".into()));
    }
    let text = String::from_utf8_lossy(elf);
    let descriptors = kernels.iter().map(|kernel| format!("{}.kd\0", kernel.name));
    match descriptors.chain(["amdhsa.kernels".to_owned()]).find(|name| !text.contains(name)) {
        Some(name) => Err(ToolError::Lacks(name.trim_end_matches('\0').to_owned())),
        None => Ok(()),
    }
}
