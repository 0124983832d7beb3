//! Source files as lists of lines, each lexed once however often it is read.

use super::device::may_be_a_guard;
use clkernel_core::lex::{Dialect, Directive, Lines};
use clkernel_core::model::Header;
use clkernel_core::paste::{File, Files, OpenError};
use std::collections::HashMap;

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

/// A text that has every name, and beside which no header exists.
pub struct OneText(Arc<File>);

impl OneText {
    pub fn new(text: &[u8]) -> Self {
        Self(File::parse(text.to_vec()).into())
    }
}

impl Files for OneText {
    fn find(&mut self, _: &str, _: &Header) -> Option<String> {
        None
    }

    fn open(&mut self, _: &str) -> Result<Arc<File>, OpenError> {
        Ok(self.0.clone())
    }
}

pub enum Content {
    Directive(Directive),
    /// Braces and a lasting pragma must be read even inside a function's body.
    Code {
        text: String,
        has_braces: bool,
        has_pragma: bool,
    },
}

/// A line that is not blank.
pub struct Line {
    pub number: u32,
    /// Its bytes, without comments.
    pub length: usize,
    /// For `#if`, `#elif` and `#else`: the index of the line that ends its arm.
    pub next_arm: usize,
    /// For those too: whether some arm of its conditional may change the packing of structs.
    pub packs: bool,
    pub content: Content,
}

pub struct LexedFile {
    pub name: String,
    pub file: Arc<File>,
    pub lines: Vec<Line>,
    /// Whether it has `__LINE__`.
    pub reads_line: bool,
    /// Whether it has `__COUNTER__`.
    pub counts: bool,
    /// The names that it defines as it would an include guard, and that look like a device's.
    pub flags: Vec<String>,
    /// The place of its first line. Each line of each file has a place of its own, and a token
    /// has that of its line.
    pub first_place: usize,
    /// The comments before a line and after it, by the line's index.
    comments: HashMap<usize, [Vec<Range<usize>>; 2]>,
}

/// All files that have been lexed.
#[derive(Default)]
pub struct Lexed {
    by_name: HashMap<(String, Dialect), Rc<LexedFile>>,
    /// In the order of their places.
    files: Vec<Rc<LexedFile>>,
}

impl Lexed {
    pub fn get(
        &mut self,
        name: &str,
        dialect: Dialect,
        files: &mut dyn Files,
    ) -> Option<Rc<LexedFile>> {
        let key = (name.to_owned(), dialect);
        if let Some(known) = self.by_name.get(&key) {
            return Some(known.clone());
        }
        // Place 0 is that of tokens from nowhere.
        let first_place = self.files.last().map_or(1, |last| last.first_place + last.lines.len());
        let file = Rc::new(lex(name, files.open(name).ok()?, dialect, first_place));
        self.files.push(file.clone());
        self.by_name.insert(key, file.clone());
        Some(file)
    }

    /// The text of the comments directly above the line at `place`.
    pub fn comment_above(&self, place: usize) -> Option<Rc<str>> {
        self.comment(place, 0)
    }

    /// The text of the comments that follow the code of the line at `place`.
    pub fn comment_beside(&self, place: usize) -> Option<Rc<str>> {
        self.comment(place, 1)
    }

    fn comment(&self, place: usize, side: usize) -> Option<Rc<str>> {
        let after = self.files.partition_point(|file| file.first_place <= place);
        let file = self.files[..after].last()?;
        let ranges = &file.comments.get(&(place - file.first_place))?[side];
        let texts =
            ranges.iter().map(|range| String::from_utf8_lossy(&file.file.text[range.clone()]));
        let text = texts.map(|text| without_markers(&text)).collect::<Vec<_>>().join("\n");
        let text = text.trim_end().trim_start_matches('\n');
        (!text.is_empty()).then(|| text.into())
    }
}

