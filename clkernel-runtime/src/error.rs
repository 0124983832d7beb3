//! Why a load or a look-up failed.

use std::fmt;

/// A failure. Its message names the program and the cause.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    program: String,
    message: String,
    build_log: Option<String>,
    code: Option<i32>,
}

/// The sort of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The source does not compile on a device.
    Build,
    /// `CLKERNEL_FORCE=binary` is set, and no binary was accepted.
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
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, program: &str, message: String) -> Self {
        Self { kind, program: program.to_owned(), message, build_log: None, code: None }
    }

    pub(crate) fn driver(program: &str, error: clkernel_core::cl::Error) -> Self {
        Self { code: Some(error.code), ..Self::new(ErrorKind::Driver, program, error.to_string()) }
    }

    pub(crate) fn with_log(self, log: String, code: i32) -> Self {
        Self { build_log: Some(log), code: Some(code), ..self }
    }

    /// Its sort.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The name of the program that it is about.
    pub fn program(&self) -> &str {
        &self.program
    }

    /// The driver's log of a failed source build, as the driver wrote it. Its line numbers count
    /// the text with all headers pasted in; the error's message has the real files and lines.
    pub fn build_log(&self) -> Option<&str> {
        self.build_log.as_deref()
    }

    /// OpenCL's error code, if a call failed.
    pub fn opencl_code(&self) -> Option<i32> {
        self.code
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.program, self.message)
    }
}

/// The same as `Display`, because this is what `unwrap` and a failing `main` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// "there are: a, b"
pub(crate) fn there_are(names: &[&str]) -> String {
    if names.is_empty() {
        "there are none".to_owned()
    } else {
        format!("there are: {}", names.join(", "))
    }
}
