//! Finding the machine's devices without loading a driver into this process.

use super::fault::Fault;
use super::parallel::run_all;
use super::process::{Worker, WorkerSetup};
use super::protocol::{Reply, WorkerRequest};
use crate::drivers::amd;
use clkernel_core::installation::{Absence, icd_files, library_of};
use clkernel_core::model::{DeviceInfo, Identity, Target};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// A device, and how a worker reaches it.
#[derive(Clone, Debug)]
pub struct LocalDevice {
    /// What it is.
    pub identity: Arc<Identity>,
    /// What defines are chosen by.
    pub info: DeviceInfo,
    /// Its [macros](clkernel_core::query::macros).
    pub macros: Vec<String>,
    /// Its driver's library and configuration, where they were really found.
    pub driver_files: Vec<String>,
    /// Its driver's `.icd` file, if the machine has several.
    pub icd: Option<String>,
    /// Whether it stands for a GPU of other machines.
    pub is_offline: bool,
}

clkernel_core::wire_struct!(LocalDevice { identity, info, macros, driver_files, icd, is_offline });

impl LocalDevice {
    /// What its code is for.
    pub fn target(&self) -> Target {
        match self.is_offline {
            true => Target::Portable(amd::family(&self.identity)),
            false => Target::Device(self.identity.clone()),
        }
    }
}

/// A driver that crashed or hung when it was asked for its devices.
#[derive(Debug, thiserror::Error)]
#[error("cannot list the devices{}: {fault}", icd.as_ref().map(|icd| format!(" of {icd}")).unwrap_or_default())]
pub struct Unlisted {
    /// Its `.icd` file, if the machine has several.
    pub icd: Option<String>,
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
    let ask = |icd: Option<&str>| {
        Worker::start(WorkerSetup { icd, ..WorkerSetup::default() }, timeout)?
            .ask(&WorkerRequest::List { is_offline: false })
    };
    let files = icd_files().iter().map(|icd| icd.display().to_string()).collect::<Vec<_>>();
    let files = Some(files).filter(|files| files.len() > 1).unwrap_or_default();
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
    let icd = icd_files().into_iter().find(is_amds).map(|icd| icd.display().to_string());
    let setup = WorkerSetup { icd: icd.as_deref(), is_offline: true, ..WorkerSetup::default() };
    let mut survey = Survey::default();
    survey.add(
        icd.as_deref(),
        Worker::start(setup, timeout)
            .and_then(|mut it| it.ask(&WorkerRequest::List { is_offline: true })),
    );

    survey.unlisted.pop().map_or(Ok(survey.devices), Err)
}

impl Survey {
    fn add(&mut self, icd: Option<&str>, answer: Result<Reply, Fault>) {
        let fault = match answer {
            Ok(Reply::Devices { devices, absences }) => {
                self.add_devices(icd, devices);
                return absences.into_iter().for_each(|absence| self.add_absence(icd, absence));
            }
            Ok(_) => Fault::Garbled,
            Err(fault) => fault,
        };
        self.unlisted.push(Unlisted { icd: icd.map(str::to_owned), fault });
    }

    fn add_devices(&mut self, icd: Option<&str>, devices: Vec<LocalDevice>) {
        for device in devices {
            if !self.devices.iter().any(|known| known.identity == device.identity) {
                self.devices.push(LocalDevice { icd: icd.map(str::to_owned), ..device });
            }
        }
    }

    fn add_absence(&mut self, original: Option<&str>, mut absence: Absence) {
        // The worker saw a copy of the file.
        if let (Absence::DriverFails { icd, .. }, Some(original)) = (&mut absence, original) {
            *icd = original.to_owned();
        }
        if !self.absences.contains(&absence) {
            self.absences.push(absence);
        }
    }
}
