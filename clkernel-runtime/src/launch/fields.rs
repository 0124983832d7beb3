//! Fields that `packed` or `aligned` moves from where Rust would put them.

use std::fmt;
use std::ops::{Deref, DerefMut};

/// A field with padding of its own: it is aligned as `A` is, and `N` bytes follow it.
/// Write it as `value.into()`; it dereferences to the value.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Padded<T, A, const N: usize = 0> {
    align: [A; 0],
    value: T,
    padding: [u8; N],
}

impl<T, A, const N: usize> From<T> for Padded<T, A, N> {
    fn from(value: T) -> Self {
        Self { align: [], value, padding: [0; N] }
    }
}

impl<T, A, const N: usize> From<T> for Padded<Unaligned<T>, A, N> {
    fn from(value: T) -> Self {
        Self { align: [], value: Unaligned(value), padding: [0; N] }
    }
}

impl<T, A, const N: usize> Deref for Padded<T, A, N> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T, A, const N: usize> DerefMut for Padded<T, A, N> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

impl<T: Default, A, const N: usize> Default for Padded<T, A, N> {
    fn default() -> Self {
        T::default().into()
    }
}

impl<T: PartialEq, A, const N: usize> PartialEq for Padded<T, A, N> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T: fmt::Debug, A, const N: usize> fmt::Debug for Padded<T, A, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

/// A field that may lie at any address. Write it as `value.into()`, and read it with
/// [`get`](Unaligned::get).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, packed)]
pub struct Unaligned<T>(pub T);

impl<T> Unaligned<T> {
    /// The value.
    pub fn get(self) -> T {
        self.0
    }
}

impl<T> From<T> for Unaligned<T> {
    fn from(value: T) -> Self {
        Self(value)
    }
}
