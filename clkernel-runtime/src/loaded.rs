//! A program that is ready on its devices.

use crate::environment;
use crate::error::{Cause, Error};
use crate::hosts::Handles;
use crate::load::{self, Built, Moment, Start, record};
use crate::origin::{Origin, OriginKind};
use crate::request::LoadRequest;
use clkernel_core::compile::{self, Executable, Refusal};
use clkernel_core::device_macros::may_be_replaced;
use clkernel_core::drivers::Launches;
use clkernel_core::model::Signature;
use once_cell::sync::OnceCell;
use opencl3::kernel::Kernel;
use opencl3::types::{cl_device_id, cl_kernel, cl_program};
use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Once};

/// A program that is ready on its devices. Clones share it, and the last one to go releases it.
/// Kernels stay valid after that.
#[derive(Clone)]
pub struct Loaded(Arc<Shared>);

struct Shared {
    request: LoadRequest,
    first: Stage,
    record_folder: Option<PathBuf>,
}

/// One accepted program, and what is worked out from it on demand.
struct Stage {
    built: Arc<Built>,
    signatures: OnceCell<Vec<Signature>>,
    /// A second program of the same code, which the driver specialises for each launch shape.
    specializing: OnceCell<Option<Arc<Executable>>>,
    confirmed: Once,
    /// What stands in, if the driver took this program but refused one of its kernels.
    next: OnceCell<Box<Stage>>,
}

impl From<Built> for Stage {
    fn from(built: Built) -> Self {
        let (signatures, specializing, next) = Default::default();
        Self { built: built.into(), signatures, specializing, confirmed: Once::new(), next }
    }
}

impl Stage {
    fn specializing(&self) -> Option<&Executable> {
        let is_allowed =
            self.built.executable.does(&[Launches::CompileLater, Launches::CompileSomeUntyped]);
        self.specializing.get_or_init(|| is_allowed.then(|| self.built.load_again())?).as_deref()
    }

    /// The program for launches that we do not see. They must never be slower than from source.
    fn for_untyped(&self, is_sensitive: bool) -> Result<&Executable, Refusal> {
        let specializing = || self.specializing().filter(|it| it.hand_out().is_ok());
        let first = &*self.built.executable;
        match is_sensitive.then(specializing).flatten() {
            Some(specializing) => Ok(specializing),
            None => {
                first.hand_out().map(|()| first).or_else(|refusal| specializing().ok_or(refusal))
            }
        }
    }
}

impl Loaded {
    pub(crate) fn new(request: &LoadRequest, handles: &Handles) -> Result<Self, Error> {
        let built = load::load(request, Start::Fresh(handles))?;
        let record_folder = environment::record_folder();
        record_folder
            .iter()
            .for_each(|folder| record(request, &built.destination, folder, Moment::Load));
        Ok(Self(Arc::new(Shared { request: request.clone(), first: built.into(), record_folder })))
    }

    /// A source build for one trial, with what a driver compiles at `clCreateKernel` done too.
    #[inline]
    pub(crate) fn for_trial(request: LoadRequest, handles: &Handles) -> Result<Self, Error> {
        let built =
            load::for_trial(&request, handles).map_err(|cause| Error::new(request.name, cause))?;
        let loaded = Self(Arc::new(Shared { request, first: built.into(), record_folder: None }));
        let _exclusive = loaded.0.first.built.destination.exclusive();
        loaded.signatures();
        Ok(loaded)
    }

    fn stage(&self) -> &Stage {
        let stages =
            std::iter::successors(Some(&self.0.first), |stage| stage.next.get().map(Box::as_ref));
        stages.last().unwrap_or(&self.0.first)
    }

    /// The layout assertions that its code was compiled with.
    pub(crate) fn assertions(&self) -> Option<clkernel_core::digest::Id> {
        clkernel_core::model::assertions(&self.0.request.settings)
    }

    /// The devices that it was loaded on.
    pub(crate) fn devices(&self) -> &[clkernel_core::cl::Device] {
        &self.0.first.built.destination.devices
    }

