//! `CLKERNEL_PRUNE`: the only code of a build that deletes a user's file.

use super::left_out::LeftOut;
use crate::environment::Pruning;
use crate::wording::count;
use std::{fmt, fs, io};

/// What pruning did, or would not do.
pub enum Note {
    Deleted(LeftOut),
    Failed(LeftOut, io::Error),
    OutsideWorkspace(usize),
    OfOtherBuilds(usize),
}

/// The files that are to be deleted if the build succeeds.
#[derive(Default)]
pub struct Pruner {
    files: Vec<LeftOut>,
    notes: Vec<Note>,
}

impl Pruner {
    /// Takes the files that `pruning` covers off the list.
    pub fn take(files: &mut Vec<LeftOut>, pruning: Pruning) -> Self {
        let (mut outside, mut of_others) = (0, 0);
        let is_covered = |file: &mut LeftOut| {
            match file.reason.pruned_by().filter(|_| pruning != Pruning::Off) {
                None => {}
                Some(_) if !is_users_own(file) => outside += 1,
                Some(needed) if needed > pruning => of_others += 1,
                Some(_) => return true,
            }
            false
        };
        let files = files.extract_if(.., is_covered).collect();
        let outside = (outside > 0).then_some(Note::OutsideWorkspace(outside));
        let of_others = (of_others > 0).then_some(Note::OfOtherBuilds(of_others));
        Self { files, notes: outside.into_iter().chain(of_others).collect() }
    }

    pub fn delete(self) -> Vec<Note> {
        let delete = |file: LeftOut| match fs::remove_file(&file.path) {
            Ok(()) => Some(Note::Deleted(file)),
            // Another crate's script shares the folder, and was quicker.
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => Some(Note::Failed(file, error)),
        };
        self.files.into_iter().filter_map(delete).chain(self.notes).collect()
    }
}

fn is_users_own(file: &LeftOut) -> bool {
    let real = file.path.parent().and_then(|folder| fs::canonicalize(folder).ok());
    real.zip(file.folder.own_area.as_ref()).is_some_and(|(real, area)| real.starts_with(area))
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries = |number: &usize| count(*number, "entry", "entries");
        match self {
            Self::Deleted(file) => write!(f, "pruned {file}"),
            Self::Failed(file, error) => {
                write!(f, "cannot delete {}: {error}", file.path.display())
            }
            Self::OutsideWorkspace(number) => {
                write!(
                    f,
                    "kept {} outside your workspace, where nothing is deleted",
                    entries(number)
                )
            }
            Self::OfOtherBuilds(number) => write!(
                f,
                "kept {} that another build of this crate may need; CLKERNEL_PRUNE=all deletes those too",
                entries(number)
            ),
        }
    }
}
