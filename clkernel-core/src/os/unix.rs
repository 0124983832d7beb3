//! Linux, macOS and other Unix systems.

use crate::env;
use std::ffi::{CStr, CString, OsStr, c_void};
use std::fs::{DirBuilder, Metadata, OpenOptions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

const IS_APPLE: bool = cfg!(target_vendor = "apple");

/// A temporary folder whose path says nothing of the user.
pub const NEUTRAL_TEMP: Option<&str> = Some("/tmp");
/// Where the loader looks for `.icd` files. macOS has no loader.
pub const VENDORS_FOLDER: Option<&str> = if IS_APPLE { None } else { Some("/etc/OpenCL/vendors") };
/// Whether a file's time can be set only through a handle that may write.
pub const TOUCH_NEEDS_WRITE: bool = false;
/// Whether `getenv` finds a variable whose name is in another letter case.
pub const VARIABLES_IGNORE_CASE: bool = false;
/// How to get the OpenCL loader.
pub const INSTALL_LOADER: &str = if IS_APPLE {
    "OpenCL.framework is part of macOS"
} else {
    "Debian, Ubuntu: apt install ocl-icd-libopencl1     Fedora: dnf install ocl-icd"
};
/// How to get a driver, one line for each kind of device.
pub const INSTALL_DRIVER: &[&str] = if IS_APPLE {
    &["the drivers are part of macOS; a virtual machine may have no device"]
} else {
    &[
        "any CPU    Debian, Ubuntu: apt install pocl-opencl-icd     Fedora: dnf install pocl",
        "NVIDIA     NVIDIA's graphics driver",
        "AMD        ROCm's rocm-opencl-runtime, or apt install rocm-opencl-icd or mesa-opencl-icd",
        "Intel GPU  apt install intel-opencl-icd; on Debian 13, a release of Intel's compute-runtime",
    ]
};

/// The driver libraries that the loader finds by other means than `.icd` files.
pub fn registered_drivers() -> Vec<PathBuf> {
    Vec::new()
}

/// Files and folders that a driver update changes, besides `.icd` files and what those name.
/// Each exists.
pub fn driver_update_traces() -> Vec<PathBuf> {
    // Apple's drivers change only with the system.
    let version = Path::new("/System/Library/CoreServices/SystemVersion.plist");
    Vec::from_iter((IS_APPLE && version.exists()).then(|| version.to_owned()))
}

/// Whether code in this folder may be run.
pub fn allows_running(folder: &Path) -> bool {
    #[cfg(target_os = "linux")]
    if let Ok(path) = CString::new(folder.as_os_str().as_bytes()) {
        // SAFETY: the path is terminated, and zeros are a `statvfs` for the call to fill.
        return unsafe {
            let mut info: libc::statvfs = std::mem::zeroed();
            libc::statvfs(path.as_ptr(), &mut info) != 0 || info.f_flag & libc::ST_NOEXEC == 0
        };
    }
    folder.is_dir()
}

/// Where this user's programs keep their caches.
pub fn user_cache_folder() -> Option<PathBuf> {
    let absolute = |name| env::path(name).filter(|path| path.is_absolute());
    if IS_APPLE {
        Some(absolute("HOME")?.join("Library/Caches"))
    } else {
        absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))
    }
}

/// Creates folders for their owner alone.
pub fn private_folders() -> DirBuilder {
    let mut builder = DirBuilder::new();
    builder.mode(0o700);
    builder
}

/// Has `options` create a file for its owner alone.
pub fn make_private(options: &mut OpenOptions) {
    options.mode(0o600);
}

/// Fails if anyone else may have written this file or folder.
pub fn check_private(metadata: &Metadata) -> io::Result<()> {
    // SAFETY: `geteuid` takes nothing and cannot fail.
    if metadata.uid() != unsafe { libc::geteuid() } {
        Err(io::Error::other("it belongs to another user"))
    } else if metadata.mode() & 0o022 != 0 {
        Err(io::Error::other("other users can write to it; `chmod go-w` mends that"))
    } else {
        Ok(())
    }
}

/// Makes a link to a path that need not exist.
pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// The address of a library's symbol, or null.
///
/// # Safety
/// The library must be open.
pub unsafe fn symbol(library: *mut c_void, name: &CStr) -> *mut c_void {
    // SAFETY: the caller's promise, and the name is terminated.
    unsafe { libc::dlsym(library, name.as_ptr()) }
}

/// The loaded library that holds this address.
pub fn library_at(address: usize) -> Option<PathBuf> {
    // SAFETY: `dladdr` only looks the address up. On success the name is null or a C string
    // that lives as long as the library is loaded.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let is_known = libc::dladdr(address as *const c_void, &mut info) != 0;
        (is_known && !info.dli_fname.is_null())
            .then(|| OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes()).into())
    }
}

/// Keeps the library that holds this code from being unloaded, if it is in a library.
pub fn stay_loaded() {
    let own = library_at(stay_loaded as fn() as usize);
    if let Some(name) = own.and_then(|path| CString::new(path.as_os_str().as_bytes()).ok()) {
        // SAFETY: with `RTLD_NOLOAD` nothing is loaded and no code runs. The handle is never closed.
        unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
    }
}

/// Keeps the terminal's Ctrl-C from the process that `command` starts.
pub fn shield_from_interrupts(command: &mut Command) {
    command.process_group(0);
}

/// The parent process, where an orphan gets another one.
pub fn parent_process() -> Option<u32> {
    Some(std::os::unix::process::parent_id())
}

/// Ends the process without its exit handlers, in which a driver can hang.
pub fn exit_at_once(code: i32) -> ! {
    // SAFETY: `_exit` has no requirement.
    unsafe { libc::_exit(code) }
}

/// The library in which an already loaded one finds `symbol`, and its first bytes in memory. Those
/// hold its layout and its build id.
pub fn provider_of(library: &CStr, symbol: &CStr) -> Option<(PathBuf, &'static [u8])> {
    // SAFETY: with `RTLD_NOLOAD` nothing is loaded and no code runs. The handle is never closed, so
    // the provider stays mapped, and its first page is readable and constant.
    unsafe {
        let handle = libc::dlopen(library.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        let address = libc::dlsym((!handle.is_null()).then_some(handle)?, symbol.as_ptr());
        let mut info: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(address, &mut info) != 0).then_some(())?;
        Some((
            library_at(address as usize)?,
            std::slice::from_raw_parts(info.dli_fbase.cast(), 4096),
        ))
    }
}

/// Opens a file for writing, unless it is open like this already. A process that dies lets go.
pub fn open_alone(path: &Path) -> io::Result<Option<std::fs::File>> {
    let file = OpenOptions::new().append(true).create(true).mode(0o600).open(path)?;
    // SAFETY: the descriptor is open.
    if unsafe { libc::flock(std::os::fd::AsRawFd::as_raw_fd(&file), libc::LOCK_EX | libc::LOCK_NB) }
        == 0
    {
        return Ok(Some(file));
    }
    let error = io::Error::last_os_error();
    if error.kind() == io::ErrorKind::WouldBlock { Ok(None) } else { Err(error) }
}
