//! A position in a program's tokens.

use super::limits::MAX_NESTING;
use crate::bindings::model::Untyped;
use clkernel_core::lex::Token;
use std::rc::Rc;

pub const TOO_DEEP: Untyped = Untyped::Unsupported("a declaration that nests more than 64 deep");

pub struct Cursor<'a> {
    pub tokens: &'a [Token],
    pub at: usize,
    /// Where the declaration that is being read ends. Nothing past it is seen.
    pub end: usize,
    pub nesting: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(tokens: &'a [Token]) -> Self {
        Self { tokens, at: 0, end: tokens.len(), nesting: 0 }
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

    pub fn expect(&mut self, text: &str) -> Result<(), Untyped> {
        if self.eat(text) { Ok(()) } else { Err(self.unreadable()) }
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

    /// Goes one level deeper. The caller lowers `nesting` again.
    pub fn descend(&mut self) -> Result<(), Untyped> {
        if self.nesting == MAX_NESTING {
            return Err(TOO_DEEP);
        }
        self.nesting += 1;
        Ok(())
    }

    pub fn unreadable(&self) -> Untyped {
        let token = self.tokens.get(self.at).or(self.tokens.last());
        Untyped::Unreadable(token.map_or_else(|| ";".into(), |token| token.text.clone()))
    }
}
