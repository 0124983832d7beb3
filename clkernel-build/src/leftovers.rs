//! Prebuilt entries of programs that a call of `compile` lacks.
//!
//! A later call may have them, so they are judged once build.rs's `main` has returned.

use crate::builder::Strictness;
use crate::cargo::Cargo;
use crate::environment::Pruning;
use crate::prebuilt::{Complaint, Folder, LeftOut, prune};
use crate::process;
use crate::report::Report;
use crate::verdict::Finding;
use clkernel_core::{editor, os};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Once, PoisonError};

/// What one call of `compile` read.
pub struct Call {
    pub folders: Vec<Arc<Folder>>,
    /// Its programs' names, sorted.
    pub programs: Vec<String>,
    pub leftovers: Vec<LeftOut>,
    pub strictness: Strictness,
    pub pruning: Pruning,
}

static CALLS: Mutex<Vec<Call>> = Mutex::new(Vec::new());
/// Set if some call may not have been made.
static IS_CUT_SHORT: AtomicBool = AtomicBool::new(false);

pub fn defer(call: Call) {
    static HOOKS: Once = Once::new();
    if !call.leftovers.is_empty() {
        HOOKS.call_once(|| {
            process::after_main(conclude);
            let earlier = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |panic| {
                abandon();
                earlier(panic);
            }));
        });
    }
    CALLS.lock().unwrap_or_else(PoisonError::into_inner).push(call);
}

/// Has nothing be judged or deleted, because the script is failing.
pub fn abandon() {
    IS_CUT_SHORT.store(true, Ordering::Relaxed);
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

impl Call {
    fn has_judged(&self, file: &LeftOut) -> bool {
        file.absent_program.as_ref().is_some_and(|name| self.programs.binary_search(name).is_ok())
            && self.folders.iter().any(|folder| real(&file.path).starts_with(real(&folder.path)))
    }
}

extern "C" fn conclude() {
    let calls = CALLS.lock().unwrap_or_else(PoisonError::into_inner);
    let Some(last) = calls.last().filter(|_| !IS_CUT_SHORT.load(Ordering::Relaxed)) else { return };
    let files = calls.iter().flat_map(|call| &call.leftovers);
    let files = files.filter(|file| !calls.iter().any(|call| call.has_judged(file)));
    let files: BTreeMap<PathBuf, LeftOut> = files.map(|it| (real(&it.path), it.clone())).collect();
    let mut files: Vec<LeftOut> = files.into_values().collect();

    let mut cargo = Cargo::default();
    prune(&mut files, last.pruning).iter().for_each(|note| cargo.warn(note.to_string()));
    let is_strict =
        |call: &Call| call.strictness == Strictness::Strict && !call.leftovers.is_empty();
    let strictness =
        if calls.iter().any(is_strict) { Strictness::Strict } else { Strictness::Normal };
    let findings = Vec::from_iter(Complaint::about(files).map(Finding::Prebuilt));
    let report = Report::new(&findings, strictness, &Clone::clone);
    report.warnings.iter().for_each(|warning| cargo.warn(warning));
    match report.error {
        Some(error) if cargo.env(editor::VARIABLE).as_deref() == Some("1") => {
            cargo.warn(error.to_string())
        }
        Some(error) => {
            cargo.print_warnings();
            eprintln!("{error}");
            os::exit_at_once(1);
        }
        None => {}
    }
    cargo.print();
}
