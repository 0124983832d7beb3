//! Why an embedded entry is not offered to a device.

use super::difference::Difference;
use crate::drivers::{NotShared, Unfit};
use crate::lists::joined;
use crate::model::Family;

/// Why an embedded entry is not offered to a device.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Miss {
    #[error("no binary is embedded")]
    NoBinary,
    #[error("embedded binary is for {0}")]
    OtherDevice(Difference),
    #[error("{} is for other defines or options{}: it has [{}], this load has [{}]",
        name(family), if variant.is_empty() { String::new() } else { format!(" ({variant})") }, joined(theirs, " "), joined(ours, " "))]
    OtherSettings {
        family: Option<Family>,
        variant: String,
        theirs: Vec<String>,
        ours: Vec<String>,
    },
    #[error("{} was not compiled with the layout checks that typed launches need", name(.0))]
    NoAssertions(Option<Family>),
    #[error("code from {0} {1}")]
    NotShared(String, NotShared),
    #[error("{0} does not fit: {1}")]
    Unfit(Family, Unfit),
    #[error("and {0} more like these")]
    More(usize),
}

fn name(family: &Option<Family>) -> String {
    family.as_ref().map_or_else(|| "embedded binary".to_owned(), ToString::to_string)
}
