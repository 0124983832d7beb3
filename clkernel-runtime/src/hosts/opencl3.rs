//! The objects of the `opencl3` crate.

use super::{AsContext, AsEvent, AsMemory, AsQueue, Handles, RawContext, RawQueue};
use crate::launch::{Memory, Raw};
use clkernel_core::cl;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::event::Event;
use opencl3::memory::{Buffer, ClMem, Image, Sampler};
use opencl3::types::{cl_event, cl_mem};
use std::ffi::c_void;

impl AsContext for Context {
    fn raw_context(&self) -> RawContext {
        // SAFETY: it holds a valid handle.
        unsafe { RawContext::new(self.get()) }
    }

    fn raw_devices(&self) -> Vec<cl::Device> {
        // SAFETY: it holds a valid handle and valid devices.
        unsafe { Handles::from_raw(self.get(), self.devices()) }.devices
    }
}

impl AsQueue for CommandQueue {
    type Event = Event;

    #[inline]
    fn raw_queue(&self) -> RawQueue {
        RawQueue(self.get())
    }

    #[inline]
    unsafe fn own_event(event: cl_event) -> Event {
        Event::new(event)
    }
}

impl AsEvent for Event {
    fn raw_event(&self) -> cl_event {
        self.get()
    }
}

impl<M: ClMem> AsMemory for M {
    fn raw_memory(&self) -> cl_mem {
        self.get()
    }
}

impl<'a> From<&'a Sampler> for Raw<'a> {
    #[inline]
    fn from(sampler: &'a Sampler) -> Self {
        Self::mem(sampler.get())
    }
}

crate::launch::memory_objects! { get:
    {T} Buffer<T> => [T];
    {T} Buffer<T> => c_void;
    {} Image => Image;
    {} Sampler => Sampler;
    {} &Sampler => Sampler;
}

#[cfg(feature = "half")]
crate::launch::memory_objects!(get: {} Buffer<half::f16> => [crate::launch::Half];);
