//! The grammar of constant expressions, in conditions and in declarations.

use super::{Cursor, Error, Integer};

/// The binary operators, from the loosest to the tightest.
const LEVELS: [&str; 10] =
    ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"];

/// What an expression's operands and operators mean.
pub trait Evaluator<'a>: Sized {
    type Value;
    type Error: From<Error>;

    fn cursor(&mut self) -> &mut Cursor<'a>;

    /// Reads a literal, a name or a cast. `None` at a `(` that only groups.
    fn operand(&mut self) -> Result<Option<Self::Value>, Self::Error>;

    fn integer(&self, value: Integer) -> Self::Value;

    fn apply(
        &self,
        operator: &str,
        left: Self::Value,
        right: Self::Value,
    ) -> Result<Self::Value, Self::Error>;

    /// `test ? yes : no`
    fn choose(&self, test: Self::Value, yes: Self::Value, no: Self::Value) -> Self::Value;

    /// Reads by a rule, one level deeper.
    fn nested<T>(
        &mut self,
        rule: impl FnOnce(&mut Self) -> Result<T, Self::Error>,
    ) -> Result<T, Self::Error> {
        self.cursor().descend()?;
        let result = rule(self);
        self.cursor().levels_left += 1;
        result
    }

    /// Reads an expression, and gives its value.
    fn expression(&mut self) -> Result<Self::Value, Self::Error> {
        let test = self.binary(0)?;
        if !self.cursor().eat("?") {
            return Ok(test);
        }
        let yes = self.nested(Self::expression)?;
        self.cursor().expect(":")?;
        let no = self.nested(Self::expression)?;
        Ok(self.choose(test, yes, no))
    }

    /// Reads operands that are joined by operators of this level or tighter ones.
    fn binary(&mut self, least: usize) -> Result<Self::Value, Self::Error> {
        let mut left = self.unary()?;
        loop {
            let operator = self.cursor().peek();
            let level = LEVELS.iter().position(|level| level.split(' ').any(|it| it == operator));
            let Some(level) = level.filter(|level| *level >= least) else { return Ok(left) };
            self.cursor().advance();
            let right = self.binary(level + 1)?;
            left = self.apply(operator, left, right)?;
        }
    }

    fn unary(&mut self) -> Result<Self::Value, Self::Error> {
        // Each unary operator is a binary one with a constant.
        let (operator, constant) = match self.cursor().peek() {
            "+" => ("*", 1),
            "-" => ("*", -1),
            "~" => ("^", -1),
            "!" => ("==", 0),
            _ => {
                if let Some(value) = self.operand()? {
                    return Ok(value);
                }
                self.cursor().expect("(")?;
                let value = self.nested(Self::expression)?;
                self.cursor().expect(")")?;
                return Ok(value);
            }
        };
        self.cursor().advance();
        let operand = self.nested(Self::unary)?;
        self.apply(operator, operand, self.integer(Integer::int(constant)))
    }
}
