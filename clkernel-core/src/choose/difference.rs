//! What tells the device that a binary was made for from the one at hand.

use crate::lists::joined;
use crate::model::Identity;

/// The first thing that tells two identities apart. It completes "the binary is for …".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Difference {
    #[error("another platform: {0}")]
    Platform(String),
    #[error("driver {theirs}, this is {ours}")]
    Driver { theirs: String, ours: String, is_same_device: bool },
    #[error("device {theirs}, this is {ours}")]
    Device { theirs: String, ours: String },
    #[error("{what} {theirs}, this is {ours}")]
    Detail { what: &'static str, theirs: String, ours: String },
    #[error("a known instruction set, and this host's is not")]
    UnknownHost,
    #[error("another instruction set (only there: [{theirs}], only here: [{ours}])")]
    InstructionSet { theirs: String, ours: String },
    #[error("driver settings [{theirs}], these are [{ours}]")]
    Settings { theirs: String, ours: String },
    #[error("a device with other extensions or features")]
    Features,
}

impl Difference {
    /// `None` if a binary that was made for the one fits the other.
    pub fn between(made_for: &Identity, here: &Identity) -> Option<Self> {
        let differing = |field: fn(&Identity) -> &str| {
            let shown = |it| if field(it).is_empty() { "unknown" } else { field(it) }.to_owned();
            (field(made_for) != field(here)).then(|| (shown(made_for), shown(here)))
        };
        let only_in = |a: &str, b: &str| {
            joined(a.split(' ').filter(|name| !b.split(' ').any(|it| it == *name)), " ")
        };
        Some(if made_for.platform != here.platform {
            Self::Platform(made_for.to_string())
        } else if let Some((theirs, ours)) = differing(|it| &it.driver_version) {
            Self::Driver { theirs, ours, is_same_device: made_for.device == here.device }
        } else if let Some((theirs, ours)) = differing(|it| &it.device) {
            Self::Device { theirs, ours }
        } else if let Some((theirs, ours)) = differing(|it| &it.platform_version) {
            Self::Detail { what: "platform version", theirs, ours }
        } else if let Some((theirs, ours)) = differing(|it| &it.device_version) {
            Self::Detail { what: "device version", theirs, ours }
        } else if !here.is_complete() {
            Self::UnknownHost
        } else if made_for.host != here.host {
            Self::InstructionSet {
                theirs: only_in(&made_for.host, &here.host),
                ours: only_in(&here.host, &made_for.host),
            }
        } else if made_for.environment != here.environment {
            Self::Settings {
                theirs: joined(&made_for.environment, " "),
                ours: joined(&here.environment, " "),
            }
        } else if let Some((theirs, ours)) = differing(|it| &it.architecture) {
            Self::Detail { what: "architecture", theirs, ours }
        } else {
            (made_for != here).then_some(Self::Features)?
        })
    }

    /// How far apart the two are. The nearest miss is the one worth explaining.
    pub(super) fn distance(&self) -> usize {
        match self {
            Self::Platform(_) => 4,
            Self::Driver { is_same_device: false, .. } => 3,
            Self::Device { .. } => 2,
            _ => 1,
        }
    }
}
