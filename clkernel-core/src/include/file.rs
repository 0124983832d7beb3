//! A source file, and the directives in it that bear on includes.

use crate::lex::{self, Dialect, Lines, Macro, Pragma, spellings};
use std::ops::Range;
use std::sync::Arc;

/// A parsed source file.
pub struct File {
    /// Its bytes, with `\n` line ends.
    pub text: Vec<u8>,
    pub(super) directives: Vec<Directive>,
    /// Why it cannot be pasted without corrupting the text around it, and on which line.
    pub(super) defect: Option<(u32, &'static str)>,
    /// The macro of an `#ifndef` that encloses all of it.
    pub(super) guard: Option<String>,
    pub(super) has_pragma_once: bool,
}

pub(super) struct Directive {
    /// From its `#` to past its newline.
    pub range: Range<usize>,
    pub line: u32,
    pub next_line: u32,
    pub kind: Kind,
    /// For an arm of a conditional, the index of the next arm or the `#endif`.
    pub next: usize,
    /// For `#if` and the arms after it: whether anything inside bears on includes.
    pub matters: bool,
}

pub(super) enum Kind {
    If(String),
    Elif(String),
    Else,
    Endif,
    Define(Arc<Macro>),
    Undef(String),
    PopMacro(String),
    Include(String),
    Once,
    Line,
    /// Something that would make the driver look at the user's disk.
    Unsupported(&'static str),
}

impl File {
    /// Finds the directives.
    pub fn parse(text: Vec<u8>) -> Self {
        let mut directives = Vec::new();
        let mut lines = Lines::new(&text, Dialect::C);
        let mut extent: Option<Range<usize>> = None;
        while let Some(line) = lines.next_line() {
            let Some(start) = line.start else { continue };
            extent.get_or_insert(start..start).end = line.end;
            if line.is_directive
                && let Some(kind) = lines.directive().and_then(classify)
            {
                let (range, next_line) = (start..line.end, line.next_number);
                directives.push(Directive {
                    range,
                    line: line.number,
                    next_line,
                    kind,
                    next: 0,
                    matters: false,
                });
            }
        }
        let open_comment = lines.open_comment().map(|line| (line, "unterminated /* comment"));
        let defect = open_comment.or_else(|| link_arms(&mut directives).err());
        let guard =
            extent.filter(|_| defect.is_none()).and_then(|extent| guard(&directives, extent));
        let has_pragma_once =
            directives.iter().any(|directive| matches!(directive.kind, Kind::Once));
        Self { text, directives, defect, guard, has_pragma_once }
    }

    pub(super) fn definitions(&self) -> impl Iterator<Item = &Arc<Macro>> {
        self.directives.iter().filter_map(|directive| match &directive.kind {
            Kind::Define(definition) => Some(definition),
            _ => None,
        })
    }

    /// The macro that the conditional at `index` guards with, if it has the shape of an include
    /// guard: `#ifndef G`, `#define G`, no `#else`. A default such as `#define TILE 1` has not.
    pub(super) fn guard_at(&self, index: usize) -> Option<&str> {
        let opening = self.directives.get(index)?;
        let inside = self.directives.get(index + 1..opening.next)?;
        let (Kind::If(condition), Kind::Define(definition)) =
            (&opening.kind, &inside.first()?.kind)
        else {
            return None;
        };
        let includes = || inside.iter().any(|directive| matches!(directive.kind, Kind::Include(_)));
        let fits = matches!(self.directives.get(opening.next)?.kind, Kind::Endif)
            && (definition.body.is_empty() || definition.body == "1" && includes())
            && tested_macro(condition) == Some((&definition.name, false));
        fits.then_some(&definition.name)
    }
}

fn classify(directive: lex::Directive) -> Option<Kind> {
    use lex::Directive as D;
    Some(match directive {
        D::If(condition) => Kind::If(condition),
        D::Elif(condition) => Kind::Elif(condition),
        D::Else => Kind::Else,
        D::Endif => Kind::Endif,
        D::Define(definition) if definition.body.contains("__has_include") => {
            Kind::Unsupported("__has_include is supported only directly in #if")
        }
        D::Define(definition) => Kind::Define(definition),
        D::Undef(name) => Kind::Undef(name),
        D::Include(operand) => Kind::Include(operand),
        D::OtherInclude => Kind::Unsupported("only plain #include is supported"),
        D::Pragma(Pragma::Once) => Kind::Once,
        D::Pragma(Pragma::PopMacro(name)) => Kind::PopMacro(name),
        D::Line(_) => Kind::Line,
        _ => return None,
    })
}

/// Points each arm of a conditional at the next, and marks the conditionals that matter.
fn link_arms(directives: &mut [Directive]) -> Result<(), (u32, &'static str)> {
    // The `#if` and the latest arm of each open conditional.
    let mut open: Vec<(usize, usize)> = Vec::new();
    for index in 0..directives.len() {
        let stray = (directives[index].line, "#elif, #else or #endif without #if");
        let mut matters = match &directives[index].kind {
            Kind::If(condition) | Kind::Elif(condition) => condition.contains("__has_include"),
            Kind::Else | Kind::Endif | Kind::Line => false,
            _ => true,
        };
        match directives[index].kind {
            Kind::If(_) => open.push((index, index)),
            Kind::Elif(_) | Kind::Else => {
                let (_, arm) = open.last_mut().ok_or(stray)?;
                directives[std::mem::replace(arm, index)].next = index;
            }
            Kind::Endif => {
                let (opening, arm) = open.pop().ok_or(stray)?;
                directives[arm].next = index;
                matters = directives[opening].matters;
            }
            _ => {}
        }
        if let Some(&(opening, _)) = open.last() {
            directives[opening].matters |= matters;
        }
    }
    open.last()
        .map_or(Ok(()), |&(opening, _)| Err((directives[opening].line, "#if without #endif")))
}

fn guard(directives: &[Directive], extent: Range<usize>) -> Option<String> {
    let first = directives.first()?;
    let (Kind::If(condition), last) = (&first.kind, directives.get(first.next)?) else {
        return None;
    };
    let encloses =
        matches!(last.kind, Kind::Endif) && (first.range.start..last.range.end) == extent;
    let (name, wants_defined) = tested_macro(condition)?;
    (encloses && !wants_defined).then(|| name.to_owned())
}

/// For a condition that is just `defined X` or `!defined X`: `X`, and which of the two it is.
pub(super) fn tested_macro(condition: &str) -> Option<(&str, bool)> {
    let tokens: Vec<&str> = spellings(condition).map(|(token, _)| token).take(6).collect();
    match tokens[..] {
        ["defined", name] | ["defined", "(", name, ")"] => Some((name, true)),
        ["!", "defined", name] | ["!", "defined", "(", name, ")"] => Some((name, false)),
        _ => None,
    }
}
