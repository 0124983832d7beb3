//! The selected devices of this machine.

use crate::failure::Failure;
use clkernel_core::env;
use clkernel_core::installation::Absence;
use clkernel_core::workers::{self, LocalDevice, Selection, Survey};
use std::time::Duration;

pub struct Machine {
    pub devices: Vec<LocalDevice>,
    /// Why it, or one of its drivers, has no device.
    pub absences: Vec<Absence>,
    pub timeout: Duration,
    /// Whether a driver crashed or hung, so that the list may be short.
    pub has_gaps: bool,
    is_all_left_out: bool,
}

impl Machine {
    pub fn find() -> Result<Self, Failure> {
        let timeout = workers::timeout()?;
        let selection = Selection::new(env::text("CLKERNEL_DEVICES").as_deref());
        let Survey { mut devices, absences, unlisted } =
            if selection == Selection::None { Survey::default() } else { workers::survey(timeout) };
        unlisted.iter().for_each(|driver| eprintln!("warning: {driver}"));
        let had_some = !devices.is_empty() || selection == Selection::None;
        selection.apply(&mut devices).unwrap_or_else(|complaint| eprintln!("warning: {complaint}"));
        let is_all_left_out = had_some && devices.is_empty();
        Ok(Self { devices, absences, timeout, has_gaps: !unlisted.is_empty(), is_all_left_out })
    }

    /// As [`Machine::find`], but having no device is an error.
    pub fn require() -> Result<Self, Failure> {
        match Self::find()? {
            machine if !machine.devices.is_empty() => Ok(machine),
            Self { is_all_left_out: true, .. } => Err(Failure::NoneSelected),
            Self { absences, .. } if absences.is_empty() => Err(Failure::NoAnswer),
            Self { absences, .. } => Err(Failure::NoDevice(absences)),
        }
    }
}
