//! The run-time variables, and the log that one of them turns on.

use clkernel_core::env::{self, NotUnderstood};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Once;

/// `CLKERNEL_FORCE`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Force {
    Source,
    /// Anything but the source.
    Binary,
    /// Only machine code from the executable, so no compiler now and none at an earlier start.
    Embedded,
}

impl Force {
    const WORDS: [(&str, Self); 3] =
        [("embedded", Self::Embedded), ("source", Self::Source), ("binary", Self::Binary)];

    pub fn read() -> Result<Option<Self>, NotUnderstood> {
        env::one_of("CLKERNEL_FORCE", &Self::WORDS)
    }

    pub fn word(self) -> &'static str {
        Self::WORDS.iter().find(|(_, force)| *force == self).map_or("", |(word, _)| word)
    }
}

pub fn specializes() -> Result<Option<bool>, NotUnderstood> {
    env::switch("CLKERNEL_SPECIALIZE")
}

pub fn record_folder() -> Option<PathBuf> {
    // The program may change its current folder before the entries are written.
    std::path::absolute(env::path("CLKERNEL_RECORD")?).ok()
}

/// Tells the `log` crate, and standard error if `CLKERNEL_LOG` asks.
pub fn report(level: log::Level, message: std::fmt::Arguments<'_>) {
    static COMPLAINT: Once = Once::new();
    log::log!(target: "clkernel", level, "{message}");
    // Not `eprintln!`, which panics on a closed stream. One write keeps threads' lines apart.
    let print = |line: String| drop(std::io::stderr().write_all(line.as_bytes()));
    match env::switch("CLKERNEL_LOG") {
        Ok(Some(true)) => print(format!("clkernel: {message}\n")),
        Ok(_) => {}
        Err(complaint) => COMPLAINT.call_once(|| print(format!("clkernel: {complaint}\n"))),
    }
}
