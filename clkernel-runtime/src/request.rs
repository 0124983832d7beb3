//! What the application asked to load.

use crate::embedded::Table;
use crate::error::Cause;
use clkernel_core::cl::Device;
use clkernel_core::model::{DefinesFor, Identity, Setting, defines};
use clkernel_core::program::{EmbeddedProgram, Generated, Paster, Recipe, Records};
use clkernel_core::query;
use clkernel_core::storage::CacheConfig;
use std::sync::Arc;

/// What the application asked to load.
#[derive(Clone)]
pub struct LoadRequest {
    pub name: &'static str,
    pub source: Whereabouts,
    pub settings: Vec<Setting>,
    /// These come before `settings`.
    pub defines_for: Vec<DefinesFor>,
    /// Set by each call that can change the text.
    pub paster: Option<Paster>,
    pub cache: CacheConfig,
    pub specializes: bool,
}

/// Where a program's source and entries are.
#[derive(Clone)]
pub enum Whereabouts {
    /// `at` is where its manifest is in the table.
    Embedded { fetch: fn() -> Table, at: usize },
    /// `recorded` is a table that may have entries of it.
    Text { text: Arc<str>, recorded: Option<fn() -> Table> },
}

/// A program's records, at hand.
pub struct Fetched {
    manifest: std::borrow::Cow<'static, [u8]>,
    records: Box<dyn Records>,
    paster: Option<Paster>,
    /// Its embedded entries.
    pub entries: Vec<&'static [u8]>,
}

impl LoadRequest {
    pub const fn new(name: &'static str, source: Whereabouts) -> Self {
        Self {
            name,
            source,
            settings: Vec::new(),
            defines_for: Vec::new(),
            paster: None,
            cache: CacheConfig::DEFAULT,
            specializes: false,
        }
    }

    /// What compiling for this device means, with the run's settings.
    pub fn recipe(
        &self,
        program: &EmbeddedProgram<'_>,
        device: Device,
        identity: &Arc<Identity>,
    ) -> Result<Recipe, Cause> {
        let (mut settings, mut chosen) = (Vec::new(), None);
        for choose in &self.defines_for {
            let (info, lists) = chosen.get_or_insert_with(|| (query::info(device), Vec::new()));
            let given = (choose.0)(info);
            lists.push(defines(&given));
            settings.extend(given);
        }
        settings.extend_from_slice(&self.settings);
        let mut recipe = program.recipe_for(&settings, identity)?;
        recipe.label.notes.chosen = chosen.map(Arc::new);
        Ok(recipe)
    }

    pub fn fetch(&self) -> Result<Fetched, Cause> {
        Ok(match &self.source {
            Whereabouts::Embedded { fetch, at } => {
                let table = fetch();
                let manifest = table.manifests_and_entries().get(*at).copied().unwrap_or_default();
                Fetched {
                    manifest: manifest.into(),
                    records: Box::new(table),
                    paster: self.paster.or(table.paster),
                    entries: table.entries_from(at + 1),
                }
            }
            Whereabouts::Text { text, recorded } => {
                let generated = Generated::new(self.name, text)?;
                let mut entries = recorded.map_or_else(Vec::new, |fetch| fetch().entries_from(0));
                entries.retain(|entry| generated.is_source_of(entry));
                Fetched {
                    manifest: generated.manifest.into(),
                    records: Box::new(generated.records),
                    paster: self.paster,
                    entries,
                }
            }
        })
    }
}

impl Fetched {
    /// Checks and reads its manifest and settings.
    pub fn open(&self) -> Result<EmbeddedProgram<'_>, Cause> {
        Ok(EmbeddedProgram::open(&self.manifest, &*self.records, self.paster)?)
    }
}
