//! The preprocessor's integers: 64 bits, signed or unsigned.

#[derive(Clone, Copy)]
pub struct Number {
    pub bits: i64,
    pub is_unsigned: bool,
}

impl Number {
    pub fn signed(bits: impl Into<i64>) -> Self {
        Self { bits: bits.into(), is_unsigned: false }
    }

    pub fn is_true(self) -> bool {
        self.bits != 0
    }

    /// Reads an integer literal.
    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.trim_end_matches(['u', 'U', 'l', 'L']).to_ascii_lowercase();
        let bits = match digits.split_at_checked(2) {
            Some(("0x", digits)) => u64::from_str_radix(digits, 16),
            Some(("0b", digits)) => u64::from_str_radix(digits, 2),
            _ => u64::from_str_radix(&digits, if digits.starts_with('0') { 8 } else { 10 }),
        };
        let bits = bits.ok()? as i64;
        Some(Self { bits, is_unsigned: bits < 0 || text.contains(['u', 'U']) })
    }

    /// Reads a character constant of one byte. OpenCL's `char` is signed.
    pub fn parse_character(text: &str) -> Option<Self> {
        let inner = text.strip_prefix('\'')?.strip_suffix('\'')?;
        let byte = match inner.as_bytes() {
            [byte] => *byte,
            [b'\\', b'x', ..] => u8::from_str_radix(&inner[2..], 16).ok()?,
            [b'\\', b'0'..=b'7', ..] => u8::from_str_radix(&inner[1..], 8).ok()?,
            [b'\\', letter] => {
                let at = b"abtnvfr".iter().position(|known| known == letter);
                at.map_or(*letter, |at| 7 + at as u8)
            }
            _ => return None,
        };
        Some(Self::signed(byte as i8))
    }

    /// Applies a binary operator. The flag says whether the result overflowed.
    /// `None` for a division by zero.
    pub fn apply(self, operator: &str, other: Self) -> Option<(Self, bool)> {
        let is_shift = matches!(operator, "<<" | ">>");
        let is_unsigned = self.is_unsigned || other.is_unsigned && !is_shift;
        let widen = |bits: i64| if is_unsigned { i128::from(bits as u64) } else { bits.into() };
        let (a, b) = (widen(self.bits), widen(other.bits));
        let truth = |truth: bool| Some((Self::signed(truth), false));
        let shift = (other.bits as u64).min(64) as u32;
        let exact = match operator {
            "||" => return truth(a != 0 || b != 0),
            "&&" => return truth(a != 0 && b != 0),
            "==" => return truth(a == b),
            "!=" => return truth(a != b),
            "<" => return truth(a < b),
            ">" => return truth(a > b),
            "<=" => return truth(a <= b),
            ">=" => return truth(a >= b),
            "|" => a | b,
            "^" => a ^ b,
            "&" => a & b,
            "<<" => a << shift,
            ">>" => a >> shift.min(63),
            "+" => a + b,
            "-" => a - b,
            "*" => a.wrapping_mul(b),
            "/" => a.checked_div(b)?,
            _ => a.checked_rem(b)?,
        };
        let overflowed = i64::try_from(exact).is_err() || is_shift && shift >= 63;
        Some((Self { bits: exact as i64, is_unsigned }, overflowed))
    }
}
