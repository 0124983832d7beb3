//! The condition of an `#if`.

use super::error::Error;
use super::macros::Macro;
use super::number::Number;
use super::substitute::{Budget, parenthesized, substitute_in_condition};
use super::tokens::{Token, tokenize};
use std::sync::Arc;

const MAX_NESTING: usize = 100;

/// What a condition may ask.
pub trait Environment {
    /// The definition in force for `name`.
    fn definition(&mut self, name: &str) -> Option<Arc<Macro>>;

    /// The answer to `defined name`.
    fn is_defined(&mut self, name: &str) -> bool {
        self.definition(name).is_some()
    }

    /// The value of a call of something that is no macro, such as `__has_include("a.h")`.
    fn call(&mut self, _name: &str, _operand: &[Token]) -> Option<i64> {
        None
    }
}

/// Decides a condition. A name that is no macro counts as 0, except `true`.
pub fn evaluate(
    condition: &str,
    environment: &mut dyn Environment,
    budget: &mut Budget,
) -> Result<bool, Error> {
    let lookup = &mut |name: &str| environment.definition(name);
    let tokens = substitute_in_condition(tokenize(condition), lookup, budget)?;
    let value = Parser { tokens: &tokens, rules: Rules::Exact(environment), nesting: 0 }.whole()?;
    value.map(Number::is_true).ok_or(Error::DivisionByZero)
}

/// Decides a condition that has only numbers and operators left.
pub fn evaluate_replaced(tokens: &[Token]) -> Result<bool, Error> {
    struct Empty;
    impl Environment for Empty {
        fn definition(&mut self, _: &str) -> Option<Arc<Macro>> {
            None
        }
    }
    let value = Parser { tokens, rules: Rules::Exact(&mut Empty), nesting: 0 }.whole()?;
    value.map(Number::is_true).ok_or(Error::DivisionByZero)
}

/// Decides a condition whose macros are replaced already, if every compiler must agree on it.
///
/// `is_zero` tells the names that are surely no macro. Any other name and any character constant
/// may have any value. So may a result that overflows, or that is negative in a condition with an
/// unsigned literal.
pub fn estimate(tokens: &[Token], is_zero: &dyn Fn(&str) -> bool) -> Option<bool> {
    let is_unsigned = |token: &Token| !token.is_identifier() && token.text.contains(['u', 'U']);
    let rules = Rules::Cautious { is_zero, has_unsigned: tokens.iter().any(is_unsigned) };
    Some(Parser { tokens, rules, nesting: 0 }.whole().ok()??.is_true())
}

enum Rules<'a, 'b> {
    Exact(&'a mut (dyn Environment + 'b)),
    Cautious { is_zero: &'a dyn Fn(&str) -> bool, has_unsigned: bool },
}

/// `None` where it is not known, or comes from a division by zero.
type Value = Option<Number>;

struct Parser<'a, 'b> {
    tokens: &'a [Token],
    rules: Rules<'a, 'b>,
    nesting: usize,
}

impl Parser<'_, '_> {
    fn whole(mut self) -> Result<Value, Error> {
        let value = self.conditional()?;
        if self.tokens.is_empty() { Ok(value) } else { Err(Error::NotAnExpression) }
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.tokens.first().is_some_and(|first| first.is(text));
        self.tokens = &self.tokens[usize::from(found)..];
        found
    }

    fn expect(&mut self, text: &str) -> Result<(), Error> {
        if self.eat(text) { Ok(()) } else { Err(Error::NotAnExpression) }
    }

    fn nested(&mut self, rule: fn(&mut Self) -> Result<Value, Error>) -> Result<Value, Error> {
        self.nesting += 1;
        let value = if self.nesting < MAX_NESTING { rule(self) } else { Err(Error::TooDeep) };
        self.nesting -= 1;
        value
    }

    fn trusted(&self, number: Number, overflowed: bool) -> Value {
        match self.rules {
            Rules::Exact(_) => Some(number),
            Rules::Cautious { has_unsigned, .. } => {
                (!overflowed && (number.bits >= 0 || !has_unsigned)).then_some(number)
            }
        }
    }

