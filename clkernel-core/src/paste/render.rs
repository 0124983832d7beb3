//! Writing a walk out as one text.

use super::choices::tracker;
use super::file::Observes;
use super::numbering::{Candidates, Mark, Numbering};
use super::problem::Problem;
use super::scan::{Directive, Kind};
use super::shield::ASSERTIONS;
use super::tree::{Part, Walk};
use super::unit::{Content, FileCopy, Layout, Piece, Unit};
use super::{question, shield};
use crate::lex::quote;
use crate::lists::{joined, sort_by, sorted};
use crate::paste::tree::Instance;
use std::collections::HashMap;

/// The text of an exact walk.
pub fn render(walk: &Walk) -> Unit {
    let observes = walk.observes();
    let mut out = Layout { copies: copies(walk, observes), ..Layout::default() };
    (out.redefined, out.path_words) =
        (walk.notes.redefined.clone(), sorted(walk.notes.path_words.clone()));
    sort_by(&mut out.redefined, |a, b| a.0.cmp(&b.0));
    let mut writer = Writer { walk, observes, out };
    if observes.level {
        let undefine = "#pragma clang diagnostic push\n\
            #pragma clang diagnostic ignored \"-Wbuiltin-macro-redefined\"\n\
            #undef __INCLUDE_LEVEL__\n#pragma clang diagnostic pop";
        writer.ours(undefine, 0, 1);
    }
    let shielded = shield::shielded_words(walk);
    if !shielded.is_empty() {
        writer.ours(&shield::save(&shielded, observes.stack), 0, 1);
    }
    for (index, instance) in walk.instances.iter().enumerate() {
        if instance.name == ASSERTIONS {
            writer.ours(&shield::restore(&shielded, observes.stack), index, 1);
        }
        if instance.parent.is_none() {
            writer.instance(index);
        }
    }
    Unit::new(writer.out, walk.instances.iter().map(|it| it.file.text.clone()).collect())
        .unwrap_or_default()
}

/// A log names only a file and a line. So that it shows which include led there, each further
/// copy of a file gets another spelling of the same path, unless the source could tell.
fn copies(walk: &Walk, observes: Observes) -> Vec<FileCopy> {
    let (mut copies, mut counts) = (Vec::new(), HashMap::<String, usize>::new());
    for (index, Instance { name, parent, .. }) in walk.instances.iter().enumerate() {
        let count = counts.entry(name.clone()).or_insert(0);
        let copy = std::mem::replace(count, *count + 1);
        let bits = if observes.file { 0 } else { usize::BITS - copy.leading_zeros() };
        let dots = (0..bits).map(|bit| if copy >> bit & 1 == 1 { "./" } else { ".//" });
        let (spelling, mut lookups, mut marks) = (joined(dots, "") + name, Vec::new(), Vec::new());
        for directive in &walk.scan(index).directives {
            match &directive.kind {
                Kind::Line(operands) => {
                    marks.extend(Mark::parse_plain(operands).map(|it| (directive.next_line, it)))
                }
                kind if kind.looks_up() => lookups.push(directive.line),
                _ => {}
            }
        }
        copies.push(FileCopy { name: name.clone(), spelling, parent: *parent, lookups, marks });
    }
    copies
}

/// What replaces the directives of one instance, by their index.
fn replacements(walk: &Walk, index: usize) -> Vec<Option<Vec<Part>>> {
    let mut edits = walk.instances[index].edits.iter().peekable();
    let replacement = |(at, directive): (usize, &Directive)| match edits.next_if(|it| it.0 == at) {
        Some((_, parts)) => Some(parts.clone()),
        None => default_replacement(walk, index, directive),
    };
    walk.scan(index).directives.iter().enumerate().map(replacement).collect()
}

