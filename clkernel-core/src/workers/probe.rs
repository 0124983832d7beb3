//! Finding the machine's devices without loading a driver into this process.

use super::process::{Fault, Surroundings, Worker};
use super::protocol::{Reply, Request};
use crate::cache::variable;
use crate::identity::Identity;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A device, and how a worker reaches it.
#[derive(Clone, Debug)]
pub struct Found {
    /// What it is.
    pub identity: Identity,
    /// Its driver's `.icd` file, if the drivers must be kept apart.
    pub icd: Option<PathBuf>,
}

/// The machine's devices.
#[derive(Debug, Default)]
pub struct Survey {
    /// One for each distinct identity.
    pub devices: Vec<Found>,
    /// The drivers that crashed or hung.
    pub warnings: Vec<String>,
}

/// The folder, or the one file, where the OpenCL loader looks for drivers on Linux.
pub fn icd_folder() -> PathBuf {
    let named = variable("OCL_ICD_VENDORS").or_else(|| variable("OPENCL_VENDOR_PATH"));
    named.map_or_else(|| "/etc/OpenCL/vendors".into(), PathBuf::from)
}

/// The `.icd` files there.
pub fn icd_files() -> Vec<PathBuf> {
    let folder = icd_folder();
    let listed = std::fs::read_dir(&folder).map(|listing| listing.flatten().map(|found| found.path()).collect());
    let mut files: Vec<PathBuf> = listed.unwrap_or_else(|_| vec![folder]);
    files.retain(|file| file.extension().is_some_and(|extension| extension == "icd") && file.is_file());
    files.sort();
    files
}

/// Lists the devices.
pub fn survey(timeout: Duration) -> Survey {
    let mut survey = Survey::default();
    let Err(fault) = survey.probe(None, timeout) else { return survey };
    // The loader starts every driver at once, so one bad driver hides the rest. Try each alone.
    let files = icd_files();
    for file in files.iter().filter(|_| files.len() > 1) {
        if let Err(fault) = survey.probe(Some(file), timeout) {
            survey.warnings.push(format!("cannot list the devices of {}: {}", file.display(), fault.why));
        }
    }
    if survey.warnings.is_empty() && survey.devices.is_empty() {
        survey.warnings.push(format!("cannot list the devices: {}", fault.why));
    }
    survey
}

impl Survey {
    fn probe(&mut self, icd: Option<&Path>, timeout: Duration) -> Result<(), Fault> {
        let mut worker = Worker::start(Surroundings { icd, ..Surroundings::default() }, timeout)?;
        if let Reply::Devices { devices } = worker.ask(&Request::Probe)? {
            for identity in devices {
                if !self.devices.iter().any(|known| known.identity == identity) {
                    self.devices.push(Found { identity, icd: icd.map(Path::to_owned) });
                }
            }
        }
        Ok(())
    }
}

/// The value of `CLKERNEL_DEVICES`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection(String);

impl Selection {
    /// Any text is a selection: what is no keyword is part of a name.
    pub fn new(value: Option<&str>) -> Self {
        Self(value.unwrap_or("all").trim().to_lowercase())
    }

    /// Whether no driver may even be started.
    pub fn is_none(&self) -> bool {
        self.0 == "none"
    }

    /// Keeps the selected devices. Returns a complaint if a name matched none of them.
    pub fn apply(&self, devices: &mut Vec<Found>) -> Option<String> {
        let all: Vec<String> = devices.iter().map(|found| found.identity.to_string()).collect();
        let is_keyword = ["all", "none", "gpu", "cpu"].contains(&self.0.as_str());
        devices.retain(|Found { identity, .. }| match self.0.as_str() {
            "all" => true,
            "none" => false,
            "gpu" => identity.is_gpu(),
            "cpu" => identity.is_cpu(),
            part => identity.platform_matches(part) || identity.name_matches(part),
        });
        (!is_keyword && devices.is_empty()).then(|| {
            let all = if all.is_empty() { "there are none".to_owned() } else { all.join(", ") };
            format!(
                "CLKERNEL_DEVICES={:?} matches no device; use `all`, `none`, `gpu`, `cpu`, \
                 or part of a platform's or device's name ({all})",
                self.0
            )
        })
    }
}
