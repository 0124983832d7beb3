//! The steps that all of clang's targets share.

use super::functions;
use super::source::Source;
use crate::offline::backend::{Input, Output};
use crate::offline::clang::{diagnose, front_end, with_full_header};
use crate::offline::doubt::Doubt;
use crate::offline::ir::{self, Module};
use crate::offline::workbench::Stop;
use clkernel_core::model::signature::Signature;
use clkernel_core::model::target::Family;
use std::process::Command;

/// Runs the front end of `clang`, and calls `make` if no shared rule puts the program in doubt.
pub fn with_clang(
    input: Input<'_>,
    clang: impl Fn() -> Command,
    make: impl FnOnce(&Module<'_>, &Source, &[Signature]) -> Result<(Family, Vec<u8>), Stop>,
) -> Result<Output, Stop> {
    let source = Source::read(input.unit, input.options);
    source.needs_a_device().map_or(Ok(()), Err)?;
    let (text, warnings) = match front_end(input.bench, clang(), input.unit) {
        Err(Stop::Rejected(_)) => {
            diagnose(input.bench, &mut with_full_header(clang()), input.unit)?;
            return Err(source.doubt().unwrap_or(Doubt::HidesBuiltin).into());
        }
        compiled => compiled?,
    };
    Output::new(warnings, ir::kernels(&text), |kernels| {
        source.doubt().map_or(Ok(()), Err)?;
        let module = Module::parse(&text);
        functions::check(&module)?;
        make(&module, &source, kernels)
    })
}
