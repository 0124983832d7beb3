//! The one error type.

use std::fmt;

/// Why the build cannot go on. It prints as rustc's errors do, with files and lines.
#[derive(Clone)]
pub struct Error {
    text: String,
}

impl Error {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self::rendered(format!("error: {message}"))
    }

    /// Text that starts with `error:` already.
    pub(crate) fn rendered(text: String) -> Self {
        Self { text }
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
