//! Where a program's records are: in the executable, or made at run time.

use crate::embedded::{Adapter, Table};
use crate::error::Fault;
use clkernel_core::choose::{Planner, plan_exact};
use clkernel_core::digest::Digest;
use clkernel_core::format::{self, Kind};
use clkernel_core::model::{FileRef, Manifest};
use clkernel_core::paste::clean_string;
use clkernel_core::program::{EmbeddedProgram, Generated, Records};
use std::borrow::Cow;
use std::sync::Arc;

#[derive(Clone)]
pub enum Whereabouts {
    /// `at` is where its manifest is in the table.
    Embedded {
        fetch: fn() -> Table,
        at: usize,
    },
    Made(Arc<dyn Fn() -> Result<Fetched, Fault> + Send + Sync>),
}

/// A program's records, at hand.
pub struct Fetched {
    manifest: Cow<'static, [u8]>,
    records: Box<dyn Records>,
    pub adapter: Option<&'static Adapter>,
    /// Its embedded entries.
    pub entries: Vec<&'static [u8]>,
    pub plan: Planner,
}

impl Whereabouts {
    /// A program of one text. `recorded` is a table that may have entries of it.
    #[inline]
    pub fn text(name: &'static str, text: &str, recorded: Option<fn() -> Table>) -> Self {
        let text = text.to_owned();
        Self::Made(Arc::new(move || {
            let generated = Generated::new(name, &text)?;
            let mut entries = recorded.map_or_else(Vec::new, |fetch| fetch().entries_from(0));
            entries.retain(|entry| generated.is_source_of(entry));
            let Generated { manifest, records, .. } = generated;
            Ok(Fetched {
                manifest: manifest.into(),
                records: Box::new(records),
                adapter: None,
                entries,
                plan: plan_exact,
            })
        }))
    }

    pub fn fetch(&self) -> Result<Fetched, Fault> {
        let (table, at) = match self {
            Self::Embedded { fetch, at } => (fetch(), *at),
            Self::Made(make) => return make(),
        };
        let manifest = table.manifests_and_entries().get(at).copied().unwrap_or_default().into();
        let entries = table.entries_from(at + 1);
        Ok(Fetched {
            manifest,
            records: Box::new(table),
            adapter: table.adapter,
            entries,
            plan: table.plan,
        })
    }
}

impl Fetched {
    /// Checks and reads its manifest and settings.
    pub fn open(&self, adapter: Option<&'static Adapter>) -> Result<EmbeddedProgram<'_>, Fault> {
        Ok(EmbeddedProgram::open(
            &self.manifest,
            &*self.records,
            adapter.or(self.adapter).map(|it| it.paste),
        )?)
    }

    /// The program with one more file at its end. No entry fits that.
    #[inline]
    pub fn followed_by(self, text: &str) -> Result<Self, Fault> {
        let text = format::seal(1, Kind::Text, &clean_string(text)?);
        let mut manifest: Manifest = format::open_value(Kind::Manifest, &self.manifest)?;
        let name = format!("<appended {}>", manifest.roots.len());
        manifest.roots.push(FileRef { name, text: format::id_of(&text) });
        let past_guards = manifest.past_guards.iter_mut().map(|it| &mut it.source);
        for source in past_guards.chain([&mut manifest.source]) {
            *source = Digest::of_values("appended", &[&source.0, &text]);
        }
        (manifest.layouts, manifest.package) = (Vec::new(), None);
        let (manifest, records) =
            (format::seal_value(Kind::Manifest, &manifest), Box::new(([text], self.records)));
        Ok(Self {
            manifest: manifest.into(),
            records,
            adapter: None,
            entries: Vec::new(),
            plan: plan_exact,
        })
    }
}
