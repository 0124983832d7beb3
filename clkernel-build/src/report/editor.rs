//! The messages that `cargo-clkernel check` passes on to an editor.

use crate::cargo::Package;
use clkernel_core::diagnostic::Diagnostic;
use clkernel_core::editor;
use std::sync::{Mutex, PoisonError};

/// Those of every call of `compile` so far.
static MESSAGES: Mutex<Vec<Diagnostic>> = Mutex::new(Vec::new());

/// Adds to the messages of this run, which replace those of the last.
pub fn leave(package: &Package, diagnostics: Vec<Diagnostic>) {
    let mut messages = MESSAGES.lock().unwrap_or_else(PoisonError::into_inner);
    messages.extend(diagnostics.into_iter().map(|diagnostic| with_whole_path(diagnostic, package)));
    // The terminal has had them already.
    let _ = editor::write(&package.out_dir, messages.clone());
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
