//! Handles that any other binding lends.

use super::{AsContext, AsQueue};
use clkernel_core::cl;
use opencl3::event::Event;
use opencl3::types::{cl_command_queue, cl_context, cl_event};

/// A borrowed `cl_context` of any binding, for a load. It is never retained or released.
///
/// ```no_run
/// # fn run(program: clkernel_runtime::Program, theirs: *mut std::ffi::c_void) -> Result<(), clkernel_runtime::Error> {
/// // SAFETY: the other binding's context is alive.
/// let context = unsafe { clkernel_runtime::launch::RawContext::new(theirs) };
/// let kernel = program.load(&context)?.raw_kernel("blur")?; // the caller releases it
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct RawContext(pub(super) cl::Context);

/// A borrowed `cl_command_queue` of any binding, for typed launches. It is never retained or
/// released. A launch gives an opencl3 [`Event`], which releases its handle when it is dropped.
#[derive(Clone, Copy, Debug)]
pub struct RawQueue(pub(crate) cl_command_queue);

// SAFETY: OpenCL's calls on queues may come from any thread, also at once.
unsafe impl Send for RawQueue {}
// SAFETY: as for `Send`.
unsafe impl Sync for RawQueue {}

impl RawContext {
    /// # Safety
    /// The handle must be valid during each call that is given the result. What a load gives keeps
    /// the context alive by itself.
    pub unsafe fn new(context: cl_context) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { cl::Context::from_raw(context) })
    }
}

impl RawQueue {
    /// # Safety
    /// The handle must be valid during each launch that is given the result.
    #[inline]
    pub unsafe fn new(queue: cl_command_queue) -> Self {
        Self(queue)
    }

    pub(crate) fn device(self) -> Result<usize, cl::Error> {
        use opencl3::command_queue::{CL_QUEUE_DEVICE, get_command_queue_data};
        let failed = |code| cl::Error { call: "clGetCommandQueueInfo", code };
        let bytes = get_command_queue_data(self.0, CL_QUEUE_DEVICE).map_err(failed)?;
        Ok(usize::from_ne_bytes(bytes.try_into().unwrap_or_default()))
    }
}

impl AsContext for RawContext {
    fn raw_context(&self) -> RawContext {
        *self
    }
}

impl AsQueue for RawQueue {
    type Event = Event;

    #[inline]
    fn raw_queue(&self) -> RawQueue {
        *self
    }

    #[inline]
    unsafe fn own_event(event: cl_event) -> Event {
        Event::new(event)
    }
}
