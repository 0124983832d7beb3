//! The variables that steer a build.

use crate::builder::Strictness;
use crate::cargo::{Cargo, Package, Workspace};
use crate::workers::{self, Selection};
use clkernel_core::env::{self, NotUnderstood};
use clkernel_core::storage::Store;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// `CLKERNEL_PRUNE`
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pruning {
    Off,
    /// Stale and damaged entries.
    Useless,
    /// Also those that only another build of this crate can use.
    All,
}

pub struct Environment {
    pub workspace: Workspace,
    pub selection: Selection,
    pub timeout: Duration,
    pub strictness: Option<Strictness>,
    pub logs: bool,
    pub pruning: Pruning,
    pub prebuilt_dir: Option<PathBuf>,
    pub is_docs_rs: bool,
    pub store: Store,
}

#[derive(Debug, thiserror::Error)]
pub enum BadVariable {
    #[error(transparent)]
    NotUnderstood(#[from] NotUnderstood),
    #[error(
        "CLKERNEL_PREBUILT_DIR={0:?} is relative, and a dependency cannot tell from where; give a \
         whole path, or `{{ value = {0:?}, relative = true }}` in .cargo/config.toml"
    )]
    Relative(PathBuf),
}

impl Environment {
    /// `script` is the file that calls us.
    pub fn read(package: &Package, script: &Path, cargo: &mut Cargo) -> Result<Self, BadVariable> {
        let strictness = [
            ("strict", Strictness::Strict),
            ("normal", Strictness::Normal),
            ("lenient", Strictness::Lenient),
        ];
        let pruning = [("1", Pruning::Useless), ("0", Pruning::Off), ("all", Pruning::All)];

        let workspace = Workspace::of(package, script);
        let store = cargo.read("CLKERNEL_STORE_DIR", env::path);
        let store = store.and_then(|dir| from_workspace(dir, &workspace, package).ok());
        let prebuilt_dir = cargo.read("CLKERNEL_PREBUILT_DIR", env::path);
        Ok(Self {
            selection: Selection::new(cargo.env("CLKERNEL_DEVICES").as_deref()),
            timeout: cargo.read(workers::TIMEOUT_VARIABLE, |_| workers::timeout())?,
            strictness: cargo.one_of("CLKERNEL_STRICTNESS", &strictness)?,
            logs: cargo.read("CLKERNEL_BUILD_LOG", env::switch)? == Some(true),
            pruning: cargo.one_of("CLKERNEL_PRUNE", &pruning)?.unwrap_or(Pruning::Off),
            prebuilt_dir: prebuilt_dir
                .map(|dir| from_workspace(dir, &workspace, package))
                .transpose()?,
            is_docs_rs: cargo.env("DOCS_RS").is_some(),
            store: Store { dir: store.unwrap_or_else(|| package.shared_dir().join("clkernel")) },
            workspace,
        })
    }
}

/// A path that may start at the root of the user's workspace.
fn from_workspace(
    path: PathBuf,
    workspace: &Workspace,
    package: &Package,
) -> Result<PathBuf, BadVariable> {
    let beside_target =
        || package.shared_dir().parent().filter(|it| it.join("Cargo.lock").is_file());
    match workspace.root().or_else(beside_target) {
        _ if path.is_absolute() => Ok(path),
        Some(root) => Ok(root.join(path)),
        None => Err(BadVariable::Relative(path)),
    }
}
