//! Turning PTX into machine code, as the driver does in a source build. No GPU is needed.
//!
//! The driver's linker is no substitute: its code can run several times slower.

use crate::lists::List;
use dlopen2::raw::Library;
use once_cell::sync::Lazy;
use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;

type Handle = *mut c_void;

/// The driver passes this too. Without it, a kernel's first `local` variable lies at null.
const ALWAYS: &str = "--reserve-null-pointer";

/// Never unloaded: the OpenCL driver uses the same library.
static LIBRARY: Lazy<Option<Library>> = Lazy::new(|| Library::open(LIBRARY_NAME).ok());
pub const LIBRARY_NAME: &str =
    if cfg!(windows) { "nvptxJitCompiler64.dll" } else { "libnvidia-ptxjitcompiler.so.1" };

/// Machine code for this compute capability, or the assembler's log. `None` if the driver's library
/// is not there. `options` are those of the OpenCL build.
pub fn assemble(ptx: &[u8], capability: u32, options: &str) -> Option<Result<Vec<u8>, String>> {
    crate::cl::BEFORE_CALL.get().inspect(|hook| hook("the PTX assembler"));
    let ptx = ptx.split(|&byte| byte == 0).next().unwrap_or(ptx);
    with_library(LIBRARY.as_ref()?, ptx, &arguments(capability, options))
}

/// The assembler's arguments. Of OpenCL's options, the driver passes on no others.
pub fn arguments(capability: u32, options: &str) -> Vec<String> {
    let mut arguments = vec![format!("--gpu-name=sm_{capability}"), ALWAYS.to_owned()];
    for option in options.split(' ') {
        arguments.push(match option.split_once('=') {
            Some(("-cl-nv-maxrregcount", count)) => format!("--maxrregcount={count}"),
            Some(("-cl-nv-opt-level", level)) => format!("--opt-level={level}"),
            _ if option == "-cl-opt-disable" => "--opt-level=0".to_owned(),
            _ => continue,
        });
    }
    arguments
}

/// The code or the log. `None` if the library lacks a function: NVIDIA documents these only for the
/// toolkit's static library.
fn with_library(
    library: &Library,
    ptx: &[u8],
    arguments: &[String],
) -> Option<Result<Vec<u8>, String>> {
    type Create = unsafe extern "C" fn(*mut Handle, usize, *const u8) -> c_int;
    type Compile = unsafe extern "C" fn(Handle, c_int, *const *const c_char) -> c_int;
    type Size = unsafe extern "C" fn(Handle, *mut usize) -> c_int;
    type Read = unsafe extern "C" fn(Handle, *mut u8) -> c_int;
    type Destroy = unsafe extern "C" fn(*mut Handle) -> c_int;
    let arguments = arguments.iter().map(|it| format!("{it}\0")).list();
    let pointers: Vec<*const c_char> = arguments.iter().map(|it| it.as_ptr().cast()).list();
    let text = [ptx, b"\0"].concat();
    // SAFETY: each signature is that of `nvPTXCompiler.h`. The text and the arguments outlive the
    // handle, and a result is read into the room that the library asked for, plus a terminator.
    unsafe {
        let create: Create = library.symbol("nvPTXCompilerCreate").ok()?;
        let compile: Compile = library.symbol("nvPTXCompilerCompile").ok()?;
        let destroy: Destroy = library.symbol("nvPTXCompilerDestroy").ok()?;
        let read = |handle: Handle, what: &str| {
            let size: Size = library.symbol(&format!("nvPTXCompilerGet{what}Size")).ok()?;
            let read: Read = library.symbol(&format!("nvPTXCompilerGet{what}")).ok()?;
            let mut len = 0;
            (size(handle, &mut len) == 0).then_some(())?;
            let mut bytes = vec![0; len + 1];
            (read(handle, bytes.as_mut_ptr()) == 0).then(|| bytes[..len].to_vec())
        };
        let mut handle = null_mut();
        (create(&mut handle, ptx.len(), text.as_ptr()) == 0).then_some(())?;
        let result = match compile(handle, pointers.len() as c_int, pointers.as_ptr()) {
            0 => read(handle, "CompiledProgram").map(Ok),
            _ => read(handle, "ErrorLog").map(|log| Err(String::from_utf8_lossy(&log).into())),
        };
        destroy(&mut handle);
        result
    }
}
