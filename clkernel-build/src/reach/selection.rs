//! The directives that can change which files a program reaches.
//!
//! Most macros of a large header decide no include. A walk that follows only the selected
//! directives costs next to nothing for such a header, however many programs share it.
//! The selection grows as walks read macros, so a walk counts only if nothing was added during it.

use clkernel_core::lex::Dialect;
use clkernel_core::paste::scan::{Kind, Scan, tested_macro};
use clkernel_core::paste::{File, Selection};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

/// A file's position in the selection, and the index of a directive in it.
type Site = (usize, usize);

#[derive(Default)]
pub struct Selected {
    files: Vec<SelectedFile>,
    positions: HashMap<(usize, Dialect), usize>,
    /// The macros that a walk has read.
    read: HashSet<String>,
    guards: HashSet<String>,
    /// The directives that change each macro not yet read.
    writers: HashMap<String, Vec<Site>>,
    /// The conditionals that test each macro not known as a guard. A macro that has been tested
    /// is not taken for undefined when its guard comes.
    testers: HashMap<String, Vec<Site>>,
    pub fit: Fit,
}

/// How the selection served the walk under way.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    #[default]
    Sufficed,
    /// A directive was added to a file that the walk may have passed.
    Grew,
    /// The walk met a file that must be followed whole.
    Unsuited,
}

struct SelectedFile {
    file: Arc<File>,
    dialect: Dialect,
    indices: BTreeSet<usize>,
}

impl Selection for Selected {
    fn skips(&mut self, scan: &Scan, repeats: bool) -> bool {
        const MAX_DEPTH: usize = 64;
        // Any condition might use an asking macro, and deep nesting must meet its limit.
        if scan.has_asking_macro || scan.depth > MAX_DEPTH {
            self.fit = Fit::Unsuited;
        }
        // A walk that will not count goes on only to find more files.
        self.fit == Fit::Unsuited || self.fit == Fit::Grew && repeats
    }

    fn position(&mut self, file: &Arc<File>, dialect: Dialect) -> usize {
        let position = self.files.len();
        let known = *self.positions.entry((Arc::as_ptr(file).addr(), dialect)).or_insert(position);
        if known != position {
            return known;
        }
        self.files.push(SelectedFile { file: file.clone(), dialect, indices: BTreeSet::new() });
        let scan = file.scan(dialect);
        for guard in scan.guard.iter().chain(&scan.guard_like) {
            self.add_read(guard);
            self.guards.insert(guard.clone());
            let testers = self.testers.remove(guard);
            testers.into_iter().flatten().for_each(|site| self.select_late(site));
        }
        for (index, directive) in scan.directives.iter().enumerate() {
            let (kind, site) = (&directive.kind, (position, index));
            let mut is_needed = kind.looks_up()
                || matches!(kind, Kind::Once | Kind::MaybeOnce(_) | Kind::OtherInclude);
            let waits = |known: &HashSet<String>, sites: &mut HashMap<_, Vec<_>>, name: &str| {
                let waits = !known.contains(name);
                if waits {
                    sites.entry(name.to_owned()).or_default().push(site);
                }
                waits
            };
            if let Some(name) = kind.writes() {
                is_needed |= !waits(&self.read, &mut self.writers, name);
            } else if let Some((name, _)) = kind.condition().and_then(tested_macro) {
                is_needed |= !waits(&self.guards, &mut self.testers, name);
            }
            if is_needed {
                self.select(site);
            }
        }
        position
    }

    fn next(&self, position: usize, index: usize) -> Option<usize> {
        self.files[position].indices.range(index..).next().copied()
    }

    fn add_read(&mut self, name: &str) {
        if !self.read.contains(name) {
            self.read.insert(name.to_owned());
            let writers = self.writers.remove(name);
            writers.into_iter().flatten().for_each(|site| self.select_late(site));
        }
    }
}

impl Selected {
    fn select_late(&mut self, site: Site) {
        if self.select(site) {
            self.fit = self.fit.max(Fit::Grew);
        }
    }

    /// Selects a directive and the conditionals around it. False if it was selected already.
    fn select(&mut self, (position, index): Site) -> bool {
        let SelectedFile { file, dialect, indices } = &mut self.files[position];
        let directives = &file.scan(*dialect).directives;
        let outwards = std::iter::successors(Some(index), |&index| directives[index].parent);
        outwards.take_while(|&index| indices.insert(index)).count() > 0
    }
}
