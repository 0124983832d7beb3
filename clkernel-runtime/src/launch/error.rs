//! Why a typed load or launch failed.

use super::grid::{BadGrid, Extent};
use crate::error::{Error, ErrorKind};
use clkernel_core::cl;
use clkernel_core::compile::Refusal;

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("it was not loaded for these bindings; load it through their `load` or `program`")]
    NotAsserted,
    #[error(
        "these settings or this device move the parameter `{parameter}` of `{kernel}`; use the module of a variant, or load with `program!`"
    )]
    Moved { kernel: &'static str, parameter: String },
    #[error("cannot launch `{kernel}`: {why}")]
    Grid { kernel: &'static str, why: BadGrid },
    #[error("cannot launch `{kernel}`: it takes {takes} arguments, and was given {given}")]
    ArgumentCount { kernel: &'static str, takes: usize, given: usize },
    #[error("cannot launch `{kernel}`: argument {}: {error}", index + 1)]
    Argument { kernel: &'static str, index: usize, error: cl::Error },
    #[error("cannot launch `{kernel}` on the grid {global:?}{}: {}{error}",
        local.as_ref().map(|local| format!(" with the local size {local:?}")).unwrap_or_default(),
        why.as_ref().map(|why| format!("{why}; ")).unwrap_or_default())]
    Enqueue {
        kernel: &'static str,
        global: Extent,
        local: Option<Box<Extent>>,
        why: Option<Box<str>>,
        error: cl::Error,
    },
    #[error("cannot launch `{kernel}`: {refusal}")]
    CodeLost { kernel: &'static str, refusal: Refusal },
    #[error("cannot launch `{kernel}`: {error}")]
    Query { kernel: &'static str, error: cl::Error },
}

impl Failure {
    #[cold]
    pub(super) fn of(self, program: &str) -> Error {
        let (kind, code) = match &self {
            Self::NotAsserted | Self::Grid { .. } | Self::ArgumentCount { .. } => {
                (ErrorKind::InvalidInput, None)
            }
            Self::Moved { .. } => (ErrorKind::Build, None),
            Self::CodeLost { .. } => (ErrorKind::Driver, None),
            Self::Argument { error, .. }
            | Self::Enqueue { error, .. }
            | Self::Query { error, .. } => (ErrorKind::Driver, Some(error.code)),
        };
        Error::other(program, kind, code, self)
    }
}
