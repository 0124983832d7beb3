//! Why a load or a look-up failed.

use crate::reason::Reason;
use clkernel_core::cl;
use clkernel_core::compile::{BuildFailure, ExportError, Refusal};
use clkernel_core::diagnostic::Diagnostic;
use clkernel_core::env::NotUnderstood;
use clkernel_core::format::Flaw;
use clkernel_core::installation::Absence;
use clkernel_core::lists::joined;
use clkernel_core::model::{BadSetting, Identity};
use clkernel_core::paste::{ASSERTIONS, BadText};
use std::fmt;
use std::sync::Arc;

/// A failure. Its message names the program and the cause.
#[derive(Clone)]
pub struct Error {
    program: Option<String>,
    cause: Arc<Cause>,
}

/// An [`Error`] on its way out of a load, before it has the program's name.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Fault(Arc<Cause>);

impl<T: Into<Cause>> From<T> for Fault {
    #[inline(never)]
    fn from(cause: T) -> Self {
        Self(Arc::new(cause.into()))
    }
}

/// The sort of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The source does not compile on a device.
    Build,
    /// `CLKERNEL_FORCE` rules out a compile, and no binary does without one.
    NoBinary,
    /// A define, an option, a device or an environment variable is not valid.
    InvalidInput,
    /// The program has no kernel of that name.
    UnknownKernel,
    /// The crate has no program of that name.
    UnknownProgram,
    /// An OpenCL call failed.
    Driver,
    /// The program's source in the executable fails its checksum.
    Damaged,
    /// The machine has no OpenCL device.
    NoDevice,
    /// A search cannot go on, because its trial fails or varies with the defaults.
    Trial,
}

/// A device, and why it got no binary.
pub(crate) type Misses = (Arc<Identity>, Vec<Reason>);

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error(transparent)]
    Setting(#[from] BadSetting),
    #[error(transparent)]
    Variable(#[from] NotUnderstood),
    #[error(transparent)]
    Text(#[from] BadText),
    #[error(
        "the define `{0}` would make the constants or types of the bindings wrong; give it that value in \
    build.rs, use the module of a variant, or load with `program!`"
    )]
    ChangesConstants(&'static str),
    #[error("the context has no device")]
    EmptyContext,
    #[error(transparent)]
    Call(#[from] cl::Error),
    #[error("the embedded program is damaged: {0}")]
    Damaged(#[from] Flaw),
    #[error("cannot put the source together\n{diagnostic}")]
    Assembly { diagnostic: Box<Diagnostic>, is_damage: bool },
    #[error(transparent)]
    Build(Box<FailedBuild>),
    #[error("CLKERNEL_FORCE={force}, and no binary is usable on {}",
        joined(devices.iter().map(|(device, why)| format!("{device}: {}", joined(why, "; "))), "; "))]
    NoBinary { force: &'static str, devices: Vec<Misses> },
    #[error("CLKERNEL_FORCE=embedded, and {0}")]
    WouldCompile(String),
    #[error("cannot export for {device}: {error}")]
    Export { device: String, error: ExportError },
    #[error("cannot join devices that have different options: {0}; load each with `load_raw`")]
    Join(Refusal),
    #[error(transparent)]
    Kernel(Refusal),
    #[error(
        "the driver applies `{0}` to all devices of a program or to none; load each with `load_raw`"
    )]
    SharedOption(&'static str),
    #[error("no kernel is named `{name}`; {}", there_are(known))]
    UnknownKernel { name: String, known: Vec<String> },
    #[error("no such program; {}", there_are(known))]
    UnknownProgram { known: Vec<String> },
    #[error("no OpenCL device: {}", joined(.0, "\n"))]
    NoDevice(Vec<Absence>),
    /// An error of another part of this crate.
    #[error("{error}")]
    Other { kind: ErrorKind, code: Option<i32>, error: Box<dyn std::error::Error + Send + Sync> },
}

/// A source build that failed, and what led to it.
#[derive(Debug)]
pub(crate) struct FailedBuild {
    pub failure: BuildFailure,
    pub diagnostics: Vec<Diagnostic>,
    pub devices: Vec<Misses>,
}

impl fmt::Display for FailedBuild {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = joined(self.devices.iter().map(|(device, _)| device), ", ");
        write!(f, "the source does not build on {}: {}", names, self.failure.error)?;
        self.diagnostics.iter().try_for_each(|diagnostic| write!(f, "\n{diagnostic}"))?;
        let mut places = self.diagnostics.iter().filter_map(|it| it.location.as_ref());
        if places.any(|at| at.place.file == ASSERTIONS) {
            f.write_str(
                "\nnote: these settings or this device change a signature or a layout that the \
                 bindings rely on; use the module of a variant, or load with `program!`",
            )?;
        }
        for (device, reasons) in self.devices.iter().filter(|(_, reasons)| !reasons.is_empty()) {
            write!(
                f,
                "\nnote: no binary was used on {}: {}",
                device.device,
                joined(reasons, "; ")
            )?;
        }
        Ok(())
    }
}

