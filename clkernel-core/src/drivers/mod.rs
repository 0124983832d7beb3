//! What is special about each driver. The measurements are in `docs/drivers.md`.

pub mod amd;
mod apple;
mod driver;
pub mod intel;
pub mod nvidia;
mod oclgrind;
pub mod pocl;
mod rusticl;

pub use driver::*;

use crate::model::{CodeKind, Family, Identity, Label, Target};
use std::sync::Arc;

/// The drivers that we know something about.
pub static KNOWN: [&Driver; 7] = [
    &pocl::DRIVER,
    &nvidia::DRIVER,
    &intel::DRIVER,
    &amd::DRIVER,
    &apple::DRIVER,
    &rusticl::DRIVER,
    &oclgrind::DRIVER,
];

/// The driver of this short name.
pub fn named(name: &str) -> &'static Driver {
    KNOWN.iter().copied().find(|driver| driver.name == name).unwrap_or(&PLAIN)
}

/// A device's driver.
pub fn of(device: &Identity) -> &'static Driver {
    named(device.driver_name())
}

/// Whether a new capture would make faster code than this entry holds.
pub fn is_superseded(label: &Label, codes: &[CodeKind]) -> bool {
    matches!(&label.target, Target::Device(device) if (of(device).is_slower_than_source)(label, codes))
}

/// The device whose scoped options a target's code gets. `None` if it gets only those for all.
pub fn device_of(target: &Target) -> Option<Arc<Identity>> {
    match target {
        Target::Device(device) => Some(device.clone()),
        Target::Portable(Family { release: None, .. }) => None,
        Target::Portable(family) => {
            KNOWN.iter().find_map(|it| (it.device_of)(family)).map(Arc::new)
        }
    }
}

/// A device's name for tuned values, which outlive an update of its driver.
pub fn hardware(device: &Identity) -> String {
    format!("{} {}", device.driver_name(), (of(device).hardware)(&device.device))
}

// These two are not in `Driver`, so that only an executable with portable code links them.

/// Whether a device takes a family's machine code or assembly.
pub fn takes(family: &Family, device: &Identity) -> Result<(), Unfit> {
    match device.driver_name() {
        "AMD" => amd::takes(family, device),
        "Intel" => intel::takes(family, device),
        "NVIDIA" => nvidia::takes(family, device),
        _ => Err(Unfit::other_gpu(device)),
    }
}

/// Which of one device's codes serve another. `None` if the driver's never do.
pub fn share(sharing: &Sharing<'_>) -> Option<Shared> {
    (sharing.here.driver_name() == "NVIDIA").then(|| nvidia::shared_codes(sharing))
}
