//! The defines that tuning may choose, and what it chose.

use super::Defines;
use crate::digest::Digest;
use crate::wire::Wire;

/// The name of each tunable define, and its values, the default first.
pub type Tunables = Vec<(String, Vec<String>)>;

/// What one search chose.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tuned {
    /// The digest of what was searched: the source, the flags, the lists and the hardware.
    pub search: Digest,
    /// The program's [`digest_of_lists`] then.
    pub lists: Digest,
    /// The best value of each define that the caller left open.
    pub values: Defines,
    /// When the search ended, in nanoseconds since 1970. The latest search counts.
    pub time: u64,
}

/// Differs between programs whose tunable defines or values do.
pub fn digest_of_lists(tunables: &Tunables) -> Digest {
    Digest::of_values("lists", &[&tunables.encode()])
}
