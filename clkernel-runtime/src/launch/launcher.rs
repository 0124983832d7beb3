//! Making a kernel at its first launch, and enqueueing it.

use super::arguments::Raw;
use super::error::Failure;
use super::grid::{BadGrid, Extent, Grid, why_refused};
use super::setting::set_all;
use super::warm_up::WarmUp;
use crate::error::Error;
use crate::hosts::{AsQueue, RawQueue};
use crate::loaded::Loaded;
use crate::origin::OriginKind;
use clkernel_core::cl;
use clkernel_core::digest::Id;
use clkernel_core::drivers::pocl::RENAMED;
use clkernel_core::lists::sorted;
use clkernel_core::model::Argument;
use once_cell::sync::OnceCell;
use opencl3::command_queue::enqueue_nd_range_kernel;
use opencl3::device::Device;
use opencl3::error_codes::{CL_INVALID_WORK_GROUP_SIZE, CL_INVALID_WORK_ITEM_SIZE};

use opencl3::kernel::Kernel;
use opencl3::types::{cl_device_id, cl_event};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;
use std::{fmt, ptr};

/// A program that was compiled with its layout assertions, and its kernel objects.
#[derive(Clone)]
pub struct Launcher {
    slots: Arc<[Slot]>,
    loaded: Loaded,
}

struct Slot {
    name: &'static str,
    /// Made at the first launch, because some drivers take long to create a kernel.
    ready: OnceCell<Ready>,
}

struct Ready {
    /// OpenCL keeps arguments in the kernel object, so one launch at a time may use it.
    objects: Mutex<Objects>,
    setter: cl::ArgumentSetter,
    argument_count: usize,
    required: Required,
}

struct Objects {
    first: Object,
    /// Set where `first` runs generic code.
    warm_up: Option<WarmUp>,
    /// What takes over from generic code, once it has been asked for.
    specializing: Option<Option<Object>>,
}

struct Object {
    kernel: Kernel,
    /// Each small value that it holds. A handle is always set again, because a new buffer can get
    /// the handle of one that is gone.
    words: Box<[Option<u64>]>,
}

impl Objects {
    /// The object for a launch on a driver whose generic code we run at first.
    #[cold]
    fn choose(
        &mut self,
        loaded: &Loaded,
        name: &'static str,
        global: Extent,
        local: Option<Extent>,
    ) -> Result<&mut Object, Failure> {
        let is_warm =
            self.warm_up.as_mut().is_some_and(|it| it.is_over(global, local, Instant::now()));
        let words = self.first.words.len();
        let create = || {
            Some(Object {
                kernel: loaded.specializing_kernel(name)?,
                words: vec![None; words].into(),
            })
        };
        if is_warm && let Some(object) = self.specializing.get_or_insert_with(create) {
            return Ok(object);
        }
        loaded.restore(name).map_err(|refusal| Failure::CodeLost { kernel: name, refusal })?;
        Ok(&mut self.first)
    }
}

/// A kernel's `reqd_work_group_size`, which defines can make differ between devices.
enum Required {
    Everywhere(Option<[usize; 3]>),
    ByDevice(Vec<(cl::Device, Option<[usize; 3]>)>),
}

