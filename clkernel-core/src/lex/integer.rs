//! C's integers, each with its type.

/// A value, and the type that it has after the integer promotions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer {
    pub value: i128,
    pub bits: u32,
    pub is_signed: bool,
}

impl Integer {
    /// `value` converted to a type of this many bits.
    pub fn cast(value: i128, bits: u32, is_signed: bool) -> Self {
        let high = value << (128 - bits);
        let value =
            if is_signed { high >> (128 - bits) } else { (high as u128 >> (128 - bits)) as i128 };
        Self { value, bits: bits.max(32), is_signed: is_signed || bits < 32 }
    }

    pub fn int(value: impl Into<i128>) -> Self {
        Self::cast(value.into(), 32, true)
    }

    /// The value in the smallest type that holds it and that `allows` takes, by bits and sign.
    pub fn first_fit(value: i128, allows: impl Fn(u32, bool) -> bool) -> Option<Self> {
        let types = [(32, true), (32, false), (64, true), (64, false)].into_iter();
        let allowed = types.filter(|&(bits, is_signed)| allows(bits, is_signed));
        allowed.map(|(bits, signed)| Self::cast(value, bits, signed)).find(|it| it.value == value)
    }

    /// Reads a number or a character constant, where no type is narrower than `least_bits`.
    pub fn literal(text: &str, least_bits: u32) -> Option<Self> {
        if let Some(inner) = text.strip_prefix('\'') {
            // OpenCL's `char` is signed.
            let value = character(inner.strip_suffix('\'')?)? as i8;
            return Some(Self::cast(value.into(), least_bits, true));
        }
        let text = text.to_ascii_lowercase();
        let digits = text.trim_end_matches(['u', 'l']);
        let (radix, digits) = match digits.split_at_checked(2) {
            Some(("0x", digits)) => (16, digits),
            Some(("0b", digits)) => (2, digits),
            _ => (if digits.starts_with('0') { 8 } else { 10 }, digits),
        };
        let value = u64::from_str_radix(digits, radix).ok()?;
        Self::first_fit(value.into(), |bits, is_signed| {
            let sign_fits = if text.contains('u') {
                !is_signed
            } else {
                is_signed || radix != 10 || least_bits == 64
            };
            sign_fits && (bits == 64 || least_bits == 32 && !text.contains('l'))
        })
    }

    /// Both in their common type.
    pub fn balanced(self, other: Self) -> (Self, Self) {
        let bits = self.bits.max(other.bits);
        let is_signed = [self, other].iter().all(|it| it.is_signed || it.bits < bits);
        (Self::cast(self.value, bits, is_signed), Self::cast(other.value, bits, is_signed))
    }

    /// The result of a binary operator, and its value before that was cut to its type.
    /// `None` for a division by zero.
    pub fn apply(self, operator: &str, other: Self) -> Option<(Self, i128)> {
        let (common, right) = self.balanced(other);
        let (a, b) = (common.value, right.value);
        // OpenCL takes a shift's count modulo the width.
        let shift = other.value as u32 % self.bits;
        let truth = |holds: bool| (Self::int(0), i128::from(holds));
        let (kind, exact) = match operator {
            "||" => truth(a != 0 || b != 0),
            "&&" => truth(a != 0 && b != 0),
            "==" => truth(a == b),
            "!=" => truth(a != b),
            "<" => truth(a < b),
            ">" => truth(a > b),
            "<=" => truth(a <= b),
            ">=" => truth(a >= b),
            "<<" => (self, self.value << shift),
            ">>" => (self, self.value >> shift),
            "|" => (common, a | b),
            "^" => (common, a ^ b),
            "&" => (common, a & b),
            "+" => (common, a + b),
            "-" => (common, a - b),
            "*" => (common, a.wrapping_mul(b)),
            "/" => (common, a.checked_div(b)?),
            _ => (common, a.checked_rem(b)?),
        };
        Some((Self::cast(exact, kind.bits, kind.is_signed), exact))
    }
}

fn character(inner: &str) -> Option<u8> {
    match inner.as_bytes() {
        [byte] => Some(*byte),
        [b'\\', b'x', ..] => u8::from_str_radix(&inner[2..], 16).ok(),
        [b'\\', b'0'..=b'7', ..] => u8::from_str_radix(&inner[1..], 8).ok(),
        [b'\\', letter] => {
            Some(b"abtnvfr".iter().position(|it| it == letter).map_or(*letter, |at| 7 + at as u8))
        }
        _ => None,
    }
}
