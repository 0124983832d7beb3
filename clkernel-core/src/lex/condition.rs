//! The condition of an `#if`, once its macros are replaced.

use super::{Cursor, Error, Evaluator, Integer, Token};

const MAX_NESTING: usize = 99;
/// clang's preprocessor has 128 bits for OpenCL, so `~0UL` is not `ULONG_MAX`. This stands for that
/// width, and leaves `i128` room to compute.
const WIDE: u32 = 96;

/// Decides a condition that has only numbers and operators left.
pub fn evaluate(tokens: &[Token]) -> Result<bool, Error> {
    Condition::decide(tokens, &|_| true, false)?.ok_or(Error::DivisionByZero)
}

/// Decides a condition if every compiler must agree on it.
///
/// `is_zero` tells the names that are surely no macro. Any other name and any character constant
/// may have any value. So may a result that overflows, or that is negative in a condition with an
/// unsigned literal. Which headers a key covers follows from this, so the rules cannot change.
pub fn estimate(tokens: &[Token], is_zero: &dyn Fn(&str) -> bool) -> Option<bool> {
    Condition::decide(tokens, is_zero, true).ok()?
}

struct Condition<'a> {
    cursor: Cursor<'a>,
    is_zero: &'a dyn Fn(&str) -> bool,
    is_estimate: bool,
    has_unsigned: bool,
}

impl<'a> Condition<'a> {
    fn decide(
        tokens: &'a [Token],
        is_zero: &'a dyn Fn(&str) -> bool,
        is_estimate: bool,
    ) -> Result<Option<bool>, Error> {
        let has_unsigned =
            tokens.iter().any(|it| !it.is_identifier() && it.text.contains(['u', 'U']));
        let mut condition =
            Self { cursor: Cursor::new(tokens, MAX_NESTING), is_zero, is_estimate, has_unsigned };
        let value = condition.expression()?;
        condition.cursor.expect("").map(|()| value.map(|it| it.value != 0))
    }
}

impl<'a> Evaluator<'a> for Condition<'a> {
    /// `None` where it is not known, or comes from a division by zero.
    type Value = Option<Integer>;
    type Error = Error;

    fn cursor(&mut self) -> &mut Cursor<'a> {
        &mut self.cursor
    }

    fn operand(&mut self) -> Result<Option<Self::Value>, Error> {
        let text = self.cursor.peek();
        if text == "(" {
            return Ok(None);
        } else if self.cursor.name().is_some() {
            return Ok(Some(self.integer(Integer::int(0)).filter(|_| (self.is_zero)(text))));
        }
        let is_plain = |it: &Integer| {
            i64::try_from(it.value).is_ok() && !text.starts_with("0b") && !text.starts_with("0B")
        };
        let value = match Integer::literal(text, 64) {
            _ if self.is_estimate && text.starts_with('\'') => None,
            Some(value) if !self.is_estimate => {
                let is_signed = text.starts_with('\'') || !text.contains(['u', 'U']);
                self.integer(Integer { is_signed, ..value })
            }
            Some(value) if is_plain(&value) => Some(value),
            _ => return Err(self.cursor.unexpected()),
        };
        self.cursor.advance();
        Ok(Some(value))
    }

    fn integer(&self, value: Integer) -> Self::Value {
        Some(Integer { bits: if self.is_estimate { 64 } else { WIDE }, ..value })
    }

    fn apply(
        &self,
        operator: &str,
        left: Self::Value,
        right: Self::Value,
    ) -> Result<Self::Value, Error> {
        let either_is =
            |truth: bool| [left, right].iter().flatten().any(|it| (it.value != 0) == truth);
        let result = match (operator, left.zip(right)) {
            ("||", _) if either_is(true) => Some((Integer::int(1), 1)),
            ("&&", _) if either_is(false) => Some((Integer::int(0), 0)),
            ("<<" | ">>", Some((_, count)))
                if self.is_estimate && !(0..63).contains(&count.value) =>
            {
                None
            }
            (_, both) => both.and_then(|(left, right)| left.apply(operator, right)),
        };
        let is_sure = |exact| i64::try_from(exact).is_ok_and(|it| it >= 0 || !self.has_unsigned);
        Ok(result
            .filter(|(_, exact)| !self.is_estimate || is_sure(*exact))
            .and_then(|(it, _)| self.integer(it)))
    }

    fn choose(&self, test: Self::Value, yes: Self::Value, no: Self::Value) -> Self::Value {
        let (chosen, other) = if test?.value != 0 { (yes?, no) } else { (no?, yes) };
        Some(chosen.balanced(other.unwrap_or(chosen)).0)
    }
}
