//! Answering for the binaries of a program that has no bitcode.
//!
//! Every kernel leads to its program, and a PoCL with assertions on, such as Debian's, aborts when
//! such a program is asked for its binaries. So that program gets a copy of the driver's ICD
//! dispatch table, in which those two queries give the whole binary.

use crate::cl::{self, Device, ProgramHandle};
use crate::lists::has;
use cl3::error_codes::{CL_INVALID_PROGRAM, CL_INVALID_VALUE};
use cl3::program::{CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_DEVICES};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

type GetProgramInfo = unsafe extern "C" fn(*mut c_void, u32, usize, *mut c_void, *mut usize) -> i32;

/// The length of OpenCL 3.0's table, and the place of `clGetProgramInfo` in it.
const FUNCTIONS: usize = 149;
const GET_PROGRAM_INFO: usize = 32;

#[repr(C)]
struct Table {
    functions: [usize; FUNCTIONS],
    drivers_own: GetProgramInfo,
}

/// A program's and a device's.
type Addresses = (usize, usize);

struct State {
    /// By the address of the driver's table.
    tables: Vec<(usize, &'static Table)>,
    /// By program and device. A new program at an old one's address replaces its binaries.
    binaries: Vec<(Addresses, Arc<[u8]>)>,
}

fn state() -> MutexGuard<'static, State> {
    static STATE: Mutex<State> = Mutex::new(State { tables: Vec::new(), binaries: Vec::new() });
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Has a program of a known PoCL release give `binary` as this device's.
pub fn serve(program: &ProgramHandle, device: Device, binary: Arc<[u8]>) -> Result<(), cl::Error> {
    let platform = device.platform()?;
    if !has(&platform.text(cl3::platform::CL_PLATFORM_EXTENSIONS)?, "cl_khr_icd") {
        return Err(cl::Error { call: "clGetProgramInfo", code: CL_INVALID_PROGRAM });
    }
    crate::os::stay_loaded();
    let mut state = state();
    let key = (program.raw().addr(), device.raw().addr());
    state.binaries.retain(|(known, _)| *known != key);
    state.binaries.push((key, binary));
    // SAFETY: by `cl_khr_icd`, each object starts with a pointer to its table, and the known
    // releases have OpenCL 3.0's. The copy is never freed, and this library is never unloaded.
    unsafe {
        let own = *device.raw().cast::<*const [usize; FUNCTIONS]>();
        let known = state.tables.iter().find(|(known, _)| *known == own.addr()).map(|it| it.1);
        let table = known.unwrap_or_else(|| {
            let mut functions = *own;
            let ours = get_program_info as GetProgramInfo as usize;
            let theirs = std::mem::replace(&mut functions[GET_PROGRAM_INFO], ours);
            let drivers_own = std::mem::transmute::<usize, GetProgramInfo>(theirs);
            let table = Box::leak(Box::new(Table { functions, drivers_own }));
            state.tables.push((own.addr(), table));
            table
        });
        let slot = AtomicPtr::from_ptr(program.raw().cast::<*mut Table>());
        slot.store(std::ptr::from_ref(table).cast_mut(), Ordering::Release);
    }
    Ok(())
}

/// # Safety
/// As for `clGetProgramInfo`, on a program that [`serve`] was given.
unsafe extern "C" fn get_program_info(
    program: *mut c_void,
    name: u32,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> i32 {
    // SAFETY: the program starts with our table. The caller gives `room` bytes at `value`, and each
    // pointer there is null or has room for that device's binary.
    unsafe {
        let drivers_own = (**program.cast::<*const Table>()).drivers_own;
        if !matches!(name, CL_PROGRAM_BINARY_SIZES | CL_PROGRAM_BINARIES) {
            return drivers_own(program, name, room, value, size);
        }
        // Both answers have a word for each device.
        let mut len = 0;
        drivers_own(program, CL_PROGRAM_DEVICES, 0, null_mut(), &mut len);
        let mut devices = vec![0usize; len / size_of::<usize>()];
        drivers_own(program, CL_PROGRAM_DEVICES, len, devices.as_mut_ptr().cast(), size);
        if value.is_null() {
            return 0;
        } else if room < len {
            return CL_INVALID_VALUE;
        }
        let state = state();
        for (index, device) in devices.into_iter().enumerate() {
            let found = state.binaries.iter().find(|(key, _)| *key == (program.addr(), device));
            let binary = found.map_or(&[][..], |(_, binary)| binary);
            if name == CL_PROGRAM_BINARY_SIZES {
                value.cast::<usize>().add(index).write_unaligned(binary.len());
            } else if let to = value.cast::<*mut u8>().add(index).read_unaligned()
                && !to.is_null()
            {
                to.copy_from_nonoverlapping(binary.as_ptr(), binary.len());
            }
        }
        0
    }
}
