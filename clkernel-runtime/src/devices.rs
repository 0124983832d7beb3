//! Finding a device, or saying why there is none.

use crate::error::{Cause, Error};
use clkernel_core::{cl, installation};
use opencl3::types::cl_device_id;

/// Every device of every platform; never none.
///
/// With no device, the error says what to install or do. It tells apart a missing loader, a
/// loader with no driver, a driver that fails to load, and a driver with no device.
///
/// ```no_run
/// use clkernel_runtime::opencl3::{context::Context, device::Device};
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let context = Context::from_device(&Device::new(clkernel_runtime::devices()?[0]))?;
/// # Ok(()) }
/// ```
pub fn devices() -> Result<Vec<cl_device_id>, Error> {
    let listing = installation::list().map_err(Error::of_the_machine)?;
    if listing.devices.is_empty() {
        return Err(Error::of_the_machine(Cause::NoDevice(listing.absences)));
    }
    Ok(listing.devices.into_iter().map(cl::Device::raw).collect())
}
