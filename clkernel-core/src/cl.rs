//! The OpenCL calls that clkernel makes, on the library that `cl3` loads at run time.
//!
//! They go to the raw entry points: `opencl3` crashes on a binary for two devices, cuts a
//! source at a NUL and panics on one in the options. Nothing here outlives its caller.

use crate::lists::List;
use cl3::error_codes::{DLOPEN_FUNCTION_NOT_AVAILABLE, DLOPEN_RUNTIME_LOAD_FAILED, error_text};
use cl3::types::{cl_context, cl_device_id, cl_kernel, cl_program};
use cl3::{kernel as k, program as p};
use once_cell::sync::OnceCell;
use std::ffi::{CStr, CString, c_void};
use std::path::PathBuf;
use std::ptr::{null, null_mut};

/// Called with each entry point's name before the driver is. Workers use it to show life.
pub static BEFORE_CALL: OnceCell<fn(&str)> = OnceCell::new();

/// A call that failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{call} failed with {} ({code})", error_text(*code))]
pub struct Error {
    /// The entry point.
    pub call: &'static str,
    /// OpenCL's error code.
    pub code: i32,
}

type Result<T> = std::result::Result<T, Error>;

/// The library, for a call of this entry point.
#[inline(never)]
fn library(call: &'static str) -> Result<&'static cl3::OpenCl> {
    BEFORE_CALL.get().inspect(|hook| hook(call));
    let library: &cl3::OpenCl = cl3::load_library()
        .as_ref()
        .map_err(|_| Error { call, code: DLOPEN_RUNTIME_LOAD_FAILED })?;
    Ok(library)
}

/// Calls an entry point and gives what it returns.
macro_rules! raw {
    ($name:ident($($argument:expr),*)) => {{
        let absent = Error { call: stringify!($name), code: DLOPEN_FUNCTION_NOT_AVAILABLE };
        match library(absent.call) {
            Ok(library) => library.$name($($argument),*).ok_or(absent),
            Err(error) => Err(error),
        }
    }};
}

/// Calls an entry point that returns a status.
macro_rules! call {
    ($name:ident($($argument:expr),*)) => {
        status(stringify!($name), raw!($name($($argument),*)))
    };
}

/// Calls an entry point that returns a handle, and a status through its last argument.
macro_rules! create {
    ($name:ident($($argument:expr),*)) => {{
        let mut code = 0;
        created(stringify!($name), raw!($name($($argument,)* &mut code)), code)
    }};
}

/// Calls a `clGet*Info` entry point twice: for the size, then for the bytes.
macro_rules! info {
    ($name:ident($($argument:expr),*)) => {
        twice(&|room, value, size| call!($name($($argument,)* room, value, size)))
    };
}

fn status(call: &'static str, code: Result<i32>) -> Result<()> {
    if code? == 0 { Ok(()) } else { Err(Error { call, code: code? }) }
}

fn created(call: &'static str, handle: Result<*mut c_void>, code: i32) -> Result<*mut c_void> {
    let is_lost = handle?.is_null() && code == 0;
    status(call, Ok(if is_lost { cl3::error_codes::CL_INVALID_VALUE } else { code })).and(handle)
}

#[inline(never)]
fn twice(call: &dyn Fn(usize, *mut c_void, *mut usize) -> Result<()>) -> Result<Vec<u8>> {
    let mut size = 0;
    call(0, null_mut(), &mut size)?;
    let mut bytes = vec![0u8; size];
    if size > 0 {
        call(size, bytes.as_mut_ptr().cast(), null_mut())?;
    }
    Ok(bytes)
}

/// Calls an entry point that lists handles twice: for their number, then for them.
#[inline(never)]
fn handles(
    call: &dyn Fn(u32, *mut *mut c_void, *mut u32) -> Result<()>,
) -> Result<Vec<*mut c_void>> {
    let mut count = 0;
    call(0, null_mut(), &mut count)?;
    let mut handles = vec![null_mut(); count as usize];
    if count > 0 {
        call(count, handles.as_mut_ptr(), null_mut())?;
    }
    Ok(handles)
}

/// Drivers pad their strings with NULs and spaces.
#[inline(never)]
fn text(mut bytes: Vec<u8>) -> String {
    bytes.retain(|&byte| byte != 0);
    String::from_utf8_lossy(bytes.trim_ascii()).into_owned()
}

#[inline(never)]
fn number(bytes: Vec<u8>) -> u64 {
    match bytes[..].try_into() {
        Ok(four) => u32::from_ne_bytes(four).into(),
        Err(_) => bytes[..].try_into().map_or(0, u64::from_ne_bytes),
    }
}

#[inline(never)]
fn words(bytes: Vec<u8>) -> Vec<usize> {
    bytes.as_chunks().0.iter().copied().map(usize::from_ne_bytes).list()
}

fn c_string(call: &'static str, text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error { call, code: cl3::error_codes::CL_INVALID_VALUE })
}

/// A platform. Those are never released.
#[derive(Clone, Copy, Debug)]
pub struct Platform(*mut c_void);

/// A valid device handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Device(cl_device_id);

/// A valid context handle, which its owner keeps alive.
#[derive(Clone, Copy, Debug)]
pub struct Context(cl_context);

/// A context that is released on drop.
pub struct OwnedContext(pub Context);

/// A program that is released on drop.
#[derive(Debug)]
pub struct ProgramHandle(cl_program);

/// A kernel that is released on drop.
pub struct Kernel(cl_kernel);

// SAFETY: OpenCL's calls on devices may come from any thread, also at once.
unsafe impl Send for Device {}
// SAFETY: as for `Send`.
unsafe impl Sync for Device {}
// SAFETY: OpenCL's calls on contexts may come from any thread, also at once.
unsafe impl Send for Context {}
// SAFETY: as for `Send`.
unsafe impl Sync for Context {}
// SAFETY: OpenCL's calls on programs may come from any thread, also at once.
unsafe impl Send for ProgramHandle {}
// SAFETY: as for `Send`.
unsafe impl Sync for ProgramHandle {}
// SAFETY: so may those on kernels, but for setting arguments, which this type does not do.
unsafe impl Send for Kernel {}
// SAFETY: as for `Send`.
unsafe impl Sync for Kernel {}

/// Every platform.
pub fn platforms() -> Result<Vec<Platform>> {
    let all = handles(&|room, list, count| call!(clGetPlatformIDs(room, list, count)))?;
    Ok(all.into_iter().map(Platform).list())
}

impl Platform {
    /// Its devices; none if it fails to list them.
    pub fn devices(self) -> Vec<Device> {
        let kind = cl3::device::CL_DEVICE_TYPE_ALL;
        let all =
            handles(&|room, list, count| call!(clGetDeviceIDs(self.0, kind, room, list, count)));
        all.unwrap_or_default().into_iter().map(Device).list()
    }

    /// The devices of a context that has this property turned on.
    pub fn devices_with(self, property: isize) -> Result<Vec<Device>> {
        let list = [cl3::context::CL_CONTEXT_PLATFORM, self.0 as isize, property, 1, 0];
        let kind = cl3::device::CL_DEVICE_TYPE_ALL;
        let context = create!(clCreateContextFromType(list.as_ptr(), kind, None, null_mut()))?;
        OwnedContext(Context(context)).0.devices()
    }

    /// A string property.
    pub fn text(self, name: u32) -> Result<String> {
        info!(clGetPlatformInfo(self.0, name)).map(text)
    }

    pub fn name(self) -> Result<String> {
        self.text(cl3::platform::CL_PLATFORM_NAME)
    }

    /// The driver's library, if it shows which that is.
    pub fn library(self) -> Option<PathBuf> {
        crate::os::library_at(self.extension(c"clIcdGetPlatformIDsKHR").ok()? as usize)
    }

    fn extension(self, name: &CStr) -> Result<*mut c_void> {
        let address = raw!(clGetExtensionFunctionAddressForPlatform(self.0, name.as_ptr()));
        created("clGetExtensionFunctionAddressForPlatform", address, 0)
    }
}

impl Device {
    /// Wraps a handle.
    ///
    /// # Safety
    /// It must stay valid while the result is used.
    pub unsafe fn from_raw(raw: cl_device_id) -> Self {
        Self(raw)
    }

    /// The handle.
    pub fn raw(self) -> cl_device_id {
        self.0
    }

    #[inline(never)]
    fn info(self, name: u32) -> Result<Vec<u8>> {
        info!(clGetDeviceInfo(self.0, name))
    }

    /// A string property.
    pub fn text(self, name: u32) -> Result<String> {
        self.info(name).map(text)
    }

    /// An integer property.
    pub fn number(self, name: u32) -> Result<u64> {
        self.info(name).map(number)
    }

    /// A property that is a list of sizes.
    pub fn sizes(self, name: u32) -> Result<Vec<usize>> {
        self.info(name).map(words)
    }

    /// Its platform.
    pub fn platform(self) -> Result<Platform> {
        Ok(Platform(self.number(cl3::device::CL_DEVICE_PLATFORM)? as usize as *mut c_void))
    }

    /// Its OpenCL version.
    pub fn version(self) -> Option<(u32, u32)> {
        let text = self.text(cl3::device::CL_DEVICE_VERSION).ok()?;
        let mut numbers = text.split([' ', '.']).skip(1).map(|number| number.parse().ok());
        Some((numbers.next()??, numbers.next()??))
    }

    /// A new context with this device alone.
    pub fn context(self) -> Result<OwnedContext> {
        let properties = [cl3::context::CL_CONTEXT_PLATFORM, self.platform()?.0 as isize, 0];
        let context = create!(clCreateContext(properties.as_ptr(), 1, &self.0, None, null_mut()))?;
        Ok(OwnedContext(Context(context)))
    }
}

impl Context {
    /// Wraps a handle.
    ///
    /// # Safety
    /// It must stay valid while the result is used. A [`ProgramHandle`] made in it keeps it so.
    pub unsafe fn from_raw(raw: cl_context) -> Self {
        Self(raw)
    }

    /// Its devices.
    pub fn devices(self) -> Result<Vec<Device>> {
        info!(clGetContextInfo(self.0, cl3::context::CL_CONTEXT_DEVICES)).map(devices)
    }

    /// `clCreateProgramWithSource`. The text is not empty and has no NUL.
    pub fn program_from_source(self, source: &[u8]) -> Result<ProgramHandle> {
        // Some drivers read up to a NUL whatever the length says.
        let terminated = [source, b"\0"].concat();
        create!(clCreateProgramWithSource(self.0, 1, &terminated.as_ptr().cast(), &source.len()))
            .map(ProgramHandle)
    }

    /// `clCreateProgramWithBinary`. Drivers trust these bytes: pass only checked ones.
    pub fn program_from_binaries(
        self,
        devices: &[Device],
        binaries: &[&[u8]],
    ) -> Result<ProgramHandle> {
        let lengths: Vec<usize> = binaries.iter().map(|bytes| bytes.len()).list();
        let starts: Vec<*const u8> = binaries.iter().map(|bytes| bytes.as_ptr()).list();
        let (count, mut statuses) = (devices.len().min(binaries.len()), vec![0; devices.len()]);
        let (list, lengths, starts) = (devices.as_ptr().cast(), lengths.as_ptr(), starts.as_ptr());
        let (count, codes) = (count as u32, statuses.as_mut_ptr());
        let program =
            create!(clCreateProgramWithBinary(self.0, count, list, lengths, starts, codes));
        let program = ProgramHandle(program?);
        statuses.iter().try_for_each(|&code| status("clCreateProgramWithBinary", Ok(code)))?;
        Ok(program)
    }

    /// `clCreateProgramWithIL`. Drivers read SPIR-V as words, so misaligned bytes are copied.
    pub fn program_from_il(self, device: Device, il: &[u8]) -> Result<ProgramHandle> {
        let copy: Vec<u32>;
        let mut start = il.as_ptr().cast::<u32>();
        if !start.is_aligned() {
            copy = il.as_chunks().0.iter().copied().map(u32::from_ne_bytes).list();
            start = copy.as_ptr();
        }
        let (start, len) = (start.cast(), il.len() / 4 * 4);
        if device.version().is_none_or(|own| own >= (2, 1)) {
            return create!(clCreateProgramWithIL(self.0, start, len)).map(ProgramHandle);
        }
        // Before OpenCL 2.1 it is an extension, with an entry point of its own.
        type Create =
            unsafe extern "system" fn(cl_context, *const c_void, usize, *mut i32) -> cl_program;
        let (address, mut code) = (device.platform()?.extension(c"clCreateProgramWithILKHR")?, 0);
        // SAFETY: `cl_khr_il_program` gives that name this signature, and `start` has `len` bytes.
        let program = unsafe {
            std::mem::transmute::<*mut c_void, Create>(address)(self.0, start, len, &mut code)
        };
        created("clCreateProgramWithILKHR", Ok(program), code).map(ProgramHandle)
    }
}

fn devices(bytes: Vec<u8>) -> Vec<Device> {
    words(bytes).into_iter().map(|word| Device(word as cl_device_id)).list()
}

impl ProgramHandle {
    /// The handle, which stays this value's.
    pub fn raw(&self) -> cl_program {
        self.0
    }

    fn info(&self, name: u32) -> Result<Vec<u8>> {
        info!(clGetProgramInfo(self.0, name))
    }

    /// `clBuildProgram`
    pub fn build(&self, devices: &[Device], options: &str) -> Result<()> {
        let (options, count) = (c_string("clBuildProgram", options)?, devices.len() as u32);
        let list = if devices.is_empty() { null() } else { devices.as_ptr().cast() };
        call!(clBuildProgram(self.0, count, list, options.as_ptr(), None, null_mut()))
    }

    /// The build log; empty if the driver gives none.
    pub fn log(&self, device: Device) -> String {
        info!(clGetProgramBuildInfo(self.0, device.0, p::CL_PROGRAM_BUILD_LOG))
            .map(text)
            .unwrap_or_default()
    }

    /// The text that it was made from, if it was.
    pub fn source(&self) -> Option<Vec<u8>> {
        let mut text = self.info(p::CL_PROGRAM_SOURCE).ok()?;
        text.retain(|&byte| byte != 0);
        Some(text).filter(|text| !text.is_empty())
    }

    /// The names of its kernels.
    pub fn kernel_names(&self) -> Result<Vec<String>> {
        // With no kernel, some drivers leave the names uninitialised.
        if self.info(p::CL_PROGRAM_NUM_KERNELS).map(number) == Ok(0) {
            return Ok(Vec::new());
        }
        match self.info(p::CL_PROGRAM_KERNEL_NAMES).map(text) {
            Ok(names) => {
                Ok(names.split(';').filter(|name| !name.is_empty()).map(str::to_owned).list())
            }
            // OpenCL 1.1 has no such query.
            Err(_) => {
                let mut names = Vec::new();
                for kernel in self.all_kernels()? {
                    names.push(kernel.name()?);
                }
                Ok(names)
            }
        }
    }

    fn all_kernels(&self) -> Result<Vec<Kernel>> {
        let all = handles(&|room, list, count| {
            call!(clCreateKernelsInProgram(self.0, room, list, count))
        })?;
        Ok(all.into_iter().map(Kernel).list())
    }

    /// `clCreateKernel`
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let name = c_string("clCreateKernel", name)?;
        create!(clCreateKernel(self.0, name.as_ptr())).map(Kernel)
    }

    /// The binary in each slot, with the device that the driver says the slot is for.
    pub fn binaries(&self) -> Result<Vec<(Device, Vec<u8>)>> {
        let devices = self.info(p::CL_PROGRAM_DEVICES).map(devices)?;
        let sizes = self.info(p::CL_PROGRAM_BINARY_SIZES).map(words)?;
        let mut buffers: Vec<Vec<u8>> = sizes.into_iter().map(|size| vec![0; size]).list();
        let mut starts: Vec<*mut u8> = buffers.iter_mut().map(|buffer| buffer.as_mut_ptr()).list();
        let (size, starts) = (size_of_val(&starts[..]), starts.as_mut_ptr().cast());
        call!(clGetProgramInfo(self.0, p::CL_PROGRAM_BINARIES, size, starts, null_mut()))?;
        Ok(devices.into_iter().zip(buffers).list())
    }
}

