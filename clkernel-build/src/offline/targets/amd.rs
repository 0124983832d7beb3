//! AMD's GPUs, as the offline devices of AMD's own driver.

use crate::drivers::amd;
use crate::offline::tools::{Finder, Needs};
use crate::workers::{self, LocalDevice};
use std::time::Duration;

const NEEDS: Needs = Needs::Packages {
    what: "AMD's OpenCL driver, though no GPU",
    debian: "rocm-opencl-icd libclang-common-17-dev (from Debian 13 and Ubuntu 24.04 on)",
    fedora: "rocm-opencl",
    elsewhere: "install ROCm's rocm-opencl-runtime",
};

/// Every GPU that the driver knows.
pub fn survey(finder: &mut Finder<'_>, timeout: Duration) -> Result<Vec<LocalDevice>, Needs> {
    let devices = workers::survey_offline(timeout).map_err(|it| Needs::Broken(it.to_string()))?;
    devices.iter().flat_map(|it| &it.driver_files).for_each(|file| drop(finder.file(file.into())));
    if devices.is_empty() { Err(NEEDS) } else { Ok(devices) }
}

pub fn select(name: &str, all: &[LocalDevice]) -> Result<Vec<LocalDevice>, Needs> {
    let names = || all.iter().map(|device| &*device.identity.device);
    let meant = all.iter().filter(|device| amd::means(name, &device.identity.device, names()));
    let known = || Needs::unknown("AMD's driver", all.iter().map(|it| &*it.identity.architecture));
    Some(meant.cloned().collect::<Vec<_>>()).filter(|meant| !meant.is_empty()).ok_or_else(known)
}
