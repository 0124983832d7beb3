//! One thing to compile.

use super::attempt::{Attempt, Provenance, Purpose};
use crate::offline::Toolchain;
use crate::offline::check::Checker;
use crate::workers::{LocalDevice, Outcome};
use clkernel_core::model::title;
use clkernel_core::program::Recipe;

/// What compiles a task.
#[derive(Clone, Copy)]
pub enum Compiler<'a> {
    Driver(&'a LocalDevice),
    Offline(&'a Toolchain),
    DriverCheck(&'a LocalDevice),
    ClangCheck(&'a Checker),
}

/// One variant of one program, for one compiler.
pub struct Task<'a> {
    pub program: usize,
    pub variant: usize,
    pub compiler: Compiler<'a>,
    pub recipe: Recipe,
}

impl Task<'_> {
    pub fn purpose(&self) -> Purpose {
        match self.compiler {
            Compiler::Driver(_) | Compiler::Offline(_) => Purpose::Entry,
            Compiler::DriverCheck(_) => Purpose::DriverCheck,
            Compiler::ClangCheck(_) => Purpose::ClangCheck,
        }
    }

    /// What decides the outcome, besides the label.
    pub fn fingerprint(&self) -> String {
        match self.compiler {
            Compiler::Driver(_) => "entry".to_owned(),
            Compiler::Offline(toolchain) => format!("entry {}", toolchain.fingerprint()),
            Compiler::DriverCheck(_) => "check".to_owned(),
            Compiler::ClangCheck(checker) => format!("check {}", checker.fingerprint()),
        }
    }

    fn compiler_name(&self) -> String {
        match self.compiler {
            Compiler::ClangCheck(checker) => checker.name(),
            _ => self.recipe.label.target.to_string(),
        }
    }

    /// `sum.cl [T=float] on clang 15`
    pub fn title(&self) -> String {
        let label = &self.recipe.label;
        format!("{} on {}", title(&label.program, &label.variant), self.compiler_name())
    }

    pub fn done(self, outcome: Outcome, provenance: Provenance) -> Attempt {
        let (compiler, purpose) = (self.compiler_name(), self.purpose());
        let (program, variant, label) = (self.program, self.variant, self.recipe.label);
        Attempt { program, variant, label, compiler, purpose, outcome, provenance }
    }
}
