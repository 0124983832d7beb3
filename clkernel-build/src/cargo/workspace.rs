//! Whether the crate is the user's own, which cargo does not tell a build script.

use super::package::Package;
use std::path::{Path, PathBuf};

/// Where the crate stands to the person who builds it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Workspace {
    /// It is in their workspace, which has this root.
    Own(PathBuf),
    /// It is a dependency somewhere else on their disk.
    Outside,
    /// It came from a registry or a repository, or is a vendored copy of such a crate.
    Downloaded,
}

impl Workspace {
    /// `script` is build.rs as rustc knew it. cargo gives rustc the files of its workspace by
    /// their paths from its root, and all others by whole paths.
    pub fn of(package: &Package, script: &Path) -> Self {
        let mut folders = package.root.ancestors();
        if package.root.join(".cargo-checksum.json").exists()
            || folders.clone().any(|folder| folder.join(".cargo-ok").exists())
        {
            return Self::Downloaded;
        }
        let root = folders.find(|folder| script.is_relative() && folder.join(script).is_file());
        root.map_or(Self::Outside, |root| Self::Own(root.to_owned()))
    }

    pub fn root(&self) -> Option<&Path> {
        if let Self::Own(root) = self { Some(root) } else { None }
    }
}
