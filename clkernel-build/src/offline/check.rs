//! Looking for a program's errors with clang, where no driver has compiled it.

use super::clang::{self, Clang};
use super::tools::{Finder, Missing, Needs, fingerprint};
use super::workbench::{SOURCE, Stop, Workbench};
use crate::cargo::Cargo;
use crate::workers::Outcome;
use clkernel_core::model::Flags;
use clkernel_core::program::EmbeddedProgram;
use std::path::PathBuf;
use std::time::Duration;

const NEEDS: Needs = clang::needs("clang 14 or later", "clang-15", "clang");
/// For this target clang turns on every extension and feature that it knows. It leaves the
/// version of the device to the driver.
const ANY_DEVICE: [&str; 4] = ["-target", "spir64", "-D__OPENCL_VERSION__=300", "-fsyntax-only"];
/// The options that change what the front end accepts. The others are the driver's business.
#[rustfmt::skip]
const KNOWN_OPTIONS: [&str; 13] = [
    "-w", "-Werror", "-cl-single-precision-constant", "-cl-fast-relaxed-math",
    "-cl-finite-math-only", "-cl-std=CL1.0", "-cl-std=CL1.1", "-cl-std=CL1.2", "-cl-std=CL2.0",
    "-cl-std=CL3.0", "-cl-std=CLC++", "-cl-std=CLC++1.0", "-cl-std=CLC++2021",
];

/// What [`find`] came to.
pub struct Search {
    pub checker: Result<Checker, Missing>,
    /// The paths that change when clang is installed or updated.
    pub watched: Vec<PathBuf>,
}

/// A clang that checks programs.
pub struct Checker {
    clang: Clang,
    fingerprint: String,
}

/// Looks for a clang.
pub fn find(cargo: &mut Cargo) -> Search {
    let mut finder = Finder::new(cargo);
    let checker = Clang::find(&mut finder, |_, clang| {
        Some(Checker { fingerprint: fingerprint(&[&clang.path]), clang })
    });
    Search {
        watched: finder.into_watched(checker.is_none()),
        checker: checker.ok_or(Missing::Check(NEEDS)),
    }
}

impl Checker {
    /// `clang 15`
    pub fn name(&self) -> String {
        format!("clang {}", self.clang.major)
    }

    /// Changes when clang does.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// Checks a program. A pass has no entry, whether or not the program has kernels.
    pub fn check(
        &self,
        program: &EmbeddedProgram<'_>,
        flags: &Flags,
        timeout: Duration,
    ) -> Outcome {
        self.attempt(program, flags, timeout).unwrap_or_else(Outcome::from)
    }

    fn attempt(
        &self,
        program: &EmbeddedProgram<'_>,
        flags: &Flags,
        timeout: Duration,
    ) -> Result<Outcome, Stop> {
        let (unit, bench) = (program.unit(flags)?, Workbench::new(timeout)?);
        bench.write(SOURCE, &unit.text)?;
        let mut options = flags.options.clone();
        options.retain(|option| {
            KNOWN_OPTIONS.contains(&option.as_str()) || option.starts_with("-Wno-")
        });
        let command = || self.clang.on_source(&ANY_DEVICE, &options);
        let diagnostics =
            clang::diagnose(&bench, &mut command(), &unit).or_else(|stop| match stop {
                Stop::Rejected(_) => {
                    clang::diagnose(&bench, &mut clang::with_full_header(command()), &unit)
                }
                Stop::LeftOut(_) | Stop::Failed(_) => Err(stop),
            })?;
        Ok(Outcome::Compiled { entry: None, diagnostics, remarks: Vec::new() })
    }
}
