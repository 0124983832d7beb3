//! What the application asked to load.

use crate::embedded::{Groups, Table};
use crate::error::Cause;
use clkernel_core::cl::Device;
use clkernel_core::model::device_info::DeviceInfo;
use clkernel_core::model::identity::Identity;
use clkernel_core::model::settings::{Setting, defines};
use clkernel_core::program::{Generated, Program, Recipe, Records};
use clkernel_core::query;
use clkernel_core::storage::cache::CacheConfig;
use std::sync::Arc;

pub type DeviceSettings = Arc<dyn Fn(&DeviceInfo) -> Vec<Setting> + Send + Sync>;

/// What the application asked to load.
#[derive(Clone)]
pub struct Request {
    pub name: &'static str,
    pub source: Source,
    pub settings: Vec<Setting>,
    /// These come before `settings`.
    pub device_settings: Vec<DeviceSettings>,
    pub cache: CacheConfig,
    pub specializes: bool,
}

/// Where a program's source and entries are.
#[derive(Clone)]
pub enum Source {
    /// `at` is where its manifest is in the table.
    Embedded { fetch: fn() -> Groups, at: usize },
    /// `recorded` is a table that may have entries of it.
    Text { text: Arc<str>, recorded: Option<fn() -> Groups> },
}

/// A program's records, at hand.
pub struct Fetched {
    manifest: std::borrow::Cow<'static, [u8]>,
    records: Box<dyn Records>,
    /// Its embedded entries.
    pub entries: Vec<&'static [u8]>,
}

impl Request {
    pub const fn new(name: &'static str, source: Source) -> Self {
        Self {
            name,
            source,
            settings: Vec::new(),
            device_settings: Vec::new(),
            cache: CacheConfig::DEFAULT,
            specializes: false,
        }
    }

    /// What compiling for this device means, with the run's settings.
    pub fn recipe(
        &self,
        program: &Program<'_>,
        device: Device,
        identity: &Identity,
    ) -> Result<Recipe, Cause> {
        let info = (!self.device_settings.is_empty()).then(|| query::info(device));
        let chosen =
            info.iter().flat_map(|info| self.device_settings.iter().map(move |it| it(info)));
        let chosen: Vec<Vec<Setting>> = chosen.collect();
        let mut recipe =
            program.recipe_for(&[chosen.concat(), self.settings.clone()].concat(), identity)?;
        recipe.label.notes.chosen =
            info.map(|info| (info, chosen.iter().map(|it| defines(it)).collect()));
        Ok(recipe)
    }

    pub fn fetch(&self) -> Result<Fetched, Cause> {
        Ok(match &self.source {
            Source::Embedded { fetch, at } => {
                let table = Table(fetch());
                let manifest = table.manifests_and_entries().get(*at).copied().unwrap_or_default();
                Fetched {
                    manifest: manifest.into(),
                    records: Box::new(table),
                    entries: table.entries_from(at + 1),
                }
            }
            Source::Text { text, recorded } => {
                let generated = Generated::new(self.name, text)?;
                let mut entries =
                    recorded.map_or_else(Vec::new, |fetch| Table(fetch()).entries_from(0));
                entries.retain(|entry| generated.is_source_of(entry));
                Fetched {
                    manifest: generated.manifest.into(),
                    records: Box::new(generated.records),
                    entries,
                }
            }
        })
    }
}

impl Fetched {
    /// Checks and reads its manifest and settings.
    pub fn open(&self) -> Result<Program<'_>, Cause> {
        Ok(Program::open(&self.manifest, &*self.records)?)
    }
}
