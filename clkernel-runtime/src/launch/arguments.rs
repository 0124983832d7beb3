//! Memory objects, local memory and raw values as a kernel's arguments.

use crate::hosts::AsMemory;
use opencl3::types::cl_mem;
use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::ptr::{self, null_mut};

/// An argument that rustc does not check.
///
/// A parameter whose type depends on the device or on a run-time define takes one. It can also
/// stand for any buffer or image:
///
/// ```
/// # use clkernel_runtime::launch::Raw;
/// # fn run(svm: *mut f32, from_another_crate: clkernel_runtime::opencl3::types::cl_mem) {
/// let (output, input) = (&mut Raw::svm(svm), &Raw::mem(from_another_crate));
/// # }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Raw<'a>(pub(super) Form, PhantomData<&'a ()>);

#[derive(Clone, Copy, Debug)]
pub(super) enum Form {
    /// What `clSetKernelArg` takes. The pointer is null for local memory.
    Bytes(usize, *const c_void),
    /// A value of this size, in the first bytes of the word.
    Word(usize, u64),
    /// A memory object or a sampler.
    Handle(*mut c_void),
    Svm(*const c_void),
}

impl<'a> Raw<'a> {
    #[inline]
    pub(super) fn word(size: usize, bytes: [u8; 8]) -> Self {
        Self(Form::Word(size, u64::from_ne_bytes(bytes)), PhantomData)
    }

    /// The bytes of a scalar, a vector, a struct or a slice.
    pub fn value<T: ?Sized>(value: &'a T) -> Self {
        Self(Form::Bytes(size_of_val(value), ptr::from_ref(value).cast()), PhantomData)
    }

    /// A buffer, an image, a pipe or a sampler, by its handle.
    #[inline]
    pub fn mem(handle: cl_mem) -> Self {
        Self(Form::Handle(handle), PhantomData)
    }

    /// A pointer into shared virtual memory.
    pub fn svm<T>(pointer: *const T) -> Self {
        Self(Form::Svm(pointer.cast()), PhantomData)
    }
}

impl<T> From<Local<T>> for Raw<'_> {
    fn from(local: Local<T>) -> Self {
        Self(Form::Bytes(local.len.saturating_mul(size_of::<T>()), ptr::null()), PhantomData)
    }
}

/// What can be passed for a pointer, an image or a sampler.
///
/// `Memory<[T]>` is for a pointer to `T`, `Memory<c_void>` for a `void *`, `Memory<Image>` for an
/// image and `Memory<Sampler>` for a sampler.
///
/// To pass another crate's buffers with their types, wrap them in a type of your own,
/// and implement it for that.
#[diagnostic::on_unimplemented(
    message = "the kernel takes memory that holds `{T}`, and `{Self}` is not that",
    label = "wrong element type",
    note = "to pass it all the same, use `clkernel_runtime::launch::cast`"
)]
pub trait Memory<T: ?Sized> {
    /// What the driver is given.
    fn as_raw(&self) -> Raw<'_>;
}

/// Implements [`Memory`] for a binding's objects, whose method `$handle` gives their handles.
macro_rules! memory_objects {
    ($handle:ident: $({$($generics:tt)*} $object:ty => $holds:ty;)*) => {$(
        impl<$($generics)*> Memory<$holds> for $object {
            #[inline]
            fn as_raw(&self) -> Raw<'_> {
                Raw::mem(self.$handle())
            }
        }
    )*};
}
pub(crate) use memory_objects;

impl<T: ?Sized> Memory<T> for Raw<'_> {
    fn as_raw(&self) -> Raw<'_> {
        *self
    }
}

macro_rules! pointers_to_memory {
    ($($pointer:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: ?Sized, M: Memory<T> + ?Sized> Memory<T> for $pointer {
            fn as_raw(&self) -> Raw<'_> {
                M::as_raw(self)
            }
        }
    )*};
}
pointers_to_memory!(
    Box<M>,
    std::rc::Rc<M>,
    std::sync::Arc<M>,
    std::sync::MutexGuard<'_, M>,
    Shared<'_, M>
);

/// A shared borrow of a buffer or an image, for a parameter that is not `const`.
/// [`shared`] makes it.
#[derive(Debug)]
pub struct Shared<'a, M: ?Sized>(&'a M);

impl<M: ?Sized> std::ops::Deref for Shared<'_, M> {
    type Target = M;

    fn deref(&self) -> &M {
        self.0
    }
}

/// Passes a `&Buffer` or `&Image` where the kernel may write, with its element type checked.
///
/// That is for a kernel that only reads and omits `const`, for threads that write different parts,
/// and for one buffer as both input and output:
///
/// ```text
/// kernels.scale(&queue, count, &mut shared(&values), &values, 2.0)
/// ```
pub fn shared<M: ?Sized>(memory: &M) -> Shared<'_, M> {
    Shared(memory)
}

/// Passes a buffer or an image whatever its element type: `&mut cast(&floats)` for a `float4 *`.
pub fn cast<Via>(memory: &impl AsMemory<Via>) -> Raw<'_> {
    Raw::mem(memory.raw_memory())
}

/// A null pointer: `&null()` or `&mut null()`.
pub fn null() -> Raw<'static> {
    Raw::mem(null_mut())
}

/// The local memory that each work-group gets for a `local T *`.
///
/// ```
/// let tile = clkernel_runtime::launch::Local::<f32>::new(16 * 16);
/// ```
pub struct Local<T> {
    len: usize,
    element: PhantomData<fn() -> T>,
}

impl<T> Local<T> {
    /// Room for this many elements.
    pub const fn new(len: usize) -> Self {
        Self { len, element: PhantomData }
    }
}

impl<T> From<usize> for Local<T> {
    fn from(len: usize) -> Self {
        Self::new(len)
    }
}

#[cfg(feature = "half")]
impl From<Local<half::f16>> for Local<super::Half> {
    fn from(local: Local<half::f16>) -> Self {
        Self::new(local.len)
    }
}

impl<T> Clone for Local<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Local<T> {}

impl<T> fmt::Debug for Local<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Local").field(&self.len).finish()
    }
}

impl<T: ?Sized> fmt::Debug for dyn Memory<T> + '_ {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_raw().fmt(f)
    }
}
