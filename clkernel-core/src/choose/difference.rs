//! What tells the device that a binary was made for from the one at hand.

use crate::model::identity::Identity;

/// The first thing that tells two identities apart. It completes "the binary is for …".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)] // the messages say it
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
        let differing = |field: fn(&Identity) -> &String| {
            (field(made_for) != field(here)).then(|| (field(made_for).clone(), field(here).clone()))
        };
        let detail = |what, field| {
            differing(field).map(|(theirs, ours)| Self::Detail { what, theirs, ours })
        };
        let only_in = |a: &str, b: &str| {
            a.split(' ')
                .filter(|name| !b.split(' ').any(|other| other == *name))
                .collect::<Vec<_>>()
                .join(" ")
        };
        let is_same_device = made_for.device == here.device;
        differing(|it| &it.platform)
            .map(|_| Self::Platform(made_for.to_string()))
            .or_else(|| {
                differing(|it| &it.driver_version).map(|(theirs, ours)| Self::Driver {
                    theirs,
                    ours,
                    is_same_device,
                })
            })
            .or_else(|| {
                differing(|it| &it.device).map(|(theirs, ours)| Self::Device { theirs, ours })
            })
            .or_else(|| detail("platform version", |it| &it.platform_version))
            .or_else(|| detail("device version", |it| &it.device_version))
            .or_else(|| (!here.is_complete()).then_some(Self::UnknownHost))
            .or_else(|| {
                differing(|it| &it.host).map(|(a, b)| Self::InstructionSet {
                    theirs: only_in(&a, &b),
                    ours: only_in(&b, &a),
                })
            })
            .or_else(|| {
                let [theirs, ours] = [made_for, here].map(|it| it.environment.join(" "));
                (theirs != ours).then_some(Self::Settings { theirs, ours })
            })
            .or_else(|| {
                let named = |it: String| if it.is_empty() { "unknown".to_owned() } else { it };
                let (theirs, ours) = differing(|it| &it.architecture)?;
                Some(Self::Detail {
                    what: "architecture",
                    theirs: named(theirs),
                    ours: named(ours),
                })
            })
            .or_else(|| (made_for != here).then_some(Self::Features))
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
