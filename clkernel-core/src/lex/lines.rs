//! Logical lines: splices joined, and comments blanked.
//!
//! A line's content is the same in every dialect. Trigraphs and `%:` are replaced, Unicode spaces
//! become plain ones, raw strings become ordinary ones, and digit separators are dropped.

use super::directive::Directive;
use super::tokens::{Token, quote, tokenize};
use std::borrow::Cow;
use std::ops::Range;

/// Where a logical line lies in the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    /// Its first byte that is not white space or comment; `None` if it has none.
    pub start: Option<usize>,
    /// Past its newline.
    pub end: usize,
    /// The number of the physical line that `start` is on.
    pub number: u32,
    /// The number of the physical line after it.
    pub next_number: u32,
    /// Whether it begins with `#`.
    pub is_directive: bool,
    /// Whether a Unicode space comes before `start`. In a branch that it skips, clang then sees
    /// no directive.
    pub follows_odd_space: bool,
}

/// Where a comment lies in the text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comment {
    /// Its bytes, with `//`, or with `/*` and `*/`.
    pub range: Range<usize>,
    /// The number of the physical line that it begins on.
    pub number: u32,
}

/// Reads logical lines from text whose lines end in `\n`.
pub struct Lines<'a> {
    text: &'a [u8],
    dialect: Dialect,
    at: usize,
    /// The length in the text of the character that `peek` gave.
    width: usize,
    number: u32,
    is_simple: bool,
    saw_odd_space: bool,
    keeps_code: bool,
    /// Whether the line being read goes into `content`.
    keeps: bool,
    content: Vec<u8>,
    /// From each of these offsets in `content` on, it runs in step with the text at that offset.
    anchors: Vec<(usize, usize)>,
    comments: Vec<Comment>,
    open_comment: Option<u32>,
    open_raw_string: Option<u32>,
}

impl<'a> Lines<'a> {
    /// A reader that keeps the content of directives only, which is much faster.
    pub fn new(text: &'a [u8], dialect: Dialect) -> Self {
        Self {
            text,
            dialect,
            at: 0,
            width: 1,
            number: 1,
            is_simple: false,
            saw_odd_space: false,
            keeps_code: false,
            keeps: false,
            content: Vec::new(),
            anchors: Vec::new(),
            comments: Vec::new(),
            open_comment: None,
            open_raw_string: None,
        }
    }

    /// A reader that knows only splices, comments and quotes.
    pub fn simple(text: &'a [u8]) -> Self {
        Self { is_simple: true, ..Self::new(text, Dialect::C) }
    }

    /// Keeps the content of every line.
    pub fn with_code(self) -> Self {
        Self { keeps_code: true, ..self }
    }

