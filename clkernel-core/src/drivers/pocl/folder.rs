//! A binary's files in PoCL's cache folder.
//!
//! PoCL unpacks a binary into a folder that the binary names. It trusts the files that are there
//! already, ignores failed writes, and opens the code only at a launch. So each binary gets a
//! name that no source build has, and we write and check its files ourselves. That also saves
//! PoCL's `fsync` of each.

use super::binary::{BITCODE, Binary, FOLDER_NAME_LEN, File};
use crate::digest::Digest;
use crate::drivers::driver::{LaunchFiles, Problem};
use crate::storage::files::{self, Access};
use crate::{env, os};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

#[derive(Debug, thiserror::Error)]
#[error("cannot write {} in PoCL's cache: {error}", path.display())]
pub struct UnpackError {
    path: PathBuf,
    error: io::Error,
}

/// Whether PoCL keeps a program's folder. If not, it deletes it when the program is released.
pub fn is_kept() -> bool {
    let setting = env::all().find(|(name, _)| name == "POCL_KERNEL_CACHE");
    setting.is_none_or(|(_, value)| value.starts_with('1'))
}

/// PoCL's cache folder, by PoCL's own rules.
pub fn cache_folder() -> PathBuf {
    env::path("POCL_CACHE_DIR").unwrap_or_else(|| {
        let caches =
            env::path("XDG_CACHE_HOME").or_else(|| Some(env::path("HOME")?.join(".cache")));
        caches.unwrap_or_else(|| "/tmp".into()).join(if is_kept() {
            "pocl/kcache"
        } else {
            "pocl/uncached"
        })
    })
}

/// A binary whose files are in place.
pub struct Unpacked {
    folder: PathBuf,
    is_shared: bool,
    binary: Vec<u8>,
}

impl Unpacked {
    /// Names the binary's folder and fills it. Gives the bytes for the driver too.
    pub fn write(mut binary: Binary<'_>) -> Result<(Vec<u8>, Self), UnpackError> {
        let is_shared = is_kept();
        // A folder that PoCL will delete must be this load's own.
        let contents = match is_shared {
            true => Digest::of_bytes(&[&binary.to_bytes()]),
            false => Digest::of_bytes(&[files::unique_word().as_bytes()]),
        };
        let name = format!("{:.FOLDER_NAME_LEN$}", format!("clk-{contents}"));
        binary.set_folder_name(&name);
        let unpacked =
            Self { folder: cache_folder().join(name), is_shared, binary: binary.to_bytes() };
        if binary.files().all(|file| file.path != BITCODE) {
            let _ = fs::remove_file(unpacked.path_of(BITCODE));
        }
        let has_contents = |path: &Path, file: &File<'_>| {
            files::read(path).is_ok_and(|bytes| bytes == *file.bytes)
        };
        unpacked.mend(binary.files(), has_contents).inspect_err(|_| unpacked.discard())?;
        Ok((unpacked.binary.clone(), unpacked))
    }

    fn path_of(&self, path: &str) -> PathBuf {
        self.folder.join(path.trim_start_matches('/'))
    }

    /// Writes each file that `is_sound` rejects.
    fn mend<'a>(
        &self,
        wanted: impl Iterator<Item = &'a File<'a>>,
        is_sound: impl Fn(&Path, &File<'_>) -> bool,
    ) -> Result<(), UnpackError> {
        for file in wanted {
            let path = self.path_of(file.path);
            if !is_sound(&path, file) {
                let created = os::create_private_folder(path.parent().unwrap_or(&self.folder));
                let written = created
                    .and_then(|()| files::write_by_rename(&path, &file.bytes, Access::Usual));
                written.map_err(|error| UnpackError { path, error })?;
            }
        }
        Ok(())
    }
}

impl LaunchFiles for Unpacked {
    fn restore(&self, kernel: &str) -> Result<(), Problem> {
        let Ok(binary) = Binary::parse(&self.binary) else { return Ok(()) };
        let own = binary.kernels.iter().filter(|it| it.name == kernel).flat_map(|it| &it.files);
        let has_length = |path: &Path, file: &File<'_>| {
            fs::metadata(path).is_ok_and(|it| it.len() == file.bytes.len() as u64)
        };
        self.mend(binary.root.iter().flatten().chain(own), has_length)
            .map_err(|error| Arc::new(error) as Problem)
    }

    fn discard(&self) {
        if !self.is_shared {
            let _ = fs::remove_dir_all(&self.folder);
        }
    }
}
