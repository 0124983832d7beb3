//! The directives of a file that bear on what its pasted text means.

use super::numbering::Mark;
use super::problem::Problem;
use super::question::{asks, mentions_the_operator};
use crate::lex::{self, Dialect, Line, Lines, Macro, Pragma, quote, spellings, unquote};
use std::iter::successors;
use std::ops::Range;
use std::sync::Arc;

#[derive(Default)]
pub struct Scan {
    pub directives: Vec<Directive>,
    /// Why the file cannot be pasted without corrupting the text around it, and on which line.
    pub defect: Option<(u32, Problem)>,
    /// The macro of an `#ifndef` that encloses the whole file.
    pub guard: Option<String>,
    /// The macros of the conditionals that have the shape of an include guard.
    pub guard_like: Vec<String>,
    pub has_once: bool,
    pub may_be_once: bool,
    /// Whether it has a `#line` of its own.
    pub has_line: bool,
    /// The line of the first of those that may change `__FILE__`.
    pub renamed_at: Option<u32>,
    /// How many directives look a header up.
    pub lookups: usize,
    /// How deep its conditionals nest.
    pub depth: usize,
    /// Whether a macro's body has `__has_include`.
    pub has_asking_macro: bool,
    /// Whether a macro may pop another, which no directive shows.
    pub hides_pop: bool,
    /// Whether its conditionals pair up for a compiler that skips the whole file.
    pub skips_cleanly: bool,
}

pub struct Directive {
    /// From its `#` to past its newline; for a `_Pragma`, just the operator.
    pub range: Range<usize>,
    pub line: u32,
    /// The line that the end of `range` is on.
    pub next_line: u32,
    pub kind: Kind,
    pub follows_odd_space: bool,
    /// For an arm of a conditional, the index of the next arm or the `#endif`.
    pub next: usize,
    /// The index of the `#if` around it, or of the one that it is a further arm of.
    pub parent: Option<usize>,
    /// For `#if`: whether anything inside changes a macro or looks a header up.
    pub matters: bool,
}

pub enum Kind {
    If(String),
    Elif(String),
    Else,
    Endif,
    Define(Arc<Macro>),
    Undef(String),
    PushMacro(String),
    PopMacro(String),
    Include(String),
    OtherInclude,
    Once,
    /// A line of code that is `_Pragma("once")` if it is the use of such a macro.
    MaybeOnce(String),
    Line(String),
    SystemHeader,
    /// A line that is pasted as this text, because as written it would disturb others.
    Respelled(String),
}

impl Kind {
    pub fn condition(&self) -> Option<&str> {
        match self {
            Self::If(condition) | Self::Elif(condition) => Some(condition),
            _ => None,
        }
    }

    pub fn is_conditional(&self) -> bool {
        matches!(self, Self::If(_) | Self::Elif(_) | Self::Else | Self::Endif)
    }

    pub fn looks_up(&self) -> bool {
        matches!(self, Self::Include(_)) || self.condition().is_some_and(asks)
    }

    /// The macro that it changes, or saves.
    pub fn writes(&self) -> Option<&str> {
        match self {
            Self::Define(definition) => Some(&definition.name),
            Self::Undef(name) | Self::PushMacro(name) | Self::PopMacro(name) => Some(name),
            _ => None,
        }
    }
}

impl Scan {
    pub fn new(text: &[u8], dialect: Dialect) -> Self {
        let scan = Self::read(text, Lines::new(text, dialect), dialect);
        if scan.defect.is_none() {
            return scan;
        }
        // In a branch that it skips, clang does see a comment open in the text of an `#error`.
        // But the branch may be taken, and the driver would then look up what this reading misses.
        let simple = Self::simple(text);
        let found = simple.lookup_starts();
        let is_found = |start: &usize| found.binary_search(start).is_ok();
        let fits = simple.defect.is_none() && scan.lookup_starts().iter().all(is_found);
        if fits { simple } else { scan }
    }

    fn lookup_starts(&self) -> Vec<usize> {
        let reads_disk = |kind: &Kind| kind.looks_up() || matches!(kind, Kind::OtherInclude);
        self.directives.iter().filter(|it| reads_disk(&it.kind)).map(|it| it.range.start).collect()
    }

