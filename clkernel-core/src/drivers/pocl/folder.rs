//! A binary's files in PoCL's cache folder.
//!
//! PoCL unpacks a binary into a folder that the binary names. It trusts the files that are there
//! already, ignores failed writes, and opens the code only at a launch. So each binary gets a
//! name that no source build has, and we write and check its files ourselves. That also saves
//! PoCL's `fsync` of each.

use super::binary::{BITCODE, Binary, FOLDER_NAME_LEN, File};
use super::{exports, watch};
use crate::cl::{Device, ProgramHandle};
use crate::digest::Digest;
use crate::drivers::driver::{LaunchFiles, Problem};
use crate::lists::{List, sort_by};
use crate::storage::files::{self, Access};
use crate::{env, os};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};
use std::{fs, io};

/// Our folders are named with this, their size in KiB, a dash and a digest.
const PREFIX: &str = "clk-";
/// Past this size of all of ours, or this age of one, the least recently loaded go.
const MAX_KIB: u64 = 256 << 10;
const MAX_AGE: Duration = Duration::from_secs(14 * 24 * 3600);
/// A folder this new may be in the middle of a load.
const MIN_AGE: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
#[error("cannot write {} in PoCL's cache: {error}", path.display())]
pub struct UnpackError {
    path: PathBuf,
    error: io::Error,
}

/// Whether PoCL keeps a program's folder. If not, it deletes it when the program is released.
pub fn is_kept() -> bool {
    env::even_if_empty("POCL_KERNEL_CACHE").is_none_or(|it| it.as_encoded_bytes().starts_with(b"1"))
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
    has_bitcode: bool,
    /// Whether the driver aborts in an export that has no bitcode.
    asserts: bool,
    /// As its entry holds it.
    whole: Arc<[u8]>,
    /// Each file of machine code, with its length. The program's own come first.
    objects: Vec<(String, u64)>,
    own_objects: usize,
    /// Each kernel's part of `objects`, sorted by its name.
    kernels: Vec<(String, Range<usize>)>,
}

impl Unpacked {
    /// Names the folder of `binary`, which was made from `whole`, and fills it. Gives the bytes for
    /// the driver too.
    pub fn write(
        mut binary: Binary<'_>,
        whole: &[u8],
        asserts: bool,
    ) -> Result<(Vec<u8>, Self), UnpackError> {
        let is_shared = is_kept();
        // A folder that PoCL will delete must be this load's own.
        let contents = match is_shared {
            true => Digest::of_bytes(&[&binary.to_bytes()]),
            false => Digest::of_bytes(&[files::unique_word().as_bytes()]),
        };
        // Each file has two folders of its own.
        let kib: usize = binary
            .files()
            .into_iter()
            .map(|file| 8 + file.bytes.len().next_multiple_of(4096) / 1024)
            .sum();
        let name = format!("{:.FOLDER_NAME_LEN$}", format!("{PREFIX}{kib}-{contents}"));
        binary.set_folder_name(&name);

        let object = |file: &File<'_>| {
            file.path.ends_with(".so").then(|| (file.path.to_owned(), file.bytes.len() as u64))
        };
        let mut objects: Vec<_> = binary.root.iter().flatten().filter_map(object).list();
        let (own_objects, mut kernels) = (objects.len(), Vec::new());
        for kernel in &binary.kernels {
            let start = objects.len();
            objects.extend(kernel.files.iter().filter_map(object));
            kernels.push((kernel.name.to_owned(), start..objects.len()));
        }
        sort_by(&mut kernels, |a, b| a.0.cmp(&b.0));
        let (folder, has_bitcode) = (cache_folder().join(name), binary.bitcode().is_some());
        let unpacked = Self {
            folder,
            is_shared,
            has_bitcode,
            asserts,
            whole: whole.into(),
            objects,
            own_objects,
            kernels,
        };
        let is_new = fs::File::open(&unpacked.folder)
            .and_then(|it| it.set_modified(SystemTime::now()))
            .is_err_and(|error| error.kind() == io::ErrorKind::NotFound);
        if is_new {
            evict(&cache_folder(), kib as u64);
            if unpacked.write_all_at_once(&binary).is_ok() {
                return Ok((binary.to_bytes(), unpacked));
            }
        } else if !has_bitcode {
            let _ = fs::remove_file(unpacked.path_of(BITCODE));
        }
        let differs = |file: &&File<'_>| {
            !files::read(&unpacked.path_of(file.path)).is_ok_and(|bytes| bytes == *file.bytes)
        };
        let written = binary
            .files()
            .into_iter()
            .filter(differs)
            .try_for_each(|file| unpacked.write_file(file));
        written.inspect_err(|_| unpacked.discard())?;
        Ok((binary.to_bytes(), unpacked))
    }

    fn path_of(&self, path: &str) -> PathBuf {
        self.folder.join(path.trim_start_matches('/'))
    }

    /// One rename is faster than one for each file. It fails if another load was quicker.
    fn write_all_at_once(&self, binary: &Binary<'_>) -> io::Result<()> {
        let draft = self.folder.with_extension(files::unique_word());
        let write = |file: &File<'_>| {
            let path = draft.join(file.path.trim_start_matches('/'));
            os::create_private_folder(path.parent().unwrap_or(&draft))?;
            fs::write(path, &file.bytes)
        };
        let written = binary
            .files()
            .into_iter()
            .try_for_each(write)
            .and_then(|()| fs::rename(&draft, &self.folder));
        written.inspect_err(|_| drop(fs::remove_dir_all(&draft)))
    }

    fn write_file(&self, file: &File<'_>) -> Result<(), UnpackError> {
        let path = self.path_of(file.path);
        let created = os::create_private_folder(path.parent().unwrap_or(&self.folder));
        let written =
            created.and_then(|()| files::write_by_rename(&path, &file.bytes, Access::Usual));
        written.map_err(|error| UnpackError { path, error })
    }

    fn has(&self, path: &str, len: u64) -> bool {
        fs::metadata(self.path_of(path)).is_ok_and(|it| it.len() == len)
    }

    /// Whether one file of machine code is there. Numbers go round all of them.
    pub fn has_file(&self, number: u64) -> bool {
        let index = number.checked_rem(self.objects.len() as u64);
        index
            .map(|index| &self.objects[index as usize])
            .is_none_or(|(path, len)| self.has(path, *len))
    }

    /// Writes the machine code that is missing.
    pub fn mend(&self) -> Result<(), UnpackError> {
        let Ok(binary) = Binary::parse(&self.whole) else { return Ok(()) };
        let is_missing = |file: &&File<'_>| {
            file.path.ends_with(".so") && !self.has(file.path, file.bytes.len() as u64)
        };
        binary.files().into_iter().filter(is_missing).try_for_each(|file| self.write_file(file))
    }

    fn objects_of(&self, kernel: &str) -> &[(String, u64)] {
        let found = self.kernels.binary_search_by(|(name, _)| name.as_str().cmp(kernel));
        found.map_or(&[], |at| &self.objects[self.kernels[at].1.clone()])
    }
}