impl Kernel {
    /// Gives the handle away; the receiver releases it.
    pub fn into_raw(self) -> cl_kernel {
        std::mem::ManuallyDrop::new(self).0
    }

    fn name(&self) -> Result<String> {
        info!(clGetKernelInfo(self.0, k::CL_KERNEL_FUNCTION_NAME)).map(text)
    }

    /// `CL_KERNEL_NUM_ARGS`
    pub fn argument_count(&self) -> Result<u32> {
        Ok(info!(clGetKernelInfo(self.0, k::CL_KERNEL_NUM_ARGS)).map(number)? as u32)
    }

    /// A string property of an argument.
    pub fn argument_text(&self, index: u32, name: u32) -> Result<String> {
        info!(clGetKernelArgInfo(self.0, index, name)).map(text)
    }

    /// An integer property of an argument.
    pub fn argument_number(&self, index: u32, name: u32) -> Result<u64> {
        info!(clGetKernelArgInfo(self.0, index, name)).map(number)
    }

    /// Its `reqd_work_group_size`, if it has one.
    pub fn required_size(&self, device: Device) -> Result<Option<[usize; 3]>> {
        let size =
            info!(clGetKernelWorkGroupInfo(self.0, device.0, k::CL_KERNEL_COMPILE_WORK_GROUP_SIZE));
        Ok(<[usize; 3]>::try_from(words(size?)).ok().filter(|size| !size.contains(&0)))
    }
}

