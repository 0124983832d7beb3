//! SPIR-V: clang's unoptimised IR, translated. The driver then optimises it as it would source,
//! and supplies the same built-in functions.
//!
//! How a driver rounds from SPIR-V depends on its release and on the processor, so only programs
//! with no floating-point arithmetic get a module.

use crate::offline::backend::{Backend, Compiled, Input};
use crate::offline::clang::{self, Clang};
use crate::offline::ir::{Module, TWIN, demangle};
use crate::offline::left_out::LeftOutReason;
use crate::offline::rules;
use crate::offline::tools::{Finder, Needs};
use crate::offline::workbench::{Stop, Workbench};
use clkernel_core::builtins;
use clkernel_core::device_macros::is_listed;
use clkernel_core::model::{Family, Format};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;

const NEEDS: Needs = clang::needs(
    "clang and llvm-spirv of the same version",
    "clang-15 llvm-spirv-15",
    "clang spirv-llvm-translator-tools",
);

/// The instructions that move values, compute with integers, or choose what runs next.
const INSTRUCTIONS: &str = "add addrspacecast alloca and ashr bitcast br call extractelement \
    getelementptr icmp insertelement inttoptr load lshr mul or phi ptrtoint ret sdiv select sext shl \
    shufflevector srem store sub switch trunc udiv unreachable urem xor zext";
/// SPIR-V has vectors of three in the place of these functions, and reads past their end.
const BY_DIMENSION: &str = "get_global_id get_local_id get_group_id get_global_offset \
    get_global_size get_local_size get_num_groups";

pub struct SpirV {
    clang: Clang,
    translator: PathBuf,
}

impl SpirV {
    pub fn find(finder: &mut Finder<'_>) -> Result<Self, Needs> {
        let found = Clang::find(finder, |finder, clang| {
            Some(Self { translator: clang.companion(finder, "llvm-spirv")?, clang })
        });
        found.ok_or(NEEDS)
    }

    fn flags(&self) -> &'static [&'static str] {
        // The translators of these versions cannot read opaque pointers.
        if (15..=16).contains(&self.clang.major) {
            &["-target", "spir64", "-Xclang", "-no-opaque-pointers"]
        } else {
            &["-target", "spir64"]
        }
    }

    fn translate(&self, bench: &Workbench, module: &str) -> Result<Vec<u8>, Stop> {
        bench.write("module.ll", module)?;
        let mut assemble = self.clang.command();
        assemble.args(self.flags()).args(["-Xclang", "-disable-llvm-passes", "-c", "-emit-llvm"]);
        bench.step(assemble.args(["module.ll", "-o", "module.bc"]))?;
        let arguments = ["--spirv-max-version=1.0", "module.bc", "-o", "module.spv"];
        let finished = bench.run(Command::new(&self.translator).args(arguments))?;
        if finished.code != Some(0) {
            return Err(LeftOutReason::Untranslatable(finished.complaint()).into());
        }
        Ok(bench.read("module.spv")?)
    }
}

impl Backend for SpirV {
    fn family(&self) -> Family {
        Family::new(Format::SpirV, "1.0")
    }

    fn files(&self) -> Vec<&Path> {
        vec![&self.clang.path, &self.translator]
    }

    fn compile(&self, input: Input<'_>) -> Result<Compiled, Stop> {
        // The translator drops the body of a function that is only `inline`, by C99's rules.
        let flags = [self.flags(), &["-fgnu89-inline"]].concat();
        let command = || self.clang.on_source(&flags, input.options);
        rules::with_clang(input, command, |module, source, _| {
            // A device without `double` reads `0.1` as a `float`.
            if source.has_double_constants {
                return Err(LeftOutReason::FloatingPoint.into());
            }
            check_instructions(module)?;
            check_definitions(module)?;
            Ok((Family::new(Format::SpirV, "1.0"), self.translate(input.bench, module.text)?))
        })
    }
}

/// Whatever is not named here is in doubt.
fn check_instructions(module: &Module<'_>) -> Result<(), LeftOutReason> {
    for instruction in module.instructions() {
        let builtin = instruction.callee().filter(|name| module.declared.contains(name));
        let builtin = builtin.map(demangle);
        let only_moves = |name: &str| name.starts_with("vload") || name.starts_with("vstore");
        let computes = match builtin {
            Some(name) => !only_moves(name) && !name.starts_with("llvm.mem"),
            None => !is_listed(INSTRUCTIONS, instruction.opcode),
        };
        let has = |types: &str| instruction.words().any(|word| is_listed(types, word));
        if has("half") || computes && has("float double") {
            return Err(LeftOutReason::FloatingPoint);
        }
        match builtin {
            Some(name) if !builtins::survives_spirv(name) => {
                Err(LeftOutReason::Unproven(name.into()))
            }
            Some(name)
                if is_listed(BY_DIMENSION, name)
                    && !is_listed("0 1 2", instruction.last_value()) =>
            {
                Err(LeftOutReason::Dimension(name.into()))
            }
            None if computes => Err(LeftOutReason::Unproven(instruction.opcode.into())),
            _ => Ok(()),
        }?;
    }
    Ok(())
}

fn check_definitions(module: &Module<'_>) -> Result<(), LeftOutReason> {
    if let Some(it) = module.variables.iter().find(|it| it.rest.contains("addrspace(1) global")) {
        return Err(LeftOutReason::Variable(it.name.to_owned()));
    }
    if module.text.contains(" available_externally ") {
        return Err(LeftOutReason::Unproven("extern inline".to_owned()));
    }
    // PoCL crashes at the launch if the kernel that is called has `local` variables.
    let kernels: HashSet<&str> =
        module.functions.iter().filter(|it| it.is_kernel).map(|it| it.name).collect();
    for function in &module.functions {
        let mut called = function.callees().map(|name| name.trim_start_matches(TWIN));
        if let Some(kernel) = called.find(|name| kernels.contains(name) && *name != function.name) {
            return Err(LeftOutReason::KernelCall(kernel.to_owned()));
        }
    }
    Ok(())
}
