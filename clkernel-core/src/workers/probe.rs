//! Finding the machine's devices without loading a driver into this process.

use super::pool::run_all;
use super::process::{Fault, Surroundings, Worker};
use super::protocol::{Reply, Request};
use crate::model::identity::Identity;
use crate::storage::cache::variable;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A device, and how a worker reaches it.
#[derive(Clone, Debug)]
pub struct Found {
    /// What it is.
    pub identity: Identity,
    /// Its driver's `.icd` file, if the machine has several.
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
    let listed = std::fs::read_dir(&folder)
        .map(|listing| listing.flatten().map(|found| found.path()).collect());
    let mut files: Vec<PathBuf> = listed.unwrap_or_else(|_| vec![folder]);
    files.retain(|file| {
        file.extension().is_some_and(|extension| extension == "icd") && file.is_file()
    });
    files.sort();
    files
}

/// Lists the devices.
///
/// The loader starts every driver in one process, where one that crashes hides the rest, and
/// two can clash over a library (Intel's is not listed beside Debian's PoCL). So each is asked
/// alone first.
pub fn survey(timeout: Duration) -> Survey {
    let files = Some(icd_files()).filter(|files| files.len() > 1).unwrap_or_default();
    let mut survey = Survey::default();
    let answers = run_all(&files, files.len(), |file| probe(Some(file), timeout), |_, _| {});
    for (file, answer) in files.iter().zip(answers) {
        survey.add(Some(file), answer);
    }
    // The loader may know of drivers that the folder does not show.
    if survey.warnings.is_empty() {
        let answer = probe(None, timeout);
        if answer.is_ok() || files.is_empty() {
            survey.add(None, answer);
        }
    }
    survey
}

fn probe(icd: Option<&Path>, timeout: Duration) -> Result<Vec<Identity>, Fault> {
    match Worker::start(Surroundings { icd, ..Surroundings::default() }, timeout)?
        .ask(&Request::Probe)?
    {
        Reply::Devices { devices } => Ok(devices),
        _ => Ok(Vec::new()),
    }
}

impl Survey {
    fn add(&mut self, icd: Option<&Path>, answer: Result<Vec<Identity>, Fault>) {
        let of = icd.map(|file| format!(" of {}", file.display())).unwrap_or_default();
        let devices = answer.map_err(|fault| {
            self.warnings.push(format!("cannot list the devices{of}: {}", fault.why))
        });
        for identity in devices.unwrap_or_default() {
            if !self.devices.iter().any(|known| known.identity == identity) {
                self.devices.push(Found { identity, icd: icd.map(Path::to_owned) });
            }
        }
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