    /// What a reader finds that knows only splices, comments and quotes.
    pub fn simple(text: &[u8]) -> Self {
        Self::read(text, Lines::simple(text), Dialect::C)
    }

    fn read(text: &[u8], mut lines: Lines, dialect: Dialect) -> Self {
        let whole = String::from_utf8_lossy(text);
        let has_operators = whole.contains("_Pragma");
        let mut scan = Self::default();
        let mut extent: Option<Range<usize>> = None;
        while let Some(line) = lines.next_line() {
            let Some(start) = line.start else { continue };
            extent.get_or_insert(start..start).end = line.end;
            let range = start..line.end;
            let kind = if line.is_directive {
                lines
                    .directive()
                    .and_then(|directive| classify(directive, &lines))
                    .map(|kind| on_one_line(kind, text, &line, &lines))
            } else if has_operators && scan.read_operators(text, &line, range.clone(), dialect) {
                None
            } else {
                maybe_once(&text[range.clone()], dialect)
            };
            scan.directives.extend(kind.map(|kind| Directive::new(kind, range, &line)));
        }
        scan.defect = (lines.open_comment().map(|line| (line, Problem::OpenComment)))
            .or(lines.open_raw_string().map(|line| (line, Problem::OpenRawString)))
            .or_else(|| scan.link_arms().err());
        if scan.defect.is_none() {
            scan.guard = extent.and_then(|extent| scan.enclosing_guard(extent));
            scan.summarize(&whole);
        }
        scan
    }

    fn summarize(&mut self, text: &str) {
        let count = |is_wanted: fn(&Kind) -> bool| {
            self.directives.iter().filter(|directive| is_wanted(&directive.kind)).count()
        };
        self.has_once = count(|kind| matches!(kind, Kind::Once)) > 0;
        self.may_be_once = count(|kind| matches!(kind, Kind::Once | Kind::MaybeOnce(_))) > 0;
        self.has_line = count(|kind| matches!(kind, Kind::Line(_))) > 0;
        let renaming = self.directives.iter().find(|directive| match &directive.kind {
            Kind::Line(operands) => Mark::parse(operands).is_none_or(|mark| mark.file.is_some()),
            _ => false,
        });
        self.renamed_at = renaming.map(|directive| directive.line);
        self.lookups = count(Kind::looks_up);
        let pops = count(|kind| matches!(kind, Kind::PopMacro(_)));
        self.hides_pop =
            text.contains("pop_macro") && count_in_tokens(text.as_bytes(), "pop_macro") > pops;
        let has_asking_macro = self.definitions().any(|it| mentions_the_operator(&it.body));
        self.has_asking_macro = has_asking_macro;
        let guards = (0..self.directives.len()).filter_map(|index| self.guard_at(index));
        self.guard_like = guards.map(str::to_owned).collect();
        let is_odd = |index: usize| self.directives[index].follows_odd_space;
        self.skips_cleanly = self.directives.iter().enumerate().all(|(index, directive)| {
            match (&directive.kind, directive.parent) {
                (Kind::Endif, Some(opening)) => is_odd(opening) == is_odd(index),
                (Kind::Elif(_) | Kind::Else, Some(opening)) => !is_odd(opening) || is_odd(index),
                _ => true,
            }
        });
    }

    pub fn definitions(&self) -> impl Iterator<Item = &Arc<Macro>> {
        self.directives.iter().filter_map(|directive| match &directive.kind {
            Kind::Define(definition) => Some(definition),
            _ => None,
        })
    }

    /// The macro that the conditional at `index` guards with, if it has the shape of an include
    /// guard: `#ifndef G`, `#define G`, no `#else`. A default such as `#define TILE 1` has not.
    pub fn guard_at(&self, index: usize) -> Option<&str> {
        let opening = &self.directives[index];
        let Kind::If(condition) = &opening.kind else { return None };
        let inside = self.directives.get(index + 1..opening.next)?;
        let mut kinds = inside.iter().map(|directive| &directive.kind);
        let is_aside = |kind: &&Kind| {
            use Kind::{MaybeOnce, PushMacro, Respelled, SystemHeader};
            matches!(kind, MaybeOnce(_) | PushMacro(_) | Respelled(_) | SystemHeader)
        };
        let Kind::Define(definition) = kinds.find(|kind| !is_aside(kind))? else { return None };
        let fits = matches!(self.directives.get(opening.next)?.kind, Kind::Endif)
            && tested_macro(condition) == Some((&definition.name, false))
            && (definition.body.is_empty()
                || definition.body == "1" && kinds.any(|kind| matches!(kind, Kind::Include(_))));
        fits.then_some(&definition.name)
    }

