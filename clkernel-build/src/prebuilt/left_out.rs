//! Why a file in a prebuilt folder is not embedded, and what to do about it.

use super::Outdated;
use crate::environment::Pruning;
use clkernel_core::format::Flaw;
use clkernel_core::model::Package;
use std::path::PathBuf;
use std::sync::Arc;
use std::{fmt, io};

const MAX_LISTED: usize = 10;

/// A prebuilt folder.
#[derive(Clone, Debug)]
pub struct Folder {
    pub path: PathBuf,
    /// As the user spelled it.
    pub given: PathBuf,
    /// Files may be deleted only below this real folder.
    pub own_area: Option<PathBuf>,
}

/// What has changed since an entry was made.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Change {
    #[error("the program is gone")]
    Gone,
    #[error("its source or a header has changed")]
    Source,
    #[error("its defines or options have changed")]
    Flags,
    #[error("its `defines_for` function now gives that device other defines")]
    Chosen,
    #[error("its tunable defines or their values have changed")]
    Lists,
    #[error("a later search chose other values")]
    TunedAgain,
    #[error(transparent)]
    Revision(Outdated),
    #[error("its portable code is no longer trusted, because {0}")]
    Portable(String),
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Reason {
    #[error("cannot be read: {0}")]
    Unreadable(Arc<io::Error>),
    #[error("is a Git LFS pointer, not the entry itself")]
    LfsPointer,
    #[error("is an archive, whose entries are not read")]
    Archive,
    #[error("is from a later clkernel: {0}")]
    LaterFormat(Flaw),
    #[error("damaged: {0}")]
    Damaged(Flaw),
    #[error("stale: {title}: {change}")]
    Stale { title: String, change: Change, is_tuned: bool },
    #[error("{0} is of no program of this call of `compile`")]
    OtherCall(String),
    /// It is this crate's, of another version or with other features or settings.
    #[error("{title} is from another build of this crate{}: {change}", version_of(.package))]
    OtherBuild { title: String, package: Package, change: Change },
    #[error("{title} is from the crate {}, and does not fit this one's program: {change}", .package.name)]
    OtherCrate { title: String, package: Package, change: Change },
}

fn version_of(package: &Package) -> String {
    package.version.as_ref().map(|version| format!(" ({version})")).unwrap_or_default()
}

impl Reason {
    /// The least pruning that deletes such a file. One that may be sound for someone else stays.
    pub fn pruned_by(&self) -> Option<Pruning> {
        match self {
            Self::Damaged(Flaw::NotOurs)
            | Self::Stale { change: Change::Revision(Outdated::Later), .. }
            | Self::Unreadable(_)
            | Self::LfsPointer
            | Self::OtherCall(_)
            | Self::Archive
            | Self::LaterFormat(_)
            | Self::OtherCrate { .. } => None,
            Self::Damaged(_) | Self::Stale { .. } => Some(Pruning::Useless),
            Self::OtherBuild { .. } => Some(Pruning::All),
        }
    }

    fn help(&self, folder: &Folder) -> Vec<String> {
        let refresh = format!(
            "to refresh them, run `cargo-clkernel capture EXECUTABLE --out {}` on each device's machine",
            folder.given.display()
        );
        let delete = match (self.pruned_by(), &folder.own_area) {
            (Some(Pruning::Useless), Some(_)) => "to delete them, build with CLKERNEL_PRUNE=1",
            (Some(_), Some(_)) => "if no other build needs them, CLKERNEL_PRUNE=all deletes them",
            _ => "if nothing else needs them, delete them by hand",
        };
        match self {
            Self::Unreadable(_) => Vec::new(),
            Self::Stale { is_tuned: true, .. } => vec![
                format!(
                    "their tuned values are stale too; tune again under `cargo-clkernel record EXECUTABLE --out {}`",
                    folder.given.display()
                ),
                delete.to_owned(),
            ],
            Self::LfsPointer => vec!["run `git lfs pull`".to_owned()],
            Self::Archive => vec!["unpack it there, and delete it".to_owned()],
            Self::LaterFormat(_)
            | Self::Stale { change: Change::Revision(Outdated::Later), .. } => {
                vec!["update clkernel to use them".to_owned()]
            }
            _ => vec![refresh, delete.to_owned()],
        }
    }
}

/// A file that is not embedded.
#[derive(Clone, Debug)]
pub struct LeftOut {
    pub folder: Arc<Folder>,
    pub path: PathBuf,
    pub reason: Reason,
    /// Whether it belongs in the log alone, because it costs this build no binary.
    pub is_harmless: bool,
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let below = self.path.strip_prefix(&self.folder.path).unwrap_or(&self.path);
        let shown: PathBuf = self.folder.given.iter().chain(below).collect();
        write!(f, "{}: {}", shown.display(), self.reason)
    }
}

/// The files that the user must hear of.
#[derive(Debug)]
pub struct Complaint(Vec<LeftOut>);

impl Complaint {
    pub fn about(mut files: Vec<LeftOut>) -> Option<Self> {
        files.retain(|file| !file.is_harmless);
        (!files.is_empty()).then_some(Self(files))
    }
}

impl fmt::Display for Complaint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("prebuilt entries are left out")?;
        self.0.iter().take(MAX_LISTED).try_for_each(|file| write!(f, "\n  {file}"))?;
        if self.0.len() > MAX_LISTED {
            write!(f, "\n  and {} more", self.0.len() - MAX_LISTED)?;
        }
        let mut given = Vec::new();
        for help in self.0.iter().flat_map(|file| file.reason.help(&file.folder)) {
            if !given.contains(&help) {
                write!(f, "\n  = help: {help}")?;
                given.push(help);
            }
        }
        Ok(())
    }
}
