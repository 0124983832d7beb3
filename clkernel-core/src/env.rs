//! The one door to the environment. An empty value counts as unset.

use crate::lists::joined;
use std::ffi::OsString;
use std::path::PathBuf;

/// A variable whose value means nothing to us.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{name}={value:?} is not understood; use {expected}")]
pub struct NotUnderstood {
    /// The variable.
    pub name: String,
    /// What it holds.
    pub value: String,
    /// What it may hold.
    pub expected: String,
}

/// A variable's value.
#[inline(never)]
pub fn os(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// A variable's value as a driver sees it.
pub fn even_if_empty(name: &str) -> Option<OsString> {
    std::env::var_os(name)
}

/// A variable's value as text.
pub fn text(name: &str) -> Option<String> {
    os(name).map(|value| value.to_string_lossy().into_owned())
}

/// A variable's value as a path.
pub fn path(name: &str) -> Option<PathBuf> {
    os(name).map(PathBuf::from)
}

/// Every variable and its value, empty ones too: drivers do tell those from unset ones.
pub fn all() -> impl Iterator<Item = (String, String)> {
    let text = |text: OsString| text.to_string_lossy().into_owned();
    std::env::vars_os().map(move |(name, value)| (text(name), text(value)))
}

/// A variable's value as `parse` reads it. `expected` completes "use …".
pub fn parsed<T>(
    name: &str,
    expected: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<Option<T>, NotUnderstood> {
    let Some(value) = text(name) else { return Ok(None) };
    parse(&value).map(Some).ok_or_else(|| NotUnderstood {
        name: name.into(),
        value,
        expected: expected.into(),
    })
}

/// The meaning of a variable that holds one of these words.
pub fn one_of<T: Copy>(name: &str, words: &[(&str, T)]) -> Result<Option<T>, NotUnderstood> {
    Ok(position(name, words.len(), &|at| words[at].0)?.map(|at| words[at].1))
}

#[inline(never)]
fn position<'a>(
    name: &str,
    count: usize,
    word: &dyn Fn(usize) -> &'a str,
) -> Result<Option<usize>, NotUnderstood> {
    let before = |at| {
        if at == 0 {
            ""
        } else if at + 1 < count {
            ", "
        } else {
            " or "
        }
    };
    let expected = joined((0..count).map(|at| format!("{}`{}`", before(at), word(at))), "");
    parsed(name, &expected, |value| (0..count).find(|&at| word(at) == value))
}

/// A variable that is `1` or `0`.
pub fn switch(name: &str) -> Result<Option<bool>, NotUnderstood> {
    one_of(name, &[("1", true), ("0", false)])
}
