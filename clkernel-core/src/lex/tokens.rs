//! Preprocessing tokens, taken from a logical line.

use std::rc::Rc;

/// A word, number, literal or punctuator.
#[derive(Clone, Debug)]
pub struct Token {
    /// Its spelling.
    pub text: Rc<str>,
    /// Whether white space or a comment comes before it.
    pub space_before: bool,
    /// Where it is from. [`Lines::tokens`](super::Lines::tokens) gives its offset in the text, and
    /// the caller may change that. A token from a macro's body has the place of the macro's use.
    pub place: usize,
    /// Whether it named a macro while that macro was being replaced, and so stays as it is.
    pub(super) is_final: bool,
}

impl Token {
    /// A token at place 0.
    pub fn new(text: &str, space_before: bool) -> Self {
        Self { text: text.into(), space_before, place: 0, is_final: false }
    }

    /// Whether it is spelled `text`.
    pub fn is(&self, text: &str) -> bool {
        *self.text == *text
    }

    /// Whether it is a name or a keyword.
    pub fn is_identifier(&self) -> bool {
        self.text.starts_with(|c: char| is_word(c) && !c.is_ascii_digit()) && !self.is_literal()
    }

    /// Whether it is a string or a character constant.
    pub fn is_literal(&self) -> bool {
        self.text.ends_with(['"', '\''])
    }
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$' || !c.is_ascii() && !c.is_whitespace()
}

/// Splits `text` after its leading word, which may be empty.
pub fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    text.split_at(text.find(|c| !is_word(c)).unwrap_or(text.len()))
}

/// The tokens of a logical line, each with whether white space comes before it.
pub fn spellings(mut text: &str) -> impl Iterator<Item = (&str, bool)> {
    std::iter::from_fn(move || {
        let trimmed = text.trim_start();
        let space_before = trimmed.len() < text.len();
        let (token, rest) = trimmed.split_at(token_len(trimmed)?);
        text = rest;
        Some((token, space_before))
    })
}

/// The tokens of a logical line, each placed at its offset in `text`.
pub fn tokenize(text: &str) -> Vec<Token> {
    let token = |(token, space): (&str, bool)| Token {
        place: token.as_ptr().addr() - text.as_ptr().addr(),
        ..Token::new(token, space)
    };
    spellings(text).map(token).collect()
}

fn token_len(text: &str) -> Option<usize> {
    let first = text.chars().next()?;
    let rest = &text[first.len_utf8()..];
    let mut previous = first;
    let end = if first == '"' || first == '\'' {
        let mut escaped = false;
        let closes = |c: char| {
            let closes = c == first && !escaped;
            escaped = c == '\\' && !escaped;
            closes
        };
        rest.find(closes).map(|at| at + 1)
    } else if first.is_ascii_digit()
        || first == '.' && rest.starts_with(|c: char| c.is_ascii_digit())
    {
        rest.find(|c: char| {
            let is_sign = matches!(c, '+' | '-') && matches!(previous, 'e' | 'E' | 'p' | 'P');
            previous = c;
            !(is_word(c) || c == '.' || is_sign)
        })
    } else if first == 'L' && rest.starts_with(['"', '\'']) {
        token_len(rest)
    } else if is_word(first) {
        rest.find(|c| !is_word(c))
    } else {
        return Some(punctuator_len(text.as_bytes()));
    };
    Some(first.len_utf8() + end.unwrap_or(rest.len()))
}

fn punctuator_len(text: &[u8]) -> usize {
    match *text {
        [b'.', b'.', b'.', ..] | [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => 3,
        [a @ (b'#' | b'<' | b'>' | b'&' | b'|' | b'+' | b'-'), b, ..] if a == b => 2,
        [b'-', b'>', ..] => 2,
        [a, b'=', ..] if b"<>=!+-*/%&|^".contains(&a) => 2,
        _ => 1,
    }
}

/// The tokens as text, with one space wherever there was any.
pub fn spell(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.space_before && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(&token.text);
    }
    text
}

/// `text` as a C string literal on one line, in either dialect.
pub fn quote(text: &str) -> String {
    let mut literal = String::from('"');
    for c in text.chars() {
        // Two question marks in a row could begin a trigraph.
        if matches!(c, '\\' | '"') || c == '?' && literal.ends_with('?') {
            literal.push('\\');
        }
        literal.push(if c.is_control() { ' ' } else { c });
    }
    literal + "\""
}

/// What stands between a string literal's quotes, with `\"`, `\\` and `\?` undone.
pub fn unquote(literal: &str) -> Option<String> {
    let inner = literal.trim_start_matches('L').strip_prefix('"')?.strip_suffix('"')?;
    let (mut chars, mut text) = (inner.chars().peekable(), String::new());
    while let Some(c) = chars.next() {
        text.push(chars.next_if(|next| c == '\\' && "\"\\?".contains(*next)).unwrap_or(c));
    }
    Some(text)
}
