//! Finding the machine's devices without loading a driver into this process.

use super::fault::Fault;
use super::parallel::run_all;
use super::process::{Surroundings, Worker};
use super::protocol::{Listed, Reply, Request};
use crate::drivers::amd::offline;
use crate::installation::{Absence, icd_files, library_of};
use crate::model::device_info::DeviceInfo;
use crate::model::identity::Identity;
use crate::model::target::{Family, Target};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A device, and how a worker reaches it.
#[derive(Clone, Debug)]
pub struct LocalDevice {
    /// What it is.
    pub identity: Identity,
    /// What code is tuned by.
    pub info: DeviceInfo,
    /// Its [macros](crate::query::macros).
    pub macros: Vec<String>,
    /// Its driver's library and configuration, where they were really found.
    pub driver_files: Vec<PathBuf>,
    /// Its driver's `.icd` file, if the machine has several.
    pub icd: Option<PathBuf>,
    /// Whether it stands for a GPU of other machines.
    pub is_offline: bool,
}

impl LocalDevice {
    /// What its code is for.
    pub fn target(&self) -> Target {
        match self.is_offline {
            true => Target::Portable(Family::Gpu(offline::gpu(&self.identity).into())),
            false => Target::Device(self.identity.clone()),
        }
    }
}

/// A driver that crashed or hung when it was asked for its devices.
#[derive(Debug, thiserror::Error)]
#[error("cannot list the devices{}: {fault}", icd.as_ref().map(|icd| format!(" of {}", icd.display())).unwrap_or_default())]
pub struct Unlisted {
    /// Its `.icd` file, if the machine has several.
    pub icd: Option<PathBuf>,
    /// What happened.
    pub fault: Fault,
}

/// The machine's devices.
#[derive(Debug, Default)]
pub struct Survey {
    /// One for each distinct identity.
    pub devices: Vec<LocalDevice>,
    /// Why the machine, or one of its drivers, gave no device.
    pub absences: Vec<Absence>,
    /// The drivers that gave no answer.
    pub unlisted: Vec<Unlisted>,
}

/// Lists the devices.
///
/// The loader starts every driver in one process, where one that crashes hides the rest, and
/// two can clash over a library. So each is asked alone first.
pub fn survey(timeout: Duration) -> Survey {
    let ask = |icd: Option<&Path>| {
        Worker::start(Surroundings { icd, ..Surroundings::default() }, timeout)?.ask(&Request::List)
    };
    let files = Some(icd_files()).filter(|files| files.len() > 1).unwrap_or_default();
    let mut survey = Survey::default();
    let answers = run_all(&files, files.len(), |file| ask(Some(file)), |_, _| {});
    for (file, answer) in files.iter().zip(answers) {
        survey.add(Some(file), answer);
    }
    // The loader may know of drivers that the folder does not show.
    if survey.unlisted.is_empty() {
        match ask(None) {
            answer if files.is_empty() => survey.add(None, answer),
            Ok(Reply::Devices { devices, .. }) => survey.add_devices(None, devices),
            _ => {}
        }
    }
    survey
}

/// The GPUs that AMD's driver can compile for; none if it is not installed.
pub fn survey_offline(timeout: Duration) -> Result<Vec<LocalDevice>, Unlisted> {
    let is_amds = |icd: &PathBuf| library_of(icd).is_ok_and(|library| library.contains("amdocl"));
    let icd = icd_files().into_iter().find(is_amds);
    let surroundings =
        Surroundings { icd: icd.as_deref(), is_offline: true, ..Surroundings::default() };
    let mut survey = Survey::default();
    survey.add(
        icd.as_deref(),
        Worker::start(surroundings, timeout).and_then(|mut it| it.ask(&Request::ListOffline)),
    );
    survey.devices.iter_mut().for_each(|device| device.is_offline = true);
    survey.unlisted.pop().map_or(Ok(survey.devices), Err)
}

impl Survey {
    fn add(&mut self, icd: Option<&Path>, answer: Result<Reply, Fault>) {
        let fault = match answer {
            Ok(Reply::Devices { devices, absences }) => {
                self.add_devices(icd, devices);
                return absences.into_iter().for_each(|absence| self.add_absence(icd, absence));
            }
            Ok(_) => Fault::Garbled,
            Err(fault) => fault,
        };
        self.unlisted.push(Unlisted { icd: icd.map(Path::to_owned), fault });
    }

    fn add_devices(&mut self, icd: Option<&Path>, devices: Vec<Listed>) {
        for Listed { identity, info, macros, driver_files } in devices {
            if !self.devices.iter().any(|known| known.identity == identity) {
                let driver_files = driver_files.into_iter().map(PathBuf::from).collect();
                self.devices.push(LocalDevice {
                    identity,
                    info,
                    macros,
                    driver_files,
                    icd: icd.map(Path::to_owned),
                    is_offline: false,
                });
            }
        }
    }

    fn add_absence(&mut self, original: Option<&Path>, mut absence: Absence) {
        // The worker saw a copy of the file.
        if let (Absence::DriverFails { icd, .. }, Some(original)) = (&mut absence, original) {
            *icd = original.display().to_string();
        }
        if !self.absences.contains(&absence) {
            self.absences.push(absence);
        }
    }
}
