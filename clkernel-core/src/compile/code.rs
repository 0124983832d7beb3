//! Loading checked code.

use crate::cl::{self, Context, Device, Kernel, ProgramHandle};
use crate::drivers::pocl::RENAMED;
use crate::drivers::{self, LaunchFiles, Launches, Prepared, Problem, Purpose};
use crate::lists::{List, sort_by};
use crate::model::{Code, Format, Identity, Signature};
use once_cell::sync::OnceCell;
use std::sync::Arc;

/// One device's code.
#[derive(Clone, Copy)]
pub struct DeviceCode<'a> {
    /// The device.
    pub device: Device,
    /// What it is.
    pub identity: &'a Identity,
    /// Its code, which has been checked and seen to fit.
    pub code: &'a Code<'a>,
}

/// Why sound code did not become a program or a kernel.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    Call(#[from] cl::Error),
    #[error("the kernel `{0}` is missing after the load")]
    KernelMissing(String),
    #[error("{0}")]
    Driver(Problem),
}

impl Refusal {
    /// OpenCL's error code, if a call failed.
    pub fn code(&self) -> Option<i32> {
        if let Self::Call(error) = self { Some(error.code) } else { None }
    }
}

/// A program that is ready to give kernels.
pub struct Executable {
    /// These go first, so that nothing puts back what a driver deletes with the program.
    files: Vec<(Device, Arc<dyn LaunchFiles>)>,
    /// The program.
    pub program: ProgramHandle,
    /// What launches will do on each device where the driver could compile for them.
    pub launches: Vec<(Device, Launches)>,
    /// The kernels that run much slower unless the driver compiles for their launch's shape, sorted.
    pub sensitive: Vec<String>,
    /// Once it is handed out, a kernel that makes the driver refuse to build it again. PoCL would
    /// look for the code elsewhere after that, and abort or skip launches.
    handed_out: OnceCell<Option<Kernel>>,
    /// The kernels that the driver calls otherwise than the source does.
    renamed: OnceCell<Vec<String>>,
}

impl Executable {
    /// A program that was built from source.
    pub fn of(program: ProgramHandle) -> Arc<Self> {
        Self::new(program).into()
    }

    fn new(program: ProgramHandle) -> Self {
        let (launches, sensitive, files, handed_out, renamed) = Default::default();
        Self { program, launches, sensitive, files, handed_out, renamed }
    }

    /// The driver's name for a kernel.
    pub fn name_of<'a>(&'a self, kernel: &'a str) -> &'a str {
        let renamed = self.renamed.get_or_init(|| {
            let names = self.program.kernel_names().unwrap_or_default();
            names.into_iter().filter(|name| name.starts_with(RENAMED)).list()
        });
        renamed.iter().find(|name| name[RENAMED.len()..] == *kernel).map_or(kernel, |name| name)
    }

    /// Whether a kernel runs much slower unless the driver compiles for its launch's shape.
    pub fn is_sensitive(&self, kernel: &str) -> bool {
        self.sensitive.binary_search_by(|it| it.as_str().cmp(self.name_of(kernel))).is_ok()
    }

    /// A new kernel, whose code is seen to be there.
    pub fn kernel(&self, name: &str) -> Result<Kernel, Refusal> {
        let kernel = self.program.kernel(self.name_of(name))?;
        self.restore(name).map(|()| kernel)
    }

    /// Makes sure that the files which a kernel's launches read are there.
    pub fn restore(&self, kernel: &str) -> Result<(), Refusal> {
        let kernel = self.name_of(kernel);
        self.files.iter().try_for_each(|(_, files)| files.restore(kernel)).map_err(Refusal::Driver)
    }

    /// Makes the program and its kernels safe for calls that we do not see.
    pub fn hand_out(&self) -> Result<(), Refusal> {
        let each = |(device, files): &(Device, Arc<dyn LaunchFiles>)| {
            files.clone().hand_out(&self.program, *device)
        };
        let any_kernel = |()| {
            self.launches.first()?;
            self.program.kernel(self.program.kernel_names().ok()?.first()?).ok()
        };
        let handed_out = self
            .handed_out
            .get_or_try_init(|| self.files.iter().try_for_each(each).map(any_kernel));
        handed_out.map(drop).map_err(Refusal::Driver)
    }

