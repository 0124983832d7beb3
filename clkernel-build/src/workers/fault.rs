//! Why a worker did not do what it was asked.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// Why a worker did not do what it was asked. None of these is the program's fault.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    #[error("cannot write to the temporary folder {}: {}; make room there, or set TMPDIR", .0.display(), .1)]
    NoRoom(PathBuf, Arc<io::Error>),
    #[error("cannot start a worker: {0}")]
    Start(Arc<io::Error>),
    #[error("the driver hung in {step} for over {} s (CLKERNEL_TIMEOUT)", limit.as_secs_f64())]
    Hung { step: String, limit: Duration },
    #[error("the driver crashed in {step} ({status}){}", output.iter().map(|line| format!("\n  | {line}")).collect::<String>())]
    Crashed { step: String, status: String, output: Vec<String> },
    #[error("the worker's reply is unreadable")]
    Garbled,
    #[error("cannot create a context: {0}")]
    NoContext(String),
    #[error("the driver fails on an empty kernel too: {0}")]
    CompilesNothing(String),
    /// What the worker said of a call that failed.
    #[error("{0}")]
    Reported(String),
    #[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "))]
    NothingLoads(Vec<Fault>),
    #[error("the exported {0} does not load again: {1}")]
    DoesNotLoad(clkernel_core::model::Format, Box<Fault>),
}

impl Fault {
    /// Whether the device's other jobs would only meet it again, each after a wait.
    pub(super) fn is_lasting(&self) -> bool {
        matches!(self, Self::Hung { .. } | Self::NoContext(_) | Self::CompilesNothing(_))
    }
}
