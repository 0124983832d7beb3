//! What cargo can see of a driver that is installed, updated, switched or steered.

use super::directives::Cargo;
use super::package::Package;
use super::watch::Watch;
use crate::workers::LocalDevice;
use clkernel_core::{drivers, env, installation, os};
use std::path::{PathBuf, absolute};

const LOADER_LIBRARY: &str = "libOpenCL.so.1";

pub fn watch_drivers(
    devices: &[LocalDevice],
    package: &Package,
    watch: &mut Watch,
    cargo: &mut Cargo,
) {
    let variables = drivers::KNOWN.map(|driver| driver.variables);
    let named = variables
        .iter()
        .flat_map(|own| own.watched.split_whitespace())
        .chain(installation::LOADER_VARIABLES);
    let set = env::all().map(|(name, _)| name);
    let set = set.filter(|name| variables.iter().any(|own| own.is_in_key(name)));
    for name in named.map(ToString::to_string).chain(set) {
        cargo.env(&name);
    }

    let in_use = devices.iter().flat_map(|device| device.driver_files.iter().map(PathBuf::from));
    let paths = in_use.chain(os::driver_update_traces()).chain(installation::icd_folder());
    for path in paths.chain(libraries(package)).filter_map(|path| absolute(path).ok()) {
        // An update may leave an older time, but then it often leaves another real name.
        path.canonicalize().into_iter().for_each(|real| watch.add_optional(real));
        watch.add_optional(path);
    }
}

/// Where the loader and each driver's library are, and the places that are searched before those.
fn libraries(package: &Package) -> Vec<PathBuf> {
    let list = |name| env::os(name).map(|list| std::env::split_paths(&list).collect::<Vec<_>>());
    // cargo puts its own output on the search path of a script.
    let mut given = list("LD_LIBRARY_PATH").unwrap_or_default();
    given.retain(|folder| !folder.starts_with(package.shared_dir()));
    let multiarch = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
    let usual = [&multiarch, "/usr/lib64", "/usr/lib", "/usr/local/lib", "/usr/local/nvidia/lib64"];
    let folders: Vec<PathBuf> = given.into_iter().chain(usual.map(PathBuf::from)).collect();

    let named = installation::icd_files().into_iter();
    let named = named.filter_map(|icd| installation::library_of(&icd).ok().map(PathBuf::from));
    let named = named.chain(list("OCL_ICD_FILENAMES").unwrap_or_default());
    let mut places = Vec::new();
    for library in named.chain([LOADER_LIBRARY.into()]) {
        // Joining keeps a name that is absolute already.
        for place in folders.iter().map(|folder| folder.join(&library)) {
            let is_found = place.is_file();
            places.extend((!place.is_dir()).then_some(place));
            if is_found {
                break;
            }
        }
    }
    places
}
