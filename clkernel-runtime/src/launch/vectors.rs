//! OpenCL's vectors, with the sizes and alignments that they have on a device.
//!
//! Each converts to and from an array, and dereferences to it. A vector of three takes the room
//! of four.
//!
//! ```
//! use clkernel_runtime::launch::vectors::Float3;
//!
//! let mut position: Float3 = [0.0, 1.0, 2.0].into();
//! position[0] += 0.5;
//! assert_eq!((position.0, size_of::<Float3>()), ([0.5, 1.0, 2.0], 16));
//! ```

use super::fields::{Padded, Unaligned};
use super::half::Half;
use std::ops::{Deref, DerefMut};

#[cfg(feature = "bytemuck")]
macro_rules! any_bytes {
    ($name:ident, $lanes:tt) => {
        // SAFETY: it is an array of numbers, which any bytes are.
        unsafe impl bytemuck::Zeroable for $name {}
        any_bytes!(@ $name, $lanes);
    };
    (@ $name:ident, 3) => {
        // SAFETY: as for `Zeroable`. Its fourth lane is padding, so it is not `Pod`.
        unsafe impl bytemuck::AnyBitPattern for $name {}
    };
    (@ $name:ident, $lanes:tt) => {
        // SAFETY: as for `Zeroable`, and its lanes fill it.
        unsafe impl bytemuck::Pod for $name {}
    };
}

macro_rules! vectors {
    ($($lane:ty: $($name:ident $lanes:tt $align:literal),*;)*) => {$($(
        #[doc = concat!("A vector of ", $lanes, " `", stringify!($lane), "`.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #[repr(C, align($align))]
        pub struct $name(pub [$lane; $lanes]);

        impl From<[$lane; $lanes]> for $name {
            #[inline]
            fn from(lanes: [$lane; $lanes]) -> Self {
                Self(lanes)
            }
        }

        impl From<$name> for [$lane; $lanes] {
            #[inline]
            fn from(vector: $name) -> Self {
                vector.0
            }
        }

        impl From<[$lane; $lanes]> for Unaligned<$name> {
            #[inline]
            fn from(lanes: [$lane; $lanes]) -> Self {
                Self($name(lanes))
            }
        }

        impl<A, const N: usize> From<[$lane; $lanes]> for Padded<$name, A, N> {
            fn from(lanes: [$lane; $lanes]) -> Self {
                $name(lanes).into()
            }
        }

        impl<A, const N: usize> From<[$lane; $lanes]> for Padded<Unaligned<$name>, A, N> {
            fn from(lanes: [$lane; $lanes]) -> Self {
                $name(lanes).into()
            }
        }

        // SAFETY: it is an array of numbers, which any bytes are.
        #[cfg(feature = "ocl")]
        unsafe impl ocl::OclPrm for $name {}

        #[cfg(feature = "bytemuck")]
        any_bytes!($name, $lanes);

        impl Deref for $name {
            type Target = [$lane; $lanes];

            #[inline]
            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        impl DerefMut for $name {
            #[inline]
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.0
            }
        }
    )*)*};
}

// Each vector's name, lanes and alignment.
vectors! {
    i8: Char2 2 2, Char3 3 4, Char4 4 4, Char8 8 8, Char16 16 16;
    u8: Uchar2 2 2, Uchar3 3 4, Uchar4 4 4, Uchar8 8 8, Uchar16 16 16;
    i16: Short2 2 4, Short3 3 8, Short4 4 8, Short8 8 16, Short16 16 32;
    u16: Ushort2 2 4, Ushort3 3 8, Ushort4 4 8, Ushort8 8 16, Ushort16 16 32;
    i32: Int2 2 8, Int3 3 16, Int4 4 16, Int8 8 32, Int16 16 64;
    u32: Uint2 2 8, Uint3 3 16, Uint4 4 16, Uint8 8 32, Uint16 16 64;
    i64: Long2 2 16, Long3 3 32, Long4 4 32, Long8 8 64, Long16 16 128;
    u64: Ulong2 2 16, Ulong3 3 32, Ulong4 4 32, Ulong8 8 64, Ulong16 16 128;
    Half: Half2 2 4, Half3 3 8, Half4 4 8, Half8 8 16, Half16 16 32;
    f32: Float2 2 8, Float3 3 16, Float4 4 16, Float8 8 32, Float16 16 64;
    f64: Double2 2 16, Double3 3 32, Double4 4 32, Double8 8 64, Double16 16 128;
}

#[cfg(feature = "half")]
macro_rules! from_f16 {
    ($($name:ident $lanes:literal),*) => {$(
        impl From<[half::f16; $lanes]> for $name {
            fn from(lanes: [half::f16; $lanes]) -> Self {
                Self(lanes.map(Half::from))
            }
        }
    )*};
}

#[cfg(feature = "half")]
from_f16!(Half2 2, Half3 3, Half4 4, Half8 8, Half16 16);
