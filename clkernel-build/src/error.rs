//! The one public error type.

use clkernel_core::diagnostic::{Diagnostic, Location};
use std::fmt;
use std::path::Path;

/// What kind of trouble an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting in build.rs, or a source file, cannot be used.
    Input,
    /// An environment variable is missing or not understood.
    Environment,
    /// A compiler found fault with a program.
    Compile,
    /// Nothing compiled a program that [`require_check`](crate::Build::require_check) covers.
    Unchecked,
    /// A driver or a tool crashed, hung or gave no binary.
    Driver,
    /// A tool for a [`Target`](crate::Target) is not installed.
    MissingTool,
    /// A prebuilt entry is stale, damaged or unreadable.
    Prebuilt,
    /// The generated files cannot be written.
    Output,
}

/// Why the build cannot go on. It prints as rustc's errors do, with files and lines.
///
/// Its text has the first errors, and names a file with the rest. The accessors describe the first.
///
/// ```no_run
/// use clkernel_build::{Build, ErrorKind};
///
/// match Build::new().try_compile() {
///     Err(error) if error.kind() == ErrorKind::Compile => {
///         println!("cargo:warning={:?} is broken at line {:?}", error.file(), error.line());
///     }
///     result => result.unwrap(),
/// }
/// ```
#[derive(Clone)]
pub struct Error {
    pub(crate) kind: ErrorKind,
    pub(crate) text: String,
    pub(crate) program: Option<String>,
    pub(crate) diagnostic: Option<Box<Diagnostic>>,
}

impl Error {
    pub(crate) fn of_kind(kind: ErrorKind, cause: impl fmt::Display) -> Self {
        Self { kind, text: format!("error: {cause}"), program: None, diagnostic: None }
    }

    /// Bad input.
    pub(crate) fn new(cause: impl fmt::Display) -> Self {
        Self::of_kind(ErrorKind::Input, cause)
    }

    /// Bad input at a line of a source file.
    pub(crate) fn located(diagnostic: Diagnostic) -> Self {
        let (kind, text) = (ErrorKind::Input, diagnostic.to_string());
        Self { kind, text, program: None, diagnostic: Some(diagnostic.into()) }
    }

    /// What kind of trouble it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The program that does not compile, or that nothing has compiled.
    pub fn program(&self) -> Option<&str> {
        self.program.as_deref()
    }

    /// The source file that it points to. A relative path starts at the crate's root.
    pub fn file(&self) -> Option<&Path> {
        Some(Path::new(&self.location()?.place.file))
    }

    /// The line in [`Error::file`], from 1.
    pub fn line(&self) -> Option<u32> {
        Some(self.location()?.place.line)
    }

    /// The column in that line, in characters from 1.
    pub fn column(&self) -> Option<u32> {
        Some(self.location()?.column)
    }

    fn location(&self) -> Option<&Location> {
        self.diagnostic.as_ref()?.location.as_ref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// The same as `Display`, because this is what `unwrap` and a failing `main` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl std::error::Error for Error {}
