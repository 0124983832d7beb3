//! A program's text, with the way back from its lines to the files.

use super::numbering::Mark;
use super::render::{Span, render};
use super::revision;
use super::scan::Kind;
use super::tree::Walk;
use crate::diagnostic::{Diagnostic, Location, Severity};
use crate::lex::quote;
use crate::model::entry::Notes;

/// A program as a driver gets it: one text that needs no file.
pub struct Unit {
    /// The text.
    pub text: Vec<u8>,
    walk: Walk,
    spans: Vec<Span>,
    /// What the text's `#line` directives call each instance.
    names: Vec<String>,
}

impl Unit {
    /// Renders an exact walk.
    pub fn new(walk: Walk) -> Self {
        let rendered = render(&walk);
        Self { text: rendered.text, spans: rendered.spans, names: rendered.names, walk }
    }

    /// What in these files an earlier [`REVISION`](super::REVISION) rendered with another meaning,
    /// if anything.
    pub fn changed_since(&self, revision: u32) -> Option<&'static str> {
        revision::changed_since(&self.walk, revision)
    }

    /// Notes what a compile that gave these messages has made of the text.
    pub fn annotate(&self, notes: &mut Notes, messages: &[Diagnostic]) {
        const MAX_WARNINGS: usize = 20;
        let warnings = messages.iter().filter(|it| it.severity == Severity::Warning);
        notes.warnings = warnings.take(MAX_WARNINGS).map(ToString::to_string).collect();
        let was_seen = |name| {
            messages.iter().any(|it| it.message.starts_with(&format!("'{name}' macro redefined")))
        };
        let redefined = self.walk.notes.redefined.iter();
        let redefined = redefined.filter(|(name, (_, is_certain))| *is_certain || was_seen(*name));
        notes.redefined =
            redefined.map(|(name, (value, _))| (name.clone(), value.clone())).collect();
    }

    /// The walk that it was made from.
    pub fn walk(&self) -> &Walk {
        &self.walk
    }

    /// Where a position in a driver's log really is. `None` inside the driver's own headers, and
    /// where the source's own `#line` names another file.
    pub fn locate(&self, file: &str, line: u32, column: u32) -> Option<Location> {
        if let Some(instance) = self.names.iter().position(|name| name == file) {
            let line = self.physical_line(instance, line);
            // A column on an include's line is that of the `#error` which replaced it.
            let mut directives = self.walk.scan(instance).directives.iter();
            let is_replaced = directives.any(|it| it.line == line && it.kind.looks_up());
            return self.walk.locate(instance, line, if is_replaced { 0 } else { column });
        }
        if file.ends_with(".h")
            || ["<built-in>", "<command line>", "<scratch space>"].contains(&file)
            || self.is_named_by_the_source(file)
        {
            return None;
        }
        // NVIDIA and Oclgrind ignore `#line`, and count the lines of the text.
        let span = self.spans[..self.spans.partition_point(|span| span.start <= line)].last()?;
        match span.is_ours {
            true => self.walk.locate(span.instance, span.line, 0),
            false => {
                self.walk.locate(span.instance, span.line.checked_add(line - span.start)?, column)
            }
        }
    }

    /// Each plain `#line` of an instance, with the physical line after it.
    fn marks(&self, instance: usize) -> impl Iterator<Item = (u32, Mark)> {
        self.walk.scan(instance).directives.iter().filter_map(|directive| match &directive.kind {
            Kind::Line(operands) => Some((directive.next_line, Mark::parse_plain(operands)?)),
            _ => None,
        })
    }

    fn is_named_by_the_source(&self, file: &str) -> bool {
        let file = Some(quote(file));
        (0..self.names.len()).any(|instance| self.marks(instance).any(|(_, it)| it.file == file))
    }

    /// The line that the file's own `#line` directives call `line`.
    fn physical_line(&self, instance: usize, line: u32) -> u32 {
        let marks: Vec<(u32, Mark)> = self.marks(instance).collect();
        let ends = marks.iter().skip(1).map(|(start, _)| *start).chain([u32::MAX]);
        let within = |((start, mark), end): (&(u32, Mark), u32)| {
            let physical = start.checked_add(line.checked_sub(mark.number?)?)?;
            (physical < end && self.walk.locate(instance, physical, 0).is_some())
                .then_some(physical)
        };
        marks.iter().zip(ends).find_map(within).unwrap_or(line)
    }
}
