//! From the layers of settings that apply to a program, to what the build is to do for it.

use crate::builder::ProgramSettings;
use crate::variant::VariantSettings;
use clkernel_core::lists::sort_by;
use clkernel_core::model::{BadSetting, Config, Flags, Scope, Setting, Tunables, bare_name};
use std::collections::HashSet;

/// The most combinations that a program's tunable defines may have.
const MAX_SETTINGS: usize = 1_000_000;

/// How far a program is compiled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Goal {
    #[default]
    Binaries,
    Check,
    Source,
}

/// What the build is to do for one program. Unlike its [`Config`], this is not embedded.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub goal: Goal,
    pub requires_check: bool,
    /// Never empty. Each has the program's `defines_for` functions ahead of its own.
    pub variants: Vec<VariantSettings>,
}

#[derive(Debug, thiserror::Error)]
pub enum BadPlan {
    #[error(transparent)]
    Setting(#[from] BadSetting),
    #[error("the work-group size {0:?} is not valid; use 1 for a dimension that a launch lacks")]
    WorkGroupSize([usize; 3]),
    #[error(
        "{0:?} is no extension's name; write it like \"cl_khr_fp16\", one for each `.requires`"
    )]
    Extension(String),
    #[error("the tunable define {0:?} has no value")]
    NoValues(String),
    #[error(
        "the tunable defines have more than {MAX_SETTINGS} settings together; shorten their lists"
    )]
    TooManySettings,
}

/// Merges the layers, the common one first. The config lists the fixed part of each of the plan's
/// variants, until [`Plan::settle`].
pub fn merge(layers: &[&ProgramSettings], shares_code: bool) -> Result<(Config, Plan), BadPlan> {
    let any = |is_set: fn(&ProgramSettings) -> bool| layers.iter().any(|layer| is_set(layer));
    let settings: Vec<Setting> = layers.iter().flat_map(|layer| layer.settings.clone()).collect();
    let variants = variants(layers, &settings)?;
    settings.iter().chain(variants.iter().flat_map(|it| &it.settings)).try_for_each(check_name)?;

    let tunables = tunables(layers, &settings)?;
    let requires_check = any(|layer| layer.requires_check);
    let goal = match (any(|layer| layer.check_only), any(|layer| layer.source_only)) {
        (false, false) => Goal::Binaries,
        (false, true) if !requires_check => Goal::Source,
        // A program's own `source_only` wins over a common `check_only`.
        (true, true) if !requires_check && is_source_only_last(layers) => Goal::Source,
        _ => Goal::Check,
    };
    let config = Config {
        settings,
        variants: variants.iter().map(|variant| variant.settings.clone()).collect(),
        work_group_sizes: work_group_sizes(layers)?,
        source_only: goal != Goal::Binaries,
        shares_code,
        has_device_variants: variants.iter().any(VariantSettings::is_per_device),
        devices: layers.iter().rev().find_map(|layer| layer.devices.clone()),
        tunables,
    };
    Ok((config, Plan { goal, requires_check, variants }))
}

impl Plan {
    /// Takes over what other stages have added to the config's variants. The config then keeps
    /// only those that can be compiled without build.rs, which is what `capture` does with them.
    pub fn settle(&mut self, config: &mut Config) {
        for (variant, settings) in self.variants.iter_mut().zip(&config.variants) {
            variant.settings.clone_from(settings);
        }
        if self.variants.iter().all(VariantSettings::is_per_device) {
            config.source_only = true;
        } else {
            let mut variants = self.variants.iter();
            config.variants.retain(|_| variants.next().is_some_and(|it| !it.is_per_device()));
        }
    }
}

fn is_source_only_last(layers: &[&ProgramSettings]) -> bool {
    let last = layers.iter().rfind(|layer| layer.source_only || layer.check_only);
    last.is_some_and(|layer| !layer.check_only)
}

/// The distinct variants, after the program alone if that is complete.
fn variants(
    layers: &[&ProgramSettings],
    settings: &[Setting],
) -> Result<Vec<VariantSettings>, BadSetting> {
    let flags = |variant: &[Setting]| Flags::resolve(settings.iter().chain(variant), |_| true);
    let base = flags(&[])?;
    let given = layers.iter().flat_map(|layer| &layer.variants);
    let given: Vec<(VariantSettings, Flags)> = given
        .map(|variant| Ok((variant.clone(), flags(&variant.settings)?)))
        .collect::<Result<_, BadSetting>>()?;
    let has_defaults = given
        .iter()
        .all(|(variant, flags)| !variant.is_per_device() && flags.defined().eq(base.defined()));
    let alone = has_defaults.then(|| (VariantSettings::default(), base));

    let (mut seen, mut variants) = (HashSet::new(), Vec::new());
    for (mut variant, flags) in alone.into_iter().chain(given) {
        if variant.is_per_device() || seen.insert(flags) {
            variant
                .defines_for
                .splice(..0, layers.iter().flat_map(|layer| layer.defines_for.clone()));
            variants.push(variant);
        }
    }
    Ok(variants)
}

/// A name that no device can have would skip them all without a word.
fn check_name(setting: &Setting) -> Result<(), BadPlan> {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    match setting {
        Setting::Requires(extension) if extension.is_empty() || !extension.bytes().all(is_word) => {
            Err(BadPlan::Extension(extension.clone()))
        }
        _ => Ok(()),
    }
}

