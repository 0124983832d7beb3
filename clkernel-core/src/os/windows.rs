//! Windows.

use crate::env;
use std::ffi::{CStr, OsString, c_void};
use std::fs::{Metadata, OpenOptions};
use std::io;
use std::os::windows::ffi::OsStringExt;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::ptr::null_mut;
use windows_sys::Win32::Foundation::{ERROR_MORE_DATA, ERROR_SHARING_VIOLATION, ERROR_SUCCESS};
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
    GetModuleFileNameW, GetModuleHandleExW, GetProcAddress,
};
use windows_sys::Win32::System::Registry::{
    HKEY, HKEY_LOCAL_MACHINE, KEY_QUERY_VALUE, REG_DWORD, RegCloseKey, RegEnumValueW, RegOpenKeyExW,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, GetCurrentProcess, TerminateProcess,
};
use windows_sys::w;

/// A temporary folder whose path says nothing of the user.
pub const NEUTRAL_TEMP: Option<&str> = None;
/// Where the loader looks for `.icd` files. Here it reads the registry instead.
pub const VENDORS_FOLDER: Option<&str> = None;
/// Whether a file's time can be set only through a handle that may write.
pub const TOUCH_NEEDS_WRITE: bool = true;
/// Whether `getenv` finds a variable whose name is in another letter case.
pub const VARIABLES_IGNORE_CASE: bool = true;
/// How to get the OpenCL loader.
pub const INSTALL_LOADER: &str = "OpenCL.dll comes with every graphics driver";
/// How to get a driver, one line for each kind of device.
pub const INSTALL_DRIVER: &[&str] = &[
    "a GPU      the graphics driver from NVIDIA, AMD or Intel",
    "any CPU    Intel's CPU Runtime for OpenCL Applications",
];

/// The longest path, in UTF-16 units with its terminator.
const MAX_PATH_LEN: usize = 1 << 15;

/// The driver libraries that the loader finds by other means than `.icd` files. Graphics drivers
/// since Windows 10 register with their adapter instead, and are not among these.
pub fn registered_drivers() -> Vec<PathBuf> {
    let (name, mut key) = (w!(r"SOFTWARE\Khronos\OpenCL\Vendors"), null_mut());
    // SAFETY: the name is terminated, and the key is used only between its opening and closing.
    unsafe {
        if RegOpenKeyExW(HKEY_LOCAL_MACHINE, name, 0, KEY_QUERY_VALUE, &mut key) != ERROR_SUCCESS {
            return Vec::new();
        }
        let libraries = enabled_names(key);
        RegCloseKey(key);
        libraries
    }
}

/// The names of the key's values that are the number 0, which to the loader means "enabled".
///
/// # Safety
/// The key must be open.
unsafe fn enabled_names(key: HKEY) -> Vec<PathBuf> {
    let (mut names, mut name) = (Vec::new(), vec![0; MAX_PATH_LEN / 2]);
    for index in 0.. {
        let (mut len, mut kind, mut value, mut value_len) = (name.len() as u32, 0, [0; 4], 4);
        // SAFETY: both buffers are as long as they are said to be.
        let status = unsafe {
            let (name, value) = (name.as_mut_ptr(), value.as_mut_ptr());
            RegEnumValueW(key, index, name, &mut len, null_mut(), &mut kind, value, &mut value_len)
        };
        match status {
            ERROR_SUCCESS if kind == REG_DWORD && value == [0; 4] => {
                names.extend(name.get(..len as usize).map(|it| OsString::from_wide(it).into()));
            }
            ERROR_SUCCESS | ERROR_MORE_DATA => {}
            _ => break,
        }
    }
    names
}

/// Files and folders that a driver update changes, besides `.icd` files and what those name.
/// Each exists.
pub fn driver_update_traces() -> Vec<PathBuf> {
    let named = env::os("OCL_ICD_FILENAMES").unwrap_or_default();
    let libraries = registered_drivers().into_iter().chain(std::env::split_paths(&named));
    let windows = env::path("SystemRoot").unwrap_or_else(|| r"C:\Windows".into());
    let mut traces: Vec<PathBuf> = libraries.filter_map(|it| trace_of(&it, &windows)).collect();
    // A graphics driver's update goes into a new folder and leaves the old one as it was. But
    // Windows logs every installation of a device driver.
    traces.push(windows.join(r"INF\setupapi.dev.log"));
    traces.push(windows.join(r"System32\OpenCL.dll"));
    traces.retain(|path| path.exists());
    traces
}

