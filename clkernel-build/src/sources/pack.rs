//! From candidates to records: fragments are set aside, and each file is sealed once.

use crate::error::Error;
use crate::sources::discover::Candidate;
use crate::sources::disk::{Disk, SourceFile, Unreadable};
use crate::sources::reach::{self, Memo, Reached};
use clkernel_core::diagnostic::Diagnostic;
use clkernel_core::digest::{Digest, Id};
use clkernel_core::format::{self, Kind, Record};
use clkernel_core::lists::by_key;
use clkernel_core::model::{Config, Flags, Scope, Setting, assertions, defines};

use crate::reach::Trace;
use clkernel_core::model::{Alias, FileRef, Headers, Link, Manifest, Package, PastGuards};
use clkernel_core::paste::Files;
use clkernel_core::program::{EmbeddedProgram, paste};
use clkernel_core::storage::Store;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

/// Deflating is slow in a build script, so files from this size on are kept in the store.
const WORTH_STORING: usize = 8 << 10;

/// Pasting is done again in each run of the script, so a crate whose programs have more text than
/// this, all together, leaves it to the executable.
const MAX_LAID_OUT: usize = 512 << 10;

/// A program's records.
pub struct Packed {
    pub name: String,
    pub manifest: Vec<u8>,
    /// Its settings and its own files.
    pub own: Vec<Id>,
    /// Its headers. Many programs have the same list.
    pub shared: Vec<Id>,
    /// Whether it has a layout for each load that sets no define or option.
    pub is_laid_out: bool,
    pub shares_code: bool,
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
        for file in reach.iter().flat_map(|reach| &reach.trace.files) {
            includers.entry(file).or_insert(&candidate.name);
        }
    }
    let files = candidates
        .iter()
        .flat_map(|it| &it.roots)
        .chain(reaches.iter().flatten().flat_map(|it| &it.trace.files));
    let lays_out = files.map(|name| size(disk, name)).sum::<usize>() <= MAX_LAID_OUT;
    let mut packer = Packer {
        disk,
        lays_out,
        store,
        bundle: Bundle::default(),
        texts: HashMap::new(),
        header_lists: HashMap::new(),
        real_paths: HashMap::new(),
    };
    for (candidate, reach) in candidates.iter().zip(&reaches) {
        let includer = includers.get(candidate.roots[0].as_str()).filter(|_| candidate.is_implied);
        let doubt = match (reach, includer) {
            (Err(error), None) => {
                return Err(Error::located(packer.disk.locate(error)));
            }
            (Err(_) | Ok(Reached { has_kernel: false, .. }), Some(includer)) => {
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
    lays_out: bool,
    bundle: Bundle,
    texts: HashMap<Digest, Id>,
    /// The record of each list of headers. Many programs have the same.
    header_lists: HashMap<Headers, Id>,
    /// Each file's path, with symbolic links resolved.
    real_paths: HashMap<String, PathBuf>,
}

impl Packer<'_> {
    fn keep(&mut self, record: Vec<u8>) -> Id {
        let id = format::id_of(&record);
        self.bundle.records.insert(id, record);
        id
    }

    /// A file's record: from the store if it is large and there, else made now.
    fn seal_text(&self, source: &SourceFile) -> Vec<u8> {
        let seal = || format::seal_text(&source.file.text);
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
    ) -> Result<FileRef, Unreadable> {
        let source = self.disk.source(name)?;
        digested.push((name, source.digest));
        if !self.texts.contains_key(&source.digest) {
            let id = self.keep(self.seal_text(&source));
            self.texts.insert(source.digest, id);
        }
        Ok(FileRef { name: name.to_owned(), text: self.texts[&source.digest] })
    }

    /// The further names of each file. A hard link counts only where `#pragma once` could tell,
    /// because a checkout does not keep it, and keys must not depend on the checkout.
    fn aliases(&mut self, roots: &[String], trace: &Trace) -> Vec<Alias> {
        let once: HashSet<String> = trace.once.iter().map(|it| self.disk.identity(it)).collect();
        let mut first_names: HashMap<PathBuf, &String> = HashMap::new();
        let mut aliases = Vec::new();
        for name in roots.iter().chain(&trace.files) {
            let identity = (!once.is_empty()).then(|| self.disk.identity(name));
            let file = identity.as_ref().filter(|it| once.contains(*it)).unwrap_or(name);
            let real = self.real_paths.entry(file.clone()).or_insert_with(|| {
                let real = self.disk.path(file).and_then(|path| path.canonicalize().ok());
                real.unwrap_or_else(|| file.into())
            });
            let first = *first_names.entry(real.clone()).or_insert(name);
            if first != name {
                aliases.push(Alias { name: name.clone(), same_as: first.clone() });
            }
        }
        aliases
    }

    /// Seals the files of a trace, and adds their records to `shared`.
    /// Returns the digest of the whole source, and the record that lists the headers.
    fn headers(
        &mut self,
        candidate: &Candidate,
        roots: &[(&str, Digest)],
        trace: &Trace,
        shared: &mut Vec<Id>,
    ) -> Result<(Digest, Id), Unreadable> {
        let (mut digested, mut links, mut absent) = (Vec::new(), Vec::new(), Vec::new());
        for ((folder, header), file) in by_key(trace.lookups.clone()) {
            match file {
                Some(file) => links.push(Link { folder, header, file }),
                None => absent.push((folder, header)),
            }
        }
        let files = trace.files.iter().map(|name| self.file(name, &mut digested));
        let headers = Headers {
            files: files.collect::<Result<_, _>>()?,
            links,
            absent: Some(absent),
            aliases: self.aliases(&candidate.roots, trace),
            search_paths: self.disk.search_paths.clone(),
        };
        let known = self.header_lists.get(&headers).copied();
        let list = known.unwrap_or_else(|| self.keep(format::seal_value(Kind::Headers, &headers)));
        shared.extend([list].into_iter().chain(headers.files.iter().map(|file| file.text)));
        let source = format::source_digest(roots, &digested, &headers);
        self.header_lists.insert(headers, list);
        Ok((source, list))
    }

    /// The layout of each text that a load with no settings can need, untyped or typed. `None` if the
    /// text depends on the device, or if the program is meant for run-time defines.
    fn layouts(&self, manifest: &Manifest) -> Option<Vec<(Digest, Vec<u8>)>> {
        let sealed = self.lays_out.then(|| format::seal_value(Kind::Manifest, manifest))?;
        let program = EmbeddedProgram::open(&sealed, &self.bundle.records, None).ok()?;
        let Config { settings, variants, source_only, tunables, .. } = &program.config;
        let is_alike_everywhere = |setting: &Setting| match setting {
            Setting::Option(flags, Scope::Vendor(_) | Scope::Device(_)) => {
                !flags.contains("-D") && !flags.contains("-cl-std")
            }
            _ => true,
        };
        let typed = variants.iter().find(|it| defines(it).is_empty())?;
        (!source_only && tunables.is_empty() && settings.iter().all(is_alike_everywhere))
            .then_some(())?;
        let layout = |variant: &[Setting]| {
            let flags = Flags::on(None, &program.config, variant).ok()?;
            Some((
                flags.text_digest(),
                format::seal_value(Kind::Layout, &paste(&program, &flags).ok()?.layout),
            ))
        };
        [&[][..]].into_iter().chain(assertions(typed).map(|_| &typed[..])).map(layout).collect()
    }

    fn program(
        &mut self,
        candidate: &Candidate,
        reach: &Reached,
        package: &Package,
        doubt: Option<String>,
    ) -> Result<Packed, Unreadable> {
        let (mut digested, mut shared) = (Vec::new(), Vec::new());
        let roots = candidate.roots.iter().map(|name| self.file(name, &mut digested));
        let roots: Vec<FileRef> = roots.collect::<Result<_, _>>()?;
        let (source, headers) = self.headers(candidate, &digested, &reach.trace, &mut shared)?;
        let mut past_guards = None;
        if let Some(trace) = &reach.past_guards {
            let (source, headers) = self.headers(candidate, &digested, trace, &mut shared)?;
            let guards = reach.guards.iter().cloned().collect();
            past_guards = Some(PastGuards { guards, source, headers });
        }
        let mut manifest = Manifest {
            name: candidate.name.clone(),
            package: Some(package.clone()),
            source,
            headers,
            config: self.keep(format::seal_value(Kind::Config, &candidate.config)),
            device_questions: reach.device_questions.iter().cloned().collect(),
            roots,
            past_guards,
            layouts: Vec::new(),
        };
        let mut own = vec![manifest.config];
        own.extend(manifest.roots.iter().map(|root| root.text));
        own.extend(candidate.assertions.iter().map(|record| self.keep(record.clone())));
        for (digest, record) in self.layouts(&manifest).unwrap_or_default() {
            own.push(format::id_of(&record));
            manifest.layouts.push((digest, self.keep(record)));
        }
        Ok(Packed {
            name: candidate.name.clone(),
            manifest: format::seal_value(Kind::Manifest, &manifest),
            is_laid_out: !manifest.layouts.is_empty(),
            shares_code: candidate.config.shares_code,
            own,
            shared,
            weight: candidate.roots.iter().map(|name| size(self.disk, name)).sum(),
            doubt,
            errors: reach.errors.clone(),
        })
    }
}

fn size(disk: &mut Disk, name: &str) -> usize {
    disk.source(name).map_or(0, |source| source.file.text.len())
}
