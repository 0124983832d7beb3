//! Which files a program can reach, on any device and under any run-time defines.

use crate::sources::discover::Candidate;
use crate::sources::disk::Disk;
use clkernel_core::diagnostic::Diagnostic;
use clkernel_core::digest::Digest;
use clkernel_core::include::{self, ANY, File, Files, Header, Mode};
use clkernel_core::model::flags::Flags;
use clkernel_core::model::settings::{Scope, Setting};
use clkernel_core::model::sources::Link;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

/// A guess at a computed include takes only files with these extensions.
const HEADER_EXTENSIONS: [&str; 8] = ["h", "cl", "clh", "hcl", "hpp", "inc", "inl", "def"];

/// What one program reaches.
#[derive(Default)]
pub struct Reach {
    /// The included files.
    pub files: BTreeSet<String>,
    pub links: BTreeSet<Link>,
    pub has_kernel: bool,
    /// Worked out only where it is needed, for sharing NVIDIA's code.
    pub asks_the_device: bool,
    /// Errors that every device would report.
    pub errors: Vec<Diagnostic>,
}

/// Answers that many programs ask for.
#[derive(Default)]
pub struct Memo {
    has_kernel: HashMap<(String, BTreeSet<String>), bool>,
    guesses: HashMap<(String, Header), Vec<Header>>,
}

/// Walks a candidate under each set of defines that build.rs gives it.
pub fn reach(
    candidate: &Candidate,
    disk: &mut Disk,
    memo: &mut Memo,
) -> Result<Reach, Box<Diagnostic>> {
    let mut tracer = Tracer { disk, memo, candidate, reach: Reach::default() };
    for preamble in preambles(candidate) {
        let mut walk = include::walk(&mut tracer, &preamble, &candidate.roots, Mode::Reach);
        // Recursion that a define ends does not end while that define may be anything.
        if !walk.as_ref().is_ok_and(|walk| !walk.was_cut) {
            walk = include::walk(&mut tracer, &preamble, &candidate.roots, Mode::Exact);
        }
        let walk = walk?;
        let words = include::kernel_words(&walk);
        let has_kernel = |(name, file): (&str, &Arc<File>)| {
            let known = tracer.memo.has_kernel.entry((name.to_owned(), words.clone()));
            *known.or_insert_with(|| include::uses_any(file, &words))
        };
        // The first file is the defines.
        tracer.reach.has_kernel = tracer.reach.has_kernel || walk.files().skip(1).any(has_kernel);
        tracer.reach.asks_the_device |=
            candidate.config.share_nvidia && !include::device_macros(&walk).is_empty();
        if tracer.reach.errors.is_empty() {
            tracer.reach.errors = walk.errors;
        }
    }
    tracer.reach.files.retain(|name| !candidate.roots.contains(name));
    Ok(tracer.reach)
}

/// The defines of each variant: alone, and with each vendor's or device's options.
fn preambles(candidate: &Candidate) -> BTreeSet<String> {
    let config = &candidate.config;
    let scopes = config.settings.iter().filter_map(|setting| match setting {
        Setting::Option { scope, .. } => Some(scope),
        _ => None,
    });
    let mut preambles = BTreeSet::new();
    for extra in scopes.chain([&Scope::All]) {
        for variant in &config.variants {
            let flags = Flags::resolve(config.settings.iter().chain(variant), |scope| {
                scope == extra || *scope == Scope::All
            });
            preambles.extend(flags.map(|flags| flags.preamble()));
        }
    }
    preambles
}

/// The disk, noting what is asked of it.
struct Tracer<'a> {
    disk: &'a mut Disk,
    memo: &'a mut Memo,
    candidate: &'a Candidate,
    reach: Reach,
}

impl Files for Tracer<'_> {
    fn find(&mut self, folder: &str, header: &Header) -> Option<String> {
        let file = self.disk.find(folder, header)?;
        self.reach.links.insert(Link {
            folder: folder.to_owned(),
            header: header.clone(),
            file: file.clone(),
        });
        Some(file)
    }

    fn open(&mut self, name: &str) -> Result<Arc<File>, String> {
        let source = self.disk.open(name)?;
        self.reach.files.insert(name.to_owned());
        Ok(source.file)
    }

    fn identity(&mut self, name: &str) -> String {
        identity(self.disk, name).to_string()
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
            let known = self.memo.guesses.entry((folder.to_owned(), pattern.clone()));
            guesses
                .extend_from_slice(known.or_insert_with(|| matching(self.disk, folder, pattern)));
        }
        guesses
    }
}

/// The same for all names of one file.
pub fn identity(disk: &Disk, name: &str) -> Digest {
    let real = disk.path(name).and_then(|path| path.canonicalize().ok());
    Digest::of_bytes(&[real
        .as_ref()
        .map_or(name.as_bytes(), |real| real.as_os_str().as_encoded_bytes())])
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
