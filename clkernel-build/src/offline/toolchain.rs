//! From a program to an entry, with one target's tools.

use super::backend::{Backend, Input, Output};
use super::tools::fingerprint;
use super::workbench::{SOURCE, Stop, Workbench};
use clkernel_core::format::seal_entry;
use clkernel_core::model::entry::{Code, Entry, Label};
use clkernel_core::model::target::Target;
use clkernel_core::program::{Program, Recipe};
use clkernel_core::wire::Blob;
use clkernel_core::workers::Outcome;
use std::time::Duration;

/// The tools for one form of portable code.
pub struct Toolchain {
    backend: Box<dyn Backend>,
    fingerprint: String,
}

impl Toolchain {
    pub(super) fn new(backend: Box<dyn Backend>) -> Self {
        Self { fingerprint: fingerprint(&backend.files()) + &backend.release(), backend }
    }

    /// What it compiles for.
    pub fn target(&self) -> Target {
        Target::Portable(self.backend.family())
    }

    /// Changes when one of the tools does.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// `timeout` is how long each tool may take.
    pub fn compile(&self, program: &Program<'_>, recipe: &Recipe, timeout: Duration) -> Outcome {
        self.attempt(program, recipe, timeout).unwrap_or_else(Outcome::from)
    }

    fn attempt(
        &self,
        program: &Program<'_>,
        recipe: &Recipe,
        timeout: Duration,
    ) -> Result<Outcome, Stop> {
        let (unit, bench) = (program.unit(&recipe.flags)?, Workbench::new(timeout)?);
        bench.write(SOURCE, &unit.text)?;
        let input = Input { bench: &bench, unit: &unit, options: recipe.flags.option_list() };
        let Output { warnings, kernels, code } = self.backend.compile(input)?;
        let entry = code.map(|(family, bytes)| {
            let codes = vec![Code::new(family.format(), bytes)];
            let mut label = Label { target: Target::Portable(family), ..recipe.label.clone() };
            unit.annotate(&mut label.notes, &warnings);
            Blob(seal_entry(&Entry { label, kernels, codes }))
        });
        Ok(Outcome::Compiled { entry, diagnostics: warnings, remarks: Vec::new() })
    }
}