impl std::error::Error for FailedBuild {}

fn there_are(names: &[String]) -> String {
    if names.is_empty() {
        "there are none".to_owned()
    } else {
        format!("there are: {}", joined(names, ", "))
    }
}

impl Error {
    pub(crate) fn new(program: &str, cause: impl Into<Fault>) -> Self {
        Self { program: Some(program.to_owned()), cause: cause.into().0 }
    }

    pub(crate) fn of_the_machine(cause: impl Into<Fault>) -> Self {
        Self { program: None, cause: cause.into().0 }
    }

    /// An error of a typed launch or a search. `code` is OpenCL's.
    pub(crate) fn other(
        program: &str,
        kind: ErrorKind,
        code: Option<i32>,
        error: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        Self::new(program, Cause::Other { kind, code, error: error.into() })
    }

    /// The compiler's first error, or else the cause.
    #[inline]
    pub(crate) fn first_error(&self) -> String {
        let diagnostics = match &*self.cause {
            Cause::Build(build) => &build.diagnostics[..],
            Cause::Assembly { diagnostic, .. } => std::slice::from_ref(&**diagnostic),
            _ => &[],
        };
        let first =
            diagnostics.iter().find(|it| it.severity == clkernel_core::diagnostic::Severity::Error);
        first.map_or_else(|| self.cause.to_string(), |it| it.message.clone())
    }

    /// Its sort.
    pub fn kind(&self) -> ErrorKind {
        match &*self.cause {
            Cause::Setting(_)
            | Cause::Text(_)
            | Cause::Variable(_)
            | Cause::EmptyContext
            | Cause::ChangesConstants(_)
            | Cause::SharedOption(_) => ErrorKind::InvalidInput,
            Cause::Damaged(_) | Cause::Assembly { is_damage: true, .. } => ErrorKind::Damaged,
            Cause::Assembly { .. } => ErrorKind::Build,
            Cause::Build(build) if build.failure.blames_the_program() => ErrorKind::Build,
            Cause::Build(_)
            | Cause::Call(_)
            | Cause::Export { .. }
            | Cause::Join(_)
            | Cause::Kernel(_) => ErrorKind::Driver,
            Cause::NoBinary { .. } | Cause::WouldCompile(_) => ErrorKind::NoBinary,
            Cause::UnknownKernel { .. } => ErrorKind::UnknownKernel,
            Cause::UnknownProgram { .. } => ErrorKind::UnknownProgram,
            Cause::NoDevice(_) => ErrorKind::NoDevice,
            Cause::Other { kind, .. } => *kind,
        }
    }

    /// The name of the program that it is about; empty if it is about the machine.
    pub fn program(&self) -> &str {
        self.program.as_deref().unwrap_or_default()
    }

    /// The driver's log of a failed source build, as the driver wrote it. Its line numbers may count
    /// the text with all headers pasted in; the error's message has the real files and lines.
    pub fn build_log(&self) -> Option<&str> {
        if let Cause::Build(build) = &*self.cause { Some(&build.failure.log) } else { None }
    }

    /// OpenCL's error code, if a call failed.
    pub fn opencl_code(&self) -> Option<i32> {
        match &*self.cause {
            Cause::Call(error) | Cause::Export { error: ExportError::Call(error), .. } => {
                Some(error.code)
            }
            Cause::Build(build) => Some(build.failure.error.code),
            Cause::Join(refusal) | Cause::Kernel(refusal) => refusal.code(),
            Cause::Other { code, .. } => *code,
            _ => None,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.program.iter().try_for_each(|program| write!(f, "{program}: "))?;
        self.cause.fmt(f)
    }
}

/// The same as `Display`, because this is what `unwrap` and a failing `main` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

// It never changes, though it may hold an `io::Error`.
impl std::panic::UnwindSafe for Error {}
impl std::panic::RefUnwindSafe for Error {}
