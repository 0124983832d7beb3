//! What a line that begins with `#` asks for.

use super::macros::Macro;
use super::tokens::{spellings, split_word, unquote};
use crate::lists::List;
use std::sync::Arc;

/// A directive. Operands are as written, with no macro replaced.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Directive {
    /// `#if` and its condition. `#ifdef X` gives `defined X`, and `#ifndef X` gives `!defined X`.
    If(String),
    /// `#elif`, `#elifdef` or `#elifndef`, likewise.
    Elif(String),
    /// `#else`.
    Else,
    /// `#endif`.
    Endif,
    /// `#define`.
    Define(Arc<Macro>),
    /// `#undef` and the macro's name.
    Undef(String),
    /// `#include` and its operand.
    Include(String),
    /// `#include_next`, `#import`, `#embed` or `#__include_macros`: other ways to read a file.
    OtherInclude,
    /// `#line` and its operands, or a line marker such as `# 40 "a.h"`.
    Line(String),
    /// `#error` and its text.
    Error(String),
    /// `#warning` and its text.
    Warning(String),
    /// `#pragma`.
    Pragma(Pragma),
    /// An empty, unknown or malformed directive.
    Other,
}

/// A pragma, from `#pragma` or from the string of `_Pragma`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pragma {
    /// `once`.
    Once,
    /// `push_macro` and the macro's name.
    PushMacro(String),
    /// `pop_macro` and the macro's name.
    PopMacro(String),
    /// `GCC system_header` or `clang system_header`.
    SystemHeader,
    /// `GCC dependency` or `clang dependency`, which looks a file up.
    Dependency,
    /// Any other, with its whole text.
    Other(String),
}

impl Directive {
    /// Reads what follows the `#` of a logical line.
    pub fn parse(text: &str) -> Self {
        let (name, rest) = split_word(text);
        let first_word = || split_word(rest).0;
        match name {
            "if" => Self::If(rest.to_owned()),
            "ifdef" => Self::If(format!("defined {}", first_word())),
            "ifndef" => Self::If(format!("!defined {}", first_word())),
            "elif" => Self::Elif(rest.to_owned()),
            "elifdef" => Self::Elif(format!("defined {}", first_word())),
            "elifndef" => Self::Elif(format!("!defined {}", first_word())),
            "else" => Self::Else,
            "endif" => Self::Endif,
            "define" => Macro::parse(rest).map_or(Self::Other, |it| Self::Define(Arc::new(it))),
            "undef" => Self::Undef(first_word().to_owned()),
            "include" => Self::Include(rest.trim().to_owned()),
            "include_next" | "import" | "embed" | "__include_macros" => Self::OtherInclude,
            "line" => Self::Line(rest.trim().to_owned()),
            "error" => Self::Error(rest.trim().to_owned()),
            "warning" => Self::Warning(rest.trim().to_owned()),
            "pragma" => Self::Pragma(Pragma::parse(rest)),
            _ if name.starts_with(|c: char| c.is_ascii_digit()) => Self::Line(text.trim().into()),
            _ => Self::Other,
        }
    }
}

impl Pragma {
    /// Reads what follows `#pragma`.
    pub fn parse(text: &str) -> Self {
        let words: Vec<&str> = spellings(text).map(|(word, _)| word).take(3).list();
        let known = match words[..] {
            ["once", ..] => Some(Self::Once),
            ["push_macro", "(", name] => unquote(name).map(Self::PushMacro),
            ["pop_macro", "(", name] => unquote(name).map(Self::PopMacro),
            ["GCC" | "clang", "system_header", ..] => Some(Self::SystemHeader),
            ["GCC" | "clang", "dependency", ..] => Some(Self::Dependency),
            _ => None,
        };
        known.unwrap_or_else(|| Self::Other(text.trim().to_owned()))
    }
}

/// Reads `"name"` or `<name>` at the start of `text`: the name, whether it is in angle brackets,
/// and what follows it.
pub fn header_name(text: &str) -> Option<(&str, bool, &str)> {
    let text = text.trim_start();
    let (name, rest) = match text.strip_prefix('"') {
        Some(rest) => rest.split_once('"')?,
        None => text.strip_prefix('<')?.split_once('>')?,
    };
    Some((name, text.starts_with('<'), rest))
}
