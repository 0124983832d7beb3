//! Loading checked code.

use crate::cl::{self, Context, Device, Kernel, Program};
use crate::drivers::{self, LaunchFiles, Launches, Prepared, Problem, Purpose};
use crate::model::entry::Code;
use crate::model::identity::Identity;
use crate::model::signature::Signature;
use crate::model::target::Format;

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
#[allow(missing_docs)] // the messages say it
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
    /// The program.
    pub program: Program,
    /// What launches will do on each device where the driver could compile for them.
    pub launches: Vec<(Device, Launches)>,
    /// Whether callers who get the raw program need another one, which they can export.
    pub is_for_kernels_only: bool,
    files: Vec<Box<dyn LaunchFiles>>,
}

impl From<Program> for Executable {
    fn from(program: Program) -> Self {
        Self { program, launches: Vec::new(), is_for_kernels_only: false, files: Vec::new() }
    }
}

impl Executable {
    /// A new kernel, whose code is seen to be there.
    pub fn kernel(&self, name: &str) -> Result<Kernel, Refusal> {
        let kernel = self.program.kernel(name)?;
        self.files.iter().try_for_each(|files| files.restore(name)).map_err(Refusal::Driver)?;
        Ok(kernel)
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
) -> Result<Executable, Refusal> {
    for pair in codes.windows(2) {
        drivers::of(pair[0].identity)
            .check_joinable(pair[0].code, pair[1].code)
            .map_err(Refusal::Driver)?;
    }
    let mut prepared: Vec<Prepared<'_>> = Vec::new();
    let all_prepared = codes.iter().try_for_each(|it| {
        drivers::of(it.identity)
            .prepare(it.code, it.device, it.identity, purpose)
            .map(|one| prepared.push(one))
    });
    let program = all_prepared
        .map_err(Refusal::Driver)
        .and_then(|()| load(context, codes, &prepared, options, kernels));
    let program = program.inspect_err(|_| {
        prepared.iter().flat_map(|it| &it.files).for_each(|files| files.discard())
    })?;
    Ok(Executable {
        program,
        launches: codes
            .iter()
            .zip(&prepared)
            .filter_map(|(code, it)| Some((code.device, it.launches?)))
            .collect(),
        is_for_kernels_only: prepared.iter().any(|it| it.is_for_kernels_only),
        files: prepared.into_iter().filter_map(|it| it.files).collect(),
    })
}

fn load(
    context: Context,
    codes: &[DeviceCode<'_>],
    prepared: &[Prepared<'_>],
    options: &str,
    kernels: &[Signature],
) -> Result<Program, Refusal> {
    let devices: Vec<Device> = codes.iter().map(|it| it.device).collect();
    let binaries: Vec<(Device, &[u8])> =
        devices.iter().copied().zip(prepared.iter().map(|it| &*it.bytes)).collect();
    let program = match codes.first() {
        Some(first) if first.code.kind.format == Format::SpirV => {
            context.program_from_il(first.device, &first.code.bytes)?
        }
        _ => context.program_from_binaries(&binaries)?,
    };
    // A source build refuses a grid that its local size does not divide, unless it is OpenCL C 2.0
    // or later. From SPIR-V, Intel's CPU runtime would run it, and past the grid's end.
    let is_uniform = codes.iter().any(|it| it.code.kind.format == Format::SpirV)
        && !options
            .rsplit("-cl-std=")
            .take(1)
            .any(|last| last.starts_with("CL2") || last.starts_with("CL3"));
    let uniform = is_uniform.then(|| format!("{options} -cl-uniform-work-group-size"));
    program.build(&devices, uniform.as_deref().unwrap_or(options))?;
    let names = program.kernel_names()?;
    match kernels.iter().find(|kernel| !names.contains(&kernel.name)) {
        Some(lost) => Err(Refusal::KernelMissing(lost.name.clone())),
        None => Ok(program),
    }
}
