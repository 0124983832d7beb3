//! The run-time variables, and the log that one of them turns on.

use clkernel_core::storage::cache::variable;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Once;

/// `CLKERNEL_FORCE`
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Force {
    Nothing,
    Source,
    Binary,
}

pub fn force() -> Result<Force, String> {
    match variable("CLKERNEL_FORCE").as_deref() {
        None => Ok(Force::Nothing),
        Some("source") => Ok(Force::Source),
        Some("binary") => Ok(Force::Binary),
        Some(other) => Err(format!(
            "CLKERNEL_FORCE={other:?} is not understood; use `source` or `binary`, or unset it"
        )),
    }
}

pub fn record_folder() -> Option<PathBuf> {
    let folder = std::env::var_os("CLKERNEL_RECORD").filter(|folder| !folder.is_empty())?;
    // The program may change its current folder before the entries are written.
    std::path::absolute(folder).ok()
}

/// Tells the `log` crate, and standard error if `CLKERNEL_LOG` asks.
pub fn report(level: log::Level, message: std::fmt::Arguments<'_>) {
    log::log!(target: "clkernel", level, "{message}");
    // Not `eprintln!`, which panics on a closed stream. One write keeps threads' lines apart.
    let print = |line: String| drop(std::io::stderr().write_all(line.as_bytes()));
    match variable("CLKERNEL_LOG").as_deref() {
        None | Some("0") => {}
        Some("1") => print(format!("clkernel: {message}\n")),
        Some(other) => {
            static COMPLAINT: Once = Once::new();
            COMPLAINT.call_once(|| {
                print(format!(
                    "clkernel: CLKERNEL_LOG={other:?} is not understood; use `1` or `0`\n"
                ))
            });
        }
    }
}