impl Launcher {
    /// Refuses a program that was not compiled with these assertions. Each of `kernels` is a name
    /// and those of its parameters, apart by spaces.
    pub fn new(loaded: Loaded, assertions: Id, kernels: &[&'static str]) -> Result<Self, Error> {
        if loaded.assertions() != Some(assertions) {
            return Err(Failure::NotAsserted.of(loaded.name()));
        }
        let lists = kernels.iter().map(|list| list.split_once(' ').unwrap_or((list, "")));
        // No assertion can see a parameter's name.
        let expected = sorted(lists.clone().collect());
        for signature in loaded.all_signatures() {
            let name = signature.name.strip_prefix(RENAMED).unwrap_or(&signature.name);
            let Ok(at) = expected.binary_search_by_key(&name, |it| it.0) else { continue };
            let (kernel, names) = expected[at];
            if let Some(parameter) = moved(&signature.arguments, names) {
                return Err(
                    Failure::Moved { kernel, parameter: parameter.into() }.of(loaded.name())
                );
            }
        }
        let slots = lists.map(|(name, _)| Slot { name, ready: OnceCell::new() });
        Ok(Self { slots: slots.collect(), loaded })
    }

    /// The program.
    pub fn loaded(&self) -> &Loaded {
        &self.loaded
    }

    /// Launches the kernel at `index` of those that [`Launcher::new`] was given.
    ///
    /// # Safety
    /// See [`launch`](crate::launch#safety).
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn launch<Via, Q: AsQueue<Via> + ?Sized>(
        &self,
        index: usize,
        queue: &Q,
        (grid, events): (Grid, &[cl_event]),
        arguments: &[Raw<'_>],
    ) -> Result<Q::Event, Error> {
        let Slot { name, ready } = &self.slots[index];
        let ready = ready.get_or_try_init(|| self.create(name))?;
        // SAFETY: the caller's promise, and the event is new.
        unsafe {
            ready
                .launch(&self.loaded, name, queue.raw_queue(), &grid, events, arguments)
                .map(|it| Q::own_event(it))
        }
        .map_err(|failure| failure.of(self.loaded.name()))
    }

    #[cold]
    fn create(&self, name: &'static str) -> Result<Ready, Error> {
        let (kernel, is_generic) = self.loaded.first_kernel(name)?;
        let failed = |call, code| {
            Failure::Query { kernel: name, error: cl::Error { call, code } }.of(self.loaded.name())
        };
        let argument_count = kernel.num_args().map_err(|code| failed("clGetKernelInfo", code.0))?;
        let mut sizes = Vec::new();
        for &device in self.loaded.devices() {
            let reported = kernel.get_compile_work_group_size(device.raw());
            let reported = reported.map_err(|code| failed("clGetKernelWorkGroupInfo", code.0))?;
            let reported = <[usize; 3]>::try_from(reported).ok().filter(|size| !size.contains(&0));
            // Portable code may have lost the attribute. Its entry has it.
            let origin = self.loaded.origin(device.raw());
            let is_portable = origin.is_some_and(|origin| origin.kind() == OriginKind::Portable);
            let stored = || self.loaded.signature(name)?.required_work_group_size;
            sizes.push((device, reported.or_else(|| is_portable.then(stored)?)));
        }
        let required = match sizes.split_first() {
            Some(((_, first), rest)) if rest.iter().all(|(_, size)| size == first) => {
                Required::Everywhere(*first)
            }
            _ => Required::ByDevice(sizes),
        };
        let argument_count = argument_count as usize;
        let first = Object { kernel, words: vec![None; argument_count].into() };
        let objects = Mutex::new(Objects {
            first,
            warm_up: is_generic.then(WarmUp::default),
            specializing: None,
        });
        let setter = cl::ArgumentSetter::new().map_err(|error| failed(error.call, error.code))?;
        Ok(Ready { objects, setter, argument_count, required })
    }
}

impl Ready {
    /// # Safety
    /// See [`launch`](crate::launch#safety).
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn launch(
        &self,
        loaded: &Loaded,
        name: &'static str,
        queue: RawQueue,
        grid: &Grid,
        events: &[cl_event],
        arguments: &[Raw<'_>],
    ) -> Result<cl_event, Failure> {
        let (takes, given) = (self.argument_count, arguments.len());
        if takes != given {
            return Err(Failure::ArgumentCount { kernel: name, takes, given });
        }
        let required =
            self.required.on(queue).map_err(|error| Failure::Query { kernel: name, error })?;
        let bad = |why| Failure::Grid { kernel: name, why };
        let local = grid.local_size(required).map_err(bad)?;
        let global = grid.rounded(local).map_err(bad)?;

        // Nothing can panic between setting an argument and noting it.
        let mut locked = self.objects.lock().unwrap_or_else(PoisonError::into_inner);
        let Object { kernel, words } = match &mut *locked {
            Objects { warm_up: None, first, .. } => first,
            Objects { warm_up: Some(it), specializing: Some(Some(object)), .. }
                if it.is_over_for_good() =>
            {
                object
            }
            objects => objects.choose(loaded, name, global, local)?,
        };
        let (object, kernel) = (&*kernel, kernel.get());
        // SAFETY: the caller's promise, and the lock is held.
        unsafe { set_all(self.setter, kernel, arguments, words) }
            .map_err(|(index, error)| Failure::Argument { kernel: name, index, error })?;
        let start = |sizes: &Option<Extent>| {
            sizes.as_ref().map_or(ptr::null(), |it| it.as_slice().as_ptr())
        };
        let sizes = global.as_slice();
        // SAFETY: the caller's promise. `local_size` saw that all sizes have the grid's dimensions.
        let enqueued = unsafe {
            let (offset, dimensions) = (start(&grid.offset), sizes.len() as u32);
            let (count, list) =
                (events.len() as u32, events.first().map_or(ptr::null(), |_| events.as_ptr()));
            enqueue_nd_range_kernel(
                queue.0,
                kernel,
                dimensions,
                offset,
                sizes.as_ptr(),
                start(&local),
                count,
                list,
            )
        };
        enqueued.map_err(|code| refused(name, object, queue, global, local, required, code))
    }
}

/// A parameter that may not be where `names` has it: its name is another's, or it is one of two
/// alike that are both renamed.
fn moved<'a>(arguments: &'a [Argument], names: &str) -> Option<&'a str> {
    let mut renamed: Vec<&str> = Vec::new();
    for (argument, wanted) in arguments.iter().zip(names.split(' ')) {
        let name = argument.name.strip_prefix(RENAMED).unwrap_or(&argument.name);
        if name == wanted || name.is_empty() {
            continue;
        }
        // A driver's own macros give reserved names.
        let is_the_users = !name.starts_with('_') && wanted.is_ascii();
        if names.split(' ').any(|other| other == name)
            || is_the_users && renamed.contains(&&*argument.type_name)
        {
            return Some(name);
        }
        renamed.extend(is_the_users.then_some(&*argument.type_name));
    }
    None
}

/// Explains a launch that the driver has refused. Only it knows whether a grid must be whole groups.
#[cold]
fn refused(
    name: &'static str,
    kernel: &Kernel,
    queue: RawQueue,
    global: Extent,
    local: Option<Extent>,
    required: Option<[usize; 3]>,
    code: i32,
) -> Failure {
    let blamed =
        local.filter(|_| matches!(code, CL_INVALID_WORK_GROUP_SIZE | CL_INVALID_WORK_ITEM_SIZE));
    if let (Some(required), Some(false)) = (required, blamed.map(|it| global.is_multiple_of(it))) {
        return Failure::Grid { kernel: name, why: BadGrid::NoMultiple { global, required } };
    }
    let why = blamed.zip(queue.device().ok()).and_then(|(local, device)| {
        let device = device as cl_device_id;
        let each = Device::new(device).max_work_item_sizes().ok()?;
        why_refused(global, local, kernel.get_work_group_size(device).ok()?, &each)
    });
    let error = cl::Error { call: "clEnqueueNDRangeKernel", code };
    Failure::Enqueue {
        kernel: name,
        global,
        local: local.map(Box::new),
        why: why.map(Into::into),
        error,
    }
}

impl Required {
    #[inline]
    fn on(&self, queue: RawQueue) -> Result<Option<[usize; 3]>, cl::Error> {
        let sizes = match self {
            Self::Everywhere(size) => return Ok(*size),
            Self::ByDevice(sizes) => sizes,
        };
        let device = queue.device()?;
        Ok(sizes.iter().find(|(known, _)| known.raw().addr() == device).and_then(|(_, size)| *size))
    }
}

impl fmt::Debug for Launcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.loaded.fmt(f)
    }
}