    /// The program's name.
    pub fn name(&self) -> &'static str {
        self.0.request.name
    }

    /// A new kernel object. The error for an unknown name lists the real ones.
    ///
    /// On PoCL, a kernel with barriers, local memory, or a private array and a loop compiles at the
    /// first launch of each size that was not named or recorded, since it would run slower otherwise.
    pub fn kernel(&self, name: &str) -> Result<Kernel, Error> {
        self.check_strictly(name)?;
        self.create(name, |stage| stage.for_untyped(stage.built.executable.is_sensitive(name)))
    }

    /// [`Loaded::kernel`] for any other binding. The caller owns the handle's one reference: give it
    /// to a wrapper that releases it, or call `clReleaseKernel`.
    pub fn raw_kernel(&self, name: &str) -> Result<cl_kernel, Error> {
        self.kernel(name).map(|kernel| std::mem::ManuallyDrop::new(kernel).get())
    }

    /// Under `CLKERNEL_FORCE=embedded`, refuses a kernel whose untyped launches would compile.
    fn check_strictly(&self, kernel: &str) -> Result<(), Error> {
        let built = &self.stage().built;
        if built.is_strict && built.executable.lacks_specialized_code(kernel) {
            let why = format!(
                "the driver would compile `{kernel}` at its first untyped launch; name its size with \
                 `.work_group_size`, record a run, or launch it through `.bindings()`"
            );
            return Err(Error::new(self.name(), Cause::WouldCompile(why)));
        }
        Ok(())
    }

    /// A kernel for typed launches, and whether it runs generic code that
    /// [`Loaded::restore`] must see to before each.
    pub(crate) fn first_kernel(&self, name: &str) -> Result<(Kernel, bool), Error> {
        let kernel = self.create(name, |stage| Ok(&stage.built.executable))?;
        let generic =
            [Launches::NeverCompile, Launches::CompileLater, Launches::CompileSomeUntyped];
        Ok((kernel, self.stage().built.executable.does(&generic)))
    }

    pub(crate) fn restore(&self, kernel: &str) -> Result<(), Refusal> {
        self.stage().built.executable.restore(kernel)
    }

    /// The same kernel as the driver specialises it, if it may.
    pub(crate) fn specializing_kernel(&self, name: &str) -> Option<Kernel> {
        let kernel = self.stage().specializing()?.kernel(name).ok()?;
        let program = self.name();
        environment::report(
            log::Level::Info,
            format_args!(
                "{program}: `{name}` keeps running, so the driver now compiles for its shapes"
            ),
        );
        Some(Kernel::new(kernel.into_raw()))
    }

    fn create(
        &self,
        name: &str,
        choose: impl Fn(&Stage) -> Result<&Executable, Refusal>,
    ) -> Result<Kernel, Error> {
        let stage @ Stage { built, .. } = self.stage();
        let refusal = match choose(stage).and_then(|executable| executable.kernel(name)) {
            Ok(kernel) => {
                stage.confirmed.call_once(|| built.confirm());
                return Ok(Kernel::new(kernel.into_raw()));
            }
            Err(refusal) => refusal,
        };
        if let Ok(known) = built.executable.program.kernel_names()
            && !known.iter().any(|known| known == built.executable.name_of(name))
        {
            return Err(Error::new(
                self.name(),
                Cause::UnknownKernel { name: name.to_owned(), known },
            ));
        }
        if built.origins.iter().all(|(_, origin)| origin.kind() == OriginKind::Source) {
            return Err(Error::new(self.name(), Cause::Kernel(refusal)));
        }
        let next = || load::load(&self.0.request, Start::After { built, kernel: name, refusal });
        stage.next.get_or_try_init(|| next().map(|built| Box::new(built.into())))?;
        self.create(name, choose)
    }

    /// Where this device's code came from; `None` for a device that it was not loaded on.
    pub fn origin(&self, device: cl_device_id) -> Option<&Origin> {
        let mut origins = self.stage().built.origins.iter();
        origins.find(|(known, _)| known.raw() == device).map(|(_, origin)| origin)
    }

    /// The name and value of each define that this device's code has, from build.rs and from the
    /// load; `None` for a device that it was not loaded on. As with `-D`, the source may replace a
    /// value. A macro that the driver may replace, such as `M_PI`, is left out.
    #[inline] // so that only its users compile the map
    pub fn defines(&self, device: cl_device_id) -> Option<BTreeMap<String, String>> {
        let mut groups = self.stage().built.destination.groups.iter();
        let group = groups.find(|group| group.devices.iter().any(|own| own.raw() == device))?;
        let given = group.recipe.flags.defines.iter().filter(|it| !may_be_replaced(&it.0, &it.1));
        let in_force = |(name, value): &(String, String)| {
            let bare = name.split('(').next();
            let redefined = group.notes().redefined.iter().find(|(own, _)| Some(&**own) == bare);
            (name.clone(), redefined.map_or(value, |(_, value)| value).to_owned())
        };
        Some(given.map(in_force).collect())
    }

    /// Every kernel's signature. Unlike `clGetKernelArgInfo`, this works after a binary load too.
    ///
    /// With unequal devices, these are the first device's. The list is empty if the driver
    /// cannot create the kernels.
    pub fn signatures(&self) -> &[Signature] {
        let Stage { built, signatures, .. } = self.stage();
        let read = || compile::signatures(&built.executable.program, built.origins.first()?.0).ok();
        let stored = built.entries.first().map(|entry| &entry.kernels);
        stored.unwrap_or_else(|| signatures.get_or_init(|| read().unwrap_or_default()))
    }

    /// The signature of the kernel of this name.
    pub fn signature(&self, kernel: &str) -> Option<&Signature> {
        let kernel = self.stage().built.executable.name_of(kernel);
        self.signatures().iter().find(|signature| signature.name == kernel)
    }

    /// The signatures on every device.
    pub(crate) fn all_signatures(&self) -> impl Iterator<Item = &Signature> {
        let others = self.stage().built.entries.iter().skip(1);
        self.signatures().iter().chain(others.flat_map(|entry| &entry.kernels))
    }

    /// The `cl_program`, for other binding crates. It is valid while this value or a clone is
    /// alive. Retain it to keep it longer; do not release it otherwise.
    ///
    /// On PoCL, if [`Loaded::kernel`] would compile any kernel, all of this program's compile at their
    /// first launch. `CLKERNEL_FORCE=embedded` then logs an error and gives null.
    pub fn as_raw(&self) -> cl_program {
        let (program, is_allowed) = self.untyped_program();
        if is_allowed { program } else { std::ptr::null_mut() }
    }

    /// The program for calls that we do not see, and whether `CLKERNEL_FORCE` allows its launches.
    pub(crate) fn untyped_program(&self) -> (cl_program, bool) {
        let stage @ Stage { built, .. } = self.stage();
        stage.confirmed.call_once(|| built.confirm());
        let sensitive = &built.executable.sensitive;
        let checked = sensitive.iter().try_for_each(|kernel| self.check_strictly(kernel));
        let checked = checked
            .inspect_err(|error| environment::report(log::Level::Error, format_args!("{error}")));
        (
            stage.for_untyped(!sensitive.is_empty()).unwrap_or(&built.executable).program.raw(),
            checked.is_ok(),
        )
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        if let Some(folder) = &self.record_folder {
            record(&self.request, &self.first.built.destination, folder, Moment::Drop);
        }
    }
}

impl fmt::Debug for Loaded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let origins: Vec<&Origin> =
            self.stage().built.origins.iter().map(|(_, origin)| origin).collect();
        f.debug_struct("Loaded").field("name", &self.name()).field("origins", &origins).finish()
    }
}

// Whatever changes in it is set once, in one step.
impl std::panic::UnwindSafe for Loaded {}
impl std::panic::RefUnwindSafe for Loaded {}