/// `clSetKernelArg` itself. A launch calls it for each argument, and `cl3`'s wrapper would add 2%.
#[derive(Clone, Copy)]
pub struct ArgumentSetter(SetKernelArg);

type SetKernelArg = unsafe extern "system" fn(cl_kernel, u32, usize, *const c_void) -> i32;

impl ArgumentSetter {
    /// Fails if there is no OpenCL library.
    pub fn new() -> Result<Self> {
        let absent = Error { call: "clSetKernelArg", code: DLOPEN_FUNCTION_NOT_AVAILABLE };
        let library = cl3::load_library().as_ref().map_err(|_| absent)?;
        // SAFETY: the library is never unloaded, and OpenCL gives that name this signature.
        unsafe {
            let address = crate::os::symbol(library.into_raw().cast(), c"clSetKernelArg");
            std::mem::transmute::<*mut c_void, Option<SetKernelArg>>(address)
                .map(Self)
                .ok_or(absent)
        }
    }

    /// # Safety
    /// As for `clSetKernelArg`: `value` is null or points to `size` bytes that the kernel can take
    /// there, and no other thread is using the kernel.
    #[inline]
    pub unsafe fn set(
        self,
        kernel: cl_kernel,
        index: u32,
        size: usize,
        value: *const c_void,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        match unsafe { self.0(kernel, index, size, value) } {
            0 => Ok(()),
            code => Err(Error { call: "clSetKernelArg", code }),
        }
    }
}

impl Drop for OwnedContext {
    fn drop(&mut self) {
        let _ = call!(clReleaseContext(self.0.0));
    }
}

impl Drop for ProgramHandle {
    fn drop(&mut self) {
        let _ = call!(clReleaseProgram(self.0));
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        let _ = call!(clReleaseKernel(self.0));
    }
}
