//! Constant expressions, in C's types.

use super::TOO_DEEP;
use super::grammar::Reader;
use crate::bindings::model::{Number, Scalar, Untyped};
use clkernel_core::lex::{Cursor, Error, Evaluator, Integer};

const NO_INTEGER: Untyped = Untyped::Unsupported("a constant that is no integer");

impl From<Error> for Untyped {
    fn from(error: Error) -> Self {
        if let Error::Unexpected(token) = error { Self::Unreadable(token.into()) } else { TOO_DEEP }
    }
}

impl From<Integer> for Number {
    fn from(Integer { value, bits, is_signed }: Integer) -> Self {
        Self::Integer(value, Scalar::integer(u64::from(bits / 8), is_signed).unwrap_or(Scalar::INT))
    }
}

impl Number {
    /// Its value after the integer promotions.
    pub fn integer(self) -> Result<Integer, Untyped> {
        let Self::Integer(value, kind) = self else { return Err(NO_INTEGER) };
        Ok(Integer::cast(value, 8 * kind.size as u32, kind.is_signed() == Some(true)))
    }

    fn as_double(self) -> f64 {
        match self {
            Self::Integer(value, _) => value as f64,
            Self::Float(value, _) => value,
        }
    }

    /// The same as another type. A float that an integer type cannot hold has no value in it.
    pub fn cast(self, to: Option<Scalar>) -> Result<Self, Untyped> {
        let to = to.ok_or(NO_INTEGER)?;
        let narrowed =
            |value| Integer::cast(value, 8 * to.size as u32, to.is_signed() == Some(true)).value;
        match (self, to.rust) {
            (Self::Integer(value, _), "f32") => Ok(Self::Float((value as f32).into(), to)),
            (Self::Float(value, _), "f32") => Ok(Self::Float((value as f32).into(), to)),
            (_, "f64") => Ok(Self::Float(self.as_double(), to)),
            _ if to.is_signed().is_none() => Err(NO_INTEGER),
            (Self::Integer(value, _), _) => Ok(Self::Integer(narrowed(value), to)),
            (Self::Float(value, _), _)
                if value.is_finite() && narrowed(value as i128) == value as i128 =>
            {
                Ok(Self::Integer(value as i128, to))
            }
            (Self::Float(..), _) => Err(NO_INTEGER),
        }
    }

    /// The floating-point type in which an operator computes with both, if it does.
    fn common_float(self, other: Self) -> Option<Scalar> {
        let float = |it| if let Self::Float(_, kind) = it { Some(kind) } else { None };
        [self, other].into_iter().filter_map(float).max_by_key(|kind| kind.size)
    }

    /// Reads a constant such as `0.5f` or `0x1p-23`. `is_single` makes each a `float`.
    fn float(text: &str, is_single: bool) -> Option<Self> {
        let text = text.to_ascii_lowercase();
        let digits = text.strip_suffix('f').unwrap_or(&text);
        let kind = Scalar::named(if is_single || digits != text { "float" } else { "double" });
        let value = match digits.strip_prefix("0x") {
            Some(hex) => {
                let (mantissa, exponent) = hex.split_once('p')?;
                let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
                let mantissa = u64::from_str_radix(&[whole, fraction].concat(), 16).ok()?;
                let exponent = i32::from(exponent.parse::<i16>().ok()?) - 4 * fraction.len() as i32;
                mantissa as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2)
            }
            None if !digits.contains(['.', 'e']) => return None,
            None if digits != text => digits.parse::<f32>().ok()?.into(),
            None => digits.parse().ok()?,
        };
        Self::Float(value, kind?).cast(kind).ok()
    }
}

impl<'a> Evaluator<'a> for Reader<'a> {
    type Value = Number;
    type Error = Untyped;

    fn cursor(&mut self) -> &mut Cursor<'a> {
        &mut self.cursor
    }

    fn operand(&mut self) -> Result<Option<Number>, Untyped> {
        let (word, unexpected) = (self.cursor.peek(), self.cursor.unexpected());
        if self.cursor.eat("(") {
            let Some(target) = self.type_name()? else {
                self.cursor.at -= 1;
                return Ok(None);
            };
            let target = self.tags.measures(&target)?.scalar;
            self.cursor.expect(")")?;
            return self.nested(Self::unary)?.cast(target).map(Some);
        } else if self.cursor.name().is_none() {
            self.cursor.advance();
            let float = || Number::float(word, self.setup.has_single_constants);
            return Ok(Some(
                Integer::literal(word, 32).map(Number::from).or_else(float).ok_or(unexpected)?,
            ));
        }
        Ok(Some(match word {
            "true" | "false" => Integer::int(word == "true").into(),
            "sizeof" | "_Alignof" | "__alignof__" | "__alignof" | "vec_step" => {
                let of = if self.cursor.eat("(") { self.type_name()? } else { None };
                let measures = self
                    .tags
                    .measures(&of.ok_or(Untyped::Unsupported("the size of an expression"))?)?;
                self.cursor.expect(")")?;
                let value = match word {
                    "sizeof" => measures.size,
                    "vec_step" => measures.lanes,
                    _ => measures.align,
                };
                Integer::cast(value.into(), 64, false).into()
            }
            _ => self
                .constants
                .get(word)
                .cloned()
                .ok_or_else(|| Untyped::UnknownName(word.into()))??,
        }))
    }

    fn integer(&self, value: Integer) -> Number {
        value.into()
    }

    fn apply(&self, operator: &str, left: Number, right: Number) -> Result<Number, Untyped> {
        let Some(kind) = left.common_float(right) else {
            let result = left.integer()?.apply(operator, right.integer()?);
            return Ok(result.ok_or(Untyped::Unsupported("a division by zero"))?.0.into());
        };
        let (a, b) = (left.cast(Some(kind))?.as_double(), right.cast(Some(kind))?.as_double());
        // A `double` has so many digits that rounding its result to a `float` is exact.
        let value = match operator {
            "+" => a + b,
            "-" => a - b,
            "*" => a * b,
            "/" => a / b,
            "==" | "!=" | "<" | ">" | "<=" | ">=" => {
                let order = Integer::int(a.partial_cmp(&b).ok_or(NO_INTEGER)? as i8);
                return self.apply(operator, order.into(), Integer::int(0).into());
            }
            _ => return Err(NO_INTEGER),
        };
        Number::Float(value, kind).cast(Some(kind))
    }

    fn choose(&self, test: Number, yes: Number, no: Number) -> Number {
        let (chosen, other) = if test.as_double() != 0.0 { (yes, no) } else { (no, yes) };
        match (chosen.integer(), other.integer()) {
            (Ok(chosen), Ok(other)) => chosen.balanced(other).0.into(),
            _ => chosen.cast(chosen.common_float(other)).unwrap_or(chosen),
        }
    }
}
