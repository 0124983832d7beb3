//! Code made with no device, through clang. See `docs/targets.md`.

mod amd;
mod assurance;
mod ir;
mod nvidia;
mod spirv;
mod tools;

use crate::Error;
use crate::cargo::Cargo;
use crate::verdict::Verdict;
use clkernel_core::drivers;
use clkernel_core::include::read_log;
use clkernel_core::model::entry::{Code, Entry};
use clkernel_core::model::target::{self, Family, Format};
use clkernel_core::program::{Program, Recipe};
use clkernel_core::wire::Blob;
use clkernel_core::workers::{Outcome, scratch_folder};
use std::path::PathBuf;
use std::time::Duration;
use tools::{Clang, Workbench};

/// Code to make with no device, for [`Build::target`](crate::Build::target). Each needs clang.
///
/// A program gets such code only where it is sure to give a source build's results.
/// Otherwise a warning says why, and those devices build its source.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Target {
    /// SPIR-V 1.0, for devices that take it. It needs `llvm-spirv`. A program with a
    /// floating-point `a * b + c` is offered only to PoCL and Intel on x86 processors with FMA.
    SpirV,
    /// PTX, for NVIDIA cards from compute capability 5.2 on. It needs libclc.
    Ptx,
    /// [`Target::Ptx`], and where `ptxas` is installed, machine code for one architecture
    /// such as `sm_90`.
    Nvidia(String),
    /// A code object for one AMD architecture such as `gfx1030`. It needs `lld` and ROCm's
    /// device libraries. **Experimental: it has not been run on a GPU.**
    Amd(String),
}

/// The tools for one form of portable code.
pub struct Toolchain {
    format: Format,
    level: String,
    clang: Clang,
    /// The program that finishes the code: `llvm-spirv`, `ptxas` or `ld.lld`.
    finisher: PathBuf,
    /// libclc's file, or ROCm's folder.
    library: PathBuf,
    fingerprint: String,
}

impl Toolchain {
    /// Finds the tools for each target, and reports those that are missing.
    pub(crate) fn find_all(
        targets: &[Target],
        cargo: &mut Cargo,
        verdict: &mut Verdict<'_>,
    ) -> Result<Vec<Self>, Error> {
        let mut targets = targets.to_vec();
        if targets.iter().any(|target| matches!(target, Target::Nvidia(_))) {
            targets.push(Target::Ptx);
        }
        targets.sort();
        targets.dedup();
        targets.iter().try_for_each(check_name)?;
        let clangs = if targets.is_empty() { Vec::new() } else { Clang::find_all(cargo) };
        let mut found = Vec::new();
        for target in &targets {
            let toolchain = match target {
                Target::SpirV => spirv::find(&clangs),
                Target::Ptx => nvidia::find(&clangs, cargo, None),
                Target::Nvidia(architecture) => nvidia::find(&clangs, cargo, Some(architecture)),
                Target::Amd(architecture) => amd::find(&clangs, cargo, architecture),
            };
            match toolchain {
                Ok(toolchain) => found.push(toolchain),
                Err(why) if matches!(target, Target::Nvidia(_)) => {
                    verdict.failure(format!("no machine code for Target::{target:?}: {why}"))
                }
                Err(why) => verdict.error(format!("cannot make Target::{target:?}: {why}")),
            }
        }
        Ok(found)
    }

    fn new(
        format: Format,
        level: &str,
        clang: &Clang,
        finisher: PathBuf,
        library: PathBuf,
    ) -> Self {
        let fingerprint =
            [&clang.path, &finisher, &library].map(|path| tools::stamp(path)).join(" ");
        Self {
            format,
            level: level.to_owned(),
            clang: clang.clone(),
            finisher,
            library,
            fingerprint,
        }
    }

    pub(crate) fn target(&self) -> target::Target {
        target::Target::Portable(match self.format {
            Format::SpirV => Family::SpirV { fuses: false },
            Format::Ptx => {
                Family::Ptx { capability: drivers::nvidia::capability(&self.level).unwrap_or(0) }
            }
            format => Family::Machine { format, architecture: self.level.clone() },
        })
    }

    /// Changes when one of the tools does.
    pub(crate) fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    pub(crate) fn compile(
        &self,
        program: &Program<'_>,
        recipe: &Recipe,
        timeout: Duration,
    ) -> Outcome {
        self.attempt(program, recipe, timeout).unwrap_or_else(|outcome| outcome)
    }

    fn attempt(
        &self,
        program: &Program<'_>,
        recipe: &Recipe,
        timeout: Duration,
    ) -> Result<Outcome, Outcome> {
        let failed = |why| Outcome::Failed { why };
        let left_out = |why| Outcome::LeftOut { why: format!("left out, because {why}") };
        let unit = program
            .unit(&recipe.flags)
            .map_err(|error| Outcome::Rejected { diagnostics: vec![*error] })?;
        let options = recipe.flags.options();
        assurance::check_source(&unit, &options).map_err(left_out)?;

        let folder = scratch_folder().map_err(|fault| failed(fault.to_string()))?;
        let bench =
            Workbench { toolchain: self, folder: folder.path(), options: &options, timeout };
        bench.write(tools::SOURCE, &unit.text).map_err(failed)?;
        let flags = match self.format {
            Format::SpirV => spirv::flags(self),
            Format::AmdElf => amd::flags(self),
            _ => nvidia::flags(),
        };
        let (module, log) = match bench.front_end(&flags).map_err(failed)? {
            Ok(compiled) => compiled,
            Err(log) => return Err(Outcome::Rejected { diagnostics: read_log(&log, &unit, true) }),
        };
        let (kernels, diagnostics) = (ir::kernels(&module), read_log(&log, &unit, false));
        if kernels.is_empty() {
            return Ok(Outcome::Compiled { entry: None, diagnostics, remarks: Vec::new() });
        }
        let bytes = match self.format {
            Format::SpirV => {
                assurance::check_for_spirv(&module).map(|()| spirv::make(&bench, &module))
            }
            Format::AmdElf => Ok(amd::make(&bench, &kernels)),
            _ => assurance::check_for_ptx(&module).map(|()| nvidia::make(&bench, &kernels)),
        };
        let codes = vec![Code::new(self.format, bytes.map_err(left_out)?.map_err(failed)?)];
        let mut entry = Entry { label: recipe.label.clone(), kernels, codes };
        if self.format == Format::SpirV {
            entry.label.target =
                target::Target::Portable(Family::SpirV { fuses: spirv::fuses(&module) });
        }
        Ok(Outcome::Compiled {
            entry: Some(Blob(clkernel_core::format::seal_entry(&entry))),
            diagnostics,
            remarks: Vec::new(),
        })
    }
}

fn check_name(target: &Target) -> Result<(), Error> {
    let is_gfx = |name: &str| {
        name.strip_prefix("gfx")
            .is_some_and(|rest| !rest.is_empty() && rest.bytes().all(|b| b.is_ascii_hexdigit()))
    };
    match target {
        Target::Nvidia(name)
            if drivers::nvidia::capability(name)
                .is_none_or(|number| *name != format!("sm_{number}")) =>
        {
            Err(Error::new(format!("{name:?} is no NVIDIA architecture; write it like \"sm_90\"")))
        }
        Target::Amd(name) if !is_gfx(name) => {
            Err(Error::new(format!("{name:?} is no AMD architecture; write it like \"gfx1030\"")))
        }
        _ => Ok(()),
    }
}
