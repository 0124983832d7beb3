//! Tokens as text that reads well in rustc's messages and in an editor.
//!
//! A full formatter needs a full parser, and the two would add 6% to every user's clean build.

use clkernel_core::lists::joined;
use proc_macro2::{Delimiter, Group, Spacing, TokenStream, TokenTree};

/// A list that is longer gets a line for each item.
const WIDTH: usize = 60;

/// Items as text, with a blank line after each that has a body.
pub fn print(items: TokenStream) -> String {
    let text = lines(items) + "\n";
    if text.ends_with("}\n") { text + "\n" } else { text }
}

/// A line for each item, statement, attribute, field or argument.
fn lines(tokens: TokenStream) -> String {
    let (mut text, mut last, mut angles) = (String::new(), String::new(), 0);
    let mut tokens = tokens.into_iter();
    while let Some(token) = tokens.next() {
        let mut is_joint = matches!(&token, TokenTree::Punct(it) if it.spacing() == Spacing::Joint);
        let mut word =
            if let TokenTree::Group(it) = &token { group(it) } else { token.to_string() };
        while is_joint && let Some(next) = tokens.next() {
            is_joint = matches!(&next, TokenTree::Punct(it) if it.spacing() == Spacing::Joint);
            word += &next.to_string();
        }
        if word == "#"
            && let Some(TokenTree::Group(brackets)) = tokens.next()
        {
            word = attribute(&brackets);
        }
        text += separator(&last, &word, angles > 0);
        text += &word;
        angles += i32::from(word == "<") - i32::from(word == ">");
        last = word;
    }
    text
}

fn group(group: &Group) -> String {
    let inside = lines(group.stream());
    let (open, close) = match group.delimiter() {
        Delimiter::Parenthesis => ("(", ")"),
        Delimiter::Bracket => ("[", "]"),
        Delimiter::Brace => ("{", "}"),
        Delimiter::None => return inside,
    };
    let is_list = open != "{" && !inside.contains("///");
    if inside.is_empty() || is_list && (inside.len() <= WIDTH || !inside.contains('\n')) {
        return format!("{open}{}{close}", joined(inside.lines().map(str::trim_start), " "));
    }
    format!("{open}\n{}\n{close}", indented(&inside))
}

/// Each line one level deeper.
pub fn indented(text: &str) -> String {
    format!("    {}", text.replace('\n', "\n    ").replace("\n    \n", "\n\n"))
}

/// What follows a `#`. Documentation is a comment again, unless its literal has an escape.
fn attribute(brackets: &Group) -> String {
    let text = brackets.to_string();
    let literal = text.strip_prefix("[doc = ").and_then(|it| it.strip_suffix("\"]"));
    match literal.and_then(|it| it.trim_start_matches('r').strip_prefix('"')) {
        Some(line) if !line.contains('\\') => format!("///{line}"),
        _ => format!("#{}", group(brackets)),
    }
}

fn separator(last: &str, next: &str, is_in_angles: bool) -> &'static str {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let is_keyword = ["const", "impl", "let", "match", "mut", "use"].contains(&last);
    let ends_operand = last.ends_with(|c| is_word(c) || ")]>".contains(c)) && !is_keyword;
    let ends_operand = ends_operand && !matches!(last, "->" | "=>");
    match (last, next) {
        ("", _) => "",
        _ if last.starts_with("///") || last.starts_with("#[") => "\n",
        (_, "," | ";") | ("impl", "<") => "",
        (";", _) => "\n",
        (",", _) if !is_in_angles => "\n",
        _ if last.starts_with('{') && next != "else" => "\n\n",
        ("::" | "." | "&" | "!" | "<" | "?" | "*" | "-", _) if !next.starts_with([':', '{']) => "",
        (_, "::" | "." | ":" | "<" | ">" | "?" | "!") if ends_operand => "",
        _ if ends_operand && next.starts_with(['(', '[']) => "",
        _ => " ",
    }
}