    /// The index of the `#endif` of the outermost conditional around a directive, or its own.
    pub fn outermost_end(&self, index: usize) -> usize {
        let outwards = successors(Some(index), |&index| self.directives[index].parent);
        let next = |&arm: &usize| Some(self.directives[arm].next).filter(|&next| next > arm);
        successors(outwards.last(), next).last().unwrap_or(index)
    }

    fn enclosing_guard(&self, extent: Range<usize>) -> Option<String> {
        let first = self.directives.first()?;
        let (Kind::If(condition), last) = (&first.kind, self.directives.get(first.next)?) else {
            return None;
        };
        let encloses =
            matches!(last.kind, Kind::Endif) && (first.range.start..last.range.end) == extent;
        let (name, wants_defined) = tested_macro(condition)?;
        (encloses && !wants_defined).then(|| name.to_owned())
    }

    /// Adds the `_Pragma` operators in a line of code, and says whether it has any that matter.
    fn read_operators(
        &mut self,
        text: &[u8],
        line: &Line,
        range: Range<usize>,
        dialect: Dialect,
    ) -> bool {
        let (before, code) = (self.directives.len(), &text[range.clone()]);
        if !String::from_utf8_lossy(code).contains("_Pragma") {
            return false;
        }
        let mut lines = Lines::new(code, dialect).with_code();
        lines.next_line();
        let (mut counted, mut number) = (0, line.number);
        let mut number_at = |offset: usize| {
            let passed = code.get(std::mem::replace(&mut counted, offset)..offset);
            number += passed.into_iter().flatten().filter(|&&byte| byte == b'\n').count() as u32;
            number
        };
        for window in lines.tokens().windows(4) {
            if let [word, open, literal, close] = window
                && word.is("_Pragma")
                && open.is("(")
                && close.is(")")
                && let Some(kind) = unquote(&literal.text).and_then(|it| pragma(Pragma::parse(&it)))
            {
                let place = range.start + word.place..range.start + close.place + 1;
                self.directives.push(Directive {
                    line: number_at(word.place),
                    next_line: number_at(close.place),
                    ..Directive::new(kind, place, line)
                });
            }
        }
        self.directives.len() > before
    }

    /// Points each arm of a conditional at the next, and marks the conditionals that matter.
    fn link_arms(&mut self) -> Result<(), (u32, Problem)> {
        let directives = &mut self.directives;
        // The `#if` and the latest arm of each open conditional.
        let mut open: Vec<(usize, usize)> = Vec::new();
        for index in 0..directives.len() {
            let stray = (directives[index].line, Problem::StrayArm);
            let mut matters = match &directives[index].kind {
                Kind::If(condition) | Kind::Elif(condition) => condition.contains("__has_include"),
                Kind::Line(operands) => Mark::parse_plain(operands).is_none(),
                Kind::Else | Kind::Endif | Kind::SystemHeader | Kind::Respelled(_) => false,
                _ => true,
            };
            directives[index].parent = open.last().map(|&(opening, _)| opening);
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
            self.depth = self.depth.max(open.len());
            if let Some(&(opening, _)) = open.last() {
                directives[opening].matters |= matters;
            }
        }
        match open.last() {
            Some(&(opening, _)) => Err((directives[opening].line, Problem::OpenConditional)),
            None => Ok(()),
        }
    }
}

impl Directive {
    fn new(kind: Kind, range: Range<usize>, line: &Line) -> Self {
        Self {
            range,
            line: line.number,
            next_line: line.next_number,
            kind,
            follows_odd_space: line.follows_odd_space,
            next: 0,
            parent: None,
            matters: false,
        }
    }
}

