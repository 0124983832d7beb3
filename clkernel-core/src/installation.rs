//! The machine's OpenCL loader and drivers, and what is wrong with them when there is no device.

use crate::cl::{self, Device};
use crate::driver_names::driver_name;
use crate::lists::{List, joined};
use crate::{drivers, env, os};
use cl3::error_codes::{CL_PLATFORM_NOT_FOUND_KHR, DLOPEN_RUNTIME_LOAD_FAILED};
use std::path::{Path, PathBuf};

/// The loader's variables. Each holds paths.
pub const LOADER_VARIABLES: [&str; 6] = [
    "OCL_ICD_VENDORS",
    "OCL_ICD_FILENAMES",
    "OPENCL_VENDOR_PATH",
    "OPENCL_LAYERS",
    "OPENCL_DYLIB_PATH",
    "LD_LIBRARY_PATH",
];

/// Why a machine, or one of its drivers, gives no device.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Absence {
    #[error(
        "the OpenCL loader is not installed, or does not load. Install it:\n  {}",
        os::INSTALL_LOADER
    )]
    NoLoader,
    #[error("the OpenCL loader finds no driver{}. Install one:\n  {}", folder.as_ref().map(|it| format!(" in {it}")).unwrap_or_default(), joined(os::INSTALL_DRIVER, "\n  "))]
    NoDriver { folder: Option<String> },
    #[error("the driver that {icd} names fails to load: {why}. Reinstall it, or delete that file")]
    DriverFails { icd: String, why: String },
    #[error("the registered driver {library} fails to load: {why}. Reinstall it")]
    RegisteredDriverFails { library: String, why: String },
    #[error("the driver {} has no device: {}", driver_name(platform), drivers::named(driver_name(platform)).no_device_advice)]
    NoDevice { platform: String },
}

/// What the loader lists.
pub struct Listing {
    /// Every device of every platform.
    pub devices: Vec<Device>,
    /// Why there is none; empty if there is one.
    pub absences: Vec<Absence>,
}

/// The folder, or the one file, where the loader looks for `.icd` files.
pub fn icd_folder() -> Option<PathBuf> {
    let usual = || env::path("OPENCL_VENDOR_PATH").or(os::VENDORS_FOLDER.map(PathBuf::from));
    let Some(named) = env::path("OCL_ICD_VENDORS") else { return usual() };
    // A bare file name is looked for in the usual folder first.
    let in_usual = usual().map(|folder| folder.join(&named)).filter(|file| file.is_file());
    in_usual.filter(|_| named.components().count() == 1).or(Some(named))
}

/// The `.icd` files there.
pub fn icd_files() -> Vec<PathBuf> {
    let Some(folder) = icd_folder() else { return Vec::new() };
    let listed = std::fs::read_dir(&folder)
        .map(|listing| listing.flatten().map(|found| found.path()).list());
    let mut files: Vec<PathBuf> = listed.unwrap_or_else(|_| vec![folder]);
    files.retain(|file| {
        file.extension().is_some_and(|extension| extension == "icd") && file.is_file()
    });
    crate::lists::sorted(files)
}

/// The library that an `.icd` file names.
pub fn library_of(icd: &Path) -> std::io::Result<String> {
    Ok(std::fs::read_to_string(icd)?.trim().to_owned())
}

/// Lists the devices in this process.
pub fn list() -> Result<Listing, cl::Error> {
    let platforms = match cl::platforms() {
        Err(cl::Error { code: DLOPEN_RUNTIME_LOAD_FAILED, .. }) => {
            return Ok(Listing { devices: Vec::new(), absences: vec![Absence::NoLoader] });
        }
        Err(cl::Error { code: CL_PLATFORM_NOT_FOUND_KHR, .. }) => Vec::new(),
        platforms => platforms?,
    };
    let devices: Vec<Device> = platforms.iter().flat_map(|platform| platform.devices()).list();
    let mut absences = Vec::new();
    if devices.is_empty() {
        for icd in icd_files() {
            let why = match library_of(&icd) {
                Ok(library) => why_it_fails(Path::new(&library), platforms.is_empty()),
                Err(error) => Some(error.to_string()),
            };
            absences.extend(
                why.map(|why| Absence::DriverFails { icd: icd.display().to_string(), why }),
            );
        }
        for path in os::registered_drivers() {
            let (why, library) =
                (why_it_fails(&path, platforms.is_empty()), path.display().to_string());
            absences.extend(why.map(|why| Absence::RegisteredDriverFails { library, why }));
        }
        for platform in &platforms {
            absences.push(Absence::NoDevice { platform: platform.name()? });
        }
        if absences.is_empty() {
            absences.push(Absence::NoDriver {
                folder: icd_folder().map(|it| it.display().to_string()),
            });
        }
    }
    Ok(Listing { devices, absences })
}

/// The loader drops a driver without a word, so its library is opened again to hear why.
fn why_it_fails(library: &Path, is_known_to: bool) -> Option<String> {
    match dlopen2::raw::Library::open(library) {
        Err(dlopen2::Error::OpeningLibraryError(error)) => Some(error.to_string()),
        Err(error) => Some(error.to_string()),
        Ok(library) => {
            // Drivers do not survive being unloaded.
            std::mem::forget(library);
            is_known_to.then(|| "its library opens, but offers no platform".to_owned())
        }
    }
}

crate::wire_enum!(Absence {
    0 => NoLoader,
    1 => NoDriver { folder },
    2 => DriverFails { icd, why },
    3 => NoDevice { platform },
    4 => RegisteredDriverFails { library, why },
});
