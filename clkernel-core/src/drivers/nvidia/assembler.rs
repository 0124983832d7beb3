//! Turning PTX into machine code, as the driver does in a source build. No GPU is needed.
//!
//! The driver's linker is no substitute: its code can run several times slower.

use crate::storage::files;
use crate::{env, os};
use dlopen2::raw::Library;
use once_cell::sync::Lazy;
use std::ffi::{CString, c_char, c_int, c_void};
use std::path::PathBuf;
use std::process::Command;
use std::ptr::null_mut;

type Handle = *mut c_void;

/// The driver passes this too. Without it, a kernel's first `local` variable lies at null.
const ALWAYS: &str = "--reserve-null-pointer";
/// PTX that every card can run.
pub const EMPTY_KERNEL: &[u8] =
    b".version 4.0\n.target sm_50\n.address_size 64\n.entry k() { ret; }\n";

/// Never unloaded: the OpenCL driver uses the same library.
static LIBRARY: Lazy<Option<Library>> = Lazy::new(|| Library::open(LIBRARY_NAME).ok());
const LIBRARY_NAME: &str =
    if cfg!(windows) { "nvptxJitCompiler64.dll" } else { "libnvidia-ptxjitcompiler.so.1" };

/// Why PTX did not become machine code.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)] // the messages say it
pub enum NotAssembled {
    #[error("neither the driver's {LIBRARY_NAME} nor ptxas is installed")]
    NoAssembler,
    #[error("the assembler says: {0}")]
    Refused(String),
}

/// Machine code for this compute capability, from the driver's library or else from `ptxas`.
/// `options` are those of the OpenCL build.
pub fn assemble(ptx: &[u8], capability: u32, options: &str) -> Result<Vec<u8>, NotAssembled> {
    crate::cl::BEFORE_CALL.get().inspect(|hook| hook("the PTX assembler"));
    let ptx = ptx.split(|&byte| byte == 0).next().unwrap_or(ptx);
    let arguments = [format!("--gpu-name=sm_{capability}"), ALWAYS.to_owned()];
    let arguments: Vec<String> = arguments.into_iter().chain(steering(options)).collect();
    let by_library = LIBRARY.as_ref().and_then(|library| with_library(library, ptx, &arguments));
    let result = by_library.or_else(|| with_ptxas(ptx, &arguments));
    result.ok_or(NotAssembled::NoAssembler)?.map_err(|log| NotAssembled::Refused(reason(&log)))
}

/// Whether there is an assembler that makes code for this compute capability.
pub fn check(capability: u32) -> Result<(), NotAssembled> {
    assemble(EMPTY_KERNEL, capability, "").map(drop)
}

/// What the driver makes of OpenCL's options for its assembler. It passes on no others.
fn steering(options: &str) -> impl Iterator<Item = String> {
    options.split(' ').filter_map(|option| match option.split_once('=') {
        Some(("-cl-nv-maxrregcount", count)) => Some(format!("--maxrregcount={count}")),
        Some(("-cl-nv-opt-level", level)) => Some(format!("--opt-level={level}")),
        _ => (option == "-cl-opt-disable").then(|| "--opt-level=0".to_owned()),
    })
}

/// A log's first error, without the place, so that equal reasons are equal text.
fn reason(log: &str) -> String {
    let line = log.lines().find(|line| line.contains("error") || line.contains("fatal"));
    let line = line.unwrap_or(log);
    line.split_once(" : ").map_or(line, |(_, message)| message).trim().to_owned()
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
    let arguments: Vec<CString> =
        arguments.iter().map(|it| CString::new(&**it).ok()).collect::<Option<_>>()?;
    let pointers: Vec<*const c_char> = arguments.iter().map(|it| it.as_ptr()).collect();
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

/// The code or the log. `None` if there is no `ptxas`.
fn with_ptxas(ptx: &[u8], arguments: &[String]) -> Option<Result<Vec<u8>, String>> {
    let folder = std::env::temp_dir().join(format!("clkernel-{}", files::unique_word()));
    os::create_private_folder(&folder).ok()?;
    let run = |tool: PathBuf| {
        let mut command = Command::new(tool);
        command.current_dir(&folder).args(arguments).args(["in.ptx", "-o", "out"]).output().ok()
    };
    let is_ours = std::fs::metadata(&folder).and_then(|it| os::check_private(&it)).is_ok();
    let written = is_ours && std::fs::write(folder.join("in.ptx"), ptx).is_ok();
    let output = written.then(|| ptxas_places().find_map(run)).flatten();
    let code = std::fs::read(folder.join("out"));
    let _ = std::fs::remove_dir_all(&folder);
    output.map(|output| {
        let code = code.ok().filter(|_| output.status.success());
        code.ok_or_else(|| String::from_utf8_lossy(&output.stderr).into())
    })
}

/// Where `ptxas` is looked for: on the `PATH`, and in the CUDA toolkit.
pub fn ptxas_places() -> impl Iterator<Item = PathBuf> {
    let toolkits = env::path("CUDA_PATH").into_iter().chain(["/usr/local/cuda".into()]);
    ["ptxas".into()].into_iter().chain(toolkits.map(|toolkit| toolkit.join("bin/ptxas")))
}
