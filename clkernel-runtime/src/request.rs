//! What the application asked to load.

use crate::embedded::Adapter;
use crate::error::{Cause, Fault};
use crate::whereabouts::Whereabouts;
use clkernel_core::cl::Device;
use clkernel_core::model::{Chosen, DefinesFor, Identity, Setting, bare_name, defines};
use clkernel_core::program::{EmbeddedProgram, Recipe};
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
    pub adapter: Option<&'static Adapter>,
    pub cache: CacheConfig,
    pub specializes: bool,
    /// Each define that generated constants rest on, and how it must be spelled: `N=4`, or empty.
    pub pins: &'static [(&'static str, &'static str)],
}

impl LoadRequest {
    pub const fn new(name: &'static str, source: Whereabouts) -> Self {
        Self {
            name,
            source,
            settings: Vec::new(),
            defines_for: Vec::new(),
            adapter: None,
            cache: CacheConfig::DEFAULT,
            specializes: false,
            pins: &[],
        }
    }

    /// What compiling for this device means, with the run's settings.
    pub fn recipe(
        &self,
        program: &EmbeddedProgram<'_>,
        device: Device,
        identity: &Arc<Identity>,
    ) -> Result<Recipe, Fault> {
        let mut settings = Vec::new();
        let chosen =
            self.adapter.and_then(|it| (it.choose)(&self.defines_for, device, &mut settings));
        settings.extend_from_slice(&self.settings);
        let mut recipe = program.recipe_for(&settings, identity)?;
        recipe.label.notes_mut().chosen = chosen;
        for &(name, built) in self.pins {
            let given = recipe.flags.defines.iter().find(|(own, _)| bare_name(own) == name);
            if given.map(|(name, value)| format!("{name}={value}")).unwrap_or_default() != built {
                return Err(Cause::ChangesConstants(name).into());
            }
        }
        Ok(recipe)
    }
}

/// Adds the defines that the functions give for the device, and says what an entry notes of them.
pub fn choose(
    functions: &[DefinesFor],
    device: Device,
    settings: &mut Vec<Setting>,
) -> Option<Chosen> {
    functions.first()?;
    let (info, mut lists) = (query::info(device), Vec::new());
    for function in functions {
        let given = (function.0)(&info);
        lists.push(defines(&given));
        settings.extend(given);
    }
    Some(Arc::new((info, lists)))
}
