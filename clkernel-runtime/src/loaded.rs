//! A program that is ready on its devices.

use crate::error::{ErrorKind, there_are};
use crate::handles::Handles;
use crate::origin::{Origin, OriginKind};
use crate::recording::{Moment, record};
use crate::{Error, Program, Signature, environment, load};
use clkernel_core::cl::{self, Device};
use clkernel_core::compile;
use once_cell::sync::OnceCell;
use opencl3::kernel::Kernel;
use opencl3::types::{cl_device_id, cl_program};
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

/// A program that is ready on its devices. Clones share it, and the last one to go releases it.
/// Kernels stay valid after that.
#[derive(Clone)]
pub struct Loaded(Arc<Shared>);

struct Shared {
    program: Program,
    handles: Handles,
    first: Built,
    /// The source build that stands in, if the driver took a binary but refused its kernels.
    rescue: OnceCell<Built>,
    record_folder: Option<PathBuf>,
}

pub(crate) struct Built {
    program: cl::Program,
    origins: Vec<(Device, Origin)>,
    /// From the entry; after a source build, from the driver when first asked for.
    kernels: OnceCell<Vec<Signature>>,
}

impl Built {
    pub fn new(
        program: cl::Program,
        origins: Vec<(Device, Origin)>,
        kernels: Option<Vec<Signature>>,
    ) -> Self {
        Self { program, origins, kernels: kernels.map_or_else(OnceCell::new, OnceCell::with_value) }
    }
}

impl Loaded {
    pub(crate) fn new(program: Program, handles: Handles, first: Built) -> Self {
        let record_folder = environment::record_folder();
        record_folder.iter().for_each(|folder| record(&program, &handles, folder, Moment::Load));
        Self(Arc::new(Shared { program, handles, first, rescue: OnceCell::new(), record_folder }))
    }

    fn built(&self) -> &Built {
        self.0.rescue.get().unwrap_or(&self.0.first)
    }

    /// The program's name.
    pub fn name(&self) -> &'static str {
        self.0.program.name()
    }

    /// A new kernel object. The error for an unknown name lists the real ones.
    pub fn kernel(&self, name: &str) -> Result<Kernel, Error> {
        let built = self.built();
        let refusal = match built.program.kernel(name) {
            Ok(kernel) => return Ok(Kernel::new(kernel.into_raw())),
            Err(refusal) => refusal,
        };
        let names =
            built.program.kernel_names().map_err(|_| Error::driver(self.name(), refusal))?;
        if !names.iter().any(|known| known == name) {
            let names: Vec<&str> = names.iter().map(String::as_str).collect();
            let message = format!("no kernel is named `{name}`; {}", there_are(&names));
            return Err(Error::new(ErrorKind::UnknownKernel, self.name(), message));
        }
        if built.origins.iter().all(|(_, origin)| origin.kind == OriginKind::Source) {
            return Err(Error::driver(self.name(), refusal));
        }
        let setback = format!("the driver refused the kernel `{name}` of the binary: {refusal}");
        self.0
            .rescue
            .get_or_try_init(|| load::build(&self.0.program, &self.0.handles, Some(setback)))?;
        self.kernel(name)
    }

    /// Where this device's code came from; `None` for a device that it was not loaded on.
    pub fn origin(&self, device: cl_device_id) -> Option<&Origin> {
        self.built()
            .origins
            .iter()
            .find(|(known, _)| known.raw() == device)
            .map(|(_, origin)| origin)
    }

    /// Every kernel's signature. Unlike `clGetKernelArgInfo`, this works after a binary load too.
    ///
    /// With unequal devices, these are the first device's. The list is empty if the driver
    /// cannot create the kernels.
    pub fn signatures(&self) -> &[Signature] {
        let built = self.built();
        built.kernels.get_or_init(|| {
            let read = built
                .origins
                .first()
                .map(|(device, _)| compile::signatures(&built.program, *device));
            read.and_then(Result::ok).unwrap_or_default()
        })
    }

    /// The signature of the kernel of this name.
    pub fn signature(&self, kernel: &str) -> Option<&Signature> {
        self.signatures().iter().find(|signature| signature.name == kernel)
    }

    /// The `cl_program`, for other binding crates. It is valid while this value or a clone is
    /// alive. Retain it to keep it longer; do not release it otherwise.
    pub fn as_raw(&self) -> cl_program {
        self.built().program.raw()
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        if let Some(folder) = &self.record_folder {
            record(&self.program, &self.handles, folder, Moment::Drop);
        }
    }
}

impl fmt::Debug for Loaded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let origins: Vec<&Origin> = self.built().origins.iter().map(|(_, origin)| origin).collect();
        f.debug_struct("Loaded").field("name", &self.name()).field("origins", &origins).finish()
    }
}
