//! Writing a walk out as one text, with a map from its lines back to the files.

use super::file::{Directive, Kind};
use super::walk::{Part, Walk, tracker};
use crate::diagnostic::Location;
use crate::lex::quote;
use std::collections::HashSet;
use std::sync::Arc;

/// Raised whenever the same files come to mean something else to a driver. Entries carry it.
pub const REVISION: u32 = 2;

/// A program as a driver gets it: one text that needs no file.
pub struct Unit {
    /// The text.
    pub text: Vec<u8>,
    walk: Walk,
    spans: Vec<Span>,
    /// Whether the text has `#line` directives.
    is_numbered: bool,
}

/// From line `start` of the text on, lines come from `instance`, counting from `line`.
struct Span {
    start: u32,
    instance: usize,
    line: u32,
    is_ours: bool,
}

impl Unit {
    /// Renders an exact walk.
    pub fn new(walk: Walk) -> Self {
        // Without `#line`, every driver reports lines of the text, and the map gives the exact
        // chain of includes. So it is written only for source that can tell the difference.
        let is_numbered = mentions(&walk, &["__LINE__", "__FILE__", "__FILE_NAME__"])
            || walk
                .files()
                .any(|(_, file)| file.directives.iter().any(|d| matches!(d.kind, Kind::Line)));
        let has_levels = mentions(&walk, &["__INCLUDE_LEVEL__"]);
        let mut writer = Writer {
            walk: &walk,
            text: Vec::new(),
            spans: Vec::new(),
            line: 1,
            is_numbered,
            has_levels,
        };
        for (index, instance) in walk.instances.iter().enumerate() {
            if instance.parent.is_none() {
                writer.instance(index);
            }
        }
        // Some drivers take an empty text for a missing one.
        writer.text.push(b'\n');
        Self { text: writer.text, spans: writer.spans, is_numbered, walk }
    }

    /// What in these files an earlier [`REVISION`] rendered with another meaning, if anything.
    pub fn changed_since(&self, _revision: u32) -> Option<&'static str> {
        None
    }

    /// The walk that it was made from.
    pub fn walk(&self) -> &Walk {
        &self.walk
    }

    /// Where a position in a driver's log really is. `None` inside the driver's own headers.
    pub fn locate(&self, file: &str, line: u32, column: u32) -> Option<Location> {
        if self.is_numbered {
            if let Some(instance) = self.walk.files().position(|(name, _)| name == file) {
                // A column on an include's line is that of the `#error` which replaced it.
                let mut directives = self.walk.instances[instance].file.directives.iter();
                let is_include =
                    directives.any(|d| d.line == line && matches!(d.kind, Kind::Include(_)));
                return self.walk.locate(instance, line, if is_include { 0 } else { column });
            }
            // NVIDIA and Oclgrind ignore `#line`, and have these names for the text.
            if !["<kernel>", "input.cl"].contains(&file) {
                return None;
            }
        } else if file.ends_with(".h")
            || ["<built-in>", "<command line>", "<scratch space>"].contains(&file)
        {
            return None;
        }
        let span = self.spans[..self.spans.partition_point(|span| span.start <= line)].last()?;
        match span.is_ours {
            true => self.walk.locate(span.instance, span.line, 0),
            false => {
                self.walk.locate(span.instance, span.line.checked_add(line - span.start)?, column)
            }
        }
    }
}

fn mentions(walk: &Walk, words: &[&str]) -> bool {
    let mut seen = HashSet::new();
    walk.files().filter(|(_, file)| seen.insert(Arc::as_ptr(file))).any(|(_, file)| {
        let text = String::from_utf8_lossy(&file.text);
        words.iter().any(|word| text.contains(word))
    })
}

struct Writer<'a> {
    walk: &'a Walk,
    text: Vec<u8>,
    spans: Vec<Span>,
    /// The number of the line being written.
    line: u32,
    is_numbered: bool,
    has_levels: bool,
}

