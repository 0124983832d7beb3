//! A program as it is embedded: a manifest that refers to shared records by identifier.
//!
//! The build, the runtime and the command all get a driver's text from these records,
//! so they cannot disagree about it.

use crate::diagnostic::Diagnostic;
use crate::format::envelope::{self, Flaw, Id, Kind, Record};
use crate::include::{self, File, Files, Header, Mode, Unit};
use crate::model::entry::{Label, Target};
use crate::model::identity::Identity;
use crate::model::settings::{Config, Flags, Scope, Setting};
pub use crate::model::sources::{Alias, FileRef, Headers, Link, Manifest};
use std::collections::HashMap;
use std::sync::Arc;

/// A set of records.
pub trait Records: Sync {
    /// The record with this identifier.
    fn get(&self, id: Id) -> Option<&[u8]>;
}

impl<T: AsRef<[u8]> + Sync> Records for HashMap<Id, T> {
    fn get(&self, id: Id) -> Option<&[u8]> {
        HashMap::get(self, &id).map(AsRef::as_ref)
    }
}

/// A program, and the records that it refers to.
#[derive(Clone)]
pub struct Program<'a> {
    /// What it is.
    pub manifest: Manifest,
    /// How it is to be compiled.
    pub config: Config,
    records: &'a dyn Records,
}

impl<'a> Program<'a> {
    /// Checks and reads a manifest and its settings. No source is touched.
    pub fn open(manifest: &[u8], records: &'a dyn Records) -> Result<Self, Flaw> {
        let manifest: Manifest = envelope::open(Kind::Manifest, manifest)?;
        let config =
            envelope::open(Kind::Config, records.get(manifest.config).ok_or(Flaw::Missing)?)?;
        Ok(Self { manifest, config, records })
    }

    /// The defines and options for `target`, with a variant's or a run's settings on top.
    /// Portable code gets only the options that every device gets.
    pub fn flags(&self, variant: &[Setting], target: &Target) -> Result<Flags, String> {
        Flags::resolve(self.config.settings.iter().chain(variant), |scope| match target {
            Target::Device { identity } => scope.holds(identity),
            Target::Portable { .. } => *scope == Scope::All,
        })
    }

    /// Settles what compiling this program for `target` means.
    pub fn recipe(&self, variant: &[Setting], target: Target) -> Result<Recipe, String> {
        let flags = self.flags(variant, &target)?;
        let label = Label {
            input: flags.input_digest(self.manifest.source),
            target,
            source: self.manifest.source,
            package: self.manifest.package.clone(),
            program: self.manifest.name.clone(),
            variant: variant.to_vec(),
            recorded: false,
            work_group_sizes: Vec::new(),
        };
        Ok(Recipe { flags, label })
    }

    /// [`Program::recipe`] for a device.
    pub fn recipe_for(&self, variant: &[Setting], device: &Identity) -> Result<Recipe, String> {
        self.recipe(variant, Target::Device { identity: device.clone() })
    }

    /// Whether this program, with `variant` on top, is exactly what `label`'s entry was made from.
    pub fn gives(&self, variant: &[Setting], label: &Label) -> bool {
        let flags = self.flags(variant, &label.target);
        flags.is_ok_and(|flags| flags.input_digest(self.manifest.source) == label.input)
    }

    /// The files that it can include.
    pub fn headers(&self) -> Result<Headers, Flaw> {
        envelope::open(Kind::Headers, self.records.get(self.manifest.headers).ok_or(Flaw::Missing)?)
    }

    /// Checks that each of its files is there and sound.
    pub fn verify_files(&self) -> Result<(), Flaw> {
        self.manifest.roots.iter().chain(&self.headers()?.files).try_for_each(|file| {
            Record::of_kind(Kind::Text, self.records.get(file.text).ok_or(Flaw::Missing)?)?.verify()
        })
    }

    /// The text that a driver gets for these flags.
    pub fn unit(&self, flags: &Flags) -> Result<Unit, Box<Diagnostic>> {
        let damaged = |flaw| Diagnostic::error(format!("the embedded headers are damaged: {flaw}"));
        let mut files = Embedded {
            program: self,
            headers: self.headers().map_err(damaged)?,
            open: HashMap::new(),
        };
        let roots: Vec<String> = self.manifest.roots.iter().map(|root| root.name.clone()).collect();
        include::walk(&mut files, &flags.preamble(), &roots, Mode::Exact).map(Unit::new)
    }
}

/// One compilation: the flags to pass, and the label that its entry gets.
#[derive(Clone, Debug)]
pub struct Recipe {
    /// The defines and options.
    pub flags: Flags,
    /// The label.
    pub label: Label,
}

struct Embedded<'a> {
    program: &'a Program<'a>,
    headers: Headers,
    open: HashMap<String, Arc<File>>,
}

impl Files for Embedded<'_> {
    fn find(&mut self, folder: &str, header: &Header) -> Option<String> {
        let links = &self.headers.links;
        let at = links
            .binary_search_by(|link| (link.folder.as_str(), &link.header).cmp(&(folder, header)));
        Some(links.get(at.ok()?)?.file.clone())
    }

    fn open(&mut self, name: &str) -> Result<Arc<File>, String> {
        if let Some(file) = self.open.get(name) {
            return Ok(file.clone());
        }
        let mut files = self.program.manifest.roots.iter().chain(&self.headers.files);
        let text = files
            .find(|file| file.name == name)
            .ok_or_else(|| format!("{name} was not embedded"))?
            .text;
        let record = self.program.records.get(text).ok_or(Flaw::Missing);
        let text = record.and_then(|bytes| Record::of_kind(Kind::Text, bytes)?.body());
        let text =
            text.map_err(|flaw| format!("the embedded copy of {name} is damaged: {flaw}"))?;
        let file = Arc::new(File::parse(text.into_owned()));
        self.open.insert(name.to_owned(), file.clone());
        Ok(file)
    }

    fn identity(&mut self, name: &str) -> String {
        let alias = self.headers.aliases.iter().find(|alias| alias.name == name);
        alias.map_or(name, |alias| &alias.same_as).to_owned()
    }

    fn search_paths(&self) -> Vec<String> {
        self.headers.search_paths.clone()
    }
}
