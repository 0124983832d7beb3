//! Compilers' messages: shown the way rustc shows its own.

use std::fmt;

/// A line longer than this is shown only around its column.
const MAX_SHOWN: usize = 160;

/// How much a message weighs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// It stops the compile.
    Error,
    /// It does not.
    Warning,
    /// It explains the message before it.
    Note,
}
impl Severity {
    /// What compilers call it.
    pub fn word(self) -> &'static str {
        ["error", "warning", "note"][self as usize]
    }
}

crate::wire_enum!(Severity { 0 => Error, 1 => Warning, 2 => Note });

/// A line of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file's name, from the crate's root.
    pub file: String,
    /// From 1.
    pub line: u32,
}
crate::wire_struct!(Place { file, line });

/// Where a message points.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// File and line.
    pub place: Place,
    /// In characters, from 1.
    pub column: u32,
    /// The part of the line that is shown before the column.
    before: String,
    /// The part that is shown from the column on.
    after: String,
    /// Whether the message is about the line as a whole.
    whole_line: bool,
    /// The includes that led here, innermost first.
    pub chain: Vec<Place>,
}
crate::wire_struct!(Location { place, column, before, after, whole_line, chain });

impl Location {
    /// `column` counts bytes from 1, as compilers do; 0 means the whole line.
    pub fn new(place: Place, column: u32, text: &[u8], chain: Vec<Place>) -> Self {
        let indent = text.iter().take_while(|byte| byte.is_ascii_whitespace()).count();
        let offset = column.checked_sub(1).map_or(indent, |offset| offset as usize);
        let (before, after) = text.split_at(offset.min(text.len()));
        let (before, after) = (String::from_utf8_lossy(before), String::from_utf8_lossy(after));
        let shown = |text: &str, from: usize| {
            let mut part = String::new();
            for c in text.chars().skip(from).take(MAX_SHOWN) {
                match c {
                    '\t' => part += "    ",
                    c => part.push(if c.is_control() { ' ' } else { c }),
                }
            }
            part
        };
        let (count, whole_line) = (before.chars().count(), column == 0);
        let (before, after) =
            (shown(&before, count.saturating_sub(MAX_SHOWN)), shown(after.trim_end(), 0));
        Self { place, column: count as u32 + 1, before, after, whole_line, chain }
    }
}

/// One message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Its weight.
    pub severity: Severity,
    /// What it says.
    pub message: String,
    /// Where it points, if that is in the program's files.
    pub location: Option<Location>,
}
crate::wire_struct!(Diagnostic { severity, message, location });

impl Diagnostic {
    /// An error that points nowhere.
    pub fn error(message: String) -> Self {
        Self { severity: Severity::Error, message, location: None }
    }

    /// The margin that lines under this message start with.
    pub fn margin(&self) -> String {
        " ".repeat(self.location.as_ref().map_or(1, |at| at.place.line.to_string().len()))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.severity.word(), self.message)?;
        let Some(at) = &self.location else { return Ok(()) };
        let (Place { file, line }, margin) = (&at.place, self.margin());
        let is_marked = |c: &char| at.whole_line || c.is_alphanumeric() || *c == '_';
        let width = at.after.chars().take_while(is_marked).count();
        let (indent, carets) = (" ".repeat(at.before.chars().count()), "^".repeat(width.max(1)));
        write!(f, "\n{margin}--> {file}:{line}:{}\n{margin} |", at.column)?;
        write!(f, "\n{line} | {}{}\n{margin} | {indent}{carets}", at.before, at.after)?;
        for (depth, Place { file, line }) in at.chain.iter().enumerate() {
            let hidden = at.chain.len().saturating_sub(16);
            if depth == 12 && hidden > 0 {
                write!(f, "\n{margin} = ({hidden} more)")?;
            } else if !(12..12 + hidden).contains(&depth) {
                write!(f, "\n{margin} = included from {file}:{line}")?;
            }
        }
        Ok(())
    }
}