impl Writer<'_> {
    fn append(&mut self, bytes: &[u8], instance: usize, line: u32, is_ours: bool) {
        self.spans.push(Span { start: self.line, instance, line, is_ours });
        self.text.extend_from_slice(bytes);
        self.line += bytes.iter().filter(|&&byte| byte == b'\n').count() as u32;
        if !bytes.ends_with(b"\n") {
            self.text.push(b'\n');
            self.line += 1;
        }
    }

    /// Writes a line of ours that stands for `line` of `instance`.
    fn ours(&mut self, text: &str, instance: usize, line: u32) {
        self.append(text.as_bytes(), instance, line, true);
    }

    fn renumber(&mut self, instance: usize, line: u32) {
        if self.is_numbered {
            self.ours(
                &format!("#line {line} {}", quote(&self.walk.instances[instance].name)),
                instance,
                line,
            );
        }
    }

    fn set_level(&mut self, instance: usize) {
        if self.has_levels {
            let level = self.walk.instances[instance].level;
            self.ours(
                &format!("#undef __INCLUDE_LEVEL__\n#define __INCLUDE_LEVEL__ {level}"),
                instance,
                1,
            );
        }
    }

    fn error(&mut self, message: &str, instance: usize, line: u32) {
        self.renumber(instance, line);
        self.ours(&format!("#error {}", quote(message)), instance, line);
    }

    fn copy(&mut self, bytes: &[u8], instance: usize, line: u32) {
        if !bytes.is_empty() {
            self.renumber(instance, line);
            self.append(bytes, instance, line, false);
        }
    }

    fn instance(&mut self, index: usize) {
        let instance = &self.walk.instances[index];
        let file = &instance.file;
        if let Some((line, defect)) = file.defect {
            return self.error(defect, index, line);
        }
        if let Some(once) = &instance.once {
            self.ours(&format!("#ifndef {once}"), index, 1);
        }
        self.set_level(index);
        let (mut copied, mut line) = (0, 1);
        // A `#line` in a skipped branch has no effect, so each later arm needs a new one.
        let mut has_edits = false;
        for (number, directive) in file.directives.iter().enumerate() {
            let made_here = self.replacement(index, directive);
            let replacement = instance.edits.get(&number).or(made_here.as_ref());
            let tracking = self.tracking(directive);
            let ends_arm = matches!(directive.kind, Kind::Elif(_) | Kind::Else | Kind::Endif);
            if replacement.is_none()
                && tracking.is_none()
                && !(ends_arm && has_edits && self.is_numbered)
            {
                continue;
            }
            let kept =
                if replacement.is_some() { directive.range.start } else { directive.range.end };
            self.copy(&file.text[copied..kept], index, line);
            for part in replacement.into_iter().flatten().chain(&tracking) {
                match part {
                    Part::Directive(text) => self.ours(text, index, directive.line),
                    Part::Error(message) => self.error(message, index, directive.line),
                    Part::Paste(child) => {
                        self.instance(*child);
                        self.set_level(index);
                    }
                }
            }
            (copied, line, has_edits) = (directive.range.end, directive.next_line, true);
        }
        self.copy(&file.text[copied..], index, line);
        // A file that ends in a backslash must not swallow the line after it.
        self.ours(if instance.once.is_some() { "\n#endif" } else { "" }, index, line);
    }

    /// What replaces a directive that the walk left alone.
    fn replacement(&self, instance: usize, directive: &Directive) -> Option<Vec<Part>> {
        Some(vec![match &directive.kind {
            Kind::Include(_) => Part::Error("clkernel took this include for unreachable".into()),
            Kind::Unsupported(why) => Part::Error((*why).into()),
            Kind::Once => {
                Part::Directive(format!("#define {}", self.walk.instances[instance].once.as_ref()?))
            }
            _ => return None,
        }])
    }

    /// What follows a directive that changes a tracked macro.
    fn tracking(&self, directive: &Directive) -> Option<Part> {
        let (name, value) = match &directive.kind {
            Kind::Define(definition) => {
                let position = self
                    .walk
                    .tracked
                    .get(&definition.name)?
                    .iter()
                    .position(|known| known == definition);
                (&definition.name, Some(position.map_or(-1, |at| at as i64 + 1)))
            }
            Kind::PopMacro(name) => (name, Some(-1)),
            Kind::Undef(name) => (name, None),
            _ => return None,
        };
        let tracker = self.walk.tracked.contains_key(name).then(|| tracker(name))?;
        let define = value.map(|value| format!("\n#define {tracker} {value}")).unwrap_or_default();
        Some(Part::Directive(format!("#undef {tracker}{define}")))
    }
}
