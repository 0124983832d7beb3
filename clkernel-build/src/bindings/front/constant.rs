//! Integer constant expressions, in C's types: array lengths, alignments and enumerators.

use super::cursor::Cursor;
use crate::bindings::model::Untyped;

/// A value, and the type that it has after the integer promotions.
#[derive(Clone, Copy)]
pub struct Integer {
    pub value: i128,
    bits: u32,
    is_signed: bool,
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

    /// This value as an enumerator has it inside its enum: an `int` if that holds it.
    pub fn as_enumerator(self) -> Self {
        Some(Self::int(self.value)).filter(|it| it.value == self.value).unwrap_or(self)
    }

    /// The enumerator after this one, in a wider type if need be.
    pub fn successor(self) -> Option<Self> {
        Self::first_fit(self.value + 1, |bits, signed| {
            bits >= self.bits && signed == self.is_signed
        })
    }

    fn first_fit(value: i128, allows: impl Fn(u32, bool) -> bool) -> Option<Self> {
        let types = [(32, true), (32, false), (64, true), (64, false)].into_iter();
        let allowed = types.filter(|&(bits, is_signed)| allows(bits, is_signed));
        allowed.map(|(bits, signed)| Self::cast(value, bits, signed)).find(|it| it.value == value)
    }

    fn literal(text: &str) -> Option<Self> {
        if let Some(inner) = text.strip_prefix('\'') {
            return character(inner.strip_suffix('\'')?).map(|byte| Self::int(byte as i8));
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
            let sign_fits = if text.contains('u') { !is_signed } else { is_signed || radix != 10 };
            sign_fits && (bits == 64 || !text.contains('l'))
        })
    }

    /// Both in their common type.
    fn balanced(self, other: Self) -> (Self, Self) {
        let bits = self.bits.max(other.bits);
        let is_signed = [self, other].iter().all(|it| it.is_signed || it.bits < bits);
        (Self::cast(self.value, bits, is_signed), Self::cast(other.value, bits, is_signed))
    }

    fn with(self, value: i128) -> Self {
        Self::cast(value, self.bits, self.is_signed)
    }

    /// `None` for a division by zero.
    fn apply(self, operator: &str, other: Self) -> Option<Self> {
        let (left, right) = self.balanced(other);
        let (a, b) = (left.value, right.value);
        // OpenCL takes a shift's count modulo the width.
        let shift = other.value as u32 & (self.bits - 1);
        Some(match operator {
            "||" => Self::int(a != 0 || b != 0),
            "&&" => Self::int(a != 0 && b != 0),
            "==" => Self::int(a == b),
            "!=" => Self::int(a != b),
            "<" => Self::int(a < b),
            ">" => Self::int(a > b),
            "<=" => Self::int(a <= b),
            ">=" => Self::int(a >= b),
            "<<" => self.with(self.value << shift),
            ">>" => self.with(self.value >> shift),
            "|" => left.with(a | b),
            "^" => left.with(a ^ b),
            "&" => left.with(a & b),
            "+" => left.with(a + b),
            "-" => left.with(a - b),
            "*" => left.with(a.wrapping_mul(b)),
            "/" => left.with(a.checked_div(b)?),
            _ => left.with(a.checked_rem(b)?),
        })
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

/// What an expression needs to know of a type.
pub struct Measures {
    pub size: u64,
    pub align: u64,
    pub lanes: u64,
    /// For an integer type, whether it is signed.
    pub is_signed: Option<bool>,
}

/// The declarations that an expression may refer to.
pub trait Context<'a> {
    fn cursor(&mut self) -> &mut Cursor<'a>;

    /// The value of an enumerator or a `constant` variable.
    fn constant(&self, name: &str) -> Result<Integer, Untyped>;

    /// Reads a type's name, if one comes next.
    fn measures(&mut self) -> Result<Option<Measures>, Untyped>;
}

/// Reads and evaluates an expression.
pub fn evaluate<'a>(context: &mut dyn Context<'a>) -> Result<Integer, Untyped> {
    nested(context, |context| {
        let test = binary(context, 0)?;
        if !context.cursor().eat("?") {
            return Ok(test);
        }
        let yes = evaluate(context)?;
        context.cursor().expect(":")?;
        let (yes, no) = yes.balanced(evaluate(context)?);
        Ok(if test.value != 0 { yes } else { no })
    })
}

type Rule<'a> = fn(&mut dyn Context<'a>) -> Result<Integer, Untyped>;

fn nested<'a>(context: &mut dyn Context<'a>, rule: Rule<'a>) -> Result<Integer, Untyped> {
    context.cursor().descend()?;
    let value = rule(context);
    context.cursor().nesting -= 1;
    value
}

fn binary(context: &mut dyn Context<'_>, above: usize) -> Result<Integer, Untyped> {
    const LEVELS: [&[&str]; 10] = [
        &["||"],
        &["&&"],
        &["|"],
        &["^"],
        &["&"],
        &["==", "!="],
        &["<", ">", "<=", ">="],
        &["<<", ">>"],
        &["+", "-"],
        &["*", "/", "%"],
    ];
    let mut left = unary(context)?;
    loop {
        let operator = context.cursor().peek();
        let level = LEVELS.iter().position(|level| level.contains(&operator));
        let Some(level) = level.filter(|level| *level >= above) else { return Ok(left) };
        context.cursor().advance();
        let right = binary(context, level + 1)?;
        left = left.apply(operator, right).ok_or(Untyped::Unsupported("a division by zero"))?;
    }
}

fn unary(context: &mut dyn Context<'_>) -> Result<Integer, Untyped> {
    let (word, unreadable) = (context.cursor().peek(), context.cursor().unreadable());
    let name = context.cursor().name();
    if name.is_none() {
        context.cursor().advance();
    }
    match word {
        "+" => nested(context, unary),
        "-" => nested(context, unary).map(|it| it.with(-it.value)),
        "~" => nested(context, unary).map(|it| it.with(!it.value)),
        "!" => nested(context, unary).map(|it| Integer::int(it.value == 0)),
        "(" => parenthesized(context),
        "true" | "false" => Ok(Integer::int(word == "true")),
        "sizeof" | "_Alignof" | "__alignof__" | "__alignof" | "vec_step" => {
            let measures = if context.cursor().eat("(") { context.measures()? } else { None };
            let measures = measures.ok_or(Untyped::Unsupported("the size of an expression"))?;
            context.cursor().expect(")")?;
            let value = match word {
                "sizeof" => measures.size,
                "vec_step" => measures.lanes,
                _ => measures.align,
            };
            Ok(Integer::cast(value.into(), 64, false))
        }
        _ if name.is_some() => context.constant(word),
        _ => Integer::literal(word).ok_or(unreadable),
    }
}

/// After a `(`: the rest of a cast and its operand, or of an expression in parentheses.
fn parenthesized(context: &mut dyn Context<'_>) -> Result<Integer, Untyped> {
    let Some(target) = context.measures()? else {
        let value = evaluate(context)?;
        return context.cursor().expect(")").map(|()| value);
    };
    context.cursor().expect(")")?;
    let is_signed =
        target.is_signed.ok_or(Untyped::Unsupported("a constant that is no integer"))?;
    Ok(Integer::cast(nested(context, unary)?.value, 8 * target.size as u32, is_signed))
}
