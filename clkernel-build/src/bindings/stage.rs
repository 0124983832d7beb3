//! The three steps that bindings add to a build.

use super::error::{Cause, Failure};
use super::model::{Interface, Untyped};
use super::output::{
    FOLDER, ModuleFile, {self},
};
use super::rust::{Module, Variant};
use super::{assertions, declarations};
use crate::cargo::{Cargo, Package};
use crate::emit::literal;
use crate::preprocess::{Input, Lexed};
use crate::sources::discover::Candidate;
use crate::sources::disk::Disk;
use crate::sources::pack::Bundle;
use clkernel_core::format::{
    seal_text, {self},
};
use clkernel_core::model::{Setting, defines};
use clkernel_core::paste::Files;
use std::collections::{BTreeMap, BTreeSet};

/// The bindings of the programs that ask for them.
pub struct Bindings {
    programs: BTreeMap<String, Result<ProgramBindings, Cause>>,
}

struct ProgramBindings {
    /// With no defines but the program's own.
    base: Variant,
    variants: Vec<Variant>,
}

impl Bindings {
    /// Reads the kernels, and adds the layout assertions to each variant's settings.
    pub fn read(candidates: &mut [Candidate], disk: &mut Disk) -> Self {
        let mut lexed = Lexed::default();
        let wanted = candidates.iter_mut().filter(|candidate| candidate.has_bindings);
        let read = |candidate: &mut Candidate| {
            (candidate.name.clone(), ProgramBindings::read(candidate, disk, &mut lexed))
        };
        Self { programs: wanted.map(read).collect() }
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
        Ok(())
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
        let mut outputs = Vec::new();
        for name in embedded {
            let program = self.programs.get(name).and_then(|program| program.as_ref().ok());
            for (kernel, why) in program.iter().flat_map(|program| program.unreadable_kernels()) {
                cargo.warn(format!(
                    "{name}: the kernel `{kernel}` takes raw arguments, because {why}"
                ));
            }
            let module = program.map(|program| Module::new(&program.base, &program.variants));
            let module = module.transpose().map_err(|error| Cause::from(error).of(name))?;
            outputs.push(ModuleFile { program: name.to_owned(), literal: literal(name), module });
        }
        cargo.set_rustc_env("CLKERNEL_BINDINGS", &format!("/{FOLDER}/"));
        output::write(outputs, &package.out_dir)
    }
}

impl ProgramBindings {
    fn read(
        Candidate { roots, config, assertions: kept, .. }: &mut Candidate,
        files: &mut dyn Files,
        lexed: &mut Lexed,
    ) -> Result<Self, Cause> {
        let (mut records, mut sealed) = (BTreeMap::new(), BTreeMap::new());
        let mut read = |settings: &[Setting]| -> Result<(Variant, bool), Cause> {
            let input = Input::new(roots, config.settings.iter().chain(settings))?;
            let declarations::ProgramInterface { interface, macros, fails } =
                declarations::read(&input, files, lexed)?;
            let assertions =
                *sealed.entry(assertions::text(&interface, &macros)).or_insert_with_key(|text| {
                    let record = seal_text(text.as_bytes());
                    let id = format::id_of(&record);
                    records.insert(id, record);
                    id
                });

            Ok((Variant { defines: defines(settings), interface, assertions }, fails))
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
                agreed
                    .filter(|_| lacks_defines)
                    .map_or(base, |agreed| Variant { defines: Vec::new(), ..agreed.clone() })
            }
        };
        for (settings, variant) in config.variants.iter_mut().zip(&variants) {
            settings.push(Setting::Assertions(variant.assertions));
        }
        variants.retain(|variant| !variant.defines.is_empty());
        records.retain(|id, _| {
            variants.iter().chain([&base]).any(|variant| variant.assertions == *id)
        });
        kept.extend(records.into_values());
        Ok(Self { base, variants })
    }

    /// The kernels that the front end could not read, each once, and why.
    fn unreadable_kernels(&self) -> BTreeSet<(&str, String)> {
        // With variants, the program alone may be incomplete.
        let compiled = if self.variants.is_empty() {
            std::slice::from_ref(&self.base)
        } else {
            &self.variants
        };
        let all = compiled.iter().flat_map(|variant| reasons(&variant.interface));
        all.filter(|(_, why)| matches!(why, Untyped::Unreadable(_)))
            .map(|(name, why)| (name, why.to_string()))
            .collect()
    }
}

/// Each reason for a raw argument, with its kernel's name.
fn reasons(interface: &Interface) -> impl Iterator<Item = (&str, &Untyped)> {
    interface.kernels.iter().flat_map(|kernel| kernel.reasons().map(|why| (&*kernel.name, why)))
}
