//! A program's files, and what each include in them meant on the build machine.

use crate::digest::{Digest, Id};
use crate::lex::header_name;
use std::fmt;

/// A header's name as an `#include` spells it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Header {
    /// What stands between the delimiters, less any leading `./`.
    pub name: String,
    /// Whether they are angle brackets.
    pub angled: bool,
}

impl Header {
    /// A header of this name.
    pub fn new(name: &str, angled: bool) -> Self {
        let name = name.replace('\\', "/");
        let mut rest = name.as_str();
        while let Some(shorter) = rest.strip_prefix("./") {
            rest = shorter.trim_start_matches('/');
        }
        Self { name: rest.to_owned(), angled }
    }

    /// Reads `"name"` or `<name>` at the start of `text`, and returns what follows it too.
    pub fn parse(text: &str) -> Option<(Self, &str)> {
        header_name(text).map(|(name, angled, rest)| (Self::new(name, angled), rest))
    }
}

impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "'{}'", self.name)
    }
}

/// A named source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileRef {
    /// Its name, from the crate's root.
    pub name: String,
    /// Its text record.
    pub text: Id,
}

/// What one `#include` meant on the build machine.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Link {
    /// The including file's folder.
    pub folder: String,
    /// What it asked for.
    pub header: Header,
    /// The name of the file that it got.
    pub file: String,
}

/// A second name of a file, reached through a link.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Alias {
    /// The second name.
    pub name: String,
    /// The first.
    pub same_as: String,
}

/// Everything that a program can include. Programs with the same headers share one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Headers {
    /// The files.
    pub files: Vec<FileRef>,
    /// The includes that found a file, sorted.
    pub links: Vec<Link>,
    /// Each folder and header that found none, sorted. What is in neither list was not looked up.
    /// `None` for source made at run time, beside which nothing exists.
    pub absent: Option<Vec<(String, Header)>>,
    /// Files with two names.
    pub aliases: Vec<Alias>,
    /// The search paths, for messages.
    pub search_paths: Vec<String>,
}

/// A crate.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Package {
    /// Its name.
    pub name: String,
    /// Its version, which the oldest records do not have.
    pub version: Option<String>,
}

/// The record that says that a program exists.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    /// The name that `program!` takes.
    pub name: String,
    /// The crate that it belongs to; `None` for source made at run time.
    pub package: Option<Package>,
    /// The digest of the names and contents of its files, and of the links between them.
    pub source: Digest,
    /// The files that make it, in order.
    pub roots: Vec<FileRef>,
    /// Its [`Headers`] record.
    pub headers: Id,
    /// Its settings record.
    pub config: Id,
    /// The device's own macros that it uses. Worked out only if its code may be shared.
    pub device_questions: Vec<String>,
    /// The further headers that it reaches if a define stands in for one of its include guards.
    pub past_guards: Option<PastGuards>,
    /// The record of its pasted text's layout, by [`Flags::text_digest`](super::Flags::text_digest).
    pub layouts: Vec<(Digest, Id)>,
}

/// A program's source under a run-time define that has the name of one of its include guards.
/// Only such a define brings the further headers into the key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PastGuards {
    /// The names of the guards, sorted.
    pub guards: Vec<String>,
    /// What stands in for [`Manifest::source`].
    pub source: Digest,
    /// What stands in for [`Manifest::headers`].
    pub headers: Id,
}

impl Manifest {
    /// The digest of its source and its [`Headers`] record, where these macros are defined.
    pub fn sources_for<'a>(&self, mut defined: impl Iterator<Item = &'a str>) -> (Digest, Id) {
        let applies = |past: &&PastGuards| {
            defined.any(|name| past.guards.binary_search_by(|it| it.as_str().cmp(name)).is_ok())
        };
        let past = self.past_guards.as_ref().filter(applies);
        past.map_or((self.source, self.headers), |past| (past.source, past.headers))
    }
}