/// What replaces a directive that the walk left alone.
fn default_replacement(walk: &Walk, index: usize, directive: &Directive) -> Option<Vec<Part>> {
    let instance = &walk.instances[index];
    let unreachable = Part::Error(Problem::TakenForUnreachable);
    let mut parts = vec![match &directive.kind {
        Kind::Include(_) => unreachable,
        kind if kind.looks_up() => return Some(vec![Part::Arm("1".into()), unreachable]),
        Kind::OtherInclude => Part::Error(Problem::OtherInclude),
        Kind::Once => Part::Directive(
            instance.once.as_ref().map(|once| format!("#define {once}")).unwrap_or_default(),
        ),
        // The pragma is ignored in a compiler's main text, but a line marker has the same effect.
        Kind::SystemHeader if instance.parent.is_some() => Part::Directive(format!(
            "#ifndef __clkernel_system\n#define __clkernel_system {index}\n# 1 \"\" 3\n#endif"
        )),
        Kind::Respelled(text) => Part::Directive(text.clone()),
        Kind::Define(definition) if question::mentions_the_operator(&definition.body) => {
            Part::Directive(question::disarm(definition))
        }
        _ => Part::Original,
    }];
    if let Some(name) = directive.kind.writes().filter(|name| walk.tracked.has(name)) {
        let tracker = tracker(name);
        parts.push(Part::Directive(match &directive.kind {
            Kind::Define(definition) => {
                format!("#undef {tracker}\n#define {tracker} {}", walk.tracked.number(definition))
            }
            Kind::PushMacro(_) => format!("#pragma push_macro(\"{tracker}\")"),
            Kind::PopMacro(_) => format!("#pragma pop_macro(\"{tracker}\")"),
            _ => format!("#undef {tracker}"),
        }));
    }
    (!matches!(parts[..], [Part::Original])).then_some(parts)
}

struct Writer<'a> {
    walk: &'a Walk,
    observes: Observes,
    out: Layout,
}

/// An instance that is being written.
struct Cursor {
    instance: usize,
    /// How much of the file has been dealt with, and the line that the rest begins on.
    copied: usize,
    line: u32,
    /// Present if the file's own `#line` directives must be kept in force.
    numbering: Option<Numbering>,
    conditionals: Vec<Conditional>,
}

impl Cursor {
    fn note_edit(&mut self) {
        if let Some(innermost) = self.conditionals.last_mut() {
            innermost.has_edits = true;
        }
    }
}

/// A conditional whose `#endif` is still to come.
#[derive(Default)]
struct Conditional {
    /// Whether its text has more or fewer lines than the file. A `#line` in a skipped arm has no
    /// effect, so each later arm then needs its own.
    has_edits: bool,
    /// How many of its `#elif`s were written as `#else` and `#if`.
    splits: usize,
    has_else: bool,
    at_start: Candidates,
    at_ends: Candidates,
}