/// An installer keeps its files' own times, so only their folder's time shows the update. cargo
/// reads all that is below a folder, which rules out a drive's root and Windows' own folders.
fn trace_of(library: &Path, windows: &Path) -> Option<PathBuf> {
    let system = windows.join("System32");
    library.file_name()?;
    let library = system.join(library);
    let folder = library.parent()?;
    let real = folder.canonicalize().ok()?;
    let is_vast =
        real.parent().is_none() || system.canonicalize().is_ok_and(|it| it.starts_with(real));
    Some(if is_vast { library } else { folder.to_owned() })
}

/// Whether code in this folder may be run.
pub fn allows_running(_folder: &Path) -> bool {
    true
}

/// Where this user's programs keep their caches.
pub fn user_cache_folder() -> Option<PathBuf> {
    env::path("LOCALAPPDATA").filter(|path| path.is_absolute())
}

/// Creates folders, which inherit their rights.
pub fn private_folders() -> std::fs::DirBuilder {
    std::fs::DirBuilder::new()
}

/// A new file inherits its folder's rights.
pub fn make_private(_: &mut OpenOptions) {}

/// Windows keeps `%LOCALAPPDATA%` private; a folder elsewhere is its chooser's responsibility.
pub fn check_private(_: &Metadata) -> io::Result<()> {
    Ok(())
}

/// Always fails: a link takes a privilege here, and must know if it will lead to a file or a folder.
pub fn symlink(_target: &Path, _link: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// The address of a library's symbol, or null.
///
/// # Safety
/// The library must be open.
pub unsafe fn symbol(library: *mut c_void, name: &CStr) -> *mut c_void {
    // SAFETY: the caller's promise, and the name is terminated.
    unsafe {
        GetProcAddress(library, name.as_ptr().cast()).map_or(null_mut(), |it| it as *mut c_void)
    }
}

/// The loaded library that holds this address.
pub fn library_at(address: usize) -> Option<PathBuf> {
    let flags =
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    let (mut module, mut name) = (null_mut(), vec![0; MAX_PATH_LEN]);
    // SAFETY: the address is only looked up, and the buffer is as long as it is said to be.
    let len = unsafe {
        if GetModuleHandleExW(flags, address as _, &mut module) == 0 {
            return None;
        }
        GetModuleFileNameW(module, name.as_mut_ptr(), name.len() as u32) as usize
    };
    (1..name.len()).contains(&len).then(|| OsString::from_wide(&name[..len]).into())
}

/// Keeps the terminal's Ctrl-C from the process that `command` starts.
pub fn shield_from_interrupts(command: &mut Command) {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP);
}

/// The parent process, where an orphan gets another one. Here cargo ends its children itself.
pub fn parent_process() -> Option<u32> {
    None
}

/// Ends the process without its exit handlers, in which a driver can hang.
pub fn exit_at_once(code: i32) -> ! {
    // SAFETY: that handle is always valid.
    unsafe { TerminateProcess(GetCurrentProcess(), code as u32) };
    std::process::exit(code)
}

/// Opens a file for writing, unless it is open like this already. A process that dies lets go.
pub fn open_alone(path: &Path) -> io::Result<Option<std::fs::File>> {
    use std::os::windows::fs::OpenOptionsExt;
    match OpenOptions::new().write(true).create(true).truncate(false).share_mode(0).open(path) {
        Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION as i32) => Ok(None),
        opened => opened.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_driver_is_traced_by_its_folder_unless_that_is_vast() {
        let root = tempfile::tempdir().unwrap();
        let (windows, own) = (root.path().join("Windows"), root.path().join("Intel"));
        std::fs::create_dir_all(windows.join("System32")).unwrap();
        std::fs::create_dir(&own).unwrap();
        let trace = |library: &Path| trace_of(library, &windows);

        assert_eq!(trace(&own.join("a.dll")), Some(own));
        assert_eq!(trace(Path::new("a.dll")), Some(windows.join(r"System32\a.dll")));
        for library in [windows.join(r"SYSTEM32\a.dll"), windows.join("a.dll"), r"C:\a.dll".into()]
        {
            assert_eq!(trace(&library), Some(library));
        }
        assert_eq!(trace(&root.path().join(r"gone\a.dll")), None);
        assert_eq!(trace(Path::new("")), None);
    }

    #[test]
    fn an_address_names_its_library() {
        let here = library_at(library_at as fn(_) -> _ as usize);
        assert_eq!(here, Some(std::env::current_exe().unwrap()));
        assert_eq!(library_at(1), None);
    }
}

/// Nothing of ours runs in the background here.
pub fn stay_loaded() {}

/// A driver's libraries come in one package here, which its version names.
pub fn provider_of(_library: &CStr, _symbol: &CStr) -> Option<(PathBuf, &'static [u8])> {
    None
}
