//! Preprocessing tokens.

use std::rc::Rc;

#[derive(Clone, Debug)]
pub struct Token {
    pub text: String,
    pub space_before: bool,
    /// The macros that this token came out of, which may not replace it again.
    pub hidden: Rc<Vec<String>>,
}

impl Token {
    pub fn new(text: &str, space_before: bool) -> Self {
        Self { text: text.to_owned(), space_before, hidden: Rc::default() }
    }

    pub fn is(&self, text: &str) -> bool {
        self.text == text
    }

    pub fn is_identifier(&self) -> bool {
        self.text.starts_with(|c: char| is_word(c) && !c.is_ascii_digit())
    }
}

pub fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$' || !c.is_ascii()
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

pub fn tokenize(text: &str) -> Vec<Token> {
    spellings(text).map(|(token, space)| Token::new(token, space)).collect()
}

fn token_len(text: &str) -> Option<usize> {
    const LONG: [&str; 10] = ["...", "##", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"];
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
    } else if is_word(first) {
        rest.find(|c| !is_word(c))
    } else {
        return Some(
            LONG.iter().find(|long| text.starts_with(**long)).map_or(1, |long| long.len()),
        );
    };
    Some(first.len_utf8() + end.unwrap_or(rest.len()))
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

/// `text` as a C string literal on one line.
pub fn quote(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"").replace("??", "?\\?");
    format!("\"{}\"", escaped.replace(char::is_control, " "))
}