fn classify(directive: lex::Directive, lines: &Lines) -> Option<Kind> {
    use lex::Directive as Read;
    // Where the pasted file is skipped, a `/*` in such a line would open a comment.
    let quoted = |word: &str, text: &str| {
        let is_open = !lex::stays_on_its_line(text) && lines.content().contains("/*");
        is_open.then(|| Kind::Respelled(format!("#{word} {}", quote(text))))
    };
    Some(match directive {
        Read::If(condition) => Kind::If(condition),
        Read::Elif(condition) => Kind::Elif(condition),
        Read::Else => Kind::Else,
        Read::Endif => Kind::Endif,
        Read::Define(definition) => Kind::Define(definition),
        Read::Undef(name) => Kind::Undef(name),
        Read::Include(operand) => Kind::Include(operand),
        Read::OtherInclude => Kind::OtherInclude,
        Read::Line(operands) => Kind::Line(operands),
        Read::Error(text) => quoted("error", &text)?,
        Read::Warning(text) => quoted("warning", &text)?,
        Read::Pragma(Pragma::Other(text)) => quoted("pragma mark", text.strip_prefix("mark")?)?,
        Read::Pragma(known) => pragma(known)?,
        Read::Other => return None,
    })
}

/// A condition is rewritten on one line, where `__LINE__` must keep the value that it had.
fn on_one_line(mut kind: Kind, text: &[u8], line: &Line, lines: &Lines) -> Kind {
    if let Kind::If(condition) | Kind::Elif(condition) = &mut kind
        && line.next_number > line.number + 1
        && condition.contains("__LINE__")
    {
        let (mut tokens, mut counted, mut lower) = (lines.tokens(), line.start.unwrap_or(0), 0);
        for token in tokens.iter_mut().filter(|token| token.is("__LINE__")) {
            let passed = text.get(std::mem::replace(&mut counted, token.place)..token.place);
            lower += passed.into_iter().flatten().filter(|&&byte| byte == b'\n').count();
            token.text = format!("(__LINE__ + {lower})").into();
        }
        if lower > 0 {
            *condition = lex::spell(tokens.get(2..).unwrap_or_default());
        }
    }
    kind
}

fn pragma(pragma: Pragma) -> Option<Kind> {
    Some(match pragma {
        Pragma::Once => Kind::Once,
        Pragma::PushMacro(name) => Kind::PushMacro(name),
        Pragma::PopMacro(name) => Kind::PopMacro(name),
        Pragma::SystemHeader => Kind::SystemHeader,
        // It compares the dates of files on the disk, and can only warn.
        Pragma::Dependency => Kind::Respelled(String::new()),
        Pragma::Other(_) => return None,
    })
}

/// Reads a line of code that is just `NAME` or `NAME(once)`.
fn maybe_once(code: &[u8], dialect: Dialect) -> Option<Kind> {
    let mut length = 0;
    while matches!(code.get(length), Some(b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_')) {
        length += 1;
    }
    let (word, rest) = (&code[..length], code[length..].trim_ascii_start());
    let is_candidate = match rest {
        [] | [b'/', ..] => word.iter().any(u8::is_ascii_uppercase) || word.ends_with(b"once"),
        [b'(', operand @ ..] => {
            matches!(operand.trim_ascii_start(), [b'o', b'n', ..] | [b'"', b'o', ..])
        }
        _ => false,
    };
    if !is_candidate {
        return None;
    }
    let mut lines = Lines::new(code, dialect).with_code();
    lines.next_line();
    let content = lines.content();
    let tokens: Vec<&str> = spellings(&content).map(|(token, _)| token).take(5).collect();
    matches!(tokens[..], [_] | [_, "(", "once" | "\"once\"", ")"])
        .then(|| Kind::MaybeOnce(content.trim().to_owned()))
}

/// How often `word` occurs outside comments.
fn count_in_tokens(text: &[u8], word: &str) -> usize {
    let (mut lines, mut count) = (Lines::new(text, Dialect::C).with_code(), 0);
    while lines.next_line().is_some() {
        count += lines.content().matches(word).count();
    }
    count
}

/// For a condition that is just `defined X` or `!defined X`: `X`, and which of the two it is.
pub fn tested_macro(condition: &str) -> Option<(&str, bool)> {
    let tokens: Vec<&str> = spellings(condition).map(|(token, _)| token).take(6).collect();
    match tokens[..] {
        ["defined", name] | ["defined", "(", name, ")"] => Some((name, true)),
        ["!", "defined", name] | ["!", "defined", "(", name, ")"] => Some((name, false)),
        _ => None,
    }
}
