//! The three steps that bindings add to a build.

use super::error::{Cause, Failure};
use super::mentions::Mentions;
use super::model::{Data, Interface, Untyped};
use super::output::{self, FOLDER, ModuleFile};
use super::rust::{Externs, Module, Printed, Variant, is_named};
use super::settled::Subject;
use super::{assertions, declarations};
use crate::bindings::rust;
use crate::builder::Build;
use crate::cargo::{Cargo, Package};
use crate::emit::literal;
use crate::plan::Plan;
use crate::preprocess::{Input, Lexed};
use crate::sources::discover::Candidate;
use crate::sources::disk::Disk;
use crate::sources::pack::Bundle;
use clkernel_core::format::{self, seal_text};
use clkernel_core::lists::{by_key, sorted};
use clkernel_core::model::{Config, Flags, Scope, Setting, bare_name, defines};
use clkernel_core::paste::Files;
use std::cell::Cell;
use std::collections::{BTreeMap, HashMap, HashSet};

const ALL: &str = "all programs";

/// The bindings of the programs that ask for them.
#[derive(Default)]
pub struct Bindings {
    programs: BTreeMap<String, Result<ProgramBindings, Cause>>,
    externs: Externs,
    mentions: Mentions,
    effort: Cell<usize>,
}

struct ProgramBindings {
    /// With no defines but the program's own.
    base: Variant,
    variants: Vec<Variant>,
}

impl Bindings {
    /// Reads the kernels, and adds the layout assertions to each variant's settings.
    pub fn read(
        candidates: &mut [Candidate],
        build: &Build,
        package: &Package,
        disk: &mut Disk,
    ) -> Result<Self, Failure> {
        let mut bindings = Self::default();
        for (name, path) in &build.extern_types {
            let parsed = rust::path(path).ok_or_else(|| Cause::ExternPath(path.clone()).of(ALL))?;
            bindings.externs.insert(name.clone(), parsed);
        }
        if candidates.iter().any(|candidate| candidate.has_bindings) {
            bindings.mentions = Mentions::of(package, &mut disk.watch);
        }
        let mut lexed = Lexed::default();
        for candidate in candidates.iter_mut().filter(|candidate| candidate.has_bindings) {
            bindings.add(candidate, disk, &mut lexed);
        }
        // If one program has a type that pins nothing, the crate means that one by its name.
        let taken = bindings.variants().flat_map(|it| {
            if it.settled.pins.is_empty() { it.types() } else { it.interface.types() }
        });
        let taken: HashSet<String> = taken.flat_map(|it| it.names.iter().cloned()).collect();
        bindings.mentions.own.extend(taken.iter().cloned());
        let is_taken = |data: &Data| {
            data.declared().is_some_and(|it| it.names.iter().any(|name| taken.contains(name)))
        };
        for candidate in candidates {
            let Some(Ok(program)) = bindings.programs.get(&candidate.name) else { continue };
            let pins_one =
                |it: &Variant| !it.settled.pins.is_empty() && it.settled.types.iter().any(is_taken);
            if pins_one(&program.base) || program.variants.iter().any(pins_one) {
                candidate.assertions.clear();
                candidate.config.variants.iter_mut().for_each(|variant| drop(variant.pop()));
                bindings.add(candidate, disk, &mut lexed);
            }
        }
        Ok(bindings)
    }

    fn add(&mut self, candidate: &mut Candidate, disk: &mut Disk, lexed: &mut Lexed) {
        let read = ProgramBindings::read(candidate, self, disk, lexed);
        self.programs.insert(candidate.name.clone(), read);
    }

    /// Fails if a program has none. Only now is it known what is a program, and what is a fragment
    /// whose faults do not matter.
    pub fn keep(&mut self, bundle: &Bundle) -> Result<(), Failure> {
        for packed in &bundle.programs {
            if let Some(program) = self.programs.remove(&packed.name) {
                self.programs.insert(
                    packed.name.clone(),
                    Ok(program.map_err(|cause| cause.of(&packed.name))?),
                );
            }
        }
        let has =
            |name: &str| self.variants().flat_map(Variant::types).any(|it| is_named(it, name));
        self.externs
            .keys()
            .find(|name| !has(name))
            .map_or(Ok(()), |name| Err(Cause::ExternName(name.clone()).of(ALL)))
    }

    fn variants(&self) -> impl Iterator<Item = &Variant> {
        self.programs.values().flatten().flat_map(|it| it.variants.iter().chain([&it.base]))
    }

    /// Says why a constant that the crate names is in no module.
    fn explain_constants(&self, cargo: &mut Cargo) {
        for name in sorted(self.mentions.paths.iter().collect()) {
            let why = self.variants().find_map(|it| it.settled.left_out.get(name));
            if let Some(why) = why
                && !self.variants().flat_map(|it| &it.settled.constants).any(|it| it.name == *name)
            {
                cargo.warn(format!("`consts::{name}` is left out, because {why}"));
            }
        }
    }

