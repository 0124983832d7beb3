//! Which devices take code that was made with no device.

use crate::drivers;
use crate::model::identity::Identity;
use crate::model::target::{Family, Format};

/// Why a device does not take a family's code.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)] // the messages say it
pub enum Unfit {
    #[error("it is for 64-bit devices")]
    AddressBits,
    #[error("{0} changes what the driver compiles")]
    DriverSettings(String),
    #[error("this device takes no IL")]
    NoIl,
    #[error("this device takes {0}")]
    OtherIl(String),
    #[error("such code may not give a source build's results, and is no longer used")]
    Withdrawn,
    #[error("it is not used in a context of unequal devices")]
    NotAlone,
    #[error("this device is {0}")]
    Architecture(String),
    #[error("this is another kind of device")]
    OtherKind,
}

/// `is_alone` says whether all devices of the load are equal.
pub fn check(family: &Family, device: &Identity, is_alone: bool) -> Result<(), Unfit> {
    if device.address_bits != 64 {
        return Err(Unfit::AddressBits);
    }
    if !device.environment.is_empty() {
        return Err(Unfit::DriverSettings(device.environment.join(" ")));
    }
    let driver = drivers::of(device);
    let fits = match family {
        Family::Withdrawn { .. } => return Err(Unfit::Withdrawn),
        Family::SpirV if device.il_versions.is_empty() => return Err(Unfit::NoIl),
        Family::SpirV if !takes_spirv_1_0(device) => {
            return Err(Unfit::OtherIl(device.il_versions.clone()));
        }
        // A program is made either from one module or from binaries.
        Family::SpirV => return is_alone.then_some(()).ok_or(Unfit::NotAlone),
        Family::Ptx { capability } => {
            drivers::nvidia::capability(&device.architecture).is_some_and(|has| *capability <= has)
        }
        Family::Machine { format, architecture } => {
            driver.takes_machine_code(device, *format, architecture)
        }
    };
    fits.then_some(()).ok_or_else(|| match device.architecture.as_str() {
        "" => Unfit::OtherKind,
        // A driver's own form of binary may be for one release of it.
        architecture if family.format() == Format::Native => {
            Unfit::Architecture(format!("{architecture}, driver {}", device.driver_version))
        }
        architecture => Unfit::Architecture(architecture.to_owned()),
    })
}

fn takes_spirv_1_0(device: &Identity) -> bool {
    device.il_versions.split_whitespace().any(|il| il == "SPIR-V_1.0")
        || drivers::intel::takes_unlisted_spirv(device)
}
