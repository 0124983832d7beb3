//! PTX from clang and libclc, and machine code from NVIDIA's assembler.

use crate::drivers::nvidia::{EMPTY_KERNEL, ptxas_places};
use crate::offline::backend::{Backend, Compiled, Input};
use crate::offline::clang::{self, Clang};
use crate::offline::ir::Module;
use crate::offline::left_out::LeftOutReason;
use crate::offline::rules;
use crate::offline::tools::{Finder, Needs};
use crate::offline::workbench::{Stop, ToolError};
use crate::workers;
use clkernel_core::builtins;
use clkernel_core::digest::Digest;
use clkernel_core::drivers::nvidia;
use clkernel_core::model::{Family, Format, Signature};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const NEEDS: Needs = clang::needs(
    "clang and libclc (CLKERNEL_LIBCLC names its folder)",
    "clang-15 libclc-15",
    "clang libclc",
);
const NEEDS_PTXAS: Needs = Needs::Tool {
    tool: "NVIDIA's assembler",
    origin: "NVIDIA's driver, and as ptxas with the CUDA toolkit or conda-forge's cuda-nvcc-tools",
};
const SAMPLE_TIMEOUT: Duration = Duration::from_secs(60);
const OLDEST_CAPABILITY: u32 = 52;
const LIBCLC: &str = "nvptx64--nvidiacl.bc";
/// The work-item functions as NVIDIA's driver means them.
const PRELUDE: &str = include_str!("nvidia_prelude.h");

pub struct Ptx {
    clang: Clang,
    libclc: PathBuf,
}

pub struct Cubin {
    ptx: Ptx,
    capability: u32,
    /// What the assembler makes of an empty kernel, which names its release.
    sample: Digest,
}

impl Ptx {
    pub fn find(finder: &mut Finder<'_>) -> Result<Self, Needs> {
        let (named, mut found) = (finder.variable("CLKERNEL_LIBCLC"), Vec::new());
        Clang::find(finder, |finder, clang| {
            let shared = ["/usr/lib/clc", "/usr/lib64/clc", "/usr/share/clc"].map(PathBuf::from);
            let usual =
                clang.prefix().map(|prefix| prefix.join("share/clc")).into_iter().chain(shared);
            let folders = named.clone().map_or_else(|| usual.collect(), |folder| vec![folder]);
            let libclc = folders.iter().find_map(|folder| finder.file(folder.join(LIBCLC)));
            found.extend(libclc.map(|libclc| Self { clang, libclc }));
            None::<()>
        });
        // A clang reads the bitcode of earlier versions only, so the latest is the best bet.
        found.into_iter().max_by_key(|it| it.clang.major).ok_or(NEEDS)
    }

    fn command(&self, input: Input<'_>) -> Command {
        // With libclc's own triple, `nvptx64--nvidiacl`, the PTX builds and then fails at launch.
        let flags = ["-target", "nvptx64-nvidia-nvcl", &format!("-march=sm_{OLDEST_CAPABILITY}")];
        self.clang.on_source(&flags, input.options)
    }

    /// Makes PTX, and has `finish` turn it into the entry's code.
    fn compile_to(
        &self,
        input: Input<'_>,
        finish: impl FnOnce(String) -> Result<(Family, Vec<u8>), Stop>,
    ) -> Result<Compiled, Stop> {
        let linked = |form: &[&str]| {
            let mut command = self.command(input);
            command
                .args(["-Wno-linker-warnings", "-include", "prelude.h", "-o", "linked"])
                .args(form);
            command.args(["-Xclang", "-mlink-builtin-bitcode", "-Xclang"]).arg(&self.libclc);
            input.bench.step(&mut command)?;
            input.bench.read_text("linked")
        };
        rules::with_clang(
            input,
            || self.command(input),
            |module, _, kernels| {
                check(module, kernels)?;
                input.bench.write("prelude.h", PRELUDE)?;
                // clang writes PTX with a missing function in it as if nothing were wrong.
                let text = linked(&["-S", "-emit-llvm"])?;
                if let Some(name) =
                    Module::parse(&text).externals().find(|it| !it.starts_with("llvm."))
                {
                    return Err(LeftOutReason::LibclcLacks(name.to_owned()).into());
                }
                finish(with_required_sizes(linked(&["-S"])?, kernels)?)
            },
        )
    }
}

