//! The context of a load, and its devices in groups.

use super::group::DeviceGroup;
use crate::error::{Cause, Fault};
use crate::hosts::Handles;
use crate::reason::Why;
use crate::request::LoadRequest;
use clkernel_core::cl::{self, Device};
use clkernel_core::compile::{self, DeviceCode, Executable, Refusal};
use clkernel_core::drivers::{self, Purpose};
use clkernel_core::lists::{List, joined};
use clkernel_core::model::{Code, Signature};
use clkernel_core::program::EmbeddedProgram;
use clkernel_core::query;
use clkernel_core::storage::Cache;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Where a program is loaded.
#[derive(Clone)]
pub struct Destination {
    pub context: cl::Context,
    /// In the context's order.
    pub devices: Vec<Device>,
    /// Never empty.
    pub groups: Vec<DeviceGroup>,
}

impl Destination {
    pub fn new(
        request: &LoadRequest,
        program: &EmbeddedProgram<'_>,
        handles: &Handles,
    ) -> Result<Self, Fault> {
        let devices = handles.devices()?;
        let mut groups: Vec<DeviceGroup> = Vec::new();
        for &device in &devices {
            let identity = query::identity(device)?;
            let recipe = request.recipe(program, device, &identity)?;
            match groups
                .iter_mut()
                .find(|group| group.identity == identity && group.recipe.flags == recipe.flags)
            {
                Some(group) => group.devices.push(device),
                None => groups.push(DeviceGroup::new(
                    identity,
                    vec![device],
                    recipe.into(),
                    Cache::open(&request.cache),
                )),
            }
        }
        if groups.is_empty() {
            return Err(Cause::EmptyContext.into());
        }
        Ok(Self { context: handles.context, devices, groups })
    }

    /// Gives every group this reason.
    pub fn note(&mut self, why: Why) {
        let why = Arc::new(why);
        self.groups.iter_mut().for_each(|group| group.note(why.clone()));
    }

    /// Held around calls into a driver whose compiler is not safe on two threads.
    pub fn exclusive(&self) -> Option<MutexGuard<'static, ()>> {
        static COMPILER: Mutex<()> = Mutex::new(());
        let needed =
            self.groups.iter().any(|group| !drivers::of(&group.identity).builds_in_parallel);
        needed.then(|| COMPILER.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// An option that the driver reads once for a whole program, and that only some groups have.
    pub fn disputed_option(&self) -> Option<&'static str> {
        let is_disputed = |option: &&str| {
            let has_it =
                |group: &DeviceGroup| group.recipe.flags.options.iter().any(|own| own == option);
            self.groups.iter().any(has_it) && !self.groups.iter().all(has_it)
        };
        self.groups
            .iter()
            .flat_map(|group| drivers::of(&group.identity).options_read_at_load)
            .copied()
            .find(is_disputed)
    }

    /// Loads each of these groups' code into one program.
    pub fn load(
        &self,
        codes: &[(&DeviceGroup, &Code<'_>)],
        kernels: &[Signature],
        purpose: Purpose,
    ) -> Result<Arc<Executable>, Refusal> {
        let code_of = |&device: &Device| {
            let (group, code) = codes.iter().find(|(group, _)| group.devices.contains(&device))?;
            Some(DeviceCode { device, identity: &group.identity, code })
        };
        // Each binary has its own options compiled in, but a driver reads some again at a load.
        let mut lists = codes.iter().map(|(group, _)| &group.recipe.flags.options);
        let mut common = lists.next().cloned().unwrap_or_default();
        lists.for_each(|list| common.retain(|option| list.contains(option)));
        let codes: Vec<DeviceCode<'_>> = self.devices.iter().filter_map(code_of).list();
        compile::from_code(self.context, &codes, &joined(&common, " "), kernels, purpose)
    }

    /// Loads these groups' candidates. `None` if one of them has none.
    pub fn load_candidates(
        &self,
        groups: &[DeviceGroup],
        purpose: Purpose,
    ) -> Option<Result<Arc<Executable>, Refusal>> {
        let codes: Vec<_> =
            groups.iter().map(|group| Some((group, group.code()?.1))).collect::<Option<_>>()?;
        Some(self.load(&codes, &groups.first()?.current.as_ref()?.entry.kernels, purpose))
    }
}
