//! Exporting a built program.

use crate::cl::{self, Device, ProgramHandle};
use crate::drivers::{self, Export, Exported, Problem};
use crate::model::{self, AddressSpace, Identity, Signature};
use crate::query;
use cl3::kernel as k;

/// Why a built program gave no entry.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ExportError {
    #[error(transparent)]
    Call(#[from] cl::Error),
    #[error("the program has no kernel")]
    NoKernel,
    #[error("the driver does not say which binary is this device's")]
    Ambiguous,
    #[error("the driver exports no binary")]
    Empty,
    #[error("{0}")]
    Driver(Problem),
}

/// A built program, and the device whose code is wanted.
pub struct Exporter<'a> {
    /// The program.
    pub program: &'a ProgramHandle,
    /// The devices that it was built for.
    pub built_for: &'a [Device],
    /// The one to export for.
    pub device: Device,
    /// What that is.
    pub identity: &'a Identity,
    /// The options that it was built with.
    pub options: &'a str,
}

impl Exporter<'_> {
    /// The kernels' signatures are read unless they are `known`.
    pub fn export(&self, known: Option<&[Signature]>) -> Result<Exported, ExportError> {
        let kernels = known
            .map_or_else(|| signatures(self.program, self.device), |known| Ok(known.to_vec()))?;
        if kernels.is_empty() {
            return Err(ExportError::NoKernel);
        }
        let export = Export {
            binary: self.binary()?,
            program: self.program,
            device: self.device,
            identity: self.identity,
            options: self.options,
        };
        let exported = (drivers::of(self.identity).finish)(export).map_err(ExportError::Driver)?;
        Ok(Exported { kernels, ..exported })
    }

    fn binary(&self) -> Result<Vec<u8>, ExportError> {
        let mut slots = self.program.binaries()?;
        // After a build for some of a context's devices, a driver may fill the first slots, whichever
        // devices they were. So a slot is trusted only if all were built, or there is no choice.
        let all_in_order = slots.iter().map(|(device, _)| device).eq(self.built_for);
        slots
            .retain(|(owner, bytes)| !bytes.is_empty() && (!all_in_order || *owner == self.device));
        let is_alike =
            |other: &Device| query::identity(*other).is_ok_and(|other| *other == *self.identity);
        if !all_in_order
            && (slots.len() > self.built_for.len() || !self.built_for.iter().all(is_alike))
        {
            return Err(ExportError::Ambiguous);
        }
        slots.into_iter().next().map(|(_, binary)| binary).ok_or(ExportError::Empty)
    }
}

/// Creates each kernel and reads its signature. Some drivers compile at creation and keep the
/// result in their binary, so this comes before an export.
pub fn signatures(program: &ProgramHandle, device: Device) -> Result<Vec<Signature>, cl::Error> {
    let mut signatures = Vec::new();
    for name in program.kernel_names()? {
        signatures.push(signature(program, device, name)?);
    }
    Ok(signatures)
}

fn signature(
    program: &ProgramHandle,
    device: Device,
    name: String,
) -> Result<Signature, cl::Error> {
    let kernel = program.kernel(&name)?;
    let arguments = (0..kernel.argument_count()?).map(|index| {
        let text = |name| kernel.argument_text(index, name).unwrap_or_default();
        let space = match kernel
            .argument_number(index, k::CL_KERNEL_ARG_ADDRESS_QUALIFIER)
            .map(|n| n as u32)
        {
            Ok(k::CL_KERNEL_ARG_ADDRESS_GLOBAL) => AddressSpace::Global,
            Ok(k::CL_KERNEL_ARG_ADDRESS_LOCAL) => AddressSpace::Local,
            Ok(k::CL_KERNEL_ARG_ADDRESS_CONSTANT) => AddressSpace::Constant,
            Ok(k::CL_KERNEL_ARG_ADDRESS_PRIVATE) => AddressSpace::Private,
            _ => AddressSpace::Unknown,
        };
        model::argument(text(k::CL_KERNEL_ARG_NAME), text(k::CL_KERNEL_ARG_TYPE_NAME), space)
    });
    Ok(model::signature(name, arguments.collect(), kernel.required_size(device)?))
}