    fn conditional(&mut self) -> Result<Value, Error> {
        let test = self.binary(0)?;
        if !self.eat("?") {
            return Ok(test);
        }
        let yes = self.nested(Self::conditional)?;
        self.expect(":")?;
        let no = self.nested(Self::conditional)?;
        let is_unsigned = [yes, no].iter().flatten().any(|number| number.is_unsigned);
        let chosen = test.and_then(|test| if test.is_true() { yes } else { no });
        Ok(chosen.map(|number| Number { is_unsigned, ..number }))
    }

    fn binary(&mut self, above: u8) -> Result<Value, Error> {
        let mut left = self.unary()?;
        while let Some((operator, rest)) = self.tokens.split_first()
            && precedence(&operator.text) > above
        {
            self.tokens = rest;
            let right = self.binary(precedence(&operator.text))?;
            left = self.apply(&operator.text, left, right);
        }
        Ok(left)
    }

    fn apply(&self, operator: &str, left: Value, right: Value) -> Value {
        let either_is = |truth: bool| [left, right].iter().flatten().any(|n| n.is_true() == truth);
        match operator {
            "||" if either_is(true) => Some(Number::signed(1)),
            "&&" if either_is(false) => Some(Number::signed(0)),
            _ => {
                let (number, overflowed) = left?.apply(operator, right?)?;
                self.trusted(number, overflowed)
            }
        }
    }

    fn unary(&mut self) -> Result<Value, Error> {
        let token = self.tokens.split_off_first().ok_or(Error::NotAnExpression)?;
        let is_exact = matches!(self.rules, Rules::Exact(_));
        Ok(match &*token.text {
            "(" => {
                let value = self.nested(Self::conditional)?;
                self.expect(")")?;
                value
            }
            "+" => self.nested(Self::unary)?,
            "-" => {
                let operand = self.nested(Self::unary)?;
                self.apply("-", Some(Number::signed(0)), operand)
            }
            "~" => {
                let operand = self.nested(Self::unary)?;
                operand.and_then(|n| self.trusted(Number { bits: !n.bits, ..n }, false))
            }
            "!" => self.nested(Self::unary)?.map(|n| Number::signed(!n.is_true())),
            name if token.is_identifier() => self.name(name)?,
            text if text.starts_with('\'') && !is_exact => None,
            text => {
                let number = Number::parse(text).or_else(|| Number::parse_character(text));
                let is_plain = |number: &Number| number.bits >= 0 && !text.contains(['b', 'B']);
                let is_hex = |number: &Number| number.bits >= 0 && text.contains(['x', 'X']);
                let number = number.filter(|it| is_exact || is_plain(it) || is_hex(it));
                Some(number.ok_or(Error::NotAnExpression)?)
            }
        })
    }

    fn name(&mut self, name: &str) -> Result<Value, Error> {
        let environment = match &mut self.rules {
            Rules::Cautious { is_zero, .. } => return Ok(is_zero(name).then(|| Number::signed(0))),
            Rules::Exact(environment) => environment,
        };
        let operand = parenthesized(&mut self.tokens);
        Ok(Some(match (name, operand) {
            ("defined", _) => match operand.or_else(|| self.tokens.split_off(..1)) {
                Some([tested]) if tested.is_identifier() => {
                    Number::signed(environment.is_defined(&tested.text))
                }
                _ => return Err(Error::NotAnExpression),
            },
            (_, Some(operand)) => Number::signed(
                environment.call(name, operand).ok_or_else(|| Error::Unanswered(name.into()))?,
            ),
            (_, None) => Number::signed(name == "true"),
        }))
    }
}

fn precedence(operator: &str) -> u8 {
    match operator {
        "||" => 1,
        "&&" => 2,
        "|" => 3,
        "^" => 4,
        "&" => 5,
        "==" | "!=" => 6,
        "<" | ">" | "<=" | ">=" => 7,
        "<<" | ">>" => 8,
        "+" | "-" => 9,
        "*" | "/" | "%" => 10,
        _ => 0,
    }
}
