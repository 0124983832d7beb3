//! `CLKERNEL_DEVICES`: which of the machine's devices to compile for.

use super::survey::LocalDevice;
use clkernel_core::model::{Config, Identity};

/// The value of `CLKERNEL_DEVICES`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    /// It is not set, so each program has the devices that build.rs gives it.
    Unset,
    /// Every device.
    All,
    /// No driver may even be started.
    None,
    /// The GPUs.
    Gpu,
    /// The CPUs.
    Cpu,
    /// Those with this in their platform's name or their own.
    Named(String),
}

/// A name that selects nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "CLKERNEL_DEVICES={name:?} matches no device; use `all`, `none`, `gpu`, `cpu`, or part of a platform's or device's name ({})",
    if devices.is_empty() { "there are none".to_owned() } else { devices.join(", ") }
)]
pub struct NoMatch {
    name: String,
    devices: Vec<String>,
}

impl Selection {
    /// Any text is a selection: what is no keyword is part of a name.
    pub fn new(value: Option<&str>) -> Self {
        let Some(value) = value else { return Self::Unset };
        match value.trim().to_lowercase().as_str() {
            "all" => Self::All,
            "none" => Self::None,
            "gpu" => Self::Gpu,
            "cpu" => Self::Cpu,
            part => Self::Named(part.to_owned()),
        }
    }

    /// The selection for a program of these settings.
    pub fn of(&self, config: &Config) -> Self {
        if *self == Self::Unset { Self::new(config.devices.as_deref()) } else { self.clone() }
    }

    pub fn has(&self, device: &Identity) -> bool {
        match self {
            Self::Unset | Self::All => true,
            Self::None => false,
            Self::Gpu => device.is_gpu(),
            Self::Cpu => device.is_cpu(),
            Self::Named(part) => device.platform_matches(part) || device.name_matches(part),
        }
    }

    /// Keeps the selected devices.
    pub fn apply(&self, devices: &mut Vec<LocalDevice>) -> Result<(), NoMatch> {
        let all = devices.iter().map(|device| device.identity.to_string()).collect();
        devices.retain(|device| self.has(&device.identity));
        match self {
            Self::Named(name) if devices.is_empty() => {
                Err(NoMatch { name: name.clone(), devices: all })
            }
            _ => Ok(()),
        }
    }
}
