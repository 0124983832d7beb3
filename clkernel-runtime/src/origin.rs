//! Where a device's code came from.

use crate::reason::Reason;
use clkernel_core::drivers::Launches;
use clkernel_core::lists::joined;
use clkernel_core::model::Format;
use std::fmt;
use std::time::Duration;

/// Where a device's code came from, and why each better candidate was passed over.
///
/// It prints as, for example,
/// `built from source in 412 ms (embedded binary is for driver 575.57, this is 580.159)`.
/// The wording is for people and may change; programs use [`Origin::kind`] and
/// [`Origin::causes`].
#[derive(Clone, Debug)]
pub struct Origin {
    kind: OriginKind,
    format: Option<Format>,
    launches: Option<Launches>,
    causes: Vec<Reason>,
    reasons: Vec<String>,
    warnings: Vec<String>,
    /// Whether it has tuned values, and the words for that.
    tuning: (bool, String),
    elapsed: Duration,
}

/// The candidates for a device's code, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OriginKind {
    /// An embedded binary for exactly this device and driver.
    Embedded,
    /// A binary from the run-time cache.
    Cache,
    /// Embedded code for a family of devices.
    Portable,
    /// The embedded source.
    Source,
}

impl Origin {
    /// `code` is `None` for the source.
    pub(crate) fn new(
        code: Option<(OriginKind, Format)>,
        launches: Option<Launches>,
        causes: Vec<Reason>,
        warnings: Vec<String>,
        tuning: (bool, String),
        elapsed: Duration,
    ) -> Self {
        let (kind, format) =
            code.map_or((OriginKind::Source, None), |(kind, format)| (kind, Some(format)));
        let reasons = causes.iter().map(ToString::to_string).collect();
        Self { kind, format, launches, causes, reasons, warnings, tuning, elapsed }
    }

    /// Which candidate was used.
    pub fn kind(&self) -> OriginKind {
        self.kind
    }

    /// Why each better candidate was not, and why a result was not cached. One sentence each.
    pub fn reasons(&self) -> &[String] {
        &self.reasons
    }

    /// The same as [`Origin::reasons`], as values.
    pub fn causes(&self) -> &[Reason] {
        &self.causes
    }

    /// The first warnings that the compiler gave about this code, now or when it made the binary.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Whether the code has the values that tuning chose for this device, and not the defaults.
    /// [`Loaded::defines`](crate::Loaded::defines) has the values.
    pub fn is_tuned(&self) -> bool {
        self.tuning.0
    }

    /// How long the load took, for all of its devices together.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }
}

/// "embedded machine code"
pub(crate) fn candidate_name(kind: OriginKind, format: Format) -> String {
    match (kind, format) {
        (OriginKind::Portable, _) => format!("portable {format}"),
        (OriginKind::Cache, Format::Native) => "cached binary".to_owned(),
        (OriginKind::Cache, _) => format!("cached binary ({format})"),
        (_, Format::Native) => "embedded binary".to_owned(),
        _ => format!("embedded binary ({format})"),
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.format {
            Some(format) => write!(f, "loaded {}", candidate_name(self.kind, format))?,
            None => f.write_str("built from source")?,
        }
        // Printing a float would link 20 KB of code.
        match (self.elapsed.as_micros() as u64).saturating_add(50) / 100 {
            tenths @ ..100 => write!(f, " in {}.{} ms", tenths / 10, tenths % 10)?,
            tenths => write!(f, " in {} ms", (tenths + 5) / 10)?,
        }
        if !self.reasons.is_empty() {
            write!(f, " ({})", joined(&self.reasons, "; "))?;
        }
        f.write_str(&self.tuning.1)?;
        f.write_str(match self.launches {
            None => "",
            Some(Launches::NeverCompile) => {
                "; launches use its specialised or generic code, and compile nothing"
            }
            Some(Launches::CompileLater) => {
                "; no first launch compiles, and a typed kernel that keeps running is then specialised"
            }
            Some(Launches::CompileSomeUntyped) => {
                "; the driver compiles for a new size at untyped launches of kernels with barriers, \
                 local memory or private arrays, at any through `as_raw()`, and once a typed kernel keeps running"
            }
            Some(Launches::CompileAsAsked) => {
                "; the driver specialises each launch shape at its first launch, as asked"
            }
            Some(Launches::Compile) => {
                "; this driver specialises each launch shape at its first launch"
            }
        })
    }
}
