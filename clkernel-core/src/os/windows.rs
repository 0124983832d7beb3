//! Windows.

use crate::env;
use std::ffi::{OsString, c_void};
use std::fs::{Metadata, OpenOptions};
use std::io;
use std::os::windows::ffi::OsStringExt;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// NVIDIA's driver library.
pub const CUDA_LIBRARY: &str = "nvcuda.dll";
/// A temporary folder whose path says nothing of the user.
pub const NEUTRAL_TEMP: Option<&str> = None;
/// Where the loader looks for `.icd` files. Here it reads the registry instead.
pub const VENDORS_FOLDER: Option<&str> = None;
/// Whether a file's time can be set only through a handle that may write.
pub const TOUCH_NEEDS_WRITE: bool = true;
/// How to get the OpenCL loader.
pub const INSTALL_LOADER: &str = "OpenCL.dll comes with every graphics driver";
/// How to get a driver, one line for each kind of device.
pub const INSTALL_DRIVER: &[&str] = &[
    "a GPU      the graphics driver from NVIDIA, AMD or Intel",
    "any CPU    Intel's CPU Runtime for OpenCL Applications",
];

#[link(name = "kernel32")]
unsafe extern "system" {
    fn GetModuleHandleExW(flags: u32, address: *const c_void, module: *mut *mut c_void) -> i32;
    fn GetModuleFileNameW(module: *mut c_void, name: *mut u16, capacity: u32) -> u32;
    fn TerminateProcess(process: isize, code: u32) -> i32;
}

/// Where this user's programs keep their caches.
pub fn user_cache_folder() -> Option<PathBuf> {
    env::path("LOCALAPPDATA").filter(|path| path.is_absolute())
}

/// Creates a folder and its parents. They inherit their rights.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    std::fs::create_dir_all(path)
}

/// A new file inherits its folder's rights.
pub fn make_private(_: &mut OpenOptions) {}

/// Windows keeps `%LOCALAPPDATA%` private; a folder elsewhere is its chooser's responsibility.
pub fn check_private(_: &Metadata) -> io::Result<()> {
    Ok(())
}

/// The loaded library that holds this address.
pub fn library_at(address: usize) -> Option<PathBuf> {
    const BY_ADDRESS_WITHOUT_RETAINING: u32 = 4 | 2;
    let (mut module, mut name) = (std::ptr::null_mut(), [0; 1024]);
    // SAFETY: the address is only looked up, and the buffer is as long as it is said to be.
    let len = unsafe {
        if GetModuleHandleExW(BY_ADDRESS_WITHOUT_RETAINING, address as _, &mut module) == 0 {
            return None;
        }
        GetModuleFileNameW(module, name.as_mut_ptr(), name.len() as u32) as usize
    };
    (1..name.len()).contains(&len).then(|| OsString::from_wide(&name[..len]).into())
}

/// Keeps the terminal's Ctrl-C from the process that `command` starts.
pub fn shield_from_interrupts(command: &mut Command) {
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    command.creation_flags(CREATE_NEW_PROCESS_GROUP);
}

/// The parent process, where an orphan gets another one. Here cargo ends its children itself.
pub fn parent_process() -> Option<u32> {
    None
}

/// Ends the process without its exit handlers, in which a driver can hang.
pub fn exit_at_once(code: i32) -> ! {
    const THIS_PROCESS: isize = -1;
    // SAFETY: that handle is always valid.
    unsafe { TerminateProcess(THIS_PROCESS, code as u32) };
    std::process::exit(code)
}
