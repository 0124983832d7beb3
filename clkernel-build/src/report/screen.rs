//! Keeping what a build says to about one screen. A file has the rest.

use crate::verdict::Finding;
use std::collections::HashMap;
use std::mem::{Discriminant, discriminant};
use std::path::Path;

/// For the compilers' messages together, and for any one text.
const MAX_LINES: usize = 32;
/// Of each kind of finding.
const MAX_SUMMARIES: usize = 4;

#[derive(Default)]
pub struct Screen {
    all: String,
    lines: usize,
    summaries: HashMap<Discriminant<Finding>, usize>,
    hidden: usize,
}

impl Screen {
    /// A compiler's message, if there is room for it.
    pub fn message(&mut self, text: String) -> Option<String> {
        let is_first = self.lines == 0;
        self.lines += text.lines().count() + 1;
        self.add(text, is_first || self.lines <= MAX_LINES)
    }

    /// What follows a finding's messages, unless there were many like it.
    pub fn summary(&mut self, finding: &Finding, text: String) -> Option<String> {
        let count = self.summaries.entry(discriminant(finding)).or_default();
        *count += 1;
        let fits = *count <= MAX_SUMMARIES;
        self.add(text, fits)
    }

    fn add(&mut self, text: String, fits: bool) -> Option<String> {
        self.all.extend([&text, "\n\n"]);
        self.hidden += usize::from(!fits || text.lines().count() > MAX_LINES);
        fits.then(|| text.lines().take(MAX_LINES).collect::<Vec<_>>().join("\n"))
    }

    /// If anything is hidden, writes everything to `file`, and gives the line that says so.
    pub fn finish(self, file: &Path) -> Option<String> {
        let place = match (self.hidden > 0).then(|| std::fs::write(file, self.all))? {
            Ok(()) => format!("all are in {}", file.display()),
            Err(error) => format!("cannot write them to {}: {error}", file.display()),
        };
        Some(format!("note: {} of the messages are not shown; {place}", self.hidden))
    }
}
