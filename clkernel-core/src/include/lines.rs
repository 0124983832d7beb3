//! Logical lines, as a C preprocessor sees them: splices joined, comments blanked.

/// Where a logical line lies in the text.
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
}

/// Reads logical lines from text whose lines end in `\n`.
pub struct Lines<'a> {
    text: &'a [u8],
    at: usize,
    number: u32,
    keep_code: bool,
    /// The last line from its first token on; filled for directives, and for code on request.
    pub content: Vec<u8>,
    /// The line of a `/*` that was never closed.
    pub open_comment: Option<u32>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a [u8], keep_code: bool) -> Self {
        Self { text, at: 0, number: 1, keep_code, content: Vec::new(), open_comment: None }
    }

    /// The next byte that is not part of a line splice.
    #[inline(always)] // build scripts are not optimised, and this runs for every byte
    fn peek(&mut self) -> Option<u8> {
        while self.at < self.text.len() {
            let byte = self.text[self.at];
            if byte != b'\\' || !self.skip_splice() {
                return Some(byte);
            }
        }
        None
    }

    fn skip_splice(&mut self) -> bool {
        let mut end = self.at + 1;
        // Compilers forgive blanks between the backslash and the newline.
        while matches!(self.text.get(end), Some(b' ' | b'\t')) {
            end += 1;
        }
        let is_splice = self.text.get(end) == Some(&b'\n');
        if is_splice {
            self.at = end + 1;
            self.number += 1;
        }
        is_splice
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    /// After a `/`: skips the comment that it opens, if it opens one.
    fn skip_comment(&mut self) -> bool {
        let opened = self.number;
        if self.eat(b'/') {
            while self.peek().is_some_and(|byte| byte != b'\n') {
                self.at += 1;
            }
            return true;
        }
        if !self.eat(b'*') {
            return false;
        }
        while let Some(byte) = self.peek() {
            self.at += 1;
            if byte == b'\n' {
                self.number += 1;
            } else if byte == b'*' && self.eat(b'/') {
                return true;
            }
        }
        self.open_comment = Some(opened);
        true
    }

    /// After a quote: passes the literal. One that is not closed ends with its line.
    fn pass_literal(&mut self, quote: u8, keep: bool) {
        let mut escaped = false;
        while let Some(byte) = self.peek().filter(|&byte| byte != b'\n') {
            self.at += 1;
            if keep {
                self.content.push(byte);
            }
            if byte == quote && !escaped {
                return;
            }
            escaped = byte == b'\\' && !escaped;
        }
    }

    pub fn next_line(&mut self) -> Option<Line> {
        self.peek()?;
        self.content.clear();
        let (mut start, mut number, mut is_directive) = (None, self.number, false);
        let (mut started, mut keep) = (false, false);
        while let Some(mut byte) = self.peek() {
            let (position, line) = (self.at, self.number);
            self.at += 1;
            if byte == b'\n' {
                self.number += 1;
                break;
            }
            if byte == b'/' && self.skip_comment() {
                byte = b' ';
            }
            if !started && !matches!(byte, b' ' | b'\t' | 0x0b | 0x0c) {
                if byte == b'%' && self.eat(b':') {
                    byte = b'#';
                }
                (started, start, number, is_directive) = (true, Some(position), line, byte == b'#');
                keep = is_directive || self.keep_code;
            }
            if keep {
                self.content.push(byte);
            }
            if byte == b'"' || byte == b'\'' {
                self.pass_literal(byte, keep);
            }
        }
        Some(Line { start, end: self.at, number, next_number: self.number, is_directive })
    }
}

/// Whether `value` can end a `#define` line without reaching into the next.
pub fn stays_on_its_line(value: &str) -> bool {
    let text = format!("#{value}\n");
    let mut lines = Lines::new(text.as_bytes(), false);
    lines.next_line();
    let end = value.trim_end();
    // `??/` is the trigraph of a backslash.
    let splices = end.ends_with('\\') || end.ends_with("??/");
    !value.contains(['\n', '\r', '\0']) && !splices && lines.open_comment.is_none()
}
