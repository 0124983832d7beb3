//! What can be wrong with a program's includes, and the words for it.

use super::limits::{MAX_COMBINATIONS, MAX_DEPTH, MAX_EXPANDED_SIZE, MAX_INCLUDES, MAX_NESTING};
use crate::model::sources::Header;
use std::fmt;

#[derive(Clone, Debug)]
pub enum Problem {
    OpenComment,
    OpenRawString,
    OpenConditional,
    StrayArm,
    OtherInclude,
    /// A header, and the folders that were searched.
    Absent(Header, Vec<String>),
    NotEmbedded(Header),
    TextAlone(Header),
    /// The operand of a computed include.
    Unnamed(String),
    UnnamedQuestion,
    UnknownLine,
    TakenForUnreachable,
    /// A guard's name.
    TakenForDefined(String),
    TooDeep,
    TooNested,
    TooLarge,
    TooManyNames,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OpenComment => write!(f, "unterminated /* comment"),
            Self::OpenRawString => write!(f, "unterminated raw string"),
            Self::OpenConditional => write!(f, "#if without #endif"),
            Self::StrayArm => write!(f, "#elif, #else or #endif without #if"),
            Self::OtherInclude => write!(f, "only plain #include is supported"),
            Self::Absent(header, places) if places.is_empty() => {
                write!(f, "header {header} not found; the program has no search path")
            }
            Self::Absent(header, places) => {
                let places = places.iter().map(|place| if place.is_empty() { "." } else { place });
                let places = places.collect::<Vec<_>>().join(", ");
                write!(f, "header {header} not found; looked in {places}")
            }
            Self::NotEmbedded(header) => write!(
                f,
                "header {header} not found among the embedded files; \
                 name it with `.computed_header(..)` in build.rs, or give these defines as a variant"
            ),
            Self::TextAlone(header) => write!(
                f,
                "source made at run time can include no header; put the text of {header} into it"
            ),
            Self::Unnamed(operand) => write!(
                f,
                "cannot tell which header `{operand}` names; \
                 no macro in the source or the defines spells it"
            ),
            Self::UnnamedQuestion => write!(
                f,
                "cannot tell which header this condition asks for; \
                 use __has_include with a name that the source or the defines spell"
            ),
            Self::UnknownLine => {
                write!(f, "cannot tell which #line is in force here; give it a plain number")
            }
            Self::TakenForUnreachable => write!(
                f,
                "clkernel took this line for unreachable, but the device defines a macro \
                 that leads here; give that macro in build.rs too"
            ),
            Self::TakenForDefined(guard) => write!(f, "clkernel took {guard} for defined here"),
            Self::TooDeep => {
                write!(f, "includes nest more than {MAX_DEPTH} deep; is an include guard missing?")
            }
            Self::TooNested => {
                write!(f, "includes and conditionals nest more than {MAX_NESTING} deep")
            }
            Self::TooLarge => write!(
                f,
                "the program grows past {} MiB or {MAX_INCLUDES} includes; \
                 is an include guard missing?",
                MAX_EXPANDED_SIZE >> 20
            ),
            Self::TooManyNames => {
                write!(f, "this include has more than {MAX_COMBINATIONS} possible names")
            }
        }
    }
}
