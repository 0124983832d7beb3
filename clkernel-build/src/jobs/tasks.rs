//! Which compiler is asked about which variant.

use super::attempt::{Attempt, Purpose};
use super::task::{Compiler, Task};
use crate::devices;
use crate::offline::Toolchain;
use crate::offline::check::Checker;
use crate::plan::{Goal, Plan};
use crate::prebuilt::PrebuiltEntries;
use crate::sources::pack::Packed;
use crate::variant::VariantSettings;
use crate::workers::{LocalDevice, Selection};
use clkernel_core::digest::Digest;
use clkernel_core::model::{BadSetting, Family, Format, Setting, Target};
use clkernel_core::program::EmbeddedProgram;
use std::collections::{HashMap, HashSet};

/// Unless a check was asked for, clang sees no more of one program's variants.
const MAX_UNASKED_CHECKS: usize = 16;

/// A program, as each stage knows it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub program: &'a EmbeddedProgram<'a>,
    pub packed: &'a Packed,
    pub plan: &'a Plan,
}

/// The indices of a program and of one of its plan's variants.
pub type VariantIndex = (usize, usize);

#[derive(Debug, thiserror::Error)]
#[error("{program}: {cause}")]
pub struct BadTask {
    program: String,
    cause: BadSetting,
}

pub struct Tasks<'a> {
    pub subjects: &'a [Subject<'a>],
    pub prebuilt: &'a PrebuiltEntries,
    pub selection: &'a Selection,
}

