//! The devices that a build compiles for.

use crate::cargo::Package;
use crate::environment::Environment;
use crate::workers::{self, LocalDevice, NoMatch, Selection, Unlisted};
use clkernel_core::installation::Absence;
use clkernel_core::model::DeviceInfo;

/// What asking the machine's drivers came to.
#[derive(Default)]
pub struct Devices {
    pub selected: Vec<LocalDevice>,
    pub absences: Vec<Absence>,
    pub unlisted: Vec<Unlisted>,
    pub no_match: Option<NoMatch>,
}

impl Devices {
    /// `None` if no driver may be started.
    pub fn survey(package: &Package, environment: &Environment) -> Option<Self> {
        if environment.selection == Selection::None {
            return None;
        }
        let survey = workers::survey(environment.timeout);
        let mut selected = survey.devices;
        let no_match = environment.selection.apply(&mut selected).err();
        // A CPU's binary is code for this host, which a cross-compiled executable does not run on.
        selected.retain(|found| {
            found.identity.is_complete() && !(package.is_cross && found.identity.is_cpu())
        });
        Some(Self { selected, absences: survey.absences, unlisted: survey.unlisted, no_match })
    }
}

/// What a `defines_for` function is asked about when clang checks its program: an ordinary GPU.
pub fn sample() -> DeviceInfo {
    let mut device = DeviceInfo::default();
    device.name = "clkernel sample device".to_owned();
    device.is_gpu = true;
    device.extensions = vec!["cl_khr_fp16".to_owned(), "cl_khr_fp64".to_owned()];
    device.compute_units = 16;
    device.max_work_group_size = 256;
    device.max_work_item_sizes = [256; 3];
    device.local_memory = 32 << 10;
    device.char_vector_width = 4;
    device.short_vector_width = 4;
    device.int_vector_width = 4;
    device.long_vector_width = 2;
    device.half_vector_width = 4;
    device.float_vector_width = 4;
    device.double_vector_width = 2;
    device
}
