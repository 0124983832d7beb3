//! Which devices take code that was made with no device.

use crate::drivers;
use crate::model::identity::Identity;
use crate::model::target::{Family, Gpu};
use std::cmp::Ordering;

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
    #[error("this driver is {0}")]
    Release(String),
    #[error("this device differs in `{0}`, which the source asks about")]
    Answer(String),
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
        Family::Machine { architecture, .. } => device.architecture == *architecture,
        Family::Gpu(gpu) if drivers::of(device).is_the_gpu(device, gpu) => {
            return check_release(gpu, device);
        }
        Family::Gpu(_) => false,
    };
    fits.then_some(()).ok_or_else(|| match device.architecture.as_str() {
        "" => Unfit::OtherKind,
        // AMD's name has the device's settings too.
        architecture if device.device.starts_with(architecture) => {
            Unfit::Architecture(device.device.clone())
        }
        architecture => Unfit::Architecture(architecture.to_owned()),
    })
}

fn check_release(gpu: &Gpu, device: &Identity) -> Result<(), Unfit> {
    let driver = drivers::of(device);
    let ours = driver.release(device);
    match driver.compare_releases(&ours, &gpu.release) {
        Some(Ordering::Equal) => Ok(()),
        Some(Ordering::Greater) if gpu.serves_later => Ok(()),
        _ => Err(Unfit::Release(ours)),
    }
}

/// How far off a family is. Among many GPUs' code, that for this one is worth explaining.
pub fn distance(family: &Family, device: &Identity) -> usize {
    match family {
        Family::Gpu(gpu) if drivers::of(device).is_the_gpu(device, gpu) => 0,
        Family::Gpu(gpu) if gpu.name.split(':').next() == Some(&device.architecture) => 1,
        _ => 2,
    }
}

fn takes_spirv_1_0(device: &Identity) -> bool {
    device.il_versions.split_whitespace().any(|il| il == "SPIR-V_1.0")
        || drivers::intel::takes_unlisted_spirv(device)
}
