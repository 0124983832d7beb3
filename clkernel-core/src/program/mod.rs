//! A program as it is embedded: a manifest that refers to shared records by identifier.
//!
//! The build, the runtime and the command all get a driver's text from these records,
//! so they cannot disagree about it.

mod files;
mod generated;
mod records;

pub use generated::{BadText, Generated};
pub use records::Records;

use crate::builtins::is_builtin;
use crate::device_macros::is_in_the_header;
use crate::diagnostic::Diagnostic;
use crate::digest::Digest;
use crate::drivers;
use crate::format::envelope::{Kind, Record};
use crate::format::{self, Flaw};
use crate::include::{self, Mode, REVISION, Unit};
use crate::lex::Dialect;
use crate::model::entry::{Label, Notes};
use crate::model::flags::{BadSetting, Flags};
use crate::model::identity::Identity;
use crate::model::settings::{Config, Setting};
use crate::model::sources::{FileRef, Headers, Manifest};
use crate::model::target::Target;
use files::EmbeddedFiles;

pub use crate::include::ASSERTIONS;

/// A program, and the records that it refers to.
#[derive(Clone)]
pub struct Program<'a> {
    /// What it is.
    pub manifest: Manifest,
    /// How it is to be compiled.
    pub config: Config,
    records: &'a dyn Records,
}

/// One compilation: the flags to pass, and the label that its entry gets.
#[derive(Clone, Debug)]
pub struct Recipe {
    /// The defines and options.
    pub flags: Flags,
    /// The label.
    pub label: Label,
    /// The input with each repeated option left in, as the oldest entries have it.
    pub literal_input: Digest,
}

/// Why an entry of the right source and flags may hold other code than they give today.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)] // the messages say it
pub enum Outdated {
    #[error("the clkernel that made it misread the source: {0}")]
    Misread(&'static str),
    #[error("a later clkernel made it, which may read the source differently")]
    Later,
    #[error("its source cannot be put together any more")]
    Broken,
}

impl Recipe {
    /// Settles what compiling a program for `target` means, with a variant's or a run's settings.
    pub fn new(
        manifest: &Manifest,
        config: &Config,
        variant: &[Setting],
        target: Target,
    ) -> Result<Self, BadSetting> {
        let literal = Flags::for_target(config, variant, &target)?;
        let flags = literal.without_repeats();
        let specializes =
            matches!(&target, Target::Device(device) if drivers::of(device).exports_its_cache());
        let (source, _) = manifest.sources_for(flags.defined());
        let label = Label {
            input: format::input_digest(source, &flags),
            revision: REVISION,
            target,
            source: manifest.source,
            package: manifest.package.clone(),
            program: manifest.name.clone(),
            variant: variant.to_vec(),
            recorded: false,
            notes: Notes {
                file: manifest.roots.first().map(|it| it.name.clone()),
                ..Notes::default()
            },
            work_group_sizes: if specializes {
                config.work_group_sizes.clone()
            } else {
                Vec::new()
            },
        };
        let literal_input =
            if literal == flags { label.input } else { format::input_digest(source, &literal) };
        Ok(Self { flags, label, literal_input })
    }

    /// Whether an entry was made from this source, these defines and these options.
    pub fn has_input_of(&self, label: &Label) -> bool {
        [self.label.input, self.literal_input].contains(&label.input)
    }

    /// The labels under which this compilation's entry may be stored, the latest revision first.
    /// An earlier one fits only if [`Program::check_revision`] says so.
    pub fn stored_labels(&self) -> impl Iterator<Item = Label> {
        let oldest = if self.flags.assertions.is_none() { 1 } else { 2 };
        (oldest..=REVISION).rev().map(|revision| {
            let mut label = Label { revision, ..self.label.clone() };
            if revision == 1 {
                label.input = self.literal_input;
            }
            if let Target::Device(device) = &mut label.target {
                *device = device.as_in_revision(revision);
            }
            label
        })
    }
}

impl<'a> Program<'a> {
    /// Checks and reads a manifest and its settings. No source is touched.
    pub fn open(manifest: &[u8], records: &'a dyn Records) -> Result<Self, Flaw> {
        let manifest = format::sources::open_manifest(manifest)?;
        let config = format::config::open(records.get(manifest.config).ok_or(Flaw::Missing)?)?;
        Ok(Self { manifest, config, records })
    }

    /// [`Recipe::new`] for this program.
    pub fn recipe(&self, variant: &[Setting], target: Target) -> Result<Recipe, BadSetting> {
        Recipe::new(&self.manifest, &self.config, variant, target)
    }

    /// [`Program::recipe`] for a device.
    pub fn recipe_for(&self, variant: &[Setting], device: &Identity) -> Result<Recipe, BadSetting> {
        self.recipe(variant, Target::Device(device.clone()))
    }

    /// Whether this program, with `variant` on top, is what `label`'s entry was made from.
    pub fn gives(&self, variant: &[Setting], label: &Label) -> bool {
        self.recipe(variant, label.target.clone()).is_ok_and(|recipe| recipe.has_input_of(label))
    }

    /// Checks that an entry which this program [gives](Program::gives) with `variant` was compiled
    /// from a text that means what today's does.
    pub fn check_revision(&self, variant: &[Setting], label: &Label) -> Result<(), Outdated> {
        if label.revision >= REVISION {
            return (label.revision == REVISION).then_some(()).ok_or(Outdated::Later);
        }
        let mut flags = Flags::for_target(&self.config, variant, &label.target)
            .map_err(|_| Outdated::Broken)?;
        let renames =
            matches!(&label.target, Target::Device(it) if drivers::of(it).renames_builtins());
        if flags.defined().any(|name| is_in_the_header(name) || renames && is_builtin(name)) {
            return Err(Outdated::Misread("a define replaced a macro of the driver's header"));
        }
        // Assertions that this program no longer has serve no load.
        flags.assertions = label.assertions().filter(|id| self.records.get(*id).is_some());
        if label.revision > 1 && flags.assertions.is_none() {
            return Ok(());
        }
        let unit = self.unit(&flags).map_err(|_| Outdated::Broken)?;
        unit.changed_since(label.revision).map_or(Ok(()), |what| Err(Outdated::Misread(what)))
    }

    /// The files that it can include, under any defines.
    pub fn headers(&self) -> Result<Headers, Flaw> {
        let list =
            self.manifest.past_guards.as_ref().map_or(self.manifest.headers, |it| it.headers);
        format::sources::open_headers(self.records.get(list).ok_or(Flaw::Missing)?)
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
        let assertions = flags.assertions.map(|text| FileRef { name: ASSERTIONS.to_owned(), text });
        let roots: Vec<FileRef> = self.manifest.roots.iter().cloned().chain(assertions).collect();
        let (_, list) = self.manifest.sources_for(flags.defined());
        let list = self.records.get(list).ok_or(Flaw::Missing);
        let headers = list.and_then(format::sources::open_headers).map_err(damaged)?;
        let mut files = EmbeddedFiles::new(self.records, &roots, headers);
        let dialect = Dialect::of_options(&flags.options());
        let names: Vec<String> = roots.iter().map(|root| root.name.clone()).collect();
        include::walk_as(dialect, &mut files, &flags.preamble(), &names, Mode::Exact).map(Unit::new)
    }
}