fn lex(name: &str, file: Arc<File>, dialect: Dialect, first_place: usize) -> LexedFile {
    let (mut lines, mut comments, mut above) = (Vec::<Line>::new(), HashMap::new(), Vec::new());
    let mut reader = Lines::new(&file.text, dialect).with_code();
    let (mut reads_line, mut counts, mut has_packing_macro) = (false, false, false);
    while let Some(line) = reader.next_line() {
        let own = reader.comments().iter().map(|comment| comment.range.clone());
        let Some(start) = line.start else {
            if reader.comments().is_empty() {
                above.clear();
            }
            above.extend(own);
            continue;
        };
        let text = without_digraphs(reader.content().into_owned());
        reads_line |= text.contains("__LINE__");
        counts |= text.contains("__COUNTER__");
        let packs = text.contains("ragma") && (text.contains("pack") || text.contains("align"));
        has_packing_macro |= packs && text.contains("_Pragma");
        let content = match reader.directive() {
            Some(Directive::Define(_)) => Content::Directive(Directive::parse(&text[1..])),
            Some(directive) => Content::Directive(directive),
            None => Content::Code {
                has_braces: text.contains(['{', '}']),
                has_pragma: has_lasting_pragma(&text),
                text,
            },
        };
        if !above.is_empty() || !reader.comments().is_empty() {
            let (before, after): (Vec<_>, Vec<_>) = own.partition(|range| range.start < start);
            above.extend(before);
            comments.insert(lines.len(), [std::mem::take(&mut above), after]);
        }
        let length = reader.content().len();
        lines.push(Line { number: line.number, length, next_arm: usize::MAX, packs, content });
    }
    let (mut flags, mut open) = (Vec::new(), Vec::<usize>::new());
    for index in 0..lines.len() {
        let Content::Directive(directive) = &lines[index].content else { continue };
        let opens = matches!(directive, Directive::If(_) | Directive::Elif(_) | Directive::Else);
        match directive {
            Directive::Define(it) if ["", "1"].contains(&&*it.body) && may_be_a_guard(&it.name) => {
                flags.push(it.name.clone());
            }
            Directive::Elif(_) | Directive::Else | Directive::Endif => {
                open.pop().into_iter().for_each(|arm| lines[arm].next_arm = index);
            }
            _ => {}
        }
        open.extend(opens.then_some(index));
    }
    spread_packing(&mut lines, has_packing_macro);
    LexedFile {
        name: name.to_owned(),
        file,
        lines,
        reads_line,
        counts,
        flags,
        first_place,
        comments,
    }
}

/// Whether this text may have a `_Pragma` whose effect outlasts a function's body.
pub(super) fn has_lasting_pragma(text: &str) -> bool {
    text.contains("_Pragma") && ["pack", "align", "_macro"].iter().any(|it| text.contains(it))
}

/// Marks the arms of each conditional that encloses a marked line, or else of `all`.
fn spread_packing(lines: &mut [Line], all: bool) {
    // Each open conditional's first line, and how many lines were marked before it.
    let (mut open, mut marked) = (Vec::new(), 0);
    for index in 0..lines.len() {
        marked += usize::from(lines[index].packs);
        match lines[index].content {
            Content::Directive(Directive::If(_)) => open.push((index, marked)),
            Content::Directive(Directive::Endif) => {
                let Some((mut arm, before)) = open.pop() else { continue };
                while arm < index {
                    lines[arm].packs = all || marked > before;
                    arm = lines[arm].next_arm;
                }
            }
            _ => {}
        }
    }
}

fn without_digraphs(text: String) -> String {
    let digraphs = [("<%", "{"), ("%>", "}"), ("<:", "["), (":>", "]")];
    digraphs.iter().fold(text, |text, (digraph, meant)| match text.contains(digraph) {
        true => text.replace(digraph, meant),
        false => text,
    })
}

/// A comment's text, without `//`, `/*`, `*/`, Doxygen's `!` and `<`, and a margin of stars.
fn without_markers(comment: &str) -> String {
    let inner = match comment.strip_prefix("/*") {
        Some(rest) => rest.strip_suffix("*/").unwrap_or(rest).trim_matches('*'),
        None => comment.trim_start_matches('/'),
    };
    let inner = inner.strip_prefix('!').unwrap_or(inner);
    let mut lines = inner.strip_prefix('<').unwrap_or(inner).lines();
    let first = lines.next().unwrap_or_default();
    let has_margin =
        lines.clone().all(|line| line.trim().is_empty() || line.trim().starts_with('*'));
    let rest =
        lines.map(|line| if has_margin { line.trim().trim_start_matches('*') } else { line });
    let lines = [first].into_iter().chain(rest).map(|line| line.strip_prefix(' ').unwrap_or(line));
    lines.map(str::trim_end).collect::<Vec<_>>().join("\n").trim_matches('\n').to_owned()
}
