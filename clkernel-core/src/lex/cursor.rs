//! A position in a list of tokens.

use super::{Error, Token};
use std::rc::Rc;

pub struct Cursor<'a> {
    pub tokens: &'a [Token],
    pub at: usize,
    /// Where the declaration that is being read ends. Nothing past it is seen.
    pub end: usize,
    /// How many more levels a rule may descend.
    pub levels_left: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(tokens: &'a [Token], levels_left: usize) -> Self {
        Self { tokens, at: 0, end: tokens.len(), levels_left }
    }

    /// The token this far ahead, or the empty text.
    pub fn ahead(&self, distance: usize) -> &'a str {
        self.tokens[..self.end].get(self.at + distance).map_or("", |token| &token.text)
    }

    pub fn peek(&self) -> &'a str {
        self.ahead(0)
    }

    pub fn advance(&mut self) {
        self.at += usize::from(self.at < self.end);
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek() == text;
        self.at += usize::from(found);
        found
    }

    pub fn expect(&mut self, text: &str) -> Result<(), Error> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected()) }
    }

    /// Takes a name, if one comes next.
    pub fn name(&mut self) -> Option<Rc<str>> {
        let token = self.tokens[..self.end].get(self.at).filter(|token| token.is_identifier())?;
        self.at += 1;
        Some(token.text.clone())
    }

    /// Passes one token, or a whole bracketed group.
    pub fn skip(&mut self) {
        let mut depth = 0usize;
        loop {
            match self.peek() {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth = depth.saturating_sub(1),
                _ => {}
            }
            self.advance();
            if depth == 0 || self.at == self.end {
                return;
            }
        }
    }

    /// Passes everything before the first of `stops` that is outside brackets.
    pub fn skip_to(&mut self, stops: &[&str]) {
        while self.at < self.end && !stops.contains(&self.peek()) {
            self.skip();
        }
    }

    /// Goes one level deeper. The caller raises `levels_left` again.
    pub fn descend(&mut self) -> Result<(), Error> {
        self.levels_left = self.levels_left.checked_sub(1).ok_or(Error::TooDeep)?;
        Ok(())
    }

    pub fn unexpected(&self) -> Error {
        let token = self.tokens.get(self.at).or(self.tokens.last());
        Error::Unexpected(token.map_or(";", |token| &token.text).to_owned())
    }
}
