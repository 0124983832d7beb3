//! Looking for tools, and noting where one would appear if it were installed.

use crate::cargo::Cargo;
use clkernel_core::env;
use clkernel_core::lists::sorted;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

/// Tools that are not installed. The text says how to get them.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Needs {
    #[error(
        "it needs {what}\n  = help: Debian, Ubuntu: apt install {debian}\n  \
         = help: Fedora: dnf install {fedora}\n  = help: elsewhere, {elsewhere}"
    )]
    Packages {
        what: &'static str,
        debian: &'static str,
        fedora: &'static str,
        elsewhere: &'static str,
    },
    #[error("{tool} is not installed; it comes with {origin}")]
    Tool { tool: &'static str, origin: &'static str },
    #[error("{0}")]
    Broken(String),
    #[error("{0} knows no such GPU in the installed release; it knows {1}")]
    Unknown(&'static str, String),
}

impl Needs {
    pub fn unknown<'a>(tool: &'static str, known: impl Iterator<Item = &'a str>) -> Self {
        Self::Unknown(tool, sorted(known.collect()).join(", "))
    }
}

/// Something that cannot be done for want of tools.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Missing {
    #[error("cannot make Target::{0}: {1}")]
    Target(String, Needs),
    /// The target is also served by other code.
    #[error("no machine code for Target::{0}: {1}")]
    MachineCode(String, Needs),
    #[error("cannot check with clang: {0}")]
    Check(Needs),
}

impl Missing {
    /// Whether the build still gives what was asked for, only slower to start.
    pub fn is_optional(&self) -> bool {
        matches!(self, Self::MachineCode(..))
    }
}

/// A search for tools.
pub struct Finder<'a> {
    cargo: &'a mut Cargo,
    found: BTreeSet<PathBuf>,
    /// The folders that a search looked into in vain.
    tried: BTreeSet<PathBuf>,
}

impl<'a> Finder<'a> {
    pub fn new(cargo: &'a mut Cargo) -> Self {
        Self { cargo, found: BTreeSet::new(), tried: BTreeSet::new() }
    }

    /// Reads a variable that steers the search.
    pub fn variable(&mut self, name: &str) -> Option<PathBuf> {
        self.cargo.env(name).map(PathBuf::from)
    }

    /// An executable, by its path or by its name on the `PATH`.
    pub fn executable(&mut self, name: impl AsRef<OsStr>) -> Option<PathBuf> {
        let (name, path) = (Path::new(&name), env::os("PATH"));
        let found = which::which_in(name, path.as_ref(), std::path::absolute(".").ok()?).ok();
        if found.is_none() && name.components().count() == 1 {
            self.tried.extend(path.iter().flat_map(std::env::split_paths));
        }
        self.note(name, found.and_then(|found| std::path::absolute(found).ok()))
    }

    /// The executable on the `PATH` whose name is `start` and the latest version: `ocloc-26.27.1`.
    pub fn latest(&mut self, start: &str) -> Option<PathBuf> {
        let folders = Vec::from_iter(std::env::split_paths(&env::os("PATH")?));
        let files = folders.iter().flat_map(fs::read_dir).flatten().flatten();
        let versioned = files.filter_map(|file| {
            let name = file.file_name().into_string().ok()?;
            let parts = name.strip_prefix(start)?.split('.').map(|part| part.parse().ok());
            Some((parts.collect::<Option<Vec<u32>>>()?, name))
        });
        self.executable(versioned.max()?.1)
    }

    /// A file, if it is there.
    pub fn file(&mut self, path: PathBuf) -> Option<PathBuf> {
        let found = std::path::absolute(&path).ok().filter(|path| path.is_file());
        self.note(&path, found)
    }

    fn note(&mut self, wanted: &Path, found: Option<PathBuf>) -> Option<PathBuf> {
        match &found {
            Some(path) => drop(self.found.insert(path.clone())),
            None => self.tried.extend(wanted.parent().map(Path::to_owned)),
        }
        found
    }

    /// The paths that change when a tool is updated or, if one `is_missing`, installed.
    pub fn into_watched(self, is_missing: bool) -> Vec<PathBuf> {
        let folders =
            self.tried.into_iter().filter(|folder| is_missing && holds_only_tools(folder));
        self.found.into_iter().chain(folders).collect()
    }
}

/// cargo watches a folder with all that is below it, so a home or a `target` on the `PATH` would
/// rerun the script at every build.
fn holds_only_tools(folder: &Path) -> bool {
    let is_folder = |item: fs::DirEntry| item.file_type().is_ok_and(|kind| kind.is_dir());
    let is_flat = |items: fs::ReadDir| folder.ends_with("bin") || !items.flatten().any(is_folder);
    let is_cargos = folder.ends_with("deps");
    folder.is_absolute() && !is_cargos && fs::read_dir(folder).is_ok_and(is_flat)
}

/// A text that changes when one of these files does.
pub fn fingerprint(files: &[&Path]) -> String {
    let stamp = |path: &&Path| {
        let metadata = fs::metadata(path).map(|it| (it.len(), it.modified().ok()));
        format!("{}:{:?} ", path.display(), metadata.ok())
    };
    files.iter().map(stamp).collect()
}
