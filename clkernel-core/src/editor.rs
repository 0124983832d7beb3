//! How a build script hands its compilers' messages to `cargo-clkernel check`.

use crate::diagnostic::Diagnostic;
use crate::wire::Wire;
use std::path::Path;
use std::{fs, io};

/// Set to `1`, it lets the script succeed after an error, so that rustc still checks the crate.
pub const VARIABLE: &str = "CLKERNEL_EDITOR";
const FILE: &str = "clkernel-messages";

/// Leaves messages in a script's `OUT_DIR`. Their files have whole paths.
pub fn write(out_dir: &Path, messages: Vec<Diagnostic>) -> io::Result<()> {
    fs::write(out_dir.join(FILE), messages.encode())
}

/// The messages in a script's `OUT_DIR`; none if it is not one of ours.
pub fn read(out_dir: &Path) -> Vec<Diagnostic> {
    let bytes = fs::read(out_dir.join(FILE)).unwrap_or_default();
    Wire::decode(&bytes).unwrap_or_default()
}
