//! Which files a program can reach, on any device and under any run-time defines.

use crate::sources::discover::Candidate;
use crate::sources::disk::Disk;
use clkernel_core::diagnostic::Diagnostic;
use clkernel_core::include::{self, ANY, Explorer, File, Files, Header, OpenError, Trace};
use clkernel_core::lex::Dialect;
use clkernel_core::model::flags::Flags;
use clkernel_core::model::settings::{Scope, Setting};
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

/// A guess at a computed include takes only files with these extensions.
const HEADER_EXTENSIONS: [&str; 8] = ["h", "cl", "clh", "hcl", "hpp", "inc", "inl", "def"];

/// What one program reaches.
#[derive(Default)]
pub struct Reach {
    /// The included files, and what was looked up.
    pub trace: Trace,
    /// The include guards that a run-time define could stand in for.
    pub guards: BTreeSet<String>,
    /// What is reached if one does, where that is more.
    pub past_guards: Option<Trace>,
    pub has_kernel: bool,
    /// Worked out only where it is needed, for sharing NVIDIA's code.
    pub device_questions: BTreeSet<String>,
    /// Errors that every device would report.
    pub errors: Vec<Diagnostic>,
}

/// Answers that many programs ask for.
#[derive(Default)]
pub struct Memo {
    explorer: Explorer,
    guesses: HashMap<(String, Header), Vec<Header>>,
}

/// Walks a candidate under each set of defines that build.rs gives it.
pub fn reach(
    candidate: &Candidate,
    disk: &mut Disk,
    memo: &mut Memo,
) -> Result<Reach, Box<Diagnostic>> {
    let mut files = OnDisk { disk, guesses: &mut memo.guesses, candidate };
    let (mut all, mut past_guards) = (Reach::default(), Trace::default());
    for (preamble, dialect) in preambles(candidate) {
        let one = memo.explorer.reach(dialect, &mut files, &preamble, &candidate.roots)?;
        all.has_kernel = all.has_kernel || include::has_kernel(&one.walk);
        if candidate.config.share_nvidia {
            all.device_questions.extend(include::device_questions(&one.walk));
        }
        if all.errors.is_empty() {
            all.errors = one.walk.errors;
        }
        all.trace.extend(one.trace);
        all.guards.extend(one.guards);
        past_guards.extend(one.past_guards);
    }
    // A define in build.rs has been walked already, and must not change the key of its variant.
    let settings =
        candidate.config.settings.iter().chain(candidate.config.variants.iter().flatten());
    for setting in settings {
        let flags = Flags::resolve([setting], |_| true).unwrap_or_default();
        for name in flags.defined() {
            all.guards.remove(name);
        }
    }
    if all.trace.covers(&past_guards) {
        all.trace.lookups.extend(past_guards.lookups);
        all.trace.once.extend(past_guards.once);
    } else {
        past_guards.extend(all.trace.clone());
        all.past_guards = Some(past_guards);
    }
    let roots: BTreeSet<&String> = candidate.roots.iter().collect();
    for trace in [&mut all.trace].into_iter().chain(&mut all.past_guards) {
        trace.files.retain(|name| !roots.contains(name));
    }
    Ok(all)
}

/// The defines of each variant: alone, and with each vendor's or device's options.
fn preambles(candidate: &Candidate) -> BTreeSet<(String, Dialect)> {
    let config = &candidate.config;
    let mut scopes = vec![&Scope::All];
    for setting in &config.settings {
        match setting {
            Setting::Option { scope, .. } if !scopes.contains(&scope) => scopes.push(scope),
            _ => {}
        }
    }
    let mut preambles = BTreeSet::new();
    for extra in scopes {
        for variant in &config.variants {
            let flags = Flags::resolve(config.settings.iter().chain(variant), |scope| {
                scope == extra || *scope == Scope::All
            });
            preambles.extend(flags.map(|it| (it.preamble(), Dialect::of_options(&it.options()))));
        }
    }
    preambles
}

/// The disk, as one candidate sees it.
struct OnDisk<'a> {
    disk: &'a mut Disk,
    guesses: &'a mut HashMap<(String, Header), Vec<Header>>,
    candidate: &'a Candidate,
}

impl Files for OnDisk<'_> {
    fn find(&mut self, folder: &str, header: &Header) -> Option<String> {
        self.disk.find(folder, header)
    }

    fn open(&mut self, name: &str) -> Result<Arc<File>, OpenError> {
        Ok(self.disk.open(name)?.file)
    }

    fn identity(&mut self, name: &str) -> String {
        self.disk.identity(name)
    }

    fn search_paths(&self) -> Vec<String> {
        self.disk.search_paths.clone()
    }

    fn guesses(&mut self, folder: &str, pattern: Option<&Header>) -> Vec<Header> {
        let named = self
            .candidate
            .computed_headers
            .iter()
            .flat_map(|name| [false, true].map(|angled| Header::new(name, angled)));
        let mut guesses: Vec<Header> = named.collect();
        if let Some(pattern) = pattern {
            let known = self.guesses.entry((folder.to_owned(), pattern.clone()));
            guesses
                .extend_from_slice(known.or_insert_with(|| matching(self.disk, folder, pattern)));
        }
        guesses
    }
}

/// The headers that fit a name such as `impl/ANY.h`. The source itself must spell a header's
/// extension, so that no key or data file is ever swept in.
fn matching(disk: &mut Disk, folder: &str, pattern: &Header) -> Vec<Header> {
    let is_header = pattern
        .name
        .rsplit_once('.')
        .is_some_and(|(_, extension)| HEADER_EXTENSIONS.contains(&extension));
    let Some((fixed, _)) = pattern.name.split_once(ANY).filter(|_| is_header) else {
        return Vec::new();
    };
    let mut names = BTreeSet::new();
    for place in disk.places(folder, pattern) {
        let Some(base) = disk.path(&place).map(ToOwned::to_owned) else { continue };
        disk.watch.add(base.join(include::folder_of(fixed)));
        let mut found = vec![String::new()];
        for part in pattern.name.split('/') {
            let glob = glob::Pattern::new(&glob::Pattern::escape(part).replace(ANY, "*"))
                .unwrap_or_default();
            let children = |so_far: &String| -> Vec<String> {
                let listing = std::fs::read_dir(base.join(so_far)).into_iter().flatten().flatten();
                let children = listing.filter_map(|child| child.file_name().into_string().ok());
                children.filter(|child| !child.starts_with('.') && glob.matches(child)).collect()
            };
            let step = |so_far: String| {
                let parts =
                    if part.contains(ANY) { children(&so_far) } else { vec![part.to_owned()] };
                parts.into_iter().map(move |part| {
                    if so_far.is_empty() { part } else { format!("{so_far}/{part}") }
                })
            };
            found = found.into_iter().flat_map(step).collect();
        }
        names.extend(found.into_iter().filter(|name| base.join(name).is_file()));
    }
    names.into_iter().map(|name| Header::new(&name, pattern.angled)).collect()
}
