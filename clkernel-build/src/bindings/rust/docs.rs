//! C comments as Rust documentation. They stay text: no link, no HTML, and no doctest.

use crate::bindings::model::Doc;
use proc_macro2::TokenStream;
use quote::quote;

/// Doc attributes for Markdown of our own.
pub fn attributes(markdown: &str) -> TokenStream {
    let lines = markdown
        .lines()
        .map(|line| if line.is_empty() { String::new() } else { format!(" {line}") });
    quote!(#(#[doc = #lines])*)
}

/// Doc attributes for a comment, or for `fallback` if there is none.
pub fn comment_or(doc: &Doc, fallback: impl FnOnce() -> String) -> TokenStream {
    attributes(&doc.0.as_deref().map_or_else(fallback, markdown))
}

/// Text of the user's as a code span.
pub fn code(text: &str) -> String {
    format!("`{}`", printable(text).replace('`', "'"))
}

/// A comment as Markdown.
pub fn markdown(comment: &str) -> String {
    let (mut lines, mut is_fenced) = (Vec::new(), false);
    for line in comment.lines().map(printable) {
        let is_fence = ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
        is_fenced ^= is_fence;
        lines.push(match (is_fence, is_fenced) {
            (true, true) => "```text".to_owned(),
            (true, false) => "```".to_owned(),
            (false, true) => line,
            (false, false) => prose(&line),
        });
    }
    lines.extend(is_fenced.then(|| "```".to_owned()));
    lines.join("\n")
}

/// A comment as one line of Markdown.
pub fn one_line(comment: &str) -> String {
    prose(&printable(comment))
}

fn prose(line: &str) -> String {
    // Indentation would make a code block, which rustdoc would run.
    let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
    let has_spans = line.matches('`').count() % 2 == 0 && !line.contains("``");
    let (mut text, mut is_code) = (String::new(), false);
    for c in line.chars() {
        if c == '`' && has_spans {
            is_code = !is_code;
        } else if !is_code && "`[]<\\~".contains(c) {
            text.push('\\');
        }
        text.push(c);
    }
    text
}

/// rustc refuses control characters and changes of text direction in comments.
fn printable(text: &str) -> String {
    text.replace(
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'),
        " ",
    )
}
