//! The files in and below a prebuilt folder that are meant as entries.

use super::left_out::Reason;
use clkernel_core::storage::files;
use clkernel_core::storage::prebuilt::EXTENSION;
use std::io;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// As CI artifacts are downloaded.
const ARCHIVES: [&str; 6] = ["zip", "tar", "gz", "tgz", "xz", "zst"];
const LFS_POINTER: &[u8] = b"version https://git-lfs";

/// Each file's path and bytes, in the order of the paths. An absent folder has none.
pub fn scan(folder: &Path) -> impl Iterator<Item = (PathBuf, Result<Vec<u8>, Reason>)> {
    let is_visible = |item: &DirEntry| {
        let is_cargos = item.path().join(".rustc_info.json").exists();
        item.depth() == 0 || !item.file_name().as_encoded_bytes().starts_with(b".") && !is_cargos
    };
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    walk.filter_entry(is_visible).filter_map(move |item| match item {
        Ok(item) if item.file_type().is_dir() => None,
        Ok(item) => read(item.path(), item.depth() == 0).map(|bytes| (item.into_path(), bytes)),
        Err(error) => {
            let path = error.path().unwrap_or(folder).to_owned();
            let error = error.into_io_error()?;
            let is_meant = has_extension(&path, &[EXTENSION]) && path.is_symlink();
            (is_meant || error.kind() != io::ErrorKind::NotFound)
                .then(|| (path, Err(Reason::Unreadable(error.into()))))
        }
    })
}

fn read(path: &Path, should_be_a_folder: bool) -> Option<Result<Vec<u8>, Reason>> {
    let bytes = if should_be_a_folder {
        Err(io::ErrorKind::NotADirectory.into())
    } else if has_extension(path, &[EXTENSION]) {
        files::read(path)
    } else {
        return has_extension(path, &ARCHIVES).then_some(Err(Reason::Archive));
    };
    Some(match bytes {
        Ok(bytes) if bytes.starts_with(LFS_POINTER) => Err(Reason::LfsPointer),
        bytes => bytes.map_err(|error| Reason::Unreadable(error.into())),
    })
}

fn has_extension(path: &Path, known: &[&str]) -> bool {
    path.extension().is_some_and(|own| known.iter().any(|known| own.eq_ignore_ascii_case(known)))
}
