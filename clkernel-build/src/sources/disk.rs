//! The build machine's files, under names that do not depend on where the checkout is.
//!
//! A name is a path from the crate's root, with `/`. A folder outside the crate that was given by
//! an absolute path is `<its last part>`, and strings from build.rs are in `<build.rs>`.

use crate::cargo::Package;
use crate::cargo::watch::Watch;
use crate::error::Error;
use clkernel_core::diagnostic::Diagnostic;
use clkernel_core::digest::Digest;
use clkernel_core::model::Header;
use clkernel_core::paste::{self, BadText, File, Files, MAX_FILE_SIZE, OpenError, folder_of};
use same_file::{Handle, is_same_file};
use std::collections::HashMap;
use std::fs;
use std::hash::BuildHasher;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

pub const STRINGS: &str = "<build.rs>";

/// A file that has been read.
#[derive(Clone)]
pub struct SourceFile {
    pub file: Arc<File>,
    pub digest: Digest,
}

/// A file that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {file}: {cause}")]
pub struct Unreadable {
    file: String,
    cause: Cause,
}

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Text(#[from] BadText),
    #[error("it is not a plain file")]
    NotPlain,
    #[error("no file has that name")]
    Unknown,
}

/// A folder or a string from build.rs that cannot be used.
#[derive(Debug, thiserror::Error)]
enum BadPlace {
    #[error("cannot open the folder {}: {}", .0.display(), .1)]
    Closed(PathBuf, io::Error),
    #[error("{} is not a folder", .0.display())]
    NotAFolder(PathBuf),
    #[error("cannot use the string {0:?}: {1}")]
    BadString(String, BadText),
    #[error("two strings are named {0:?}")]
    TwoStrings(String),
}

impl From<BadPlace> for Error {
    fn from(error: BadPlace) -> Self {
        Self::new(error)
    }
}

#[derive(Default)]
pub struct Disk {
    root: PathBuf,
    /// Real folders, and what they are called.
    anchors: Vec<(PathBuf, String)>,
    /// Where each named folder and file is.
    paths: HashMap<String, PathBuf>,
    pub search_paths: Vec<String>,
    /// The folders whose files are programs.
    pub program_folders: Vec<String>,
    sources: HashMap<String, SourceFile>,
    found: HashMap<(String, Header), Option<String>>,
    /// The first name of each file that has been asked about, by a hash of its handle.
    first_names: HashMap<u64, Vec<String>>,
    identities: HashMap<String, String>,
    /// The names from `.computed_header` of the program that is being read.
    pub computed_headers: Vec<String>,
    guesses: HashMap<(String, Header), Vec<Header>>,
    pub watch: Watch,
}

impl Disk {
    pub fn new(package: &Package) -> Self {
        Self {
            root: package.root.clone(),
            anchors: vec![
                (package.root.clone(), String::new()),
                (package.out_dir.clone(), "<OUT_DIR>".into()),
            ],
            ..Self::default()
        }
    }

    /// Where a path from build.rs is.
    pub fn resolve(&self, given: &Path) -> PathBuf {
        self.root.join(given)
    }

    /// Takes note of a folder that build.rs gave, and returns its name.
    pub fn anchor(&mut self, given: &Path) -> Result<String, Error> {
        let real = fs::canonicalize(self.resolve(given));
        let real = real.map_err(|error| BadPlace::Closed(given.to_owned(), error))?;
        if !real.is_dir() {
            return Err(BadPlace::NotAFolder(given.to_owned()).into());
        }
        if !self.anchors.iter().any(|(anchor, _)| real.starts_with(anchor)) {
            let inside = self.inside_the_crate(given).unwrap_or(given);
            let last = || real.file_name().unwrap_or_default().to_string_lossy();
            let name = if inside.is_relative() { slashed(inside) } else { format!("<{}>", last()) };
            self.anchors.push((real.clone(), self.unique(name, &real)));
        }
        Ok(self.folder_name(&real))
    }

