//! A program's text, with the way back from its lines to the files.

use super::numbering::Mark;
use crate::diagnostic::{Diagnostic, Location, Place, Severity};
use crate::lex::quote;
use crate::lists::List;
use crate::model::Notes;
use std::sync::Arc;

/// How a program's files make its text.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// Each pasted copy of a file, after the one that includes it.
    pub copies: Vec<FileCopy>,
    pub pieces: Vec<Piece>,
    /// Each define that the source gives another value: that value, and whether every device does.
    pub redefined: Vec<(String, (String, bool))>,
    /// The names that the text asks about, to make sure that they are plain words in a header's path.
    pub path_words: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct FileCopy {
    pub name: String,
    /// What the text's `#line` directives call it.
    pub spelling: String,
    /// The copy and line that include it.
    pub parent: Option<(usize, u32)>,
    /// The lines that look a header up.
    pub lookups: Vec<u32>,
    /// Each plain `#line` of its own, behind the physical line after it.
    pub marks: Vec<(u32, Mark)>,
}

/// Whole lines of the text, which stand for this line of a copy and those after it.
#[derive(Clone, Debug)]
pub struct Piece {
    pub copy: usize,
    pub line: u32,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    Ours(String),
    /// The file's bytes between these offsets.
    Copied(usize, usize),
}

crate::wire_struct! {
    Layout { copies, pieces, redefined, path_words }
    FileCopy { name, spelling, parent, lookups, marks }
    Piece { copy, line, content }
    Mark { number, file }
}
crate::wire_enum!(Content { 0 => Ours(text), 1 => Copied(start, end) });

/// A program as a driver gets it: one text that needs no file.
#[derive(Default)]
pub struct Unit {
    pub text: Vec<u8>,
    pub layout: Layout,
    /// Each copy's text.
    files: Vec<Arc<[u8]>>,
    /// The line of the text that each piece starts on.
    starts: Vec<u32>,
}

impl Unit {
    /// `files` has each copy's text. `None` if the layout is not theirs.
    pub fn new(layout: Layout, files: Vec<Arc<[u8]>>) -> Option<Self> {
        let mut copies = layout.copies.iter().enumerate();
        copies
            .all(|(index, copy)| copy.parent.is_none_or(|(parent, _)| parent < index))
            .then_some(())?;
        let (mut text, mut starts, mut line) = (Vec::new(), Vec::new(), 1u32);
        for Piece { copy, content, .. } in &layout.pieces {
            let bytes = match content {
                Content::Ours(ours) => ours.as_bytes(),
                Content::Copied(start, end) => files.get(*copy)?.get(*start..*end)?,
            };
            let bytes = bytes.strip_suffix(b"\n").unwrap_or(bytes);
            starts.push(line);
            line =
                line.checked_add(1 + bytes.iter().filter(|&&byte| byte == b'\n').count() as u32)?;
            text.extend_from_slice(bytes);
            text.push(b'\n');
        }
        // Some drivers take an empty text for a missing one.
        text.push(b'\n');
        Some(Self { text, layout, files, starts })
    }

    /// Notes what a compile that gave these messages has made of the text.
    pub fn annotate(&self, notes: &mut Notes, messages: &[Diagnostic]) {
        const MAX_WARNINGS: usize = 20;
        let warnings = messages.iter().filter(|it| it.severity == Severity::Warning);
        notes.warnings = warnings.take(MAX_WARNINGS).map(ToString::to_string).list();
        notes.redefined.clear();
        for (name, (value, is_certain)) in &self.layout.redefined {
            let warning = format!("'{name}' macro redefined");
            if *is_certain || messages.iter().any(|it| it.message.starts_with(&warning)) {
                notes.redefined.push((name.clone(), value.clone()));
            }
        }
    }

    /// Where a position in a driver's log really is. `None` inside the driver's own headers, and
    /// where the source's own `#line` names another file.
    pub fn locate(&self, file: &str, line: u32, column: u32) -> Option<Location> {
        let (copies, quoted) = (&self.layout.copies, Some(quote(file)));
        if let Some(copy) = copies.iter().position(|copy| copy.spelling == file) {
            let line = self.physical_line(copy, line);
            // A column on an include's line is that of the `#error` which replaced it.
            return self.at(
                copy,
                line,
                if copies[copy].lookups.contains(&line) { 0 } else { column },
            );
        }
        if file.ends_with(".h")
            || ["<built-in>", "<command line>", "<scratch space>"].contains(&file)
            || copies.iter().any(|copy| copy.marks.iter().any(|(_, mark)| mark.file == quoted))
        {
            return None;
        }
        // NVIDIA and Oclgrind ignore `#line`, and count the lines of the text.
        let index = self.starts.partition_point(|start| *start <= line).checked_sub(1)?;
        let piece = &self.layout.pieces[index];
        match piece.content {
            Content::Ours(_) => self.at(piece.copy, piece.line, 0),
            Content::Copied(..) => {
                self.at(piece.copy, piece.line.checked_add(line - self.starts[index])?, column)
            }
        }
    }

    fn at(&self, copy: usize, line: u32, column: u32) -> Option<Location> {
        let of =
            |index: usize| (&*self.layout.copies[index].name, self.layout.copies[index].parent);
        location(&of, self.files.get(copy)?, (copy, line), column)
    }

    /// The line that the file's own `#line` directives call `line`.
    fn physical_line(&self, copy: usize, line: u32) -> u32 {
        let marks = &self.layout.copies[copy].marks;
        let within = |(index, (start, mark)): (usize, &(u32, Mark))| {
            let physical = start.checked_add(line.checked_sub(mark.number?)?)?;
            let is_before_next = marks.get(index + 1).is_none_or(|(next, _)| physical < *next);
            (is_before_next && self.at(copy, physical, 0).is_some()).then_some(physical)
        };
        marks.iter().enumerate().find_map(within).unwrap_or(line)
    }
}

/// A copy's name, and the copy and line that include it.
type Lineage<'a> = (&'a str, Option<(usize, u32)>);

/// A line of a copy that has this text, with the chain of includes that led there.
pub(super) fn location<'a>(
    of: &dyn Fn(usize) -> Lineage<'a>,
    text: &[u8],
    (copy, line): (usize, u32),
    column: u32,
) -> Option<Location> {
    let text = text.split(|&byte| byte == b'\n').nth(line.checked_sub(1)? as usize)?;
    let place = |(copy, line)| Place { file: of(copy).0.to_owned(), line };
    let parents = std::iter::successors(of(copy).1, |&(parent, _)| of(parent).1);
    Some(Location::new(place((copy, line)), column, text, parents.map(place).list()))
}