    /// The last line, from its first token on.
    pub fn content(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.content)
    }

    /// The last line as a directive, if it is one.
    pub fn directive(&self) -> Option<Directive> {
        let rest = self.content.strip_prefix(b"#").filter(|rest| !rest.starts_with(b"#"))?;
        Some(Directive::parse(&String::from_utf8_lossy(rest)))
    }

    /// The last line's tokens, each placed at its offset in the text.
    pub fn tokens(&self) -> Vec<Token> {
        // One byte for each byte that is not UTF-8 keeps the offsets right.
        let mut content = String::with_capacity(self.content.len());
        for chunk in self.content.utf8_chunks() {
            content.push_str(chunk.valid());
            content.extend(chunk.invalid().iter().map(|_| '?'));
        }
        let mut tokens = tokenize(&content);
        for token in &mut tokens {
            token.space_before |= token.place == 0;
            let after = self.anchors.partition_point(|&(offset, _)| offset <= token.place);
            if let Some(&(offset, in_text)) = self.anchors[..after].last() {
                token.place = in_text + (token.place - offset);
            }
        }
        tokens
    }

    /// The comments in the last line.
    pub fn comments(&self) -> &[Comment] {
        &self.comments
    }

    /// The line of a `/*` that was never closed, once the text has been read.
    pub fn open_comment(&self) -> Option<u32> {
        self.open_comment
    }

    /// The line of a raw string that was never closed, once the text has been read.
    pub fn open_raw_string(&self) -> Option<u32> {
        self.open_raw_string
    }

    /// Reads the next line.
    pub fn next_line(&mut self) -> Option<Line> {
        self.peek()?;
        self.content.clear();
        self.anchors.clear();
        self.comments.clear();
        (self.keeps, self.saw_odd_space) = (false, false);
        self.skip_blanks();
        let follows_odd_space = self.saw_odd_space;
        let start = self.peek().filter(|&byte| byte != b'\n').map(|_| self.at);
        let (number, is_directive) = (self.number, self.eat_hash());
        self.keeps = is_directive || self.keeps_code;
        if is_directive {
            self.keep(b'#', start.unwrap_or_default());
            self.directive_head();
        }
        self.rest_of_line(is_directive);
        Some(Line {
            start,
            end: self.at,
            number,
            next_number: self.number,
            is_directive,
            follows_odd_space,
        })
    }

    /// The next character that is not part of a line splice.
    #[inline(always)] // build scripts are not optimised, and this runs for most bytes
    fn peek(&mut self) -> Option<u8> {
        if self.at < self.text.len() && !matches!(self.text[self.at], b'?' | b'\\') {
            self.width = 1;
            return Some(self.text[self.at]);
        }
        self.peek_past_splices()
    }

    #[inline(never)]
    fn peek_past_splices(&mut self) -> Option<u8> {
        while self.at < self.text.len() {
            let mut byte = self.text[self.at];
            self.width = 1;
            if byte == b'?'
                && !self.is_simple
                && let Some(meant) = self.trigraph()
            {
                (byte, self.width) = (meant, 3);
            }
            if byte != b'\\' || !self.skip_splice() {
                return Some(byte);
            }
        }
        None
    }

    fn trigraph(&self) -> Option<u8> {
        let (Dialect::C, [b'?', b'?', last, ..]) = (self.dialect, &self.text[self.at..]) else {
            return None;
        };
        b"=/'()!<>-".iter().position(|byte| byte == last).map(|at| b"#\\^[]|{}~"[at])
    }

    fn skip_splice(&mut self) -> bool {
        let mut end = self.at + self.width;
        // Compilers forgive blanks between the backslash and the newline.
        while matches!(self.text.get(end), Some(b' ' | b'\t' | 0x0b | 0x0c)) {
            end += 1;
        }
        let is_splice = self.text.get(end) == Some(&b'\n');
        if is_splice {
            self.at = end + 1;
            self.number += 1;
        }
        is_splice
    }

    #[inline(never)]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        if found {
            self.at += self.width;
        }
        found
    }

    /// Passes both characters, or neither.
    fn eat_pair(&mut self, first: u8, second: u8) -> bool {
        let before = (self.at, self.number);
        let found = self.eat(first) && self.eat(second);
        if !found {
            (self.at, self.number) = before;
        }
        found
    }

    /// Passes a `#` that is not half of a `##`.
    fn eat_hash(&mut self) -> bool {
        let before = (self.at, self.number);
        let found = self.eat(b'#') && !self.eat(b'#') || {
            (self.at, self.number) = before;
            self.eat_pair(b'%', b':') && !self.eat_pair(b'%', b':')
        };
        if !found {
            (self.at, self.number) = before;
        }
        found
    }

    #[inline(never)]
    fn keep(&mut self, byte: u8, position: usize) {
        if self.keeps {
            let offset = self.content.len();
            if !matches!(self.anchors[..], [.., (from, to)] if to + (offset - from) == position) {
                self.anchors.push((offset, position));
            }
            self.content.push(byte);
        }
    }

    /// Passes the character that `peek` gave.
    fn take(&mut self, byte: u8) {
        self.keep(byte, self.at);
        self.at += self.width;
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) {
        while let Some(byte) = self.peek().filter(|&byte| wanted(byte)) {
            self.take(byte);
        }
    }

    /// Passes white space and comments.
    fn skip_blanks(&mut self) {
        while let Some(byte) = self.peek() {
            let position = self.at;
            match byte {
                b' ' | b'\t' | 0x0b | 0x0c => self.at += 1,
                b'/' if self.skip_comment() => {}
                b'\\' | 0x80.. if self.skip_unicode_space() => {}
                _ => return,
            }
            self.keep(b' ', position);
        }
    }

    /// Passes what clang takes for a space, written in UTF-8 or as `\u00a0`.
    fn skip_unicode_space(&mut self) -> bool {
        let rest = &self.text[self.at..];
        let named = |digits: usize| {
            let hex = str::from_utf8(rest.get(2..2 + digits)?).ok()?;
            Some((char::from_u32(u32::from_str_radix(hex, 16).ok()?)?, 2 + digits))
        };
        let found = match rest {
            [b'\\', b'u', ..] => named(4),
            [b'\\', b'U', ..] => named(8),
            _ => rest[..rest.len().min(3)]
                .utf8_chunks()
                .next()
                .and_then(|chunk| chunk.valid().chars().next())
                .map(|c| (c, c.len_utf8())),
        };
        let space = found.filter(|&(c, _)| !c.is_ascii() && c.is_whitespace() || c == '\u{180e}');
        let Some((_, len)) = space.filter(|_| !self.is_simple) else { return false };
        (self.at, self.saw_odd_space) = (self.at + len, true);
        true
    }

    /// At a `/`: passes the comment that it opens, if it opens one.
    fn skip_comment(&mut self) -> bool {
        let (start, number) = (self.at, self.number);
        if self.eat_pair(b'/', b'/') {
            while self.next_in_comment().is_some_and(|byte| byte != b'\n') {
                self.at += self.width;
            }
        } else if self.eat_pair(b'/', b'*') {
            loop {
                let Some(byte) = self.next_in_comment() else {
                    self.open_comment = Some(number);
                    break;
                };
                self.at += self.width;
                self.number += u32::from(byte == b'\n');
                if byte == b'*' && self.eat(b'/') {
                    break;
                }
            }
        } else {
            return false;
        }
        self.comments.push(Comment { range: start..self.at, number });
        true
    }

    /// The next character that may end a comment.
    fn next_in_comment(&mut self) -> Option<u8> {
        while self.at < self.text.len()
            && !matches!(self.text[self.at], b'\n' | b'*' | b'\\' | b'?')
        {
            self.at += 1;
        }
        self.peek()
    }

    /// After the `#`: passes the directive's name, and an operand in which `/*` opens no comment.
    fn directive_head(&mut self) {
        match &self.next_word()[..] {
            _ if self.is_simple => {}
            b"include" | b"include_next" | b"import" | b"embed" => self.angled_name(),
            b"error" | b"warning" => self.take_while(|byte| byte != b'\n'),
            b"pragma" if self.next_word() == b"mark" => self.take_while(|byte| byte != b'\n'),
            _ => {}
        }
    }

    fn next_word(&mut self) -> Vec<u8> {
        self.skip_blanks();
        let start = self.content.len();
        self.take_while(is_word);
        self.content[start..].to_vec()
    }

    /// Passes `<name>`, if that comes next.
    fn angled_name(&mut self) {
        self.skip_blanks();
        if self.peek() != Some(b'<') || self.is_simple {
            return;
        }
        let before = (self.at, self.number, self.content.len(), self.anchors.len());
        // A second `<` ends the search, so that a line of them is not read again for each.
        self.take(b'<');
        self.take_while(|byte| !matches!(byte, b'<' | b'>' | b'\n'));
        if self.peek() != Some(b'>') {
            (self.at, self.number) = (before.0, before.1);
            self.content.truncate(before.2);
            self.anchors.truncate(before.3);
        }
    }

    fn rest_of_line(&mut self, is_directive: bool) {
        loop {
            if !self.keeps && self.dialect == Dialect::C {
                while self.at < self.text.len()
                    && !matches!(self.text[self.at], b'\n' | b'/' | b'"' | b'\'' | b'\\' | b'?')
                {
                    self.at += 1;
                }
            }
            let Some(byte) = self.peek() else { return };
            let position = self.at;
            match byte {
                b'\n' => {
                    self.at += 1;
                    self.number += 1;
                    return;
                }
                b'"' | b'\'' => self.literal(byte),
                b'0'..=b'9' if self.dialect == Dialect::Cpp => self.cpp_number(),
                b'/' if self.skip_comment() => self.keep(b' ', position),
                b'\\' | 0x80.. if self.skip_unicode_space() => self.keep(b' ', position),
                b'%' if self.eat_pair(b'%', b':') => self.keep(b'#', position),
                b'/' | b'%' => {
                    self.keep(byte, position);
                    self.at += 1;
                }
                _ if is_word(byte) => self.word(is_directive),
                _ => self.take(byte),
            }
        }
    }

    fn word(&mut self, is_directive: bool) {
        let (start, kept) = (self.at, self.content.len());
        self.take_while(is_word);
        if self.dialect == Dialect::Cpp
            && self.peek() == Some(b'"')
            && matches!(&self.text[start..self.at], b"R" | b"u8R" | b"uR" | b"UR" | b"LR")
        {
            self.raw_string(start, kept);
        } else if is_directive && self.content[kept..].starts_with(b"__has_include") {
            self.skip_blanks();
            if self.peek() == Some(b'(') {
                self.take(b'(');
                self.angled_name();
            }
        }
    }

    fn cpp_number(&mut self) {
        loop {
            self.take_while(|byte| is_word(byte) || byte == b'.');
            match self.text[self.at..] {
                [b'\'', next, ..] if is_word(next) => self.at += 1,
                _ => return,
            }
        }
    }

    /// At a quote: passes the literal. One that is not closed ends with its line.
    fn literal(&mut self, quote: u8) {
        self.take(quote);
        let mut escaped = false;
        while let Some(byte) = self.peek().filter(|&byte| byte != b'\n') {
            self.take(byte);
            if byte == quote && !escaped {
                return;
            }
            escaped = byte == b'\\' && !escaped;
        }
    }

    /// At the quote after a raw string's prefix, which is at `start` and in `content` at `kept`.
    fn raw_string(&mut self, start: usize, kept: usize) {
        const MAX_DELIMITER: usize = 16;
        let rest = &self.text[self.at + 1..];
        let ends_delimiter = |byte: &u8| !byte.is_ascii_graphic() || b"()\\".contains(byte);
        let opening = rest.iter().take(MAX_DELIMITER + 1).position(ends_delimiter);
        let Some(opening) = opening.filter(|&at| rest[at] == b'(') else { return };
        let (closing, body) = ([b")", &rest[..opening], b"\""].concat(), &rest[opening + 1..]);
        let length = body.windows(closing.len()).position(|window| window == closing);
        if length.is_none() {
            self.open_raw_string = Some(self.number);
        }
        let body = &body[..length.unwrap_or(body.len())];
        self.number += body.iter().filter(|&&byte| byte == b'\n').count() as u32;
        self.at = self.text.len().min(self.at + opening + 2 + body.len() + closing.len());
        if self.keeps {
            self.content.truncate(kept);
            self.anchors.truncate(self.anchors.partition_point(|&(offset, _)| offset < kept));
            self.anchors.push((kept, start));
            self.content.extend(quote(&String::from_utf8_lossy(body)).bytes());
        }
    }
}

fn is_word(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$')
}

/// Whether `value` can end a `#define` line without reaching into the next, in either dialect.
pub fn stays_on_its_line(value: &str) -> bool {
    let text = format!("#define X {value}\n\n");
    let stays = |dialect| {
        let line = Lines::new(text.as_bytes(), dialect).next_line();
        line.is_some_and(|line| line.end == text.len() - 1)
    };
    !value.contains(['\n', '\r', '\0']) && stays(Dialect::C) && stays(Dialect::Cpp)
}

/// Which rules split a text into tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Dialect {
    /// OpenCL C, which has trigraphs.
    #[default]
    C,
    /// C++ for OpenCL, which has raw strings and digit separators.
    Cpp,
}
