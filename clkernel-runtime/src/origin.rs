//! Where a device's code came from.

use clkernel_core::model::entry::Format;
use std::fmt;
use std::time::Duration;

/// Where a device's code came from, and why each better candidate was passed over.
///
/// It prints as, for example,
/// `built from source in 412 ms (embedded binary is for driver 575.57, this is 580.159)`.
/// The wording is for people and may change; programs use [`Origin::kind`].
#[derive(Clone, Debug)]
pub struct Origin {
    pub(crate) kind: OriginKind,
    pub(crate) format: Option<Format>,
    pub(crate) reasons: Vec<String>,
    pub(crate) elapsed: Duration,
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
    /// Which candidate was used.
    pub fn kind(&self) -> OriginKind {
        self.kind
    }

    /// Why each better candidate was not, and why a result was not cached. One sentence each.
    pub fn reasons(&self) -> &[String] {
        &self.reasons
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
        let millis = self.elapsed.as_secs_f64() * 1e3;
        write!(f, " in {millis:.*} ms", usize::from(millis < 10.0))?;
        if !self.reasons.is_empty() {
            write!(f, " ({})", self.reasons.join("; "))?;
        }
        Ok(())
    }
}