impl<'a> Tasks<'a> {
    /// An entry of each variant for each device and offline target.
    pub fn entries<'c>(
        &self,
        devices: &'c [LocalDevice],
        toolchains: &'c [Toolchain],
    ) -> Result<Vec<Task<'c>>, BadTask> {
        let compilers: Vec<Compiler<'c>> = devices
            .iter()
            .map(Compiler::Driver)
            .chain(toolchains.iter().map(Compiler::Offline))
            .collect();
        let wanted = self.variants().filter(|(program, _)| self.goal(*program) == Goal::Binaries);
        let mut tasks = self.pair(wanted, &compilers)?;
        // Two variants may come to the same defines on a device.
        let mut seen = HashSet::new();
        tasks.retain(|Task { program, recipe, .. }| {
            seen.insert((*program, recipe.label.input, recipe.label.target.clone()))
        });
        Ok(tasks)
    }

    /// The variants that are to be checked, and that no compiler and no prebuilt entry has spoken
    /// for. `is_wanted` says whether to check those too for which build.rs does not ask.
    pub fn unproven(&self, attempts: &[Attempt], is_wanted: bool) -> Vec<VariantIndex> {
        let judged = attempts.iter().filter(|it| it.is_accepted() || it.is_rejected());
        let judged: HashSet<VariantIndex> = judged.map(|it| (it.program, it.variant)).collect();
        let mut prebuilt: HashMap<usize, HashMap<&Target, HashSet<Digest>>> = HashMap::new();
        for entry in self.prebuilt.fitting.values() {
            let targets = prebuilt.entry(entry.program).or_default();
            targets.entry(&entry.label.target).or_default().insert(entry.label.input);
        }
        let is_prebuilt = |index: VariantIndex| {
            let (program, variant) = (self.subjects[index.0].program, self.variant(index));
            prebuilt.get(&index.0).into_iter().flatten().any(|(&target, inputs)| {
                let recipe = program.recipe(&variant.settings, target.clone());
                variant.is_per_device() || recipe.is_ok_and(|it| inputs.contains(&it.label.input))
            })
        };
        let is_to_check = |&(program, variant): &VariantIndex| {
            let plan = self.subjects[program].plan;
            match plan.goal {
                Goal::Binaries => plan.requires_check || is_wanted && variant < MAX_UNASKED_CHECKS,
                Goal::Check => true,
                Goal::Source => false,
            }
        };
        let open = self.variants().filter(is_to_check);
        open.filter(|index| !judged.contains(index) && !is_prebuilt(*index)).collect()
    }

    pub fn clang_checks<'c>(
        &self,
        variants: &[VariantIndex],
        checker: &'c Checker,
    ) -> Result<Vec<Task<'c>>, BadTask> {
        self.pair(variants.iter().copied(), &[Compiler::ClangCheck(checker)])
    }

    /// Those of `variants` that a driver is to check, since nothing has accepted them yet.
    pub fn for_a_driver(
        &self,
        variants: &[VariantIndex],
        attempts: &[Attempt],
    ) -> Vec<VariantIndex> {
        let accepted = attempts.iter().filter(|attempt| attempt.is_accepted());
        let accepted: HashSet<VariantIndex> = accepted.map(|it| (it.program, it.variant)).collect();
        let is_open =
            |index: &&VariantIndex| self.goal(index.0) == Goal::Check && !accepted.contains(index);
        variants.iter().filter(is_open).copied().collect()
    }

    pub fn driver_checks<'c>(
        &self,
        variants: &[VariantIndex],
        device: &'c LocalDevice,
    ) -> Result<Vec<Task<'c>>, BadTask> {
        self.pair(variants.iter().copied(), &[Compiler::DriverCheck(device)])
    }

    /// Whether a rejection may only mean that the compiler lacks a required extension, on a
    /// machine whose devices skip the variant. Offline targets do not say which ones they have.
    pub fn is_excused(&self, attempt: &Attempt, devices: &[LocalDevice]) -> bool {
        let index = (attempt.program, attempt.variant);
        let Subject { program, plan, .. } = self.subjects[attempt.program];
        let mut settings = program.config.settings.iter().chain(&self.variant(index).settings);
        attempt.is_rejected()
            && settings.any(|setting| matches!(setting, Setting::Requires(..)))
            && match (attempt.purpose, &attempt.label.target) {
                (Purpose::ClangCheck, _) => {
                    let is_skipped = devices.iter().all(|device| !self.suits(index, device));
                    !plan.requires_check && !devices.is_empty() && is_skipped
                }
                (_, target) => matches!(target, Target::Portable(_)),
            }
    }

    fn goal(&self, program: usize) -> Goal {
        self.subjects[program].plan.goal
    }

    fn variant(&self, (program, variant): VariantIndex) -> &'a VariantSettings {
        &self.subjects[program].plan.variants[variant]
    }

    fn variants(&self) -> impl Iterator<Item = VariantIndex> + use<'a> {
        self.subjects.iter().enumerate().flat_map(|(program, subject)| {
            (0..subject.plan.variants.len()).map(move |variant| (program, variant))
        })
    }

    fn suits(&self, index: VariantIndex, device: &LocalDevice) -> bool {
        let config = &self.subjects[index.0].program.config;
        self.selection.of(config).has(&device.identity)
            && config.missing_extension(&self.variant(index).settings, &device.info).is_none()
    }

    /// Each variant with each compiler that can take it.
    fn pair<'c>(
        &self,
        variants: impl Iterator<Item = VariantIndex>,
        compilers: &[Compiler<'c>],
    ) -> Result<Vec<Task<'c>>, BadTask> {
        let pairs = variants.flat_map(|index| compilers.iter().map(move |&it| (index, it)));
        pairs.filter_map(|(index, compiler)| self.task(index, compiler).transpose()).collect()
    }

    fn task<'c>(
        &self,
        index: VariantIndex,
        compiler: Compiler<'c>,
    ) -> Result<Option<Task<'c>>, BadTask> {
        let (program, variant) = (self.subjects[index.0].program, self.variant(index));
        let recipe = match compiler {
            Compiler::Driver(device) | Compiler::DriverCheck(device) => {
                if !self.suits(index, device) {
                    return Ok(None);
                }
                program.recipe_for(&variant.for_device(&device.info), &device.identity)
            }
            Compiler::Offline(_) if variant.is_per_device() => return Ok(None),
            Compiler::Offline(toolchain) => program.recipe(&variant.settings, toolchain.target()),
            Compiler::ClangCheck(_) => {
                // A family that no driver claims gets only the options for all devices.
                let any = Target::Portable(Family::new(Format::Native, "any device"));
                program.recipe(&variant.for_device(&devices::sample()), any)
            }
        };
        let mut recipe =
            recipe.map_err(|cause| BadTask { program: program.manifest.name.clone(), cause })?;
        // A build with no device cannot work these defines out, so the entry must speak for itself.
        recipe.label.recorded = variant.is_per_device();
        if let (Compiler::Driver(device), true) = (compiler, variant.is_per_device()) {
            recipe.label.notes_mut().chosen =
                Some((device.info.clone(), variant.chosen_for(&device.info)).into());
        }
        // Builds with other features share the stored entry.
        recipe.label.package.iter_mut().for_each(|package| package.version = None);
        Ok(Some(Task { program: index.0, variant: index.1, compiler, recipe }))
    }
}
