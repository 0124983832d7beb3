//! Asking a driver about a device.

use crate::cl::{self, Device};
use crate::digest::Digest;
use crate::lists::{List, before, joined};
use crate::model::{COMPILER, DeviceInfo, Identity};
use crate::os::cpu;
use crate::{drivers, env, lists};
use cl3::{device as d, platform as p};
use std::sync::Arc;

/// Everything that decides whether a binary fits the device.
pub fn identity(device: Device) -> Result<Arc<Identity>, cl::Error> {
    let platform = device.platform()?;
    let extensions = joined(&extensions(device)?, " ");
    let language = device.text(d::CL_DEVICE_OPENCL_C_VERSION).unwrap_or_default();
    let images = device.number(d::CL_DEVICE_IMAGE_SUPPORT)?.to_le_bytes();
    let mut identity = Identity {
        platform: platform.name()?,
        vendor: platform.text(p::CL_PLATFORM_VENDOR)?,
        platform_version: platform.text(p::CL_PLATFORM_VERSION)?,
        device: device.text(d::CL_DEVICE_NAME)?,
        device_version: device.text(d::CL_DEVICE_VERSION)?,
        driver_version: device.text(d::CL_DRIVER_VERSION)?,
        device_type: device.number(d::CL_DEVICE_TYPE)? & !d::CL_DEVICE_TYPE_DEFAULT,
        address_bits: device.number(d::CL_DEVICE_ADDRESS_BITS)? as u32,
        il_versions: device.text(d::CL_DEVICE_IL_VERSION).unwrap_or_default(),
        // Stored entries hold this digest, so what goes into it cannot change.
        features: Digest::of_values(
            "features",
            &[extensions.as_bytes(), language.as_bytes(), &images],
        ),
        ..Identity::default()
    };
    let driver = drivers::of(&identity);
    if let Some(compiler) = (driver.compiler)() {
        identity.platform_version += &format!("{COMPILER}{compiler}");
    }
    identity.architecture = (driver.architecture)(device).unwrap_or_default();
    if identity.is_cpu() {
        identity.host = cpu::instruction_set().to_owned();
    }
    let mut settings = (driver.configuration)(device).map(|it| it.settings).unwrap_or_default();
    let variables = &driver.variables;
    // Copying the environment is a tenth of what a load on NVIDIA adds to the driver's time.
    if !variables.prefixes.is_empty() {
        let set = env::all().filter(|(name, _)| variables.is_in_key(name));
        set.for_each(|(name, value)| settings.push(format!("{name}={value}")));
    }
    let rank = |it: &str| {
        variables.last.split_ascii_whitespace().position(|name| before(it, b'=') == name)
    };
    lists::sort_by(&mut settings, |a, b| (rank(a), a).cmp(&(rank(b), b)));
    identity.environment = settings;
    Ok(identity.into())
}

/// The properties that defines are chosen by. One that the driver does not give is 0 or empty.
pub fn info(device: Device) -> DeviceInfo {
    let number = |name| device.number(name).unwrap_or(0);
    let sizes = device.sizes(d::CL_DEVICE_MAX_WORK_ITEM_SIZES).unwrap_or_default();
    DeviceInfo {
        name: device.text(d::CL_DEVICE_NAME).unwrap_or_default(),
        vendor: device.text(d::CL_DEVICE_VENDOR).unwrap_or_default(),
        platform: device.platform().and_then(cl::Platform::name).unwrap_or_default(),
        is_cpu: number(d::CL_DEVICE_TYPE) & d::CL_DEVICE_TYPE_CPU != 0,
        is_gpu: number(d::CL_DEVICE_TYPE) & d::CL_DEVICE_TYPE_GPU != 0,
        extensions: extensions(device).unwrap_or_default(),
        compute_units: number(d::CL_DEVICE_MAX_COMPUTE_UNITS) as u32,
        max_work_group_size: number(d::CL_DEVICE_MAX_WORK_GROUP_SIZE) as usize,
        max_work_item_sizes: sizes.first_chunk().copied().unwrap_or_default(),
        local_memory: number(d::CL_DEVICE_LOCAL_MEM_SIZE),
        char_vector_width: number(d::CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR) as u32,
        short_vector_width: number(d::CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT) as u32,
        int_vector_width: number(d::CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT) as u32,
        long_vector_width: number(d::CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG) as u32,
        half_vector_width: number(d::CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF) as u32,
        float_vector_width: number(d::CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT) as u32,
        double_vector_width: number(d::CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE) as u32,
    }
}

/// The device's extensions, sorted.
pub fn extensions(device: Device) -> Result<Vec<String>, cl::Error> {
    let text = device.text(d::CL_DEVICE_EXTENSIONS)?;
    let mut names: Vec<String> = text.split_whitespace().map(str::to_owned).list();
    lists::sort_by(&mut names, String::cmp);
    Ok(names)
}

/// The macros that the device's properties decide: its extensions, `__IMAGE_SUPPORT__` and
/// `__OPENCL_VERSION__=200`.
pub fn macros(device: Device) -> Vec<String> {
    let mut macros = extensions(device).unwrap_or_default();
    let has_images = device.number(d::CL_DEVICE_IMAGE_SUPPORT).is_ok_and(|has| has != 0);
    macros.extend(has_images.then(|| "__IMAGE_SUPPORT__".to_owned()));
    macros.extend(
        device.version().map(|(major, minor)| format!("__OPENCL_VERSION__={major}{minor}0")),
    );
    macros
}
