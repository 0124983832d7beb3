//! Everything that generated bindings name. Not part of the interface.
//!
//! They reach even the standard library through here, because a kernel's struct may be called
//! `Result`, and because paths differ between editions.

pub use super::arguments::{Local, Memory, Raw};
pub use super::fields::{Padded, Unaligned};
pub use super::grid::AsGrid;
pub use super::half::Half;
pub use super::launcher::Launcher;
pub use super::vectors::*;
pub use crate::error::Error;
pub use crate::hosts::{AsContext, AsQueue};
pub use crate::loaded::Loaded;
pub use crate::program::Program;
pub use crate::{__if_bytemuck as if_bytemuck, __if_ocl as if_ocl, program};
#[cfg(feature = "bytemuck")]
pub use bytemuck::{AnyBitPattern, NoUninit, Pod, Zeroable};
#[cfg(feature = "ocl")]
pub use ocl::OclPrm;
pub use opencl3::memory::{Image, Sampler};
pub use std::boxed::Box;
pub use std::cmp::PartialEq;
pub use std::convert::{From, TryFrom};
pub use std::default::Default;
pub use std::ffi::c_void;
pub use std::fmt;
pub use std::marker::Sized;
pub use std::mem::{align_of, offset_of, size_of, zeroed};
pub use std::ops::{Deref, FnOnce};

use clkernel_core::digest::Id;

/// The result of a load or a launch.
pub type Result<T> = std::result::Result<T, Error>;

macro_rules! alignments {
    ($($name:ident $align:literal)*) => {$(
        #[doc = concat!("Aligns a `Padded` to ", $align, " bytes.")]
        #[derive(Clone, Copy, Debug)]
        #[repr(align($align))]
        pub struct $name;
    )*};
}
alignments! {
    Align1 1 Align2 2 Align4 4 Align8 8 Align16 16 Align32 32 Align64 64 Align128 128 Align256 256
    Align512 512 Align1024 1024 Align2048 2048 Align4096 4096 Align8192 8192 Align16384 16384
    Align32768 32768 Align65536 65536
}

/// A program that loads only with the layout assertions of this record.
pub fn asserted(program: Program, assertions: Id) -> Program {
    program.with_assertions(assertions)
}

/// A program that loads only with these defines as they were at the build.
pub fn pinned(mut program: Program, pins: &'static [(&'static str, &'static str)]) -> Program {
    program.0.pins = pins;
    program
}

/// The size of the field that `place` points to.
pub const fn size_of_field<T, F>(_place: fn(&T) -> *const F) -> usize {
    size_of::<F>()
}

/// A small value, which a launch need not set again while it stays the same.
///
/// # Safety
/// `T` must have no padding.
#[inline]
pub unsafe fn word<T: Copy>(value: T) -> Raw<'static> {
    const { assert!(size_of::<T>() <= 8) };
    let mut bytes = [0; 8];
    // SAFETY: it fits, and with no padding every byte stays initialised.
    unsafe { bytes.as_mut_ptr().cast::<T>().write_unaligned(value) };
    Raw::word(size_of::<T>(), bytes)
}

/// A value of all zeros that is never on the stack.
///
/// # Safety
/// All zeros must be a valid `T`.
pub unsafe fn boxed_zeroed<T>() -> Box<T> {
    let mut value = Box::<T>::new_uninit();
    // SAFETY: the box has room for one `T`, and the caller promises that zeros are one.
    unsafe {
        value.as_mut_ptr().write_bytes(0, 1);
        value.assume_init()
    }
}

/// The bytes of a union from the start to the end of each run.
///
/// # Safety
/// They must lie inside it, and be initialised.
pub unsafe fn bytes_of<T>(value: &T, runs: &[(usize, usize)]) -> Vec<u8> {
    let first = std::ptr::from_ref(value).cast::<u8>();
    // SAFETY: the caller's promise.
    runs.iter().flat_map(|&(start, end)| start..end).map(|at| unsafe { *first.add(at) }).collect()
}
