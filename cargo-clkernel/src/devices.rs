//! `devices`, and the local devices for the other commands.

use crate::Failure;
use crate::output::{say, table};
use clkernel_core::storage::cache::variable;
use clkernel_core::workers::{self, Found, Selection};
use std::time::Duration;

const NONE: &str = "\
no OpenCL device was found. Install the OpenCL loader and a driver:
  any CPU      Debian, Ubuntu: apt install pocl-opencl-icd     Fedora: dnf install pocl
  NVIDIA       NVIDIA's driver, and the loader: apt install ocl-icd-libopencl1
  AMD          ROCm's rocm-opencl-runtime, or apt install mesa-opencl-icd
  Intel GPU    apt install intel-opencl-icd
  Windows      the graphics driver brings OpenCL
On Linux, each driver has a file in /etc/OpenCL/vendors, or in the folder that OCL_ICD_VENDORS names.";

/// The selected devices of this machine.
pub struct Local {
    pub devices: Vec<Found>,
    pub timeout: Duration,
    /// Whether a driver crashed or hung, so that the list may be short.
    pub has_gaps: bool,
}

impl Local {
    pub fn find() -> Result<Self, Failure> {
        let timeout = workers::parse_timeout(variable("CLKERNEL_TIMEOUT").as_deref())
            .map_err(Failure::Usage)?;
        let selection = Selection::new(variable("CLKERNEL_DEVICES").as_deref());
        let mut survey =
            if selection.is_none() { Default::default() } else { workers::survey(timeout) };
        let (has_gaps, had_some) = (!survey.warnings.is_empty(), !survey.devices.is_empty());
        survey.warnings.extend(selection.apply(&mut survey.devices));
        if had_some && survey.devices.is_empty() || selection.is_none() {
            survey.warnings.push("CLKERNEL_DEVICES leaves out every device".into());
        }
        survey.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
        Ok(Self { devices: survey.devices, timeout, has_gaps })
    }

    /// As [`Local::find`], but having none is an error.
    pub fn require() -> Result<Self, Failure> {
        let local = Self::find()?;
        if local.devices.is_empty() { Err(Failure::NoDevice(NONE.into())) } else { Ok(local) }
    }
}

pub fn run() -> Result<(), Failure> {
    for Found { identity, .. } in Local::require()?.devices {
        say(identity.to_string());
        let kinds = [("CPU", identity.is_cpu()), ("GPU", identity.is_gpu())];
        let kinds: Vec<&str> =
            kinds.into_iter().filter_map(|(kind, is)| is.then_some(kind)).collect();
        let rows = [
            ("platform", format!("{}, by {}", identity.platform, identity.vendor)),
            ("platform version", identity.platform_version),
            ("device version", identity.device_version),
            ("driver version", identity.driver_version),
            ("type", format!("{} {}-bit", kinds.join(" "), identity.address_bits)),
            ("architecture", identity.architecture),
            ("takes", identity.il_versions),
            ("instruction set", identity.host),
            ("features", identity.features.to_string()[..16].to_owned()),
            ("driver settings", identity.environment.join(" ")),
        ];
        let rows = rows
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| [format!("  {name}"), value]);
        table(&rows.collect::<Vec<_>>());
    }
    Ok(())
}
