//! From a program to an entry, with one target's tools.

use super::backend::{Backend, Compiled, Input};
use super::rules::TextFacts;
use super::tools::fingerprint;
use super::workbench::{SOURCE, Stop, Workbench};
use crate::drivers::Architectures;
use crate::workers::{Job, LocalDevice, Outcome, Runner};
use clkernel_core::format::seal_entry;
use clkernel_core::model::{Code, Entry, Flags, Label, Target};
use clkernel_core::program::{EmbeddedProgram, Recipe};
use clkernel_core::wire::Blob;
use std::time::Duration;

/// What makes one form of portable code.
pub struct Toolchain {
    compiler: Compiler,
    fingerprint: String,
}

enum Compiler {
    Tools(Box<dyn Backend>),
    OfflineDevice(Box<LocalDevice>),
}

impl Toolchain {
    pub(super) fn new(backend: impl Backend + 'static) -> Self {
        let fingerprint = fingerprint(&backend.files()) + &backend.release();
        Self { fingerprint, compiler: Compiler::Tools(Box::new(backend)) }
    }

    /// Its target names the compiler already.
    pub(super) fn of_device(device: LocalDevice) -> Self {
        Self { fingerprint: String::new(), compiler: Compiler::OfflineDevice(device.into()) }
    }

    /// What it compiles for.
    pub fn target(&self) -> Target {
        match &self.compiler {
            Compiler::Tools(backend) => Target::Portable(backend.family()),
            Compiler::OfflineDevice(device) => device.target(),
        }
    }

    /// Changes when one of the tools does.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// `timeout` is how long each tool may take.
    pub fn compile(
        &self,
        program: &EmbeddedProgram<'_>,
        recipe: &Recipe,
        runner: &Runner,
        timeout: Duration,
    ) -> Outcome {
        let device = match &self.compiler {
            Compiler::Tools(backend) => {
                return Self::attempt(&**backend, program, recipe, timeout)
                    .unwrap_or_else(Outcome::from);
            }
            Compiler::OfflineDevice(device) => device,
        };
        let mut recipe = recipe.clone();
        if let (Target::Portable(gpu), Ok(unit)) =
            (&mut recipe.label.target, program.unit(&recipe.flags))
        {
            gpu.serves_later = TextFacts::read(&unit, &options(&recipe.flags)).suits_any_compiler();
        }
        let architectures = Some(&Architectures::Own);
        runner.run(&Job {
            program,
            recipe,
            device,
            earlier: None,
            driver_cache: None,
            architectures,
        })
    }

    fn attempt(
        backend: &dyn Backend,
        program: &EmbeddedProgram<'_>,
        recipe: &Recipe,
        timeout: Duration,
    ) -> Result<Outcome, Stop> {
        let (unit, bench) = (program.unit(&recipe.flags)?, Workbench::new(timeout)?);
        bench.write(SOURCE, &unit.text)?;
        let input = Input { bench: &bench, unit: &unit, options: &options(&recipe.flags) };
        let Compiled { warnings, kernels, code } = backend.compile(input)?;
        let entry = code.map(|(family, bytes)| {
            let codes = vec![Code::new(family.format, bytes)];
            let mut label = Label { target: Target::Portable(family), ..recipe.label.clone() };
            unit.annotate(label.notes_mut(), &warnings);
            Blob(seal_entry(&Entry { label, kernels, codes }))
        });
        Ok(Outcome::Compiled { entry, diagnostics: warnings, remarks: Vec::new() })
    }
}

fn options(flags: &Flags) -> Vec<String> {
    flags.options().split_whitespace().map(str::to_owned).collect()
}