impl Backend for Ptx {
    fn family(&self) -> Family {
        Family::new(Format::Ptx, &format!("sm_{OLDEST_CAPABILITY}"))
    }

    fn files(&self) -> Vec<&Path> {
        vec![&self.clang.path, &self.libclc]
    }

    fn compile(&self, input: Input<'_>) -> Result<Compiled, Stop> {
        self.compile_to(input, |ptx| Ok((self.family(), (ptx + "\0").into_bytes())))
    }
}

impl Cubin {
    pub fn find(finder: &mut Finder<'_>, architecture: &str) -> Result<Self, Needs> {
        let ptx = Ptx::find(finder)?;
        let capability = nvidia::capability(architecture).unwrap_or_default();
        // The worker finds the assembler. This has the script rerun when that may change.
        finder.variable("CUDA_PATH");
        finder.variable("LD_LIBRARY_PATH");
        ptxas_places().find_map(|name| finder.executable(name));
        // An assembler that does not know the architecture says so for each program.
        let sample = workers::assemble(EMPTY_KERNEL, capability, SAMPLE_TIMEOUT);
        let sample = sample.unwrap_or(Some(Vec::new())).ok_or(NEEDS_PTXAS)?;
        Ok(Self { ptx, capability, sample: Digest::of_bytes(&[&sample]) })
    }
}

impl Backend for Cubin {
    fn family(&self) -> Family {
        Family::new(Format::Cubin, &format!("sm_{}", self.capability))
    }

    fn files(&self) -> Vec<&Path> {
        self.ptx.files()
    }

    fn release(&self) -> String {
        self.sample.to_string()
    }

    fn compile(&self, input: Input<'_>) -> Result<Compiled, Stop> {
        self.ptx.compile_to(input, |ptx| {
            let cubin = workers::assemble(ptx.as_bytes(), self.capability, input.bench.timeout);
            let cubin =
                cubin.map_err(ToolError::from)?.ok_or(ToolError::NoOutput("machine code"))?;
            Ok((self.family(), cubin))
        })
    }
}

/// NVIDIA's compiler and library are not clang's, so only what OpenCL fixes to the bit is safe.
fn check(module: &Module<'_>, kernels: &[Signature]) -> Result<(), LeftOutReason> {
    if module.multiplies_and_adds() {
        return Err(LeftOutReason::NvidiaFusing);
    }
    if module.instructions().any(|it| it.opcode == "fdiv" && !it.rest.contains("double")) {
        return Err(LeftOutReason::NvidiaDivision);
    }
    if let Some(name) = module.externals().find(|name| !builtins::is_exact(name)) {
        return Err(LeftOutReason::LibclcDiffers(name.to_owned()));
    }
    let mut types = kernels.iter().flat_map(|kernel| &kernel.arguments).map(|it| &it.type_name);
    types
        .find(|name| name.starts_with("image") && name.ends_with("_t") || *name == "sampler_t")
        .map_or(Ok(()), |name| Err(LeftOutReason::LibclcLacks(name.clone())))
}

/// clang drops `reqd_work_group_size` for this target, and the driver reads it from `.reqntid`.
fn with_required_sizes(mut ptx: String, kernels: &[Signature]) -> Result<String, ToolError> {
    for kernel in kernels {
        let Some([x, y, z]) = kernel.required_work_group_size else { continue };
        let start = ptx.find(&format!(".entry {}(", kernel.name));
        let head = start.and_then(|start| Some(start..start + ptx[start..].find('{')?));
        let head = head.ok_or_else(|| ToolError::Lacks(format!("the kernel `{}`", kernel.name)))?;
        if !ptx[head.clone()].contains(".reqntid") {
            ptx.insert_str(head.end, &format!(".reqntid {x}, {y}, {z}\n"));
        }
    }
    Ok(ptx)
}
