//! The folder of generated files.
//!
//! A record's file is named by its content, so an unchanged one is not written again.

use clkernel_core::digest::Digest;
use clkernel_core::format::{self, envelope};
use clkernel_core::model::target::{Family, Target};
use clkernel_core::storage::prebuilt;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};
use walkdir::WalkDir;

/// Below `OUT_DIR`.
pub const NAME: &str = "clkernel-embedded";
/// `include_bytes_plus` makes a token of every word, which is slow past this many bytes.
const MAX_WORDS_LEN: usize = 64 << 10;

pub struct Folder {
    pub path: PathBuf,
    is_little_endian: bool,
    /// The files that this process has written or found up to date.
    current: HashSet<PathBuf>,
}

impl Folder {
    pub fn new(out_dir: &Path, is_little_endian: bool) -> Self {
        Self { path: out_dir.join(NAME), is_little_endian, current: HashSet::new() }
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
        let id: String = envelope::id_of(bytes).iter().map(|byte| format!("{byte:02x}")).collect();
        let entry = format::peek_entry(bytes).ok();
        // Entries have the extension of prebuilt ones, which they can serve as.
        let name = format!("{id}.{}", if entry.is_some() { prebuilt::EXTENSION } else { "bin" });
        self.write(&name, bytes)?;
        let is_spirv = entry
            .is_some_and(|entry| matches!(entry.label.target, Target::Portable(Family::SpirV)));
        let takes_words = is_spirv && self.is_little_endian && bytes.len() <= MAX_WORDS_LEN;
        // That macro takes a whole path and reads no escapes. Without it, the runtime copies.
        let is_plain =
            |path: &str| path.chars().all(|c| c.is_ascii_alphanumeric() || "/._-+".contains(c));
        Ok(match self.path.join(&name).to_str().filter(|path| takes_words && is_plain(path)) {
            Some(path) => {
                format!("private::words_as_bytes(&private::include_words!(\"{path}\" as u32le)),\n")
            }
            None => format!("core::include_bytes!(\"{name}\"),\n"),
        })
    }

    /// Deletes the files of earlier runs.
    pub fn clean(&self) -> io::Result<()> {
        let files = WalkDir::new(&self.path).into_iter().flatten();
        let files = files.filter(|file| file.file_type().is_file()).map(|file| file.into_path());
        files.filter(|path| !self.current.contains(path)).try_for_each(fs::remove_file)
    }
}