    /// Whether launches do one of these things on any device.
    pub fn does(&self, any_of: &[Launches]) -> bool {
        self.launches.iter().any(|(_, launches)| any_of.contains(launches))
    }

    /// Whether the kernel is sensitive, and the binary has no code for any size of it.
    pub fn lacks_specialized_code(&self, kernel: &str) -> bool {
        self.is_sensitive(kernel)
            && !self.files.iter().all(|(_, it)| it.has_specialized_code(self.name_of(kernel)))
    }
}

/// Loads each device's code into one program, and sees that it holds `kernels`.
/// SPIR-V is one module for all devices.
pub fn from_code(
    context: Context,
    codes: &[DeviceCode<'_>],
    options: &str,
    kernels: &[Signature],
    purpose: Purpose,
) -> Result<Arc<Executable>, Refusal> {
    for pair in codes.windows(2) {
        (drivers::of(pair[0].identity).check_joinable)(&pair[0].code.bytes, &pair[1].code.bytes)
            .map_err(Refusal::Driver)?;
    }
    let mut prepared: Vec<Prepared<'_>> = Vec::new();
    let all_prepared = codes.iter().try_for_each(|it| {
        (drivers::of(it.identity).prepare)(it.code, it.device, it.identity, purpose)
            .map(|one| prepared.push(one))
    });
    let program = all_prepared
        .map_err(Refusal::Driver)
        .and_then(|()| load(context, codes, &prepared, options, kernels));
    let program = program.inspect_err(|_| {
        prepared.iter().flat_map(|it| &it.files).for_each(|files| files.discard())
    })?;
    let mut executable = Executable::new(program);
    for (DeviceCode { device, .. }, Prepared { launches, files, mut sensitive, .. }) in
        codes.iter().zip(prepared)
    {
        executable.launches.extend(launches.map(|it| (*device, it)));
        executable.files.extend(files.map(|it| (*device, it)));
        executable.sensitive.append(&mut sensitive);
    }
    sort_by(&mut executable.sensitive, String::cmp);
    Ok(executable.into())
}

fn load(
    context: Context,
    codes: &[DeviceCode<'_>],
    prepared: &[Prepared<'_>],
    options: &str,
    kernels: &[Signature],
) -> Result<ProgramHandle, Refusal> {
    let devices: Vec<Device> = codes.iter().map(|it| it.device).list();
    let binaries: Vec<&[u8]> = prepared.iter().map(|it| &*it.bytes).list();
    let program = match codes.first() {
        Some(first) if first.code.kind.format == Format::SpirV => {
            context.program_from_il(first.device, &first.code.bytes)?
        }
        _ => context.program_from_binaries(&devices, &binaries)?,
    };
    // A source build refuses a grid that its local size does not divide, unless it is OpenCL C 2.0
    // or later. From SPIR-V, Intel's CPU runtime would run it, and past the grid's end.
    let standard =
        options.split_ascii_whitespace().rev().find_map(|it| it.strip_prefix("-cl-std="));
    let is_uniform = codes.iter().any(|it| it.code.kind.format == Format::SpirV)
        && !standard.is_some_and(|it| it.starts_with("CL2") || it.starts_with("CL3"));
    let added = if is_uniform {
        Some("-cl-uniform-work-group-size")
    } else {
        codes.iter().find_map(|it| (drivers::of(it.identity).options_for_loading)(&it.code.bytes))
    };
    program.build(
        &devices,
        added.map(|added| format!("{options} {added}")).as_deref().unwrap_or(options),
    )?;
    let names = program.kernel_names()?;
    match kernels.iter().find(|kernel| !names.contains(&kernel.name)) {
        Some(lost) => Err(Refusal::KernelMissing(lost.name.clone())),
        None => Ok(program),
    }
}
