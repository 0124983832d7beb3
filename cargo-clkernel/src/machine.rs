//! The selected devices of this machine.

use crate::failure::Failure;
use clkernel_build::drivers::{Architectures, amd, nvidia};
use clkernel_build::workers::{self, LocalDevice, Selection, Survey};
use clkernel_core::env;
use clkernel_core::installation::Absence;
use std::time::Duration;

pub struct Machine {
    pub devices: Vec<LocalDevice>,
    /// The GPUs of other machines that are to be compiled for too.
    pub offline: Vec<LocalDevice>,
    /// Why it, or one of its drivers, has no device.
    pub absences: Vec<Absence>,
    pub timeout: Duration,
    pub selection: Selection,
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
        Ok(Self {
            devices,
            offline: Vec::new(),
            absences,
            timeout,
            selection,
            has_gaps: !unlisted.is_empty(),
            is_all_left_out,
        })
    }

    /// As [`Machine::find`], with the offline devices that `architectures` names.
    pub fn for_compiling(architectures: &Architectures) -> Result<Self, Failure> {
        let mut machine = Self::find()?;
        let names = match architectures {
            Architectures::Own => return machine.require(),
            Architectures::All => vec!["all"],
            Architectures::Named(names) => names.iter().map(String::as_str).collect(),
        };
        let (amds, nvidias): (Vec<&str>, Vec<&str>) = names.iter().partition(|it| amd::is_name(it));
        let all =
            if amds.is_empty() { Ok(Vec::new()) } else { workers::survey_offline(machine.timeout) };
        let all = all.inspect_err(|driver| eprintln!("warning: {driver}")).unwrap_or_default();
        let means = |name: &str, device: &LocalDevice| {
            amd::means(name, &device.identity.device, all.iter().map(|it| &*it.identity.device))
        };
        if let Some(name) =
            amds.iter().find(|&&name| name != "all" && !all.iter().any(|it| means(name, it)))
        {
            return Err(Failure::UnknownGpu((*name).to_owned()));
        }
        machine.offline =
            all.iter().filter(|it| amds.iter().any(|name| means(name, it))).cloned().collect();
        let has_a_card = machine.devices.iter().any(|it| nvidia::is_a_card(&it.identity));
        if !has_a_card && (machine.offline.is_empty() || !nvidias.is_empty()) {
            let or_amd = if nvidias.is_empty() { " or AMD's driver" } else { "" };
            eprintln!(
                "warning: --architectures needs an NVIDIA card{or_amd}, and changes nothing here"
            );
        }
        machine.require()
    }

    /// Having no device is an error.
    pub fn require(self) -> Result<Self, Failure> {
        match self {
            machine if !machine.devices.is_empty() || !machine.offline.is_empty() => Ok(machine),
            Self { is_all_left_out: true, .. } => Err(Failure::NoneSelected),
            Self { absences, .. } if absences.is_empty() => Err(Failure::NoAnswer),
            Self { absences, .. } => Err(Failure::NoDevice(absences)),
        }
    }
}
