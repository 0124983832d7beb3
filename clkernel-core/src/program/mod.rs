//! A program as it is embedded: a manifest that refers to shared records by identifier.
//!
//! The build, the runtime and the command all get a driver's text from these records,
//! so they cannot disagree about it.

mod files;
mod generated;
mod recipe;
mod records;

pub use generated::Generated;
pub use recipe::{REVISION, Recipe};
pub use records::Records;

use crate::diagnostic::Diagnostic;
use crate::format::{self, Flaw, Kind, Record};
use crate::model::{
    BadSetting, Config, FileRef, Flags, Headers, Identity, Label, Manifest, Setting, Target,
};
use crate::paste::{self, Layout, Unit, Walk};
use files::{EmbeddedFiles, Scanned};
use std::sync::Arc;

/// Makes the text for flags that no stored layout is for. It is passed in, so that an executable
/// which never needs it does not link it.
pub type Paster = fn(&EmbeddedProgram<'_>, &Flags) -> Result<Unit, Box<Diagnostic>>;

/// The one [`Paster`].
pub fn paste(program: &EmbeddedProgram<'_>, flags: &Flags) -> Result<Unit, Box<Diagnostic>> {
    program.walk(flags).map(|walk| paste::render(&walk))
}

/// A program, and the records that it refers to.
#[derive(Clone)]
pub struct EmbeddedProgram<'a> {
    /// What it is.
    pub manifest: Manifest,
    /// How it is to be compiled.
    pub config: Config,
    pub records: &'a dyn Records,
    paster: Option<Paster>,
}

impl<'a> EmbeddedProgram<'a> {
    /// Checks and reads a manifest and its settings. No source is touched.
    pub fn open(
        manifest: &[u8],
        records: &'a dyn Records,
        paster: Option<Paster>,
    ) -> Result<Self, Flaw> {
        let manifest: Manifest = format::open_value(Kind::Manifest, manifest)?;
        let config = format::open_value(Kind::Config, records.get(manifest.config)?)?;
        Ok(Self { manifest, config, records, paster })
    }

    /// [`Recipe::new`] for this program.
    pub fn recipe(&self, variant: &[Setting], target: Target) -> Result<Recipe, BadSetting> {
        Recipe::new(&self.manifest, &self.config, variant, target)
    }

    /// [`EmbeddedProgram::recipe`] for a device.
    pub fn recipe_for(
        &self,
        variant: &[Setting],
        device: &Arc<Identity>,
    ) -> Result<Recipe, BadSetting> {
        self.recipe(variant, Target::Device(device.clone()))
    }

    /// Whether this program, with `variant` on top, is what `label`'s entry was made from.
    pub fn gives(&self, variant: &[Setting], label: &Label) -> bool {
        self.recipe(variant, label.target.clone()).is_ok_and(|recipe| recipe.has_input_of(label))
    }

    /// The files that it can include, under any defines.
    pub fn headers(&self) -> Result<Headers, Flaw> {
        let list =
            self.manifest.past_guards.as_ref().map_or(self.manifest.headers, |it| it.headers);
        format::open_value(Kind::Headers, self.records.get(list)?)
    }

    /// Checks that each of its files is there and sound.
    pub fn verify_files(&self) -> Result<(), Flaw> {
        self.manifest.roots.iter().chain(&self.headers()?.files).try_for_each(|file| {
            Record::of_kind(Kind::Text, self.records.get(file.text)?)?.verify()
        })
    }

    /// The text that a driver gets for these flags.
    pub fn unit(&self, flags: &Flags) -> Result<Unit, Box<Diagnostic>> {
        let wanted = flags.text_digest();
        let Some((_, id)) = self.manifest.layouts.iter().find(|(digest, _)| *digest == wanted)
        else {
            return self.paster.ok_or_else(|| damaged(Flaw::Missing))?(self, flags);
        };
        let layout = self.records.get(*id).and_then(|it| format::open_value(Kind::Layout, it));
        let (layout, mut files): (Layout, _) = (layout.map_err(damaged)?, self.files(flags)?);
        let mut texts = vec![flags.preamble().as_bytes().into()];
        for copy in layout.copies.iter().skip(1) {
            texts.push(files.text(&copy.name).map_err(|why| Diagnostic::error(why.to_string()))?);
        }
        Unit::new(layout, texts).ok_or_else(|| damaged(Flaw::Malformed))
    }

    /// The tree of files that these flags paste.
    pub fn walk(&self, flags: &Flags) -> Result<Walk, Box<Diagnostic>> {
        let mut files = Scanned(self.files(flags)?, Default::default());
        let roots: Vec<String> = files.0.roots.iter().map(|root| root.name.clone()).collect();
        paste::walk(flags.dialect(), &mut files, &flags.preamble(), &roots)
    }

    fn files(&self, flags: &Flags) -> Result<EmbeddedFiles<'a>, Box<Diagnostic>> {
        let mut roots = self.manifest.roots.clone();
        roots.extend(
            flags.assertions.map(|text| FileRef { name: paste::ASSERTIONS.to_owned(), text }),
        );
        let list = self.records.get(self.manifest.sources_for(flags.defined()).1);
        let headers = list.and_then(|it| format::open_value(Kind::Headers, it)).map_err(damaged)?;
        Ok(EmbeddedFiles::new(self.records, roots, headers))
    }
}

fn damaged(flaw: Flaw) -> Box<Diagnostic> {
    Diagnostic::error(format!("the embedded headers are damaged: {flaw}")).into()
}
