//! A scratch folder in which tools work on one program.

use super::left_out::LeftOutReason;
use crate::workers::{Fault, Outcome, Scratch, scratch_folder};
use clkernel_core::diagnostic::Diagnostic;
use clkernel_core::paste::{Unit, read_log};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use wait_timeout::ChildExt;

/// The program's text, in the folder.
pub const SOURCE: &str = "input.cl";
const LOG: &str = "log";

/// A failure that says nothing about the program.
#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    #[error(transparent)]
    Scratch(#[from] Fault),
    #[error("cannot write {}: {}", .0.display(), .1)]
    Write(PathBuf, io::Error),
    #[error("the tool wrote no {0}")]
    NoOutput(&'static str),
    #[error("cannot run {}: {}", .0.display(), .1)]
    Start(PathBuf, io::Error),
    #[error("{} ran for over {} s (CLKERNEL_TIMEOUT)", .0.display(), .1.as_secs_f64())]
    Timeout(PathBuf, Duration),
    #[error("{} failed: {}", .0.display(), .1)]
    Failed(PathBuf, String),
    #[error("the tool's output lacks {0}")]
    Lacks(String),
}

/// Why a program gets no code.
#[derive(Debug)]
pub enum Stop {
    Rejected(Vec<Diagnostic>),
    LeftOut(LeftOutReason),
    Failed(ToolError),
}

impl From<Box<Diagnostic>> for Stop {
    fn from(error: Box<Diagnostic>) -> Self {
        Self::Rejected(vec![*error])
    }
}

impl From<LeftOutReason> for Stop {
    fn from(doubt: LeftOutReason) -> Self {
        Self::LeftOut(doubt)
    }
}

impl From<ToolError> for Stop {
    fn from(error: ToolError) -> Self {
        Self::Failed(error)
    }
}

impl From<Stop> for Outcome {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Rejected(diagnostics) => Self::Rejected { diagnostics },
            Stop::LeftOut(doubt) => Self::LeftOut { why: format!("left out, because {doubt}") },
            Stop::Failed(error) => Self::Failed { why: error.to_string() },
        }
    }
}

/// A tool's run that came to an end.
pub struct Finished {
    tool: PathBuf,
    /// `None` after a signal.
    pub code: Option<i32>,
    /// Both of its output streams.
    pub log: String,
}

impl Finished {
    /// The start of its log, on one line.
    pub fn complaint(&self) -> String {
        let lines: Vec<&str> = self.log.lines().filter(|line| !line.is_empty()).take(3).collect();
        format!("{:.600}", lines.join(" "))
    }

    /// Its log, if it succeeded.
    pub fn success(self) -> Result<String, ToolError> {
        let complaint = self.complaint();
        if self.code == Some(0) {
            Ok(self.log)
        } else {
            Err(ToolError::Failed(self.tool, complaint))
        }
    }

    /// A compiler's warnings, or its errors if `is_rejection`.
    pub fn diagnostics(self, unit: &Unit, is_rejection: bool) -> Result<Vec<Diagnostic>, Stop> {
        if is_rejection {
            return Err(Stop::Rejected(read_log(&self.log, unit, true)));
        }
        Ok(read_log(&self.success()?, unit, false))
    }
}

/// The folder. All file names in it are ours.
pub struct Workbench {
    folder: Scratch,
    /// How long each tool may take.
    pub timeout: Duration,
}

impl Workbench {
    /// `timeout` is how long each tool may take.
    pub fn new(timeout: Duration) -> Result<Self, ToolError> {
        Ok(Self { folder: scratch_folder()?, timeout })
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<(), ToolError> {
        let path = self.folder.path().join(name);
        fs::write(&path, bytes).map_err(|error| ToolError::Write(path, error))
    }

    pub fn read(&self, name: &'static str) -> Result<Vec<u8>, ToolError> {
        let bytes = fs::read(self.folder.path().join(name)).ok();
        bytes.filter(|bytes| !bytes.is_empty()).ok_or(ToolError::NoOutput(name))
    }

    pub fn read_text(&self, name: &'static str) -> Result<String, ToolError> {
        Ok(String::from_utf8_lossy(&self.read(name)?).into_owned())
    }

    /// Runs a step that has no reason to fail.
    pub fn step(&self, command: &mut Command) -> Result<(), ToolError> {
        self.run(command)?.success().map(drop)
    }

    pub fn run(&self, command: &mut Command) -> Result<Finished, ToolError> {
        let (tool, log) =
            (Path::new(command.get_program()).to_owned(), self.folder.path().join(LOG));
        let streams = File::create(&log).and_then(|file| Ok((file.try_clone()?, file)));
        let (stdout, stderr) = streams.map_err(|error| ToolError::Write(log, error))?;
        command.current_dir(self.folder.path()).stdin(Stdio::null()).stdout(stdout).stderr(stderr);
        let cannot_run = |error| ToolError::Start(tool.clone(), error);
        let mut child = command.spawn().map_err(cannot_run)?;
        let Some(status) = child.wait_timeout(self.timeout).map_err(cannot_run)? else {
            let _ = child.kill().and_then(|()| child.wait());
            return Err(ToolError::Timeout(tool, self.timeout));
        };
        Ok(Finished { tool, code: status.code(), log: self.read_text(LOG).unwrap_or_default() })
    }
}
