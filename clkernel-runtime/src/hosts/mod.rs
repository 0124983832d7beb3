//! Where the caller's contexts, queues and events come in, whichever binding made them.

#[cfg(feature = "ocl")]
mod ocl;
mod opencl3;
mod raw;

pub use raw::{RawContext, RawQueue};

use ::opencl3::types::{cl_context, cl_device_id, cl_event, cl_mem};
use clkernel_core::cl;
use std::marker::PhantomData;
use std::ops::Deref;

/// The `Via` of a type that is the object itself.
#[derive(Debug)]
pub struct Itself;

/// The `Via` of a type that dereferences to the object. rustc works it out.
#[derive(Debug)]
pub struct Behind<Via>(PhantomData<Via>);

/// What a load takes: a context of opencl3's or `ocl`'s, a [`RawContext`], or what dereferences to one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a context",
    note = "`ocl`'s needs clkernel-runtime's feature `ocl`; for any other binding, use `launch::RawContext`"
)]
pub trait AsContext<Via = Itself> {
    /// Its handle.
    fn raw_context(&self) -> RawContext;

    /// The devices that it was made with, if the binding knows better than the driver.
    #[doc(hidden)]
    fn raw_devices(&self) -> Vec<cl::Device> {
        Vec::new()
    }
}

/// What a launch takes: a queue of opencl3's or `ocl`'s, a [`RawQueue`], or what dereferences to one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a queue",
    note = "`ocl`'s needs clkernel-runtime's feature `ocl`; for any other binding, use `launch::RawQueue`"
)]
pub trait AsQueue<Via = Itself> {
    /// What a launch gives.
    type Event;

    /// Its handle.
    fn raw_queue(&self) -> RawQueue;

    /// Wraps a launch's event.
    ///
    /// # Safety
    /// The handle must be valid, and the caller gives up its reference.
    unsafe fn own_event(event: cl_event) -> Self::Event;
}

/// What [`Grid::after`](crate::Grid::after) takes: an event of opencl3's or `ocl`'s.
pub trait AsEvent {
    /// Its handle; null if there is nothing to wait for.
    fn raw_event(&self) -> cl_event;
}

/// What [`cast`](crate::launch::cast) takes: a buffer or an image of opencl3's or `ocl`'s.
pub trait AsMemory<Via = Itself> {
    /// Its handle.
    fn raw_memory(&self) -> cl_mem;
}

#[diagnostic::do_not_recommend]
impl<Via, T: Deref<Target: AsContext<Via>> + ?Sized> AsContext<Behind<Via>> for T {
    fn raw_context(&self) -> RawContext {
        T::Target::raw_context(self)
    }

    fn raw_devices(&self) -> Vec<cl::Device> {
        T::Target::raw_devices(self)
    }
}

#[diagnostic::do_not_recommend]
impl<Via, T: Deref<Target: AsQueue<Via>> + ?Sized> AsQueue<Behind<Via>> for T {
    type Event = <T::Target as AsQueue<Via>>::Event;

    fn raw_queue(&self) -> RawQueue {
        T::Target::raw_queue(self)
    }

    unsafe fn own_event(event: cl_event) -> Self::Event {
        // SAFETY: the caller's promise.
        unsafe { T::Target::own_event(event) }
    }
}

/// A context, and the devices of it to load on; none means all.
pub(crate) struct Handles {
    pub context: cl::Context,
    pub devices: Vec<cl::Device>,
}

impl Handles {
    /// The result must not be used after `context` is dropped, unless a program holds it.
    pub fn of<Via>(context: &(impl AsContext<Via> + ?Sized)) -> Self {
        Self { context: context.raw_context().0, devices: context.raw_devices() }
    }

    /// # Safety
    /// The handles must be valid.
    pub unsafe fn from_raw(context: cl_context, devices: &[cl_device_id]) -> Self {
        // SAFETY: the caller's promise. They are used during the load, and afterwards only while
        // the loaded program is alive, which OpenCL makes keep its context and devices.
        unsafe {
            let devices = devices.iter().map(|&device| cl::Device::from_raw(device)).collect();
            Self { context: cl::Context::from_raw(context), devices }
        }
    }

    /// The devices to load on, in the context's order.
    pub fn devices(&self) -> Result<Vec<cl::Device>, cl::Error> {
        let mut all = self.context.devices()?;
        // A driver may list the parent of a context's sub-devices; leave the check to it.
        if self.devices.iter().any(|device| !all.contains(device)) {
            return Ok(self.devices.clone());
        }
        all.retain(|device| self.devices.is_empty() || self.devices.contains(device));
        Ok(all)
    }
}
