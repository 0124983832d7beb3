//! The folder of generated files.
//!
//! A record's file is named by its content, so an unchanged one is not written again.

use clkernel_core::digest::Digest;
use clkernel_core::format;
use clkernel_core::model::Format;
use clkernel_core::storage::prebuilt;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};
use walkdir::WalkDir;

/// Below `OUT_DIR`.
pub const NAME: &str = "clkernel-embedded";

pub struct Folder {
    pub path: PathBuf,
    /// The files that this process has written or found up to date.
    current: HashSet<PathBuf>,
}

impl Folder {
    pub fn new(out_dir: &Path) -> Self {
        Self { path: out_dir.join(NAME), current: HashSet::new() }
    }

    pub fn write(&mut self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let path = self.path.join(name);
        if fs::read(&path).ok().as_deref() != Some(bytes) {
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            fs::write(&path, bytes)?;
        }
        self.current.insert(path);
        Ok(())
    }

    /// Writes an expression, and returns its file's name.
    pub fn rust(&mut self, code: &str) -> io::Result<String> {
        let name = format!("{:.24}.rs", Digest::of_bytes(&[code.as_bytes()]).to_string());
        self.write(&name, code.as_bytes()).map(|()| name)
    }

    /// Writes a record, and returns a list item that includes it.
    pub fn record(&mut self, bytes: &[u8]) -> io::Result<String> {
        let id: String = format::id_of(bytes).iter().map(|byte| format!("{byte:02x}")).collect();
        let entry = format::peek_entry(bytes).ok();
        // Entries have the extension of prebuilt ones, which they can serve as.
        let name = format!("{id}.{}", if entry.is_some() { prebuilt::EXTENSION } else { "bin" });
        self.write(&name, bytes)?;
        let is_spirv =
            entry.is_some_and(|entry| entry.codes.iter().any(|code| code.format == Format::SpirV));
        // Drivers read SPIR-V as words.
        Ok(match is_spirv {
            true => format!("&private::Words(*core::include_bytes!(\"{name}\")).0,\n"),
            false => format!("core::include_bytes!(\"{name}\"),\n"),
        })
    }

    /// Deletes the files of earlier runs.
    pub fn clean(&self) -> io::Result<()> {
        let files = WalkDir::new(&self.path).into_iter().flatten();
        let files = files.filter(|file| file.file_type().is_file()).map(|file| file.into_path());
        files.filter(|path| !self.current.contains(path)).try_for_each(fs::remove_file)
    }
}
