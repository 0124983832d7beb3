//! `__has_include`. The driver would answer it from the user's disk, so it never gets to see one.

use crate::lex::{Macro, spellings};
use crate::model::Header;

const OPERATOR: &str = "__has_include";
/// The operators that look at the disk. Only the first is answered.
const OPERATORS: [&str; 3] = [OPERATOR, "__has_include_next", "__has_embed"];

/// A piece of a condition.
pub enum Segment {
    Text(String),
    /// `__has_include` of this header.
    Question(Header),
}

/// Whether the text has one of the operators, other than as the operand of `defined`.
pub fn mentions_the_operator(text: &str) -> bool {
    text.contains("__has_") && uses(text).next().is_some()
}

/// Whether the condition calls one of the operators.
pub fn asks(condition: &str) -> bool {
    condition.contains("__has_") && uses(condition).any(|(_, rest)| is_call(rest))
}

fn is_call(rest: &str) -> bool {
    rest.trim_start().starts_with('(')
}

/// Each use of an operator: its name, and the text after it.
fn uses(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut before = ["", ""];
    spellings(text).filter_map(move |(word, _)| {
        let is_tested = matches!(before, [_, "defined"] | ["defined", "("]);
        before = [before[1], word];
        let end = word.as_ptr().addr() - text.as_ptr().addr() + word.len();
        (OPERATORS.contains(&word) && !is_tested).then(|| (word, &text[end..]))
    })
}

/// Splits a condition at each `__has_include` whose operand is a header's name.
pub fn split(condition: &str) -> Vec<Segment> {
    let (mut segments, mut copied) = (Vec::new(), 0);
    for (word, rest) in uses(condition) {
        let start = condition.len() - rest.len() - word.len();
        if word == OPERATOR
            && start >= copied
            && let Some((header, rest)) =
                rest.trim_start().strip_prefix('(').and_then(Header::parse)
            && let Some(rest) = rest.trim_start().strip_prefix(')')
        {
            segments.push(Segment::Text(condition[copied..start].to_owned()));
            segments.push(Segment::Question(header));
            copied = condition.len() - rest.len();
        }
    }
    segments.push(Segment::Text(condition[copied..].to_owned()));
    segments
}

/// A `#define` of this macro in which the operators have names that no compiler knows.
/// Each condition that uses it is rewritten, so only a use that was overlooked meets them.
pub fn disarm(definition: &Macro) -> String {
    let (whole, body) = (format!("#define {definition}"), &definition.body);
    let (mut text, mut copied) = (whole[..whole.len() - body.len()].to_owned(), 0);
    for (word, rest) in uses(body) {
        let end = body.len() - rest.len();
        text += &body[copied..end - word.len()];
        text += "__clkernel_cannot_look_for_this_header";
        copied = end;
    }
    text + &body[copied..]
}

/// Whether no question is left in the text between the segments' own.
pub fn are_whole(segments: &[Segment]) -> bool {
    !segments.iter().any(|it| matches!(it, Segment::Text(text) if mentions_the_operator(text)))
}

/// Whether the macro `name` is still there for the device to replace, and in no header's name.
pub fn leaves(segments: &[Segment], name: &str) -> bool {
    let stays = |it: &Segment| matches!(it, Segment::Text(text) if spellings(text).any(|(word, _)| word == name));
    let is_spelled = |it: &Segment| matches!(it, Segment::Question(header) if spellings(&header.name).any(|(word, _)| word == name));
    segments.iter().any(stays) && !segments.iter().any(is_spelled)
}
