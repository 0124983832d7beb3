//! Telling cargo which changes need the script to run again.
//!
//! cargo compares only modification times. A link that is pointed elsewhere, or an older file that
//! is moved in, shows only in the time of the folder around it. So that folder is watched too,
//! unless it would rerun the script for nothing.

use super::directives::Cargo;
use super::links::link_all;
use super::package::Package;
use clkernel_core::lists::sorted;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use walkdir::WalkDir;

/// cargo walks a watched folder in every build, so a larger one is not watched by choice.
const MAX_QUIET_FILES: usize = 2000;

/// Paths whose change, appearance or removal matters. A folder stands for everything below it.
#[derive(Default)]
pub struct Watch {
    inputs: BTreeSet<PathBuf>,
    search_paths: BTreeSet<PathBuf>,
    optional: BTreeSet<PathBuf>,
}

impl Watch {
    /// A path that the embedded programs depend on.
    pub fn add(&mut self, path: impl Into<PathBuf>) {
        self.inputs.insert(path.into());
    }

    /// A folder whose files are added one by one, under its real name. Only the links that lead to
    /// it are watched.
    pub fn add_way_to(&mut self, folder: PathBuf) {
        self.search_paths.insert(folder);
    }

    /// A path that is not worth a rerun in every build, such as a driver's or a tool's.
    pub fn add_optional(&mut self, path: impl Into<PathBuf>) {
        self.optional.insert(path.into());
    }

    /// Hands the paths to cargo. `store` changes in every run, and `call` counts those of `compile`.
    pub fn finish(self, package: &Package, store: &Path, call: usize, cargo: &mut Cargo) {
        // What the script itself writes is always newer than its start.
        let is_given = |path: &&PathBuf| !path.starts_with(&package.out_dir);
        let mut around = FoldersAround::new(package, store);
        for path in self.inputs.iter().filter(is_given) {
            around.add_links_to(path, true);
            around.add_folders_around(path);
        }
        self.search_paths.iter().filter(is_given).for_each(|path| around.add_links_to(path, true));
        self.optional.iter().filter(is_given).for_each(|path| around.add_links_to(path, false));

        let all = self.inputs.iter().chain(&self.optional).chain(&around.watched);
        let (mut linked, mut covered) = (Vec::new(), None);
        for path in sorted(all.filter(is_given).collect()) {
            if covered.is_some_and(|folder| is_below(path, folder)) {
                continue;
            }
            if holds(path, &package.out_dir) {
                watch_beside_output(path, package, cargo);
                continue;
            }
            if !(path.exists() && cargo.watch(path)) {
                linked.push(path.as_path());
            }
            covered = Some(path.as_path());
        }
        // Beside `OUT_DIR`, which others copy, and only where the folder around that is cargo's.
        let links = package.out_dir.with_file_name(format!("clkernel-watch-{call}"));
        if package.started().is_some_and(|started| link_all(&linked, &links, started).is_ok()) {
            cargo.watch(&links);
            return;
        }
        for path in linked.into_iter().filter(|path| self.inputs.contains(*path)) {
            // A folder that holds cargo's output cannot stand in, so the script runs in every
            // build until the path exists.
            let parent = path.ancestors().find(|ancestor| ancestor.exists());
            cargo.watch(parent.filter(|it| !holds(it, &package.out_dir)).unwrap_or(path));
        }
    }
}

fn is_below(path: &Path, folder: &Path) -> bool {
    path.strip_prefix(folder).is_ok_and(|rest| rest.iter().all(|part| part != ".."))
}

/// Whether `real` is below `folder`, however that is spelled.
fn holds(folder: &Path, real: &Path) -> bool {
    folder.is_dir() && fs::canonicalize(folder).is_ok_and(|folder| real.starts_with(folder))
}

/// Watches what is in a folder, but for cargo's own output, which changes in every build.
fn watch_beside_output(folder: &Path, package: &Package, cargo: &mut Cargo) {
    for child in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_hidden = child.file_name().as_encoded_bytes().starts_with(b".");
        if !is_hidden && child.path().exists() && !holds(&child.path(), &package.out_dir) {
            cargo.watch(&child.path());
        }
    }
}

/// The folders and links whose times show that a path now leads to another file.
struct FoldersAround<'a> {
    package: &'a Package,
    store: PathBuf,
    started: Option<SystemTime>,
    visited: HashSet<PathBuf>,
    quiet: HashMap<PathBuf, bool>,
    watched: Vec<PathBuf>,
}

impl<'a> FoldersAround<'a> {
    fn new(package: &'a Package, store: &Path) -> Self {
        let store = fs::canonicalize(store).unwrap_or_else(|_| store.to_owned());
        let (visited, quiet, watched) = Default::default();
        Self { package, store, started: package.started(), visited, quiet, watched }
    }

    /// Inside the crate, every quiet folder around the path. Outside it, only a file's own.
    fn add_folders_around(&mut self, path: &Path) {
        let Some(folder) = real_folder_of(path) else { return };
        let is_inside = folder.starts_with(&self.package.root);
        let most = if is_inside { usize::MAX } else { usize::from(path.is_file()) };
        let widest = folder.ancestors().take(most).take_while(|it| self.is_quiet(it)).last();
        self.watched.extend(widest.map(Path::to_owned));
    }

    /// Each link on the way to `path`. cargo sees a link's own time only if it leads to a folder,
    /// or lies in a watched one.
    fn add_links_to(&mut self, path: &Path, is_input: bool) {
        for step in path.ancestors() {
            if !self.visited.insert(step.to_owned()) {
                break;
            }
            let Ok(target) = fs::read_link(step) else { continue };
            let (Some(folder), Some(name)) = (real_folder_of(step), step.file_name()) else {
                continue;
            };
            let link = folder.join(name);
            let is_users = is_input && (step == path || link.starts_with(&self.package.root));
            let holder = if link.is_dir() { link } else { folder.clone() };
            if self.is_quiet(&holder) || is_users && !self.holds_output(&holder) {
                self.watched.push(holder);
            }
            self.add_links_to(&folder.join(target), is_input);
        }
    }

    fn holds_output(&self, folder: &Path) -> bool {
        let busy = [&self.package.root, &self.package.out_dir, &self.store];
        busy.into_iter().any(|busy| holds(folder, busy))
    }

    /// Whether a folder is small, and neither Rust, git nor this script changes it.
    fn is_quiet(&mut self, folder: &Path) -> bool {
        if let Some(&known) = self.quiet.get(folder) {
            return known;
        }
        let is_busy = |item: &walkdir::DirEntry| {
            let modified = item.metadata().ok().and_then(|metadata| metadata.modified().ok());
            item.path().extension().is_some_and(|extension| extension == "rs")
                || item.file_name() == ".git" && item.file_type().is_dir()
                || self.started.is_some() && modified > self.started
        };
        let mut items = WalkDir::new(folder).follow_links(true).into_iter().flatten().enumerate();
        let is_quiet = !self.holds_output(folder)
            && items.all(|(index, item)| index < MAX_QUIET_FILES && !is_busy(&item));
        self.quiet.insert(folder.to_owned(), is_quiet);
        is_quiet
    }
}

fn real_folder_of(path: &Path) -> Option<PathBuf> {
    fs::canonicalize(path.parent()?).ok()
}