impl Writer<'_> {
    /// Writes lines of ours that stand for `line` of `instance`.
    fn ours(&mut self, text: &str, instance: usize, line: u32) {
        self.out.pieces.push(Piece {
            copy: instance,
            line,
            content: Content::Ours(text.to_owned()),
        });
    }

    fn physical_line(&self, instance: usize, line: u32) -> String {
        format!("#line {line} {}", quote(&self.out.copies[instance].spelling))
    }

    fn error_text(&self, problem: &Problem, instance: usize, line: u32) -> String {
        format!("{}\n#error {}", self.physical_line(instance, line), quote(&problem.to_string()))
    }

    /// Gives the next line of the text the number and name that `line` of the file has.
    fn renumber(&mut self, cursor: &Cursor, line: u32) {
        let text = match &cursor.numbering {
            None => self.physical_line(cursor.instance, line),
            Some(numbering) if self.observes.line || self.observes.file => numbering
                .resume(line, &self.error_text(&Problem::UnknownLine, cursor.instance, line)),
            Some(numbering) => numbering.resume(line, ""),
        };
        self.ours(&text, cursor.instance, line);
    }

    fn set_level(&mut self, instance: usize) {
        if self.observes.level {
            let level = self.walk.instances[instance].level;
            let text = format!("#undef __INCLUDE_LEVEL__\n#define __INCLUDE_LEVEL__ {level}");
            self.ours(&text, instance, 1);
        }
    }

    /// Copies the file up to the offset `end`, which is on `line`.
    fn copy(&mut self, cursor: &mut Cursor, end: usize, line: u32) {
        if cursor.copied < end {
            self.renumber(cursor, cursor.line);
            let content = Content::Copied(cursor.copied, end);
            self.out.pieces.push(Piece { copy: cursor.instance, line: cursor.line, content });
        }
        (cursor.copied, cursor.line) = (end, line);
    }

    fn instance(&mut self, index: usize) {
        let (instance, scan) = (&self.walk.instances[index], self.walk.scan(index));
        if let Some((line, defect)) = &scan.defect {
            return self.ours(&self.error_text(defect, index, *line), index, *line);
        }
        if let Some(once) = &instance.once {
            self.ours(&format!("#ifndef {once}"), index, 1);
        }
        self.set_level(index);
        let mut cursor =
            Cursor { instance: index, copied: 0, line: 1, numbering: None, conditionals: vec![] };
        self.directives(&mut cursor);
        let last_line = cursor.line;
        self.copy(&mut cursor, instance.file.text.len(), last_line);
        // A file that ends in a backslash must not swallow the line after it.
        let mut end = "\n".to_owned();
        if scan.directives.iter().any(|directive| matches!(directive.kind, Kind::SystemHeader)) {
            end += &format!(
                "#if defined __clkernel_system && __clkernel_system == {index}\n\
                 #undef __clkernel_system\n# 1 \"\"\n#endif\n"
            );
        }
        if instance.once.is_some() {
            end += "#endif";
        }
        self.ours(&end, index, last_line);
    }

    /// Writes the file up to its last directive that is not copied as it is.
    fn directives(&mut self, cursor: &mut Cursor) {
        let (index, scan) = (cursor.instance, self.walk.scan(cursor.instance));
        let mut edits = replacements(self.walk, index);
        // A compiler that skips text overlooks a directive after a Unicode space. Where that
        // would unpair the conditionals, each is moved to a line of its own.
        let rewrites_an_arm = edits
            .iter()
            .zip(&scan.directives)
            .any(|(edit, it)| edit.is_some() && it.kind.is_conditional());
        if !scan.skips_cleanly || rewrites_an_arm {
            for (at, directive) in scan.directives.iter().enumerate() {
                if directive.follows_odd_space && directive.kind.is_conditional() {
                    edits[at].get_or_insert(vec![Part::Original]);
                }
            }
        }
        let horizon =
            edits.iter().rposition(Option::is_some).map_or(0, |last| scan.outermost_end(last));
        if scan.has_line && horizon > 0 {
            let (numbering, text) =
                Numbering::begin(index, &quote(&self.out.copies[index].spelling));
            self.ours(&text, index, 1);
            cursor.numbering = Some(numbering);
        }
        for (at, directive) in scan.directives.iter().enumerate() {
            match (&directive.kind, edits[at].take()) {
                (kind, parts) if kind.is_conditional() => self.arm(cursor, directive, parts),
                (_, Some(parts)) => self.replace(cursor, directive, &parts, false),
                (Kind::Line(operands), None) if at < horizon => {
                    let plain = Mark::parse_plain(operands).map(|mark| [("1".to_owned(), mark)]);
                    let all = &self.walk.instances[index].marks;
                    let computed =
                        all.binary_search_by_key(&at, |it| it.0).ok().map(|it| &all[it].1[..]);
                    let marks = plain.as_ref().map(|it| &it[..]).or(computed).unwrap_or_default();
                    self.own_line(cursor, directive, marks);
                }
                _ => {}
            }
        }
    }

    /// Writes one of the file's own `#line` directives.
    fn own_line(&mut self, cursor: &mut Cursor, directive: &Directive, marks: &[(String, Mark)]) {
        self.copy(cursor, directive.range.end, directive.next_line);
        if let Some(numbering) = &mut cursor.numbering {
            let text = numbering.note(marks, directive.line, directive.next_line);
            self.ours(&text, cursor.instance, directive.line);
        }
        cursor.note_edit();
    }

    /// Writes an `#if`, `#elif`, `#else` or `#endif`.
    fn arm(&mut self, cursor: &mut Cursor, directive: &Directive, mut parts: Option<Vec<Part>>) {
        let current = cursor.numbering.as_ref().map(|it| it.candidates.clone()).unwrap_or_default();
        if matches!(directive.kind, Kind::If(_)) {
            cursor.conditionals.push(Conditional { at_start: current, ..Conditional::default() });
            return parts.iter().for_each(|parts| self.replace(cursor, directive, parts, false));
        }
        let Some(mut conditional) = cursor.conditionals.pop() else { return };
        conditional.at_ends.add_all(&current);
        conditional.has_else |= matches!(directive.kind, Kind::Else);
        conditional.has_edits |= parts.is_some();
        // No `#line` can come between a skipped arm and the `#elif` that ends it.
        let is_split = conditional.has_edits
            && self.observes.line
            && matches!(directive.kind, Kind::Elif(_))
            && !directive.follows_odd_space;
        if is_split {
            let condition = directive.kind.condition().unwrap_or_default();
            parts.get_or_insert_with(|| vec![Part::Arm(condition.to_owned())]);
        }
        if conditional.has_edits {
            match parts {
                Some(_) => self.copy(cursor, directive.range.start, directive.line),
                None => self.copy(cursor, directive.range.end, directive.next_line),
            }
        }
        // An unsplit arm's own line is still part of the arm before it.
        if let Some(parts) = parts.take_if(|_| !is_split) {
            self.replace(cursor, directive, &parts, false);
        }
        let is_end = matches!(directive.kind, Kind::Endif);
        if let Some(numbering) = &mut cursor.numbering {
            if !conditional.has_else {
                conditional.at_ends.add_all(&conditional.at_start);
            }
            let next = if is_end { &conditional.at_ends } else { &conditional.at_start };
            numbering.candidates = next.clone();
        }
        let (has_edits, splits) = (conditional.has_edits, conditional.splits);
        cursor.conditionals.extend((!is_end).then_some(conditional));
        parts.iter().for_each(|parts| self.replace(cursor, directive, parts, true));
        if is_end && splits > 0 {
            self.ours(&"#endif\n".repeat(splits), cursor.instance, directive.line);
        }
        if has_edits {
            cursor.note_edit();
        }
    }

    /// Writes `parts` in the place of a directive.
    fn replace(
        &mut self,
        cursor: &mut Cursor,
        directive: &Directive,
        parts: &[Part],
        is_split: bool,
    ) {
        let (index, line) = (cursor.instance, directive.line);
        self.copy(cursor, directive.range.start, line);
        let mut opens = matches!(directive.kind, Kind::If(_));
        let splits = is_split || opens && self.observes.line;
        for part in parts {
            match part {
                Part::Directive(text) => {
                    self.renumber(cursor, line);
                    self.ours(text, index, line);
                }
                Part::Arm(condition) if !opens && !splits => {
                    self.ours(&format!("#elif {condition}"), index, line)
                }
                Part::Arm(condition) => {
                    if !std::mem::take(&mut opens) {
                        self.ours("#else", index, line);
                        cursor.conditionals.iter_mut().rev().take(1).for_each(|it| it.splits += 1);
                    }
                    self.renumber(cursor, line);
                    self.ours(&format!("#if {condition}"), index, line);
                }
                Part::Error(problem) => {
                    self.ours(&self.error_text(problem, index, line), index, line)
                }
                Part::Paste(child) => {
                    self.instance(*child);
                    self.set_level(index);
                }
                Part::Original => self.copy(cursor, directive.range.end, line),
            }
        }
        (cursor.copied, cursor.line) = (directive.range.end, directive.next_line);
        cursor.note_edit();
    }
}
