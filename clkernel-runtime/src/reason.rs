//! Why a candidate was passed over, or a result not cached.

use clkernel_core::choose::{Difference, Miss};
use clkernel_core::compile::{ExportError, Refusal};
use clkernel_core::drivers::Unfit;
use clkernel_core::format::Flaw;
use std::sync::Arc;

use clkernel_core::storage::CacheError;
use std::fmt;
use std::path::PathBuf;

/// Why a candidate was passed over, or a result not cached. It prints as a sentence.
#[derive(Clone, Debug)]
pub struct Reason(pub(crate) Arc<Why>);

/// The sort of a [`Reason`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ReasonKind {
    /// No binary is embedded.
    NoBinary,
    /// The nearest embedded code is for another device or platform.
    OtherDevice,
    /// It is for another version of the driver, or other settings of it.
    OtherDriver,
    /// It is for other defines or options.
    OtherSettings,
    /// An entry fails its checks.
    Damaged,
    /// An entry was made by a clkernel that read the source differently.
    Stale,
    /// The driver did not take a sound binary.
    Refused,
    /// The context's devices do not all have a binary that goes with the others'.
    MixedDevices,
    /// `CLKERNEL_FORCE` rules it out.
    Forced,
    /// The cache has no entry.
    NotInCache,
    /// The cache is off, or cannot be used.
    CacheUnavailable,
    /// The result was not written to the cache.
    NotCached,
    /// Tuned values are damaged, or the program does not load with them.
    NotTuned,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Why {
    #[error(transparent)]
    Miss(Arc<Miss>),
    #[error("embedded entry is damaged: {0}")]
    Damaged(Flaw),
    #[error(transparent)]
    Cache(#[from] CacheError),

    #[error("the driver refused the {candidate}: {refusal}")]
    Refused { candidate: String, refusal: Refusal },
    #[error("the driver refused the kernel `{kernel}` of the {candidate}: {refusal}")]
    KernelRefused { candidate: String, kernel: String, refusal: Refusal },
    #[error("the driver takes each device's binary, but not all together: {0}")]
    NotTogether(Refusal),
    #[error("its binary is not used, because the context's devices do not all have one")]
    OthersHaveNone,
    #[error("CLKERNEL_FORCE={0}")]
    Forced(&'static str),
    #[error("not cached: {0}")]
    NotCached(#[from] NotWritten),
    #[error("the best values are not used: {0}")]
    NotTuned(String),
}

/// Why an entry was not written, to the cache or to a recording.
#[derive(Debug, thiserror::Error)]
pub(crate) enum NotWritten {
    #[error("{0}")]
    NotWorthIt(&'static str),
    #[error("the driver does not take the binaries that it exports")]
    RefusesItsExports,
    #[error("an earlier export crashed, or is still running; delete {} to try again", .0.display())]
    Unfinished(PathBuf),
    #[error(transparent)]
    Export(#[from] ExportError),
    #[error(transparent)]
    Cache(#[from] CacheError),
}

impl Reason {
    /// Its sort.
    pub fn kind(&self) -> ReasonKind {
        match &*self.0 {
            Why::Miss(miss) => match **miss {
                Miss::NoBinary => ReasonKind::NoBinary,
                Miss::OtherDevice(
                    Difference::Driver { is_same_device: true, .. }
                    | Difference::Detail { .. }
                    | Difference::Settings { .. },
                )
                | Miss::Unfit(_, Unfit::Release(_)) => ReasonKind::OtherDriver,
                Miss::OtherSettings { .. } | Miss::NoAssertions(_) => ReasonKind::OtherSettings,
                _ => ReasonKind::OtherDevice,
            },
            Why::Damaged(_) | Why::Cache(CacheError::Damaged(_) | CacheError::OtherKey) => {
                ReasonKind::Damaged
            }
            Why::Cache(CacheError::Absent) => ReasonKind::NotInCache,
            Why::Cache(_) => ReasonKind::CacheUnavailable,

            Why::Refused { .. } | Why::KernelRefused { .. } => ReasonKind::Refused,
            Why::NotTogether(_) | Why::OthersHaveNone => ReasonKind::MixedDevices,
            Why::Forced(_) => ReasonKind::Forced,
            Why::NotCached(_) => ReasonKind::NotCached,
            Why::NotTuned(_) => ReasonKind::NotTuned,
        }
    }

    /// OpenCL's error code, if a call failed.
    pub fn opencl_code(&self) -> Option<i32> {
        match &*self.0 {
            Why::Refused { refusal, .. }
            | Why::KernelRefused { refusal, .. }
            | Why::NotTogether(refusal) => refusal.code(),
            Why::NotCached(NotWritten::Export(ExportError::Call(error))) => Some(error.code),
            _ => None,
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

// It never changes, though it may hold an `io::Error`.
impl std::panic::UnwindSafe for Reason {}
impl std::panic::RefUnwindSafe for Reason {}