    /// Writes the Rust for the programs that are `embedded`.
    pub fn write<'a>(
        &self,
        embedded: impl IntoIterator<Item = &'a str>,
        package: &Package,
        cargo: &mut Cargo,
    ) -> Result<(), Failure> {
        if self.programs.is_empty() {
            return Ok(());
        }
        self.explain_constants(cargo);
        let (mut outputs, mut printed) = (Vec::new(), Printed::default());
        for name in embedded {
            let program = self.programs.get(name).and_then(|program| program.as_ref().ok());
            for (kernel, why) in program.iter().flat_map(|program| program.unreadable_kernels()) {
                cargo.warn(format!(
                    "{name}: the kernel `{kernel}` takes raw arguments, because {why}"
                ));
            }
            let module = program.map(|program| {
                Module::new(&program.base, &program.variants, &self.externs, &mut printed)
            });

            outputs.push(ModuleFile { program: name.to_owned(), literal: literal(name), module });
        }
        cargo.set_rustc_env("CLKERNEL_BINDINGS", &format!("/{FOLDER}/"));
        output::write(outputs, &package.out_dir)
    }
}

impl ProgramBindings {
    fn read(
        Candidate { roots, config, plan, assertions: kept, .. }: &mut Candidate,
        Bindings { mentions, effort, .. }: &Bindings,
        files: &mut dyn Files,
        lexed: &mut Lexed,
    ) -> Result<Self, Cause> {
        let varying = &varying_defines(config, plan);
        let (mut records, mut sealed) = (HashMap::new(), HashMap::new());
        let mut read = |settings: &[Setting]| -> Result<(Variant, bool), Cause> {
            let input = Input::new(roots, config.settings.iter().chain(settings))?;
            let declarations::ProgramInterface { interface, macros, fails, items } =
                declarations::read(&input, files, lexed)?;
            let assertions =
                *sealed.entry(assertions::text(&interface, &macros)).or_insert_with_key(|text| {
                    let record = seal_text(text.as_bytes());
                    let id = format::id_of(&record);
                    records.insert(id, record);
                    id
                });

            let flags = &Flags::on(None, config, settings)?;
            let taken = &interface.types();
            let settled = Subject { roots, flags, varying, items: &items, taken, effort }
                .settle(mentions, files);
            Ok((Variant { defines: defines(settings), interface, assertions, settled }, fails))
        };
        let variants = config.variants.iter().map(|settings| Ok(read(settings)?.0));
        let mut variants = variants.collect::<Result<Vec<Variant>, Cause>>()?;
        let base = match variants.iter().find(|variant| variant.defines.is_empty()) {
            Some(base) => base.clone(),
            None => {
                let (base, fails) = read(&[])?;
                // A program that needs its variants' defines still has the types that all agree on.
                let lacks_defines = fails
                    || reasons(&base.interface)
                        .any(|(_, why)| matches!(why, Untyped::UnknownName(_)));
                let agreed = variants
                    .first()
                    .filter(|first| variants.iter().all(|it| it.has_types_of(first)));
                match agreed.filter(|_| lacks_defines) {
                    Some(it) => Variant {
                        interface: it.interface.clone(),
                        assertions: it.assertions,
                        ..base
                    },
                    None => base,
                }
            }
        };
        for (settings, variant) in config.variants.iter_mut().zip(&variants) {
            settings.push(Setting::Assertions(variant.assertions));
        }
        variants.retain(|variant| !variant.defines.is_empty());
        records.retain(|id, _| {
            variants.iter().chain([&base]).any(|variant| variant.assertions == *id)
        });
        kept.extend(by_key(records).into_iter().map(|(_, record)| record));
        Ok(Self { base, variants })
    }

    /// The kernels that the front end could not read, each once, and why.
    fn unreadable_kernels(&self) -> Vec<(&str, String)> {
        // With variants, the program alone may be incomplete.
        let compiled = if self.variants.is_empty() {
            std::slice::from_ref(&self.base)
        } else {
            &self.variants
        };
        let all = compiled.iter().flat_map(|variant| reasons(&variant.interface));
        let unreadable = all.filter(|(_, why)| matches!(why, Untyped::Unreadable(_)));
        sorted(unreadable.map(|(name, why)| (name, why.to_string())).collect())
    }
}

/// Each reason for a raw argument, with its kernel's name.
fn reasons(interface: &Interface) -> impl Iterator<Item = (&str, &Untyped)> {
    interface.kernels.iter().flat_map(|kernel| kernel.reasons().map(|why| (&*kernel.name, why)))
}

/// The defines that tuning, an option for some devices, or a function of the device gives.
fn varying_defines(config: &Config, plan: &Plan) -> HashSet<String> {
    let scoped = config
        .settings
        .iter()
        .filter(|it| matches!(it, Setting::Option(_, scope) if *scope != Scope::All));
    let scoped = Flags::resolve(scoped, |_| true).unwrap_or_default().defines;
    let chosen =
        plan.variants.iter().flat_map(|it| it.chosen_for(&crate::devices::sample())).flatten();
    let names =
        chosen.chain(scoped).map(|it| it.0).chain(config.tunables.iter().map(|it| it.0.clone()));
    names.map(|name| bare_name(&name).to_owned()).collect()
}
