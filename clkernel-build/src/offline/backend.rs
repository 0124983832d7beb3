//! What each target provides.

use super::workbench::{Stop, Workbench};
use clkernel_core::diagnostic::Diagnostic;
use clkernel_core::model::{Family, Signature};
use clkernel_core::paste::Unit;
use std::path::Path;

/// One program to compile.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    /// A folder that holds the program's text.
    pub bench: &'a Workbench,
    pub unit: &'a Unit,
    pub options: &'a [String],
}

/// A program that compiles.
pub struct Compiled {
    pub warnings: Vec<Diagnostic>,
    pub kernels: Vec<Signature>,
    /// The devices that the code is for, and the code. `None` if there is no kernel.
    pub code: Option<(Family, Vec<u8>)>,
}

impl Compiled {
    /// Calls `make` for the code, unless there is no kernel.
    pub fn new(
        warnings: Vec<Diagnostic>,
        kernels: Vec<Signature>,
        make: impl FnOnce(&[Signature]) -> Result<(Family, Vec<u8>), Stop>,
    ) -> Result<Self, Stop> {
        let code = if kernels.is_empty() { None } else { Some(make(&kernels)?) };
        Ok(Self { warnings, kernels, code })
    }
}

/// The tools of one target, found and ready.
pub trait Backend: Sync {
    /// The devices that it compiles for. One program's code may be for fewer.
    fn family(&self) -> Family;

    /// The tools and libraries that its output depends on.
    fn files(&self) -> Vec<&Path>;

    /// What else its output depends on.
    fn release(&self) -> String {
        String::new()
    }

    /// Compiles a program, or says why its code would be in doubt.
    fn compile(&self, input: Input<'_>) -> Result<Compiled, Stop>;
}
