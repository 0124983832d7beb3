//! What differs between operating systems and processors. Each system has the same items.

pub mod cpu;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// Creates a folder and its parents, for their owner alone.
pub fn create_private_folder(path: &std::path::Path) -> std::io::Result<()> {
    private_folders().recursive(true).create(path)
}