fn problem(error: impl std::error::Error + Send + Sync + 'static) -> Problem {
    Arc::new(error)
}

impl LaunchFiles for Unpacked {
    fn restore(&self, kernel: &str) -> Result<(), Problem> {
        let mut needed = self.objects[..self.own_objects].iter().chain(self.objects_of(kernel));
        if needed.all(|(path, len)| self.has(path, *len)) {
            Ok(())
        } else {
            self.mend().map_err(problem)
        }
    }

    fn has_specialized_code(&self, kernel: &str) -> bool {
        self.objects_of(kernel).len() > 1
    }

    fn hand_out(self: Arc<Self>, program: &ProgramHandle, device: Device) -> Result<(), Problem> {
        // Kernels can outlive every value of ours, so a folder that stays is watched for good.
        static WATCHED: Mutex<Vec<Arc<Unpacked>>> = Mutex::new(Vec::new());
        if self.has_bitcode {
            return Ok(());
        }
        let mut watched = WATCHED.lock().unwrap_or_else(PoisonError::into_inner);
        let known = watched.iter().find(|it| it.folder.as_os_str() == self.folder);
        if self.asserts {
            exports::serve(program, device, known.unwrap_or(&self).whole.clone())
                .map_err(problem)?;
        }
        if known.is_none() {
            watch::add(Arc::downgrade(&self)).map_err(problem)?;
            watched.extend(self.is_shared.then_some(self));
        }
        Ok(())
    }

    fn discard(&self) {
        if !self.is_shared {
            let _ = fs::remove_dir_all(&self.folder);
        }
    }
}

/// Makes room for a new folder. A process that still uses an old one puts its files back.
fn evict(cache: &Path, new_kib: u64) {
    let ours = fs::read_dir(cache).into_iter().flatten().flatten().filter_map(|found| {
        let name = found.file_name();
        let size = name.to_str()?.strip_prefix(PREFIX)?.split_once('-');
        let age = found.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default();
        Some((age, size.and_then(|(kib, _)| kib.parse().ok()).unwrap_or(1024), found.path()))
    });
    let mut ours: Vec<(Duration, u64, PathBuf)> = ours.list();
    sort_by(&mut ours, |a, b| a.0.cmp(&b.0));
    let mut total = new_kib;
    for (age, kib, folder) in ours {
        total = total.saturating_add(kib);
        if age > MAX_AGE || age > MIN_AGE && total > MAX_KIB {
            let _ = fs::remove_dir_all(folder);
        }
    }
}
