//! What typed launches take. [`bindings!`](crate::bindings!) gives the kernels themselves.
//!
//! | The kernel's parameter | Its Rust argument |
//! |---|---|
//! | `int`, `float`, `half` | `i32`, `f32`, [`Half`] |
//! | `float4` | [`Float4`](vectors::Float4), as in `[0.0, 1.0, 2.0, 3.0].into()` |
//! | a struct, union or enum | the generated type of that name |
//! | `global T *` | `&mut Buffer<T>`, or `&mut` [`shared`], [`cast`], [`null`] or [`Raw`] |
//! | `global const T *`, `constant T *` | `&Buffer<T>`, or `&` one of those |
//! | `global void *` | the same, with any element type |
//! | `local T *` | [`Local<T>`] |
//! | an image | `&Image`; `&mut Image` if the kernel may write it |
//! | `sampler_t` | `&Sampler` |
//! | one that depends on the device or on a run-time define | [`Raw`] |
//!
//! The objects are opencl3's. With the feature `ocl` they can be that crate's too, and a launch on its
//! queue gives its event. Any other binding lends a [`RawContext`], a [`RawQueue`] and [`Raw`] memory.
//!
//! # Safety
//!
//! rustc checks the number, order and types of a launch's arguments, and the device's compiler
//! checks their layouts. Nothing checks what the kernel does, so the caller promises that:
//!
//! 1. With this grid and these arguments, the kernel stays within its buffers, images and local
//!    memory, and has no other undefined behaviour, such as a data race.
//! 2. Until the launch's event completes, nothing else writes what the kernel reads, or touches
//!    what it writes, and host memory behind its arguments stays allocated. The borrows end when
//!    the call returns, which is earlier. An in-order queue keeps its own commands apart.
//! 3. The queue and the memory objects are valid, and of the context that the program was loaded
//!    in. An image is of the kind that the kernel declares.
//! 4. Each [`Raw`], [`cast`] and [`null`] is something that the kernel can take in that place.

mod arguments;
mod error;
mod fields;
#[doc(hidden)]
#[allow(unsafe_code)]
pub mod generated;
mod grid;
#[allow(unsafe_code)]
mod half;
#[allow(unsafe_code)]
mod launcher;
mod macros;
#[allow(unsafe_code)]
mod setting;
#[allow(unsafe_code)]
pub mod vectors;
mod warm_up;

pub use crate::hosts::{
    AsContext, AsEvent, AsMemory, AsQueue, Behind, Itself, RawContext, RawQueue,
};
pub(crate) use arguments::memory_objects;
pub use arguments::{Local, Memory, Raw, Shared, cast, null, shared};
pub use fields::{Padded, Unaligned};
pub use grid::{After, AsGrid, Grid, Sizes};
pub use half::Half;
