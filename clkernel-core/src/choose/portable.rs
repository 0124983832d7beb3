//! Which devices take code that was made with no device.

use crate::drivers::{self, Unfit};
use crate::model::{Family, Format, Identity};

/// `is_alone` says whether all devices of the load are equal.
pub fn check(family: &Family, device: &Identity, is_alone: bool) -> Result<(), Unfit> {
    let (driver, ils) = (drivers::of(device), &device.il_versions);
    let takes_spirv = ils.split(' ').any(|il| il == "SPIR-V_1.0")
        || driver.takes_earlier_spirv && ils.contains("SPIR-V_1.");
    match family.format {
        _ if device.address_bits != 64 => Err(Unfit::AddressBits),
        _ if !device.environment.is_empty() => {
            Err(Unfit::DriverSettings(device.environment.join(" ")))
        }
        _ if family.is_withdrawn() => Err(Unfit::Withdrawn),
        Format::SpirV if ils.is_empty() => Err(Unfit::NoIl),
        Format::SpirV if !takes_spirv => Err(Unfit::OtherIl(ils.clone())),
        // A program is made either from one module or from binaries.
        Format::SpirV => is_alone.then_some(()).ok_or(Unfit::NotAlone),
        _ => drivers::takes(family, device),
    }
}

/// How far off a family is. Among many GPUs' code, that for this one is worth explaining.
pub fn distance(family: &Family, device: &Identity) -> usize {
    match drivers::takes(family, device) {
        _ if family.release.is_none() => 2,
        Ok(()) | Err(Unfit::Release(_)) => 0,
        Err(_) if family.name.split(':').next() == Some(&device.architecture) => 1,
        Err(_) => 2,
    }
}
