//! Constant expressions, in C's types: array lengths, alignments and enumerators.

use super::TOO_DEEP;
use super::grammar::Reader;
use crate::bindings::model::Untyped;
use clkernel_core::lex::{Cursor, Error, Evaluator, Integer};

impl From<Error> for Untyped {
    fn from(error: Error) -> Self {
        if let Error::Unexpected(token) = error { Self::Unreadable(token.into()) } else { TOO_DEEP }
    }
}

impl<'a> Evaluator<'a> for Reader<'a> {
    type Value = Integer;
    type Error = Untyped;

    fn cursor(&mut self) -> &mut Cursor<'a> {
        &mut self.cursor
    }

    fn operand(&mut self) -> Result<Option<Integer>, Untyped> {
        let (word, unexpected) = (self.cursor.peek(), self.cursor.unexpected());
        if self.cursor.eat("(") {
            let Some(target) = self.type_name()? else {
                self.cursor.at -= 1;
                return Ok(None);
            };
            let target = self.tags.measures(&target)?;
            self.cursor.expect(")")?;
            let is_signed =
                target.is_signed.ok_or(Untyped::Unsupported("a constant that is no integer"))?;
            return Ok(Some(Integer::cast(
                self.nested(Self::unary)?.value,
                8 * target.size as u32,
                is_signed,
            )));
        } else if self.cursor.name().is_none() {
            self.cursor.advance();
            return Ok(Some(Integer::literal(word, 32).ok_or(unexpected)?));
        }
        Ok(Some(match word {
            "true" | "false" => Integer::int(word == "true"),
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
                Integer::cast(value.into(), 64, false)
            }
            _ => self
                .constants
                .get(word)
                .cloned()
                .ok_or_else(|| Untyped::UnknownName(word.into()))??,
        }))
    }

    fn integer(&self, value: Integer) -> Integer {
        value
    }

    fn apply(&self, operator: &str, left: Integer, right: Integer) -> Result<Integer, Untyped> {
        Ok(left.apply(operator, right).ok_or(Untyped::Unsupported("a division by zero"))?.0)
    }

    fn choose(&self, test: Integer, yes: Integer, no: Integer) -> Integer {
        if test.value != 0 { yes.balanced(no).0 } else { no.balanced(yes).0 }
    }
}
