//! The PTX assembler inside NVIDIA's driver, loaded at run time. No CUDA toolkit is needed.

use dlopen2::raw::Library;
use once_cell::sync::Lazy;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::null_mut;

type Handle = *mut c_void;

const CAPABILITY_MAJOR: c_int = 75;
const CAPABILITY_MINOR: c_int = 76;
const INPUT_PTX: c_int = 1;
const OPTION_ERROR_LOG: c_int = 5;
const OPTION_ERROR_LOG_SIZE: c_int = 6;
const OPTION_TARGET: c_int = 9;
/// PTX that every card can run.
const EMPTY_KERNEL: &[u8] = b".version 4.0\n.target sm_50\n.address_size 64\n.entry k() { ret; }\n";

/// Never unloaded: the OpenCL driver is the same library.
static CUDA: Lazy<Option<Library>> = Lazy::new(|| Library::open(crate::os::CUDA_LIBRARY).ok());

#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    #[error("{} does not have {}", crate::os::CUDA_LIBRARY, .0)]
    Missing(&'static str),
    #[error("{0} failed with {1}")]
    Call(&'static str, c_int),
    #[error("CUDA lists no card of this compute capability")]
    NoCard,
    #[error("the assembler says: {0}")]
    Refused(String),
}

/// Calls a CUDA driver function.
macro_rules! cuda {
    ($name:ident($($argument:expr => $kind:ty),*)) => {{
        crate::cl::BEFORE_CALL.get().inspect(|hook| hook(stringify!($name)));
        let function = CUDA.as_ref().and_then(|library| {
            // SAFETY: each use spells the signature that `cuda.h` gives this name.
            unsafe { library.symbol::<extern "system" fn($($kind),*) -> c_int>(stringify!($name)) }.ok()
        });
        match function.map(|function| function($($argument),*)) {
            Some(0) => Ok(()),
            Some(code) => Err(LinkError::Call(stringify!($name), code)),
            None => Err(LinkError::Missing(stringify!($name))),
        }
    }};
}

/// A card whose context is current on this thread.
pub struct Linker {
    device: c_int,
}

impl Linker {
    /// Takes a card of this compute capability.
    pub fn on_card(capability: u32) -> Result<Self, LinkError> {
        let mut count = 0;
        cuda!(cuInit(0 => c_uint))?;
        cuda!(cuDeviceGetCount(&mut count => *mut c_int))?;
        let device = (0..count).find_map(|ordinal| {
            let (mut device, mut major, mut minor) = (0, 0, 0);
            cuda!(cuDeviceGet(&mut device => *mut c_int, ordinal => c_int)).ok()?;
            cuda!(cuDeviceGetAttribute(&mut major => *mut c_int, CAPABILITY_MAJOR => c_int, device => c_int)).ok()?;
            cuda!(cuDeviceGetAttribute(&mut minor => *mut c_int, CAPABILITY_MINOR => c_int, device => c_int)).ok()?;
            (u32::try_from(major * 10 + minor) == Ok(capability)).then_some(device)
        });
        let (device, mut context) = (device.ok_or(LinkError::NoCard)?, null_mut());
        cuda!(cuDevicePrimaryCtxRetain(&mut context => *mut Handle, device => c_int))?;
        cuda!(cuCtxPushCurrent_v2(context => Handle))
            .inspect_err(|_| drop(cuda!(cuDevicePrimaryCtxRelease_v2(device => c_int))))?;
        Ok(Self { device })
    }

    /// Whether the driver can make code for this compute capability.
    pub fn knows(&self, capability: u32) -> bool {
        self.link(EMPTY_KERNEL, Some(capability)).is_ok()
    }

    /// Machine code for this compute capability, or else for the card's own.
    pub fn link(&self, ptx: &[u8], capability: Option<u32>) -> Result<Vec<u8>, LinkError> {
        let (text, mut log) = ([ptx, b"\0"].concat(), vec![0u8; 4096]);
        let mut options = [OPTION_ERROR_LOG, OPTION_ERROR_LOG_SIZE, OPTION_TARGET];
        let mut values =
            [log.as_mut_ptr() as usize, log.len() - 1, capability.unwrap_or(0) as usize];
        let (count, mut state) = (2 + c_uint::from(capability.is_some()), null_mut());
        cuda!(cuLinkCreate_v2(
            count => c_uint, options.as_mut_ptr() => *mut c_int, values.as_mut_ptr() => *mut usize,
            &mut state => *mut Handle
        ))?;
        let (mut start, mut len) = (null_mut(), 0);
        let added = cuda!(cuLinkAddData_v2(
            state => Handle, INPUT_PTX => c_int, text.as_ptr() => *const u8, text.len() => usize,
            c"program".as_ptr() => *const c_char, 0 => c_uint, null_mut() => Handle, null_mut() => Handle
        ));
        let done = added.and_then(|()| cuda!(cuLinkComplete(state => Handle, &mut start => *mut Handle, &mut len => *mut usize)));
        let cubin = done.and_then(|()| match start.is_null() || len == 0 {
            true => Err(LinkError::Call("cuLinkComplete", 0)),
            // SAFETY: on success the linker owns `len` bytes at `start` until it is destroyed.
            false => Ok(unsafe { std::slice::from_raw_parts(start.cast::<u8>(), len) }.to_vec()),
        });
        let _ = cuda!(cuLinkDestroy(state => Handle));
        cubin.map_err(|error| {
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            log.lines().next().map_or(error, |line| LinkError::Refused(line.to_owned()))
        })
    }
}

impl Drop for Linker {
    fn drop(&mut self) {
        let mut context = null_mut();
        let _ = cuda!(cuCtxPopCurrent_v2(&mut context => *mut Handle));
        let _ = cuda!(cuDevicePrimaryCtxRelease_v2(self.device => c_int));
    }
}