    /// The rest of an absolute path that starts at the crate's root, be it through a link.
    fn inside_the_crate<'a>(&self, given: &'a Path) -> Option<&'a Path> {
        let is_root = |start: &&Path| is_same_file(start, &self.root).unwrap_or(false);
        let starts = given.ancestors().filter(|start| start.is_absolute());
        given.strip_prefix(starts.filter(is_root).last()?).ok()
    }

    fn unique(&self, mut name: String, real: &Path) -> String {
        while self.paths.get(&name).is_some_and(|taken| taken != real) {
            name.push('~');
        }
        name
    }

    fn folder_name(&mut self, real: &Path) -> String {
        // The anchor that shares the most with it, and then the one that needs the fewest `..`.
        let shared = |anchor: &Path| {
            anchor.components().zip(real.components()).take_while(|(a, b)| a == b).count()
        };
        let ups = |anchor: &Path| anchor.components().count() - shared(anchor);
        let best = self.anchors.iter().min_by_key(|(anchor, _)| {
            (ups(anchor) > 0, std::cmp::Reverse(shared(anchor)), ups(anchor))
        });
        let name = best.map_or_else(String::new, |(anchor, name)| {
            let mut path = PathBuf::from(name);
            path.extend(
                std::iter::repeat_n(Component::ParentDir, ups(anchor))
                    .chain(real.components().skip(shared(anchor))),
            );
            slashed(&path)
        });
        let name = self.unique(name, real);
        self.paths.insert(name.clone(), real.to_owned());
        name
    }

    /// The name of a file. A link keeps its own folder, which is where a compiler looks for
    /// what it includes.
    pub fn file_name(&mut self, path: &Path) -> io::Result<String> {
        let folder = fs::canonicalize(path.parent().unwrap_or(path))?;
        let last = path.file_name().and_then(|last| last.to_str());
        let last = last.ok_or_else(|| io::Error::other("its name is not UTF-8"))?;
        let name = join(&self.folder_name(&folder), last);
        self.paths.insert(name.clone(), folder.join(last));
        Ok(name)
    }

    /// Adds a string from build.rs, and returns its name.
    pub fn add_string(&mut self, name: &str, content: &str) -> Result<String, Error> {
        let full = join(STRINGS, &Header::new(name, false).name);
        let text = paste::clean_string(content)
            .map_err(|why| BadPlace::BadString(name.to_owned(), why))?;
        let source = parse(text);
        match self.sources.insert(full.clone(), source.clone()) {
            Some(other) if other.digest != source.digest => {
                Err(BadPlace::TwoStrings(name.to_owned()).into())
            }
            _ => Ok(full),
        }
    }

    pub fn path(&self, name: &str) -> Option<&Path> {
        self.paths.get(name).map(PathBuf::as_path)
    }

    /// Whether a name is below a folder of programs, and no file has it any more.
    pub fn is_gone(&self, name: &str) -> bool {
        self.program_folders.iter().any(|folder| {
            let (rest, folder) = (Path::new(name).strip_prefix(folder), self.path(folder));
            let rest = rest.ok().filter(|_| !name.starts_with('<'));
            rest.zip(folder)
                .is_some_and(|(rest, folder)| matches!(folder.join(rest).try_exists(), Ok(false)))
        })
    }

    /// A name as the person who builds would look the file up.
    pub fn shown(&self, name: &str) -> String {
        let real = self.path(name).filter(|_| name.starts_with('<'));
        real.map_or_else(|| name.to_owned(), |path| path.display().to_string())
    }

    /// A diagnostic with its files named as [`Disk::shown`] names them.
    pub fn locate(&self, diagnostic: &Diagnostic) -> Diagnostic {
        let mut located = diagnostic.clone();
        if let Some(at) = &mut located.location {
            for place in [&mut at.place].into_iter().chain(&mut at.chain) {
                place.file = self.shown(&place.file);
            }
        }
        located
    }

    pub fn source(&mut self, name: &str) -> Result<SourceFile, Unreadable> {
        if let Some(source) = self.sources.get(name) {
            return Ok(source.clone());
        }
        let path = self.paths.get(name).inspect(|path| self.watch.add(path));
        let text = path.ok_or(Cause::Unknown).and_then(|path| read(path));
        let source = parse(text.map_err(|cause| Unreadable { file: self.shown(name), cause })?);
        self.sources.insert(name.to_owned(), source.clone());
        Ok(source)
    }

    /// The folders that an include in `folder` is looked up in, in order.
    pub fn places(&self, folder: &str, header: &Header) -> Vec<String> {
        let own = (!header.angled).then(|| folder.to_owned());
        own.into_iter()
            .chain([STRINGS.to_owned()])
            .chain(self.search_paths.iter().cloned())
            .collect()
    }

    fn find_in(&mut self, place: &str, name: &str) -> Option<String> {
        if place.starts_with(STRINGS) {
            let step = |so_far: String, part: &str| match part {
                "." | "" => so_far,
                ".." => folder_of(&so_far).to_owned(),
                part => join(&so_far, part),
            };
            let full = name.split('/').fold(place.to_owned(), step);
            return (full.starts_with(STRINGS) && self.sources.contains_key(&full)).then_some(full);
        }
        let path = self.paths.get(place)?.join(name);
        if path.is_dir() {
            return None;
        }
        // If it is absent, it matters when it appears: it would shadow what is found later.
        self.watch.add(&path);
        path.exists().then(|| self.file_name(&path).ok()).flatten()
    }
}