fn work_group_sizes(layers: &[&ProgramSettings]) -> Result<Vec<[u32; 3]>, BadPlan> {
    let narrowed = |size: &[usize; 3]| {
        let narrow = size.map(|n| u32::try_from(n).unwrap_or(0));
        if narrow.contains(&0) { Err(BadPlan::WorkGroupSize(*size)) } else { Ok(narrow) }
    };
    let given = layers.iter().flat_map(|layer| &layer.work_group_sizes);
    let mut sizes: Vec<[u32; 3]> = given.map(narrowed).collect::<Result<_, _>>()?;
    sort_by(&mut sizes, Ord::cmp);
    sizes.dedup();
    Ok(sizes)
}

/// The tunable defines that no later one of `settings` replaces, each with its distinct values.
fn tunables(layers: &[&ProgramSettings], settings: &[Setting]) -> Result<Tunables, BadPlan> {
    let (mut tunables, mut start) = (Tunables::new(), 0);
    for layer in layers {
        for (at, name, given) in &layer.tunables {
            let (mut values, mut seen) = (Vec::new(), HashSet::new());
            for setting in given {
                let checked = Flags::resolve([setting], |_| true)?.defines.into_iter();
                values.extend(checked.map(|(_, value)| value).filter(|it| seen.insert(it.clone())));
            }
            let later = Flags::resolve(&settings[start + at..], |scope| *scope == Scope::All)?;
            if values.is_empty() {
                return Err(BadPlan::NoValues(name.clone()));
            } else if later.defined().all(|other| other != bare_name(name)) {
                tunables.push((name.clone(), values));
            }
        }
        start += layer.settings.len();
    }
    let count = tunables.iter().map(|(_, values)| values.len()).fold(1, usize::saturating_mul);
    if count > MAX_SETTINGS { Err(BadPlan::TooManySettings) } else { Ok(tunables) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use clkernel_core::model::{DeviceInfo, describe};

    /// The plan's variants on a device of 8 compute units, and those that are embedded.
    fn planned(settings: &ProgramSettings) -> (Vec<String>, Vec<String>) {
        let (mut config, mut plan) = merge(&[settings], false).unwrap();
        plan.settle(&mut config);
        let mut device = DeviceInfo::default();
        device.compute_units = 8;
        let embedded = config.variants.iter().filter(|_| !config.source_only);
        (
            plan.variants.iter().map(|variant| describe(&variant.for_device(&device))).collect(),
            embedded.map(|variant| describe(variant)).collect(),
        )
    }

    fn units(device: &DeviceInfo) -> [(&'static str, u32); 1] {
        [("UNITS", device.compute_units)]
    }

    #[test]
    fn the_program_alone_is_a_variant_only_if_it_is_complete() {
        let new = ProgramSettings::default;
        assert_eq!(planned(new().variant([("A", 1)]).variant([("A", 1)])).0, ["A=1"]);
        assert_eq!(
            planned(new().define("A", 1).variant([("A", 2)]).variant([("A", 1)])).0,
            ["", "A=2"]
        );
    }

    #[test]
    fn tunable_defines_are_checked_and_the_last_word_on_each_counts() {
        let new = ProgramSettings::default;
        let lists = |layers: &[&ProgramSettings]| match merge(layers, false) {
            Ok((config, _)) => format!("{:?}", config.tunables),
            Err(error) => error.to_string(),
        };
        assert_eq!(
            lists(&[new().define("A", 5).tunable("A", [2, 1, 2])]),
            r#"[("A", ["2", "1"])]"#
        );
        assert_eq!(
            lists(&[new().tunable("A", [1, 2]), new().tunable("A", [3])]),
            r#"[("A", ["3"])]"#
        );
        assert_eq!(lists(&[new().tunable("A", [1, 2]), new().option("-DA=1")]), "[]");
        assert!(lists(&[new().tunable("A", [0; 0])]).contains("has no value"));
        assert!(lists(&[new().tunable("A", ["1", "2\n"])]).contains("one line"));
        assert!(lists(&[new().tunable("A", 0..1001).tunable("B", 0..1000)]).contains("more than"));
    }

    #[test]
    fn a_variant_for_each_device_is_planned_but_not_embedded() {
        let new = ProgramSettings::default;
        let (all, embedded) = planned(new().defines_for(units).variant([("T", "int")]));
        assert_eq!((all, embedded.len()), (vec!["UNITS=8 T=int".to_owned()], 0));
        let (all, embedded) =
            planned(new().variant_with(|it| it.defines_for(units)).variant([("UNITS", 1)]));
        assert_eq!(all, ["UNITS=8", "UNITS=1"]);
        assert_eq!(embedded, ["UNITS=1"]);
    }

    #[test]
    fn the_last_word_on_checking_wins_unless_a_check_is_required() {
        let new = ProgramSettings::default;
        let goal = |layers: &[&ProgramSettings]| merge(layers, false).unwrap().1.goal;
        assert_eq!(goal(&[new().check_only(), new().source_only()]), Goal::Source);
        assert_eq!(goal(&[new().source_only(), new().check_only()]), Goal::Check);
        assert_eq!(goal(&[new().require_check(), new().source_only()]), Goal::Check);
        assert_eq!(goal(&[new().require_check()]), Goal::Binaries);
    }
}
