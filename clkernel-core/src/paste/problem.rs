//! What can be wrong with a program's includes, and the words for it.

use super::limits::{MAX_COMBINATIONS, MAX_DEPTH, MAX_EXPANDED_SIZE, MAX_INCLUDES, MAX_NESTING};
use crate::lists::joined;
use crate::model::Header;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Problem {
    #[error("unterminated /* comment")]
    OpenComment,
    #[error("unterminated raw string")]
    OpenRawString,
    #[error("#if without #endif")]
    OpenConditional,
    #[error("#elif, #else or #endif without #if")]
    StrayArm,
    #[error("only plain #include is supported")]
    OtherInclude,
    #[error("header {0} not found; {searched}", searched = searched(.1))]
    Absent(Header, Vec<String>),
    #[error(
        "header {0} not found among the embedded files; name it with `.computed_header(..)` in \
         build.rs, or give these defines as a variant"
    )]
    NotEmbedded(Header),
    #[error("source made at run time can include no header; put the text of {0} into it")]
    TextAlone(Header),
    #[error(
        "cannot tell which header `{0}` names; no macro in the source or the defines spells it"
    )]
    Unnamed(String),
    #[error(
        "cannot tell which header this condition asks for; use __has_include with a name that \
         the source or the defines spell"
    )]
    UnnamedQuestion,
    #[error("cannot tell which #line is in force here; give it a plain number")]
    UnknownLine,
    #[error(
        "clkernel took this line for unreachable, but the device defines a macro that leads \
         here; give that macro in build.rs too"
    )]
    TakenForUnreachable,
    #[error("clkernel took {0} for defined here")]
    TakenForDefined(String),
    #[error("includes nest more than {MAX_DEPTH} deep; is an include guard missing?")]
    TooDeep,
    #[error("includes and conditionals nest more than {MAX_NESTING} deep")]
    TooNested,
    #[error("the program grows past {} MiB or {MAX_INCLUDES} includes; is an include guard missing?", MAX_EXPANDED_SIZE >> 20)]
    TooLarge,
    #[error("this include has more than {MAX_COMBINATIONS} possible names")]
    TooManyNames,
}

fn searched(places: &[String]) -> String {
    let shown = places.iter().map(|place| if place.is_empty() { "." } else { place });
    match places {
        [] => "the program has no search path".to_owned(),
        _ => format!("looked in {}", joined(shown, ", ")),
    }
}
