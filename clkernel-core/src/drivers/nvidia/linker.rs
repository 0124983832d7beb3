//! The PTX assembler inside NVIDIA's driver, loaded at run time. No CUDA toolkit is needed.

use dlopen2::raw::Library;
use once_cell::sync::Lazy;
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::ptr::null_mut;

type Handle = *mut c_void;

const CAPABILITY_MAJOR: c_int = 75;
const CAPABILITY_MINOR: c_int = 76;
const INPUT_PTX: c_int = 1;

/// Never unloaded: the OpenCL driver is the same library.
static CUDA: Lazy<Option<Library>> =
    Lazy::new(|| Library::open(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" }).ok());

/// Calls a CUDA driver function; `None` unless it is there and succeeds.
macro_rules! cuda {
    ($name:ident($($argument:expr => $kind:ty),*)) => {{
        crate::cl::BEFORE_CALL.get().inspect(|hook| hook(stringify!($name)));
        CUDA.as_ref().and_then(|library| {
            // SAFETY: each use spells the signature that `cuda.h` gives this name.
            let function = unsafe { library.symbol::<extern "system" fn($($kind),*) -> c_int>(stringify!($name)) };
            (function.ok()?($($argument),*) == 0).then_some(())
        })
    }};
}

/// Machine code for the cards of this compute capability; `None` if the driver will not make it.
pub fn assemble(ptx: &[u8], capability: u32) -> Option<Vec<u8>> {
    let mut count = 0;
    cuda!(cuInit(0 => c_uint))?;
    cuda!(cuDeviceGetCount(&mut count => *mut c_int))?;
    let device = (0..count).find_map(|ordinal| {
        let (mut device, mut major, mut minor) = (0, 0, 0);
        cuda!(cuDeviceGet(&mut device => *mut c_int, ordinal => c_int))?;
        cuda!(cuDeviceGetAttribute(&mut major => *mut c_int, CAPABILITY_MAJOR => c_int, device => c_int))?;
        cuda!(cuDeviceGetAttribute(&mut minor => *mut c_int, CAPABILITY_MINOR => c_int, device => c_int))?;
        (u32::try_from(major * 10 + minor) == Ok(capability)).then_some(device)
    })?;
    let mut context = null_mut();
    cuda!(cuDevicePrimaryCtxRetain(&mut context => *mut Handle, device => c_int))?;
    let cubin = cuda!(cuCtxPushCurrent_v2(context => Handle)).and_then(|()| {
        let cubin = link(ptx);
        cuda!(cuCtxPopCurrent_v2(&mut context => *mut Handle));
        cubin
    });
    cuda!(cuDevicePrimaryCtxRelease_v2(device => c_int));
    cubin
}

fn link(ptx: &[u8]) -> Option<Vec<u8>> {
    let text = [ptx, b"\0"].concat();
    let (mut state, mut start, mut len) = (null_mut(), null_mut(), 0);
    cuda!(cuLinkCreate_v2(0 => c_uint, null_mut() => Handle, null_mut() => Handle, &mut state => *mut Handle))?;
    let added = cuda!(cuLinkAddData_v2(
        state => Handle, INPUT_PTX => c_int, text.as_ptr() => *const u8, text.len() => usize,
        c"program".as_ptr() => *const c_char, 0 => c_uint, null_mut() => Handle, null_mut() => Handle
    ));
    let done = added.and_then(|()| cuda!(cuLinkComplete(state => Handle, &mut start => *mut Handle, &mut len => *mut usize)));
    let cubin = done.filter(|()| !start.is_null() && len > 0).map(|()| {
        // SAFETY: on success the linker owns `len` bytes at `start` until it is destroyed.
        unsafe { std::slice::from_raw_parts(start.cast::<u8>(), len) }.to_vec()
    });
    cuda!(cuLinkDestroy(state => Handle));
    cubin
}
