//! From candidates to records: fragments are set aside, and each file is sealed once.

use crate::Error;
use crate::sources::discover::Candidate;
use crate::sources::disk::{Disk, Source};
use crate::sources::reach::{self, Memo, Reach};
use crate::verdict::show;
use clkernel_core::diagnostic::Diagnostic;
use clkernel_core::digest::{Digest, Id};
use clkernel_core::format::envelope::{self, Kind, Record};
use clkernel_core::format::{self, sources};
use clkernel_core::model::sources::{Alias, FileRef, Headers, Manifest, Package};
use clkernel_core::storage::store::Store;
use std::collections::{BTreeMap, HashMap};

/// Deflating is slow in a build script, so files from this size on are kept in the store.
const WORTH_STORING: usize = 8 << 10;

/// A program's records.
pub struct Packed {
    pub name: String,
    pub manifest: Vec<u8>,
    /// Its settings and its own files.
    pub own: Vec<Id>,
    /// Its headers. Many programs have the same list.
    pub shared: Vec<Id>,
    /// The size of its own files: a guess at how long it compiles.
    pub weight: usize,
    /// Why it may be no program after all, should it fail to compile alone.
    pub doubt: Option<String>,
    /// Errors that need no compiler to see.
    pub errors: Vec<Diagnostic>,
}

#[derive(Default)]
pub struct Bundle {
    pub programs: Vec<Packed>,
    /// Names that `program!` refuses, and why.
    pub refused: BTreeMap<String, String>,
    pub records: HashMap<Id, Vec<u8>>,
}

pub fn pack(
    candidates: Vec<Candidate>,
    package: &Package,
    disk: &mut Disk,
    store: &Store,
) -> Result<Bundle, Error> {
    let mut memo = Memo::default();
    let reaches: Vec<_> =
        candidates.iter().map(|candidate| reach::reach(candidate, disk, &mut memo)).collect();
    let mut includers: HashMap<&str, &str> = HashMap::new();
    for (candidate, reach) in candidates.iter().zip(&reaches) {
        for file in reach.iter().flat_map(|reach| &reach.files) {
            includers.entry(file).or_insert(&candidate.name);
        }
    }
    let mut packer = Packer {
        disk,
        store,
        bundle: Bundle::default(),
        texts: HashMap::new(),
        header_lists: HashMap::new(),
        identities: HashMap::new(),
    };
    for (candidate, reach) in candidates.iter().zip(&reaches) {
        let includer = includers.get(candidate.roots[0].as_str()).filter(|_| candidate.is_implied);
        let doubt = match (reach, includer) {
            (Err(error), None) => return Err(Error::rendered(show(error, packer.disk))),
            (Err(_) | Ok(Reach { has_kernel: false, .. }), Some(includer)) => {
                let why = format!(
                    "{} is a fragment that {includer} includes, not a program",
                    candidate.name
                );
                packer.bundle.refused.insert(candidate.name.clone(), why);
                continue;
            }
            (Ok(_), Some(includer)) => Some(format!("{includer} includes it")),
            (Ok(reach), None) => {
                (candidate.is_implied && !reach.has_kernel).then(|| "it has no kernel".to_owned())
            }
        };
        if let Ok(reach) = reach {
            let packed = packer.program(candidate, reach, package, doubt).map_err(Error::new)?;
            packer.bundle.programs.push(packed);
        }
    }
    Ok(packer.bundle)
}

struct Packer<'a> {
    disk: &'a mut Disk,
    store: &'a Store,
    bundle: Bundle,
    texts: HashMap<Digest, Id>,
    /// The record of each list of headers, by its digest. Many programs have the same.
    header_lists: HashMap<Digest, Id>,
    identities: HashMap<String, Digest>,
}

impl Packer<'_> {
    fn keep(&mut self, record: Vec<u8>) -> Id {
        let id = envelope::id_of(&record);
        self.bundle.records.insert(id, record);
        id
    }

    /// A file's record: from the store if it is large and there, else made now.
    fn seal_text(&self, source: &Source) -> Vec<u8> {
        let seal = || sources::seal_text(&source.file.text);
        if source.file.text.len() < WORTH_STORING {
            return seal();
        }
        let name = Digest::of_values("text", &[&source.digest.0]);
        let is_sound = |bytes: &Vec<u8>| {
            Record::of_kind(Kind::Text, bytes).is_ok_and(|record| record.verify().is_ok())
        };
        self.store.get(name, |_| Ok(())).ok().filter(is_sound).unwrap_or_else(|| {
            let record = seal();
            let _ = self.store.put(name, &record);
            record
        })
    }

    /// Seals a file, and adds its name and content to `digested`.
    fn file<'n>(
        &mut self,
        name: &'n str,
        digested: &mut Vec<(&'n str, Digest)>,
    ) -> Result<FileRef, String> {
        let source = self.disk.open(name)?;
        digested.push((name, source.digest));
        if !self.texts.contains_key(&source.digest) {
            let id = self.keep(self.seal_text(&source));
            self.texts.insert(source.digest, id);
        }
        Ok(FileRef { name: name.to_owned(), text: self.texts[&source.digest] })
    }

    fn aliases<'n>(&mut self, names: impl Iterator<Item = &'n String>) -> Vec<Alias> {
        let mut first_names: HashMap<Digest, &String> = HashMap::new();
        let alias = |name: &'n String| {
            let identity = *self
                .identities
                .entry(name.clone())
                .or_insert_with(|| reach::identity(self.disk, name));
            let first = *first_names.entry(identity).or_insert(name);
            (first != name).then(|| Alias { name: name.clone(), same_as: first.clone() })
        };
        names.filter_map(alias).collect()
    }

    fn program(
        &mut self,
        candidate: &Candidate,
        reach: &Reach,
        package: &Package,
        doubt: Option<String>,
    ) -> Result<Packed, String> {
        let (mut of_roots, mut of_headers) = (Vec::new(), Vec::new());
        let roots: Vec<FileRef> = candidate
            .roots
            .iter()
            .map(|name| self.file(name, &mut of_roots))
            .collect::<Result<_, _>>()?;
        let headers = Headers {
            files: reach
                .files
                .iter()
                .map(|name| self.file(name, &mut of_headers))
                .collect::<Result<_, _>>()?,
            links: reach.links.iter().cloned().collect(),
            aliases: self.aliases(candidate.roots.iter().chain(&reach.files)),
            search_paths: self.disk.search_paths.clone(),
        };
        let list = sources::digest(&[], &of_headers, &headers);
        if !self.header_lists.contains_key(&list) {
            let id = self.keep(sources::seal_headers(&headers));
            self.header_lists.insert(list, id);
        }
        let manifest = Manifest {
            name: candidate.name.clone(),
            package: Some(package.clone()),
            source: sources::digest(&of_roots, &of_headers, &headers),
            headers: self.header_lists[&list],
            config: self.keep(format::config::seal(&candidate.config)),
            asks_the_device: reach.asks_the_device,
            roots,
        };
        let size = |name: &String| self.disk.open(name).map_or(0, |source| source.file.text.len());
        Ok(Packed {
            name: candidate.name.clone(),
            manifest: sources::seal_manifest(&manifest),
            own: [manifest.config]
                .into_iter()
                .chain(manifest.roots.iter().map(|root| root.text))
                .collect(),
            shared: [manifest.headers]
                .into_iter()
                .chain(headers.files.iter().map(|file| file.text))
                .collect(),
            weight: candidate.roots.iter().map(size).sum(),
            doubt,
            errors: reach.errors.clone(),
        })
    }
}
