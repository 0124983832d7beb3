//! Telling cargo which changes need the script to run again, and no others.

use crate::cargo::{Cargo, Package};
use clkernel_core::digest::Digest;
use clkernel_core::{drivers, installation};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Paths whose change, appearance or removal matters. A folder stands for everything below it.
#[derive(Default)]
pub struct Watch(BTreeSet<PathBuf>);

impl Watch {
    pub fn add(&mut self, path: impl Into<PathBuf>) {
        self.0.insert(path.into());
    }

    /// Watches what can be seen of the installed drivers.
    pub fn add_drivers(&mut self, cargo: &mut Cargo) {
        let loader = [
            "OCL_ICD_VENDORS",
            "OCL_ICD_FILENAMES",
            "OPENCL_VENDOR_PATH",
            "OPENCL_LAYERS",
            "OPENCL_DYLIB_PATH",
        ];
        let own = drivers::KNOWN.iter().flat_map(|driver| driver.variables().watched);
        for name in loader.iter().chain(own) {
            cargo.env(name);
        }
        if !cfg!(target_os = "linux") {
            return;
        }
        self.0.extend(installation::icd_folder().and_then(|it| std::path::absolute(it).ok()));
        let multiarch = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
        let folders =
            [&multiarch, "/usr/lib64", "/usr/lib", "/usr/local/lib", "/usr/local/nvidia/lib64"];
        let named =
            installation::icd_files().into_iter().filter_map(|icd| fs::read_to_string(icd).ok());
        for library in named.chain(["libOpenCL.so.1".to_owned()]) {
            // Joining keeps a name that is absolute already.
            let mut places = folders.iter().map(|folder| Path::new(folder).join(library.trim()));
            self.0.extend(places.find(|place| place.is_file()));
        }
    }

    /// Hands the paths to cargo. `links` is a folder of ours.
    pub fn finish(self, package: &Package, links: &Path, cargo: &mut Cargo) {
        let mut linked = BTreeSet::new();
        let mut covered: Option<&Path> = None;
        // What the script itself writes is always newer than its start.
        for path in self.0.iter().filter(|path| !path.starts_with(&package.out_dir)) {
            if covered.is_some_and(|folder| path.starts_with(folder)) {
                continue;
            }
            if package.out_dir.starts_with(path) {
                // It holds cargo's own output, which changes in every build.
                let children =
                    fs::read_dir(path).into_iter().flatten().flatten().map(|child| child.path());
                let is_hidden = |child: &PathBuf| {
                    child.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
                };
                for child in children.filter(|child| {
                    !package.out_dir.starts_with(child) && !is_hidden(child) && child.exists()
                }) {
                    cargo.watch(&child);
                }
                continue;
            }
            if !(path.exists() && cargo.watch(path)) {
                linked.insert(path.as_path());
            }
            covered = Some(path);
        }
        if link_all(&linked, links).is_ok() {
            cargo.watch(links);
            return;
        }
        for path in linked {
            let parent = path.ancestors().find(|ancestor| ancestor.exists());
            parent
                .filter(|parent| !package.out_dir.starts_with(parent))
                .map(|parent| cargo.watch(parent));
        }
    }
}

/// cargo reruns a script on every build if a watched path is absent, but skips a dangling link in
/// a watched folder until its target appears. Links also reach paths that a directive cannot spell.
fn link_all(paths: &BTreeSet<&Path>, links: &Path) -> io::Result<()> {
    let link_for = |path: &Path| {
        links.join(Digest::of_bytes(&[path.as_os_str().as_encoded_bytes()]).to_string())
    };
    let wanted: BTreeSet<PathBuf> = paths.iter().map(|path| link_for(path)).collect();
    fs::create_dir_all(links)?;
    for old in fs::read_dir(links)?.flatten().filter(|old| !wanted.contains(&old.path())) {
        fs::remove_file(old.path())?;
    }
    for path in paths.iter().filter(|path| !link_for(path).is_symlink()) {
        symlink(path, link_for(path))?;
    }
    fs::File::open(links)?.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1))
}

#[cfg(unix)]
use std::os::unix::fs::symlink;

#[cfg(not(unix))]
fn symlink(_: &Path, _: PathBuf) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
