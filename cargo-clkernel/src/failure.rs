//! Why the command failed, and the exit code for that.

use cargo_clkernel::scan;
use clkernel_build::workers::Fault;
use clkernel_core::env::NotUnderstood;
use clkernel_core::format::Flaw;
use clkernel_core::installation::Absence;
use clkernel_core::lists::joined;
use clkernel_core::model::BadSetting;
use clkernel_core::storage::CacheError;
use clkernel_core::storage::prebuilt::WriteError;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Variable(#[from] NotUnderstood),
    #[error("no OpenCL device: {}", joined(.0, "\n"))]
    NoDevice(Vec<Absence>),
    #[error("no OpenCL device: CLKERNEL_DEVICES leaves out every one")]
    NoneSelected,
    #[error("no OpenCL device: no driver gave an answer; see the warnings above")]
    NoAnswer,
    #[error(
        "no code can be made for {0}: AMD's OpenCL driver is not installed, or knows no such GPU"
    )]
    UnknownGpu(String),
    #[error("cannot {verb} {}: {error}", path.display())]
    File { verb: &'static str, path: PathBuf, error: io::Error },
    #[error("cannot write the output: {0}")]
    Output(io::Error),
    #[error("{} is damaged:\n  {}", .0.display(), joined(.1, "\n  "))]
    Damaged(PathBuf, Vec<Damage>),
    #[error("{} holds no clkernel program. Only programs that `program!` or `programs!` names are in an \
             executable, and one that is packed or archived must be unpacked first", .0.display())]
    NoProgram(PathBuf),
    #[error("{} has nothing to compile for these devices: its programs are source only, take their defines \
             from the device, require an extension, or are for other `.devices`; `record` captures what a run uses", .0.display())]
    NothingToCapture(PathBuf),
    #[error("{} failed ({}), so nothing was recorded", .0.display(), .1)]
    RunFailed(PathBuf, ExitStatus),
    #[error("that run of {} loaded no program", .0.display())]
    NothingLoaded(PathBuf),
    #[error("a driver failed, so its devices were not captured")]
    DriverFailed,
    #[error("{failed} of {total} compiles failed; CLKERNEL_DEVICES leaves a device out")]
    Compiles { failed: usize, total: usize },
    #[error("the check found errors")]
    CheckFailed,
    #[error(transparent)]
    Setting(#[from] BadSetting),
    #[error(transparent)]
    Cache(#[from] CacheError),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error(transparent)]
    Worker(#[from] Fault),
}

/// A part of an executable that cannot be read.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Damage {
    #[error(transparent)]
    Record(scan::Damage),
    #[error("a program's settings: {0}")]
    Settings(Flaw),
    #[error("the headers of {0}: {1}")]
    Headers(String, Flaw),
    #[error("{program} lacks {file}")]
    File { program: String, file: String },
}

impl Failure {
    /// For `map_err`: "cannot `verb` `path`".
    pub fn cannot(verb: &'static str, path: &Path) -> impl Fn(io::Error) -> Self {
        move |error| Self::File { verb, path: path.to_owned(), error }
    }

    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Variable(_) => 2,
            Self::NoDevice(_) | Self::NoneSelected | Self::NoAnswer => 3,
            _ => 1,
        }
    }
}
