//! Rust identifiers for C's names.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use std::collections::HashSet;

/// The keywords of every edition that can be raw identifiers.
const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub \
    ref return static struct trait true try type typeof unsafe unsized use virtual where while yield";
const NEVER: [&str; 5] = ["_", "self", "Self", "super", "crate"];

/// The identifiers of one namespace. A name that is not free gets a `_` at its end.
pub struct Names {
    reserved: &'static [&'static str],
    taken: HashSet<String>,
}

impl Names {
    fn reserving(reserved: &'static [&'static str]) -> Self {
        Self { reserved, taken: HashSet::new() }
    }

    /// For types and modules, which must not hide what the generated code refers to.
    pub fn of_types() -> Self {
        Self::reserving(&[
            "clkernel", "__Via", "__Queue", "bool", "f32", "f64", "i8", "i16", "i32", "i64", "u8",
            "u16", "u32", "u64",
        ])
    }

    /// For parameters, which are patterns.
    pub fn of_parameters() -> Self {
        Self::reserving(&["None", "Some", "Ok", "Err"])
    }

    /// For methods. Every type has these two, and they take `self` by value, so they would win.
    pub fn of_methods() -> Self {
        Self::reserving(&["into", "try_into"])
    }

    pub fn of_fields() -> Self {
        Self::reserving(&[])
    }

    /// Whether [`Names::take`] would give this very name.
    pub fn is_free(&self, name: &str) -> bool {
        !NEVER.contains(&name)
            && !self.reserved.contains(&name)
            && !self.taken.contains(name)
            && is_identifier(name)
    }

    pub fn take(&mut self, wanted: &str) -> Ident {
        let mut name = wanted.to_owned();
        if !is_identifier(&name) {
            name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            if !is_identifier(&name) {
                name.insert(0, '_');
            }
        }
        if !self.is_free(&name) {
            name.push('_');
        }
        while !self.is_free(&name) {
            name += &self.taken.len().to_string();
        }
        self.taken.insert(name.clone());
        match KEYWORDS.split(' ').any(|keyword| keyword == name) {
            true => Ident::new_raw(&name, Span::call_site()),
            false => Ident::new(&name, Span::call_site()),
        }
    }

    /// Identifiers for a list of names. Those that can stay as they are do.
    pub fn take_all(&mut self, wanted: &[String]) -> Vec<Ident> {
        let unchanged: Vec<_> =
            wanted.iter().map(|name| self.is_free(name).then(|| self.take(name))).collect();
        unchanged
            .into_iter()
            .zip(wanted)
            .map(|(kept, name)| kept.unwrap_or_else(|| self.take(name)))
            .collect()
    }
}

fn is_identifier(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
    match name.is_ascii() {
        true => name.chars().all(is_plain) && name.starts_with(|c: char| !c.is_ascii_digit()),
        false => {
            name.chars().all(|c| is_plain(c) || c.is_alphanumeric())
                && name
                    .parse::<TokenStream>()
                    .is_ok_and(|it| matches!(Vec::from_iter(it)[..], [TokenTree::Ident(_)]))
        }
    }
}

/// A module's name for a program's name or a variant's defines: `filters_blur`, `t_float`.
pub fn snake_case(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase()
}
