//! SPIR-V: clang's unoptimised IR, translated. The driver then optimises it as it would source,
//! and supplies the same built-in functions.

mod constants;
mod rewrite;
mod rules;

use crate::offline::assurance;
use crate::offline::backend::{Backend, Input, Output};
use crate::offline::clang::{self, Clang};
use crate::offline::doubt::Doubt;
use crate::offline::tools::{Finder, Needs};
use crate::offline::workbench::{Stop, Workbench};
use clkernel_core::model::target::Family;
use std::path::{Path, PathBuf};
use std::process::Command;

const NEEDS: Needs = clang::needs(
    "clang and llvm-spirv of the same version",
    "clang-15 llvm-spirv-15",
    "clang spirv-llvm-translator-tools",
);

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
            return Err(Doubt::Untranslatable(finished.complaint()).into());
        }
        Ok(bench.read("module.spv")?)
    }
}

impl Backend for SpirV {
    fn family(&self) -> Family {
        Family::SpirV { fuses: false }
    }

    fn files(&self) -> Vec<&Path> {
        vec![&self.clang.path, &self.translator]
    }

    fn compile(&self, input: Input<'_>) -> Result<Output, Stop> {
        let command = || self.clang.on_source(self.flags(), input.options);
        assurance::with_clang(input, command, |module, source, _| {
            rules::check(module)?;
            constants::check(module)?;
            let spirv = self.translate(input.bench, &rewrite::before_translation(module))?;
            // A device without `double` reads `0.1` as a `float`.
            let fuses = source.has_double_constants || rules::depends_on_rounding(module);
            Ok((Family::SpirV { fuses }, rewrite::after_translation(spirv)))
        })
    }
}
