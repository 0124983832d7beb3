//! OpenCL's 16-bit floating-point number.

use std::fmt;

/// OpenCL's `half`. It converts to and from `f32`, and has no arithmetic.
///
/// ```
/// use clkernel_runtime::launch::Half;
///
/// assert_eq!(Half::from(1.5).to_bits(), 0x3e00);
/// assert_eq!(f32::from(Half::from_bits(0x3e00)), 1.5);
/// ```
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Half(u16);

/// The distance between two halves that are below the smallest normal one: 2^-24.
const STEP: f32 = 1.0 / 16_777_216.0;
const INFINITY: u16 = 0x7c00;

impl Half {
    /// The number with these IEEE 754 bits.
    pub const fn from_bits(bits: u16) -> Self {
        Self(bits)
    }

    /// Its IEEE 754 bits.
    pub const fn to_bits(self) -> u16 {
        self.0
    }
}

/// Rounds to the nearest half, and to the even one in a tie.
impl From<f32> for Half {
    fn from(value: f32) -> Self {
        let (sign, size) = (u16::from(value.is_sign_negative()) << 15, value.abs());
        let magnitude = if size.is_nan() {
            INFINITY | 0x200
        } else if size >= 65520.0 {
            INFINITY
        } else if size < 1024.0 * STEP {
            (size / STEP).round_ties_even() as u16
        } else {
            // The exponents' biases differ by 112. A carry out of the fraction raises the exponent.
            let bits = size.to_bits() - (112 << 23);
            ((bits + 0xfff + (bits >> 13 & 1)) >> 13) as u16
        };
        Self(sign | magnitude)
    }
}

impl From<Half> for f32 {
    fn from(half: Half) -> Self {
        let size = match half.0 & 0x7fff {
            small @ ..0x400 => f32::from(small) * STEP,
            normal @ ..INFINITY => f32::from_bits((u32::from(normal) << 13) + (112 << 23)),
            INFINITY => f32::INFINITY,
            _ => f32::NAN,
        };
        if half.0 >> 15 == 1 { -size } else { size }
    }
}

impl PartialEq for Half {
    fn eq(&self, other: &Self) -> bool {
        f32::from(*self) == f32::from(*other)
    }
}

impl fmt::Debug for Half {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f32::from(*self).fmt(f)
    }
}

#[cfg(feature = "half")]
impl From<half::f16> for Half {
    fn from(value: half::f16) -> Self {
        Self(value.to_bits())
    }
}

#[cfg(feature = "half")]
impl From<Half> for half::f16 {
    fn from(value: Half) -> Self {
        Self::from_bits(value.0)
    }
}

// SAFETY: it is a `u16`.
#[cfg(feature = "ocl")]
unsafe impl ocl::OclPrm for Half {}
// SAFETY: it is a `u16`.
#[cfg(feature = "bytemuck")]
unsafe impl bytemuck::Zeroable for Half {}
// SAFETY: it is a `u16`.
#[cfg(feature = "bytemuck")]
unsafe impl bytemuck::Pod for Half {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_comes_back_and_ties_go_to_the_even_one() {
        for bits in (0..INFINITY).flat_map(|bits| [bits, bits | 0x8000]) {
            let (low, high) = (f32::from(Half(bits)), f32::from(Half(bits + 1)));
            let middle = if high.is_finite() { (low + high) / 2.0 } else { 65520f32.copysign(low) };
            let step = |by: i32| f32::from_bits(middle.to_bits().wrapping_add_signed(by));
            let rounded = [low, step(-1), middle, step(1)].map(|value| Half::from(value).0);
            assert_eq!(rounded, [bits, bits, bits + (bits & 1), bits + 1]);
        }
        assert!(f32::from(Half::from(f32::NAN)).is_nan());
        assert_eq!(f32::from(Half(0x7bff)), 65504.0);
    }
}
