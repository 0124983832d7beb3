//! The objects of the `ocl` crate. Its contexts and queues dereference to those of `ocl::core`.

use super::{AsContext, AsEvent, AsMemory, AsQueue, RawContext, RawQueue};
use crate::launch::{Memory, Raw, memory_objects};
use crate::{Error, Loaded};
use ocl::{Buffer, Event, Image, OclPrm, Sampler, core};
use opencl3::memory;
use opencl3::types::{cl_event, cl_mem};
use std::ffi::c_void;

/// Tells `ocl`'s memory objects from opencl3's.
#[derive(Debug)]
pub struct OfOcl;

impl AsContext for core::Context {
    fn raw_context(&self) -> RawContext {
        // SAFETY: it holds a valid handle.
        unsafe { RawContext::new(self.as_ptr()) }
    }
}

impl AsQueue for core::CommandQueue {
    type Event = Event;

    #[inline]
    fn raw_queue(&self) -> RawQueue {
        RawQueue(self.as_ptr())
    }

    #[inline]
    unsafe fn own_event(event: cl_event) -> Event {
        let mut own = Event::empty();
        // SAFETY: an empty event holds nothing, and takes over the caller's reference.
        unsafe { *own.as_ptr_mut() = event };
        own
    }
}

impl AsEvent for Event {
    fn raw_event(&self) -> cl_event {
        // SAFETY: the handle is only read.
        unsafe { *self.as_core().as_ptr_ref() }
    }
}

impl<T: OclPrm> AsMemory<OfOcl> for Buffer<T> {
    fn raw_memory(&self) -> cl_mem {
        self.as_ptr()
    }
}

impl<T: OclPrm> AsMemory<OfOcl> for Image<T> {
    fn raw_memory(&self) -> cl_mem {
        self.as_ptr()
    }
}

impl Memory<memory::Sampler> for Sampler {
    fn as_raw(&self) -> Raw<'_> {
        // SAFETY: the handle is not used past the borrow.
        Raw::mem(unsafe { self.as_ptr() })
    }
}

memory_objects! { as_ptr:
    {T: OclPrm} Buffer<T> => [T];
    {T: OclPrm} Buffer<T> => c_void;
    {T: OclPrm} Image<T> => memory::Image;
}

/// `ocl`'s vectors have the sizes of ours, but for its `Uint8`, whose items are bytes.
macro_rules! buffers_of_vectors {
    ($($name:ident)*) => {
        memory_objects!(as_ptr: $({} Buffer<ocl::prm::$name> => [crate::launch::vectors::$name];)*);
        const _: () = { $(assert!(size_of::<ocl::prm::$name>() == size_of::<crate::launch::vectors::$name>());)* };
    };
}

buffers_of_vectors! {
    Char2 Char3 Char4 Char8 Char16 Uchar2 Uchar3 Uchar4 Uchar8 Uchar16
    Short2 Short3 Short4 Short8 Short16 Ushort2 Ushort3 Ushort4 Ushort8 Ushort16
    Int2 Int3 Int4 Int8 Int16 Uint2 Uint3 Uint4 Uint16
    Long2 Long3 Long4 Long8 Long16 Ulong2 Ulong3 Ulong4 Ulong8 Ulong16
    Float2 Float3 Float4 Float8 Float16 Double2 Double3 Double4 Double8 Double16
}

impl Loaded {
    /// The program, for `ocl`'s `Kernel::builder` and `ProQue::new`. It holds a reference of its
    /// own, so it outlives this value. On PoCL its launches are those of [`Loaded::as_raw`].
    pub fn to_ocl(&self) -> ocl::Program {
        // SAFETY: the handle is valid while `self` is, and `ocl` retains it.
        unsafe { core::Program::from_raw_copied_ptr(self.untyped_program().0) }.into()
    }
}

/// So that `?` works in a function that gives an `ocl::Result`.
impl From<Error> for ocl::Error {
    fn from(error: Error) -> Self {
        error.to_string().into()
    }
}
