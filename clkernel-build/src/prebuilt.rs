//! Sorting a prebuilt folder's entries into those that fit today's programs and those that do not.

use clkernel_core::digest::Digest;
use clkernel_core::format::{self, Flaw};
use clkernel_core::model::entry::Label;
use clkernel_core::model::settings::title;
use clkernel_core::program::Program;
use clkernel_core::storage::{files::read, prebuilt::EXTENSION};
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

/// An entry that fits one of today's programs.
pub struct Fitting {
    pub program: usize,
    pub label: Label,
    pub bytes: Vec<u8>,
}

#[derive(Default)]
pub struct Shelf {
    /// The entries that fit.
    pub fitting: BTreeMap<Digest, Fitting>,
    /// One message for each folder with entries that do not.
    pub complaints: Vec<String>,
    /// What pruning deleted.
    pub pruned: Vec<String>,
}

/// A file that is left out.
struct Reject {
    path: PathBuf,
    why: String,
    /// False for a file that a later clkernel wrote, or that could not be read.
    is_useless: bool,
}

impl Shelf {
    /// Reads one folder. `given` is how build.rs spelled it.
    pub fn read(
        &mut self,
        folder: &Path,
        given: &Path,
        programs: &[Program<'_>],
        package: &str,
        prune: bool,
    ) {
        let mut paths: Vec<PathBuf> = match std::fs::read_dir(folder) {
            Ok(listing) => listing.flatten().map(|found| found.path()).collect(),
            Err(error) if error.kind() == io::ErrorKind::NotFound => return,
            Err(error) => {
                return self
                    .complaints
                    .push(format!("cannot read the prebuilt folder {}: {error}", given.display()));
            }
        };
        let is_hidden = |path: &PathBuf| {
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        };
        paths.retain(|path| {
            path.extension().is_some_and(|extension| extension == EXTENSION) && !is_hidden(path)
        });
        paths.sort();
        let mut lines = Vec::new();
        for reject in paths
            .into_iter()
            .filter_map(|path| self.admit(path, programs, package).err())
            .collect::<Vec<_>>()
        {
            let line = format!(
                "{}: {}",
                given.join(reject.path.file_name().unwrap_or_default()).display(),
                reject.why
            );
            if prune && reject.is_useless && std::fs::remove_file(&reject.path).is_ok() {
                self.pruned.push(format!("pruned {line}"));
            } else {
                lines.push(line);
            }
        }
        if !lines.is_empty() {
            let more = lines.split_off(lines.len().min(10)).len();
            lines.extend((more > 0).then(|| format!("and {more} more")));
            self.complaints.push(format!(
                "stale or damaged prebuilt entries are left out\n  {}\n  \
                 = help: to refresh them, run `cargo-clkernel capture EXECUTABLE --out {}` on each device's machine\n  \
                 = help: to delete them, build with CLKERNEL_PRUNE=1",
                lines.join("\n  "),
                given.display()
            ));
        }
    }

    fn admit(
        &mut self,
        path: PathBuf,
        programs: &[Program<'_>],
        package: &str,
    ) -> Result<(), Reject> {
        let reject = |why, is_useless| Reject { path: path.clone(), why, is_useless };
        let bytes =
            read(&path).map_err(|error| reject(format!("cannot be read: {error}"), false))?;
        let entry = format::open_entry(&bytes).map_err(|flaw| {
            // A file that is not a record may be a Git LFS pointer to one.
            reject(format!("damaged: {flaw}"), !matches!(flaw, Flaw::Version(_) | Flaw::NotOurs))
        })?;
        let label = &entry.label;
        match fit(label, programs) {
            Ok(index) => drop(self.fitting.entry(format::key(label)).or_insert_with(|| Fitting {
                program: index,
                label: label.clone(),
                bytes: bytes.clone(),
            })),
            // An executable holds several crates' programs, and one capture writes them all.
            Err(_) if label.package.as_ref().is_none_or(|own| own.name != package) => {}
            Err(why) => {
                return Err(reject(
                    format!(
                        "stale: {} for {}: {why}",
                        title(&label.program, &label.variant),
                        label.target
                    ),
                    true,
                ));
            }
        }
        Ok(())
    }
}

/// The index of the program that would compile to exactly this entry today.
fn fit(label: &Label, programs: &[Program<'_>]) -> Result<usize, String> {
    let found = programs.binary_search_by(|program| program.manifest.name.cmp(&label.program));
    let index = found.map_err(|_| "the program is gone")?;
    let program = &programs[index];
    if label.source != program.manifest.source {
        return Err("its source or a header has changed".into());
    }
    let mut variants =
        program.config.variants.iter().chain(label.recorded.then_some(&label.variant));
    let variant = variants.find(|variant| program.gives(variant, label));
    let variant = variant.ok_or("its defines or options have changed")?;
    program.check_revision(variant, label).map_err(|outdated| outdated.to_string())?;
    Ok(index)
}
