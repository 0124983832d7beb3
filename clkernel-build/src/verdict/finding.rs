//! Everything that a build can have to say, and the table of what stops it.

use crate::builder::Strictness;
use crate::error::ErrorKind;
use crate::prebuilt::Complaint;
use crate::workers::{NoMatch, Unlisted};
use clkernel_core::diagnostic::Diagnostic;

/// A diagnostic, and the compilers that gave it.
#[derive(Clone, Debug)]
pub struct Message {
    pub diagnostic: Diagnostic,
    pub compilers: Vec<String>,
    pub is_unanimous: bool,
}

/// Equal for diagnostics that mean the same fault, though compilers may word it differently.
#[derive(PartialEq, Eq, Hash)]
pub enum FaultKey {
    At { severity: u8, file: String, line: u32, column: u32 },
    Nowhere { severity: u8, message: String },
}

impl FaultKey {
    pub fn of(diagnostic: &Diagnostic) -> Self {
        let severity = diagnostic.severity as u8;
        match &diagnostic.location {
            Some(at) => Self::At {
                severity,
                file: at.place.file.clone(),
                line: at.place.line,
                column: at.column,
            },
            None => Self::Nowhere { severity, message: diagnostic.message.clone() },
        }
    }
}

/// A variant that does not compile.
#[derive(Clone, Debug)]
pub struct Rejection {
    pub program: String,
    /// With its variant.
    pub title: String,
    pub messages: Vec<Message>,
}

#[derive(Debug)]
pub enum Finding {
    /// Compilers' warnings about a program that they accept.
    Warnings(Vec<Message>),
    NoneCompiles(Rejection),
    /// One variant of a file that is a header too, and whose other variants compile.
    VariantFails(Rejection),
    SomeCompile {
        rejection: Rejection,
        accepted: usize,
        compilers: usize,
    },
    /// Errors that need no compiler to see, where no driver was asked.
    CannotCompile {
        rejection: Rejection,
        is_required: bool,
    },
    /// All that clang rejects and no driver has seen.
    ClangRejects {
        rejections: Vec<Rejection>,
        clang: String,
        is_required: bool,
    },
    /// A file that does not compile alone, and was in `doubt` already.
    Fragment {
        rejection: Rejection,
        doubt: String,
        is_certain: bool,
    },
    /// Programs that must be checked, and were not.
    Unchecked {
        programs: Vec<String>,
        missing_clang: Option<String>,
    },
    CompilerFailed {
        titles: Vec<String>,
        compiler: String,
        why: String,
    },
    /// Trouble that costs no exact binary.
    Remark {
        titles: Vec<String>,
        compiler: String,
        why: String,
    },
    Unlisted(Unlisted),
    NoMatch(NoMatch),
    MissingTool {
        message: String,
        is_optional: bool,
    },
    Prebuilt(Complaint),
}

impl Finding {
    /// The error that it is under this strictness; `None` if it is a warning.
    pub fn stops(&self, strictness: Strictness) -> Option<ErrorKind> {
        let (always, never) = (true, false);
        let unless_lenient = strictness != Strictness::Lenient;
        let if_strict = strictness == Strictness::Strict;
        let (kind, stops) = match self {
            Self::Unchecked { .. } => (ErrorKind::Unchecked, always),
            Self::ClangRejects { is_required: true, .. }
            | Self::CannotCompile { is_required: true, .. } => (ErrorKind::Compile, always),

            Self::NoneCompiles(_) => (ErrorKind::Compile, unless_lenient),
            Self::MissingTool { is_optional: false, .. } => {
                (ErrorKind::MissingTool, unless_lenient)
            }

            Self::VariantFails(_) | Self::SomeCompile { .. } | Self::CannotCompile { .. } => {
                (ErrorKind::Compile, if_strict)
            }
            Self::CompilerFailed { .. } | Self::Unlisted(_) => (ErrorKind::Driver, if_strict),
            Self::NoMatch(_) => (ErrorKind::Environment, if_strict),
            Self::MissingTool { .. } => (ErrorKind::MissingTool, if_strict),
            Self::Prebuilt(_) => (ErrorKind::Prebuilt, if_strict),

            Self::Warnings(_)
            | Self::ClangRejects { .. }
            | Self::Fragment { .. }
            | Self::Remark { .. } => (ErrorKind::Compile, never),
        };
        stops.then_some(kind)
    }

    /// The file that `program!` is to refuse because of it.
    pub fn refuses(&self, strictness: Strictness) -> Option<&str> {
        match self {
            Self::Fragment { rejection, is_certain: true, .. }
                if strictness != Strictness::Lenient =>
            {
                Some(&rejection.program)
            }
            _ => None,
        }
    }
}
