//! The steps that all of clang's targets share.

use super::functions;
use super::source::TextFacts;
use crate::offline::backend::{Compiled, Input};
use crate::offline::clang::{diagnose, front_end, with_full_header};
use crate::offline::ir::{self, Module};
use crate::offline::left_out::LeftOutReason;
use crate::offline::workbench::Stop;
use clkernel_core::model::{Family, Signature};
use std::process::Command;

/// Runs the front end of `clang`, and calls `make` if no shared rule puts the program in doubt.
pub fn with_clang(
    input: Input<'_>,
    clang: impl Fn() -> Command,
    make: impl FnOnce(&Module<'_>, &TextFacts, &[Signature]) -> Result<(Family, Vec<u8>), Stop>,
) -> Result<Compiled, Stop> {
    let source = TextFacts::read(input.unit, input.options);
    source.needs_a_device().map_or(Ok(()), Err)?;
    let (text, warnings) = match front_end(input.bench, clang(), input.unit) {
        Err(Stop::Rejected(_)) => {
            diagnose(input.bench, &mut with_full_header(clang()), input.unit)?;
            return Err(source.doubt().unwrap_or(LeftOutReason::HidesBuiltin).into());
        }
        compiled => compiled?,
    };
    Compiled::new(warnings, ir::kernels(&text), |kernels| {
        source.doubt().map_or(Ok(()), Err)?;
        let module = Module::parse(&text);
        functions::check(&module)?;
        make(&module, &source, kernels)
    })
}