impl Files for Disk {
    fn identity(&mut self, name: &str) -> String {
        if let Some(known) = self.identities.get(name) {
            return known.clone();
        }
        let Some(path) = self.paths.get(name) else { return name.to_owned() };
        // A handle keeps its file open, so only its hash is kept.
        let hash = self.first_names.hasher().hash_one(Handle::from_path(path).ok());
        let alike = self.first_names.entry(hash).or_default();
        let is_same = |other: &&String| is_same_file(path, &self.paths[*other]).unwrap_or(false);
        let first = alike.iter().find(is_same).cloned().unwrap_or_else(|| {
            alike.push(name.to_owned());
            name.to_owned()
        });
        self.identities.insert(name.to_owned(), first.clone());
        first
    }

    fn find(&mut self, folder: &str, header: &Header) -> Option<String> {
        let key = (folder.to_owned(), header.clone());
        if let Some(found) = self.found.get(&key) {
            return found.clone();
        }
        let found =
            self.places(folder, header).iter().find_map(|place| self.find_in(place, &header.name));
        self.found.insert(key, found.clone());
        found
    }

    fn open(&mut self, name: &str) -> Result<Arc<File>, OpenError> {
        Ok(self.source(name)?.file)
    }

    fn search_paths(&self) -> Vec<String> {
        self.search_paths.clone()
    }

    fn guesses(&mut self, folder: &str, pattern: Option<&Header>) -> Vec<Header> {
        let named = self
            .computed_headers
            .iter()
            .flat_map(|name| [false, true].map(|angled| Header::new(name, angled)));
        let mut guesses: Vec<Header> = named.collect();
        if let Some(pattern) = pattern {
            let key = (folder.to_owned(), pattern.clone());
            let found = self
                .guesses
                .remove(&key)
                .unwrap_or_else(|| super::guess::matching(self, folder, pattern));
            guesses.extend_from_slice(self.guesses.entry(key).or_insert(found));
        }
        guesses
    }
}

fn read(path: &Path) -> Result<Vec<u8>, Cause> {
    // Opening a pipe would wait for its writer.
    if !fs::metadata(path)?.is_file() {
        return Err(Cause::NotPlain);
    }
    let mut bytes = Vec::new();
    fs::File::open(path)?.take(MAX_FILE_SIZE as u64 + 1).read_to_end(&mut bytes)?;
    Ok(paste::clean_file(bytes)?)
}

fn parse(text: Vec<u8>) -> SourceFile {
    SourceFile { digest: Digest::of_bytes(&[&text]), file: Arc::new(File::parse(text)) }
}

fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// A relative path with `/` between its parts, and no `.` among them.
pub fn slashed(path: &Path) -> String {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    parts.map(|part| part.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/")
}
