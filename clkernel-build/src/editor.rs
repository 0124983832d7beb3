//! How a build script hands its compilers' messages to `cargo-clkernel check`.

use crate::cargo::Package;
use clkernel_core::diagnostic::Diagnostic;
use clkernel_core::wire::Wire;
use std::fs;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

/// Set to `1`, it lets the script succeed after an error, so that rustc still checks the crate.
pub const VARIABLE: &str = "CLKERNEL_EDITOR";
const FILE: &str = "clkernel-messages";

/// The messages in a script's `OUT_DIR`; none if it is not one of ours.
pub fn read(out_dir: &Path) -> Vec<Diagnostic> {
    let bytes = fs::read(out_dir.join(FILE)).unwrap_or_default();
    Wire::decode(&bytes).unwrap_or_default()
}

/// Those of every call of `compile` so far.
static MESSAGES: Mutex<Vec<Diagnostic>> = Mutex::new(Vec::new());

/// Adds to the messages of this run, which replace those of the last.
pub(crate) fn leave(package: &Package, diagnostics: Vec<Diagnostic>) {
    let mut messages = MESSAGES.lock().unwrap_or_else(PoisonError::into_inner);
    messages.extend(diagnostics.into_iter().map(|diagnostic| with_whole_path(diagnostic, package)));
    // The terminal has had them already.
    let _ = fs::write(package.out_dir.join(FILE), messages.encode());
}

fn with_whole_path(mut diagnostic: Diagnostic, package: &Package) -> Diagnostic {
    let Some(location) = &mut diagnostic.location else { return diagnostic };
    let path = package.root.join(&location.place.file);
    if path.is_file() {
        location.place.file = path.display().to_string();
    } else {
        // It is a string in build.rs.
        diagnostic.message += &format!(" ({}:{})", location.place.file, location.place.line);
        diagnostic.location = None;
    }
    diagnostic
}
