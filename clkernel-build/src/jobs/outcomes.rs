//! Keeping outcomes in the store, between builds.

use super::task::Task;
use clkernel_core::digest::{Digest, Id};

use crate::workers::Outcome;
use clkernel_core::format::{self, Kind};
use clkernel_core::program::EmbeddedProgram;
use clkernel_core::storage::Store;
use clkernel_core::wire::Wire;
use once_cell::sync::Lazy;
use std::path::Path;
use walkdir::WalkDir;

/// The macros that give another value at each compile.
const CLOCK_MACROS: [&str; 3] = ["__TIME__", "__DATE__", "__TIMESTAMP__"];

/// A digest of clkernel's own source. A git or path dependency changes under one version number.
static OWN_CODE: Lazy<Digest> = Lazy::new(|| {
    let sources = [env!("CARGO_MANIFEST_DIR"), clkernel_core::PACKAGE_FOLDER]
        .into_iter()
        .flat_map(|package| WalkDir::new(Path::new(package).join("src")).sort_by_file_name());
    let mut texts: Vec<Vec<u8>> =
        sources.flatten().filter_map(|file| std::fs::read(file.path()).ok()).collect();
    texts.push(env!("CARGO_PKG_VERSION").into());
    Digest::of_bytes(&texts.iter().map(Vec::as_slice).collect::<Vec<_>>())
});

/// Covers everything that the outcome depends on, which is more than the entry's key does.
/// `earlier` is the prebuilt entry that the compile starts from.
pub fn name(task: &Task<'_>, earlier: Option<Id>) -> Digest {
    let (label, compiler) = (format::seal_label(&task.recipe.label), task.fingerprint());
    Digest::of_values("outcome", &[&label, compiler.as_bytes(), &earlier.encode(), &OWN_CODE.0])
}

pub fn get(store: &Store, name: Digest) -> Option<Outcome> {
    let bytes = store.get(name, |_| Ok(())).ok()?;
    format::open_value(Kind::Outcome, &bytes).ok()
}

/// Keeps only what the same input would give again. A crash or a full disk gets another try.
pub fn put(
    store: &Store,
    name: Digest,
    outcome: &Outcome,
    task: &Task<'_>,
    program: &EmbeddedProgram<'_>,
) {
    let reads_the_clock = || {
        program.unit(&task.recipe.flags).is_ok_and(|unit| {
            let text = String::from_utf8_lossy(&unit.text);
            CLOCK_MACROS.iter().any(|name| text.contains(name))
        })
    };
    let is_repeatable = match outcome {
        Outcome::Compiled { entry, remarks, .. } => {
            remarks.is_empty() && (entry.is_none() || !reads_the_clock())
        }
        Outcome::Rejected { diagnostics } => diagnostics.iter().any(|it| it.location.is_some()),
        Outcome::LeftOut { .. } => true,
        Outcome::Failed { .. } => false,
    };
    if is_repeatable {
        // Without the store, the next build is only slower.
        let _ = store.put(name, &format::seal(format::LATEST, Kind::Outcome, &outcome.encode()));
    }
}
