//! Evaluating `#if` with three values: true, false, and "the device decides".

use super::macros::{Macro, Macros};
use super::substitute::substitute;
use super::tokens::{Token, spellings};

const MAX_NESTING: usize = 100;

/// The condition's truth on every device, if it has one. `level` is `__INCLUDE_LEVEL__`.
pub fn evaluate(condition: &str, macros: &Macros, level: usize) -> Option<bool> {
    let mut tokens = Vec::new();
    let mut words = spellings(condition);
    while let Some((word, space_before)) = words.next() {
        if word != "defined" {
            tokens.push(Token::new(word, space_before));
            continue;
        }
        let mut name = words.next()?.0;
        if name == "(" {
            name = words.next()?.0;
            words.next()?;
        }
        let value =
            macros.get(name).is_defined().map_or("''", |defined| if defined { "1" } else { "0" });
        tokens.push(Token::new(value, true));
    }
    let tokens = substitute(tokens, &mut |name| match name {
        "__INCLUDE_LEVEL__" => Some(Macro::object(name, &level.to_string())),
        _ => macros.get(name).certain().cloned(),
    })?;
    let is_unsigned = |token: &Token| !token.is_identifier() && token.text.contains(['u', 'U']);
    let has_unsigned = tokens.iter().any(is_unsigned);
    let mut parser = Parser { tokens: &tokens, macros, has_unsigned, nesting: 0 };
    let value = parser.conditional()?;
    value.filter(|_| parser.tokens.is_empty()).map(|n| n != 0)
}

/// `None` where the device decides.
type Value = Option<i64>;

/// Each rule gives `None` where the text is not an expression that we can read.
struct Parser<'a> {
    tokens: &'a [Token],
    macros: &'a Macros,
    has_unsigned: bool,
    nesting: usize,
}

impl Parser<'_> {
    fn eat(&mut self, text: &str) -> Option<()> {
        let (first, rest) = self.tokens.split_first()?;
        first.is(text).then(|| self.tokens = rest)
    }

    fn nested(&mut self, rule: fn(&mut Self) -> Option<Value>) -> Option<Value> {
        self.nesting += 1;
        let value = (self.nesting < MAX_NESTING).then(|| rule(self))?;
        self.nesting -= 1;
        value
    }

    /// Signed and unsigned arithmetic agree only while nothing is negative.
    fn checked(&self, value: Value) -> Value {
        value.filter(|&n| n >= 0 || !self.has_unsigned)
    }

    fn conditional(&mut self) -> Option<Value> {
        let test = self.binary(0)?;
        if self.eat("?").is_none() {
            return Some(test);
        }
        let yes = self.nested(Self::conditional)?;
        self.eat(":")?;
        let no = self.nested(Self::conditional)?;
        Some(test.and_then(|test| if test != 0 { yes } else { no }))
    }

    fn binary(&mut self, above: u8) -> Option<Value> {
        let mut left = self.unary()?;
        while let Some((operator, rest)) = self.tokens.split_first()
            && precedence(&operator.text) > above
        {
            self.tokens = rest;
            let right = self.binary(precedence(&operator.text))?;
            left = self.checked(apply(&operator.text, left, right));
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<Value> {
        let (token, rest) = self.tokens.split_first()?;
        self.tokens = rest;
        let value = match token.text.as_str() {
            "(" => {
                let value = self.nested(Self::conditional)?;
                self.eat(")")?;
                value
            }
            "+" => self.nested(Self::unary)?,
            "-" => self.nested(Self::unary)?.and_then(i64::checked_neg),
            "~" => self.nested(Self::unary)?.map(|n| !n),
            "!" => self.nested(Self::unary)?.map(|n| i64::from(n == 0)),
            name if token.is_identifier() => {
                (self.macros.get(name).is_defined() == Some(false)).then_some(0)
            }
            text if text.starts_with('\'') => None,
            text => Some(integer(text)?),
        };
        Some(self.checked(value))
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

fn apply(operator: &str, left: Value, right: Value) -> Value {
    let either_is = |truth: bool| [left, right].iter().flatten().any(|&n| (n != 0) == truth);
    match operator {
        "||" if either_is(true) => return Some(1),
        "&&" if either_is(false) => return Some(0),
        _ => {}
    }
    let (a, b) = (left?, right?);
    let shift = u32::try_from(b).ok().filter(|&bits| bits < 63);
    match operator {
        "||" => Some(0),
        "&&" => Some(1),
        "|" => Some(a | b),
        "^" => Some(a ^ b),
        "&" => Some(a & b),
        "==" => Some((a == b).into()),
        "!=" => Some((a != b).into()),
        "<" => Some((a < b).into()),
        ">" => Some((a > b).into()),
        "<=" => Some((a <= b).into()),
        ">=" => Some((a >= b).into()),
        "<<" => a.checked_mul(1 << shift?),
        ">>" => Some(a >> shift?),
        "+" => a.checked_add(b),
        "-" => a.checked_sub(b),
        "*" => a.checked_mul(b),
        "/" => a.checked_div(b),
        _ => a.checked_rem(b),
    }
}

fn integer(text: &str) -> Option<i64> {
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']).to_ascii_lowercase();
    match digits.strip_prefix("0x") {
        Some(hex) => i64::from_str_radix(hex, 16).ok(),
        None if digits.starts_with('0') => i64::from_str_radix(&digits, 8).ok(),
        None => digits.parse().ok(),
    }
}
