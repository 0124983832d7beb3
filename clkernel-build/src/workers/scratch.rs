//! Temporary folders that go away however this process ends.
//!
//! They all lie in one root. A janitor process waits for this one to end, and then removes the
//! root if it is still there, as after Ctrl-C.

use super::fault::Fault;
use clkernel_core::{env, os};
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;
use std::{fs, io};

/// Holds the root's path in the janitor's environment.
const JANITOR_VARIABLE: &str = "CLKERNEL_INTERNAL_JANITOR";
const PREFIX: &str = "clkernel-";
/// A folder with less room than this is taken for full.
const ROOM: usize = 4 << 20;

/// A private temporary folder, which is removed on drop.
pub struct Scratch {
    folder: PathBuf,
    root: Arc<Root>,
}

struct Root {
    folder: PathBuf,
    janitor: Option<Child>,
}

/// A new temporary folder.
pub fn scratch_folder() -> Result<Scratch, Fault> {
    static ROOT: Mutex<Weak<Root>> = Mutex::new(Weak::new());
    let mut shared = ROOT.lock().unwrap_or_else(PoisonError::into_inner);
    let root = shared.upgrade().map_or_else(|| Root::create().map(Arc::new), Ok)?;
    *shared = Arc::downgrade(&root);
    let folder = create_in(&root.folder, "").map_err(|error| root.no_room(error))?;
    Ok(Scratch { folder, root })
}

impl Scratch {
    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.folder
    }

    /// The fault of a write here that failed.
    pub fn no_room(&self, error: io::Error) -> Fault {
        self.root.no_room(error)
    }

    /// Fails if the disk is full, which drivers report as anything but that.
    pub fn check_room(&self) -> Result<(), Fault> {
        let file = self.path().join("room");
        let written = fs::write(&file, vec![0; ROOM]);
        let _ = fs::remove_file(file);
        written.map_err(|error| self.no_room(error))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}

/// A new folder with a name that nobody can guess. Binaries hold as many bytes as its path has.
fn create_in(parent: &Path, prefix: &str) -> io::Result<PathBuf> {
    let folder = std::path::absolute(parent)?
        .join(format!("{prefix}{:08x}", RandomState::new().hash_one(()) as u32));
    os::private_folders().create(&folder).map(|()| folder)
}

impl Root {
    /// Drivers write their folder's path into binaries and cannot take every character in it, so a
    /// `TMPDIR` that is personal or unusual is the second choice.
    fn create() -> Result<Self, Fault> {
        let usual = std::env::temp_dir();
        let text = usual.to_string_lossy();
        let is_plain = usual.is_absolute()
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
        let personal = ["HOME", "USER", "LOGNAME"].map(env::text);
        let is_personal =
            personal.iter().flatten().any(|part| part.len() > 1 && text.contains(part));
        let neutral = os::NEUTRAL_TEMP.map_or(&*usual, Path::new);
        let (first, second) =
            if is_personal || !is_plain { (neutral, &*usual) } else { (&*usual, neutral) };
        let create = |parent: &Path| create_in(parent, PREFIX);
        // PoCL runs the code that it makes there. This executable's own folder allows that.
        let own = std::env::current_exe().unwrap_or_default();
        let mut runnable =
            [first, second].into_iter().chain(own.parent()).filter(|it| os::allows_running(it));
        let (first, second) = (runnable.next().unwrap_or(first), runnable.next().unwrap_or(second));
        let folder = create(first).or_else(|error| {
            create(second).map_err(|_| Fault::NoRoom(first.to_owned(), error.into()))
        })?;
        Ok(Self { janitor: start_janitor(&folder).ok(), folder })
    }

    fn no_room(&self, error: io::Error) -> Fault {
        Fault::NoRoom(self.folder.parent().map(PathBuf::from).unwrap_or_default(), error.into())
    }
}

impl Drop for Root {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
        if let Some(janitor) = &mut self.janitor {
            let _ = janitor.kill().and_then(|()| janitor.wait());
        }
    }
}

fn start_janitor(root: &Path) -> io::Result<Child> {
    let mut command = Command::new(std::env::current_exe()?);
    command
        .env(JANITOR_VARIABLE, root)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    os::shield_from_interrupts(&mut command);
    command.spawn()
}

/// In a janitor, does its work and never returns. In any other process, does nothing.
pub(super) fn clean_up_if_asked() {
    let Some(root) = env::path(JANITOR_VARIABLE) else { return };
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
    if root.file_name().is_some_and(|name| name.to_string_lossy().starts_with(PREFIX)) {
        // Workers may write for a moment longer.
        for _ in 0..5 {
            let _ = fs::remove_dir_all(&root);
            std::thread::sleep(Duration::from_millis(100));
        }
    }
    os::exit_at_once(0)
}
