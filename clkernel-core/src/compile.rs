//! Compiling, exporting and loading: the one way that workers and the runtime do each.

use crate::cl::{self, Context, Device, Program};
use crate::model::entry::{Code, Format};
use crate::model::identity::Identity;
use crate::model::signature::{self, AddressSpace, Signature};
use cl3::error_codes::{CL_BUILD_PROGRAM_FAILURE, CL_INVALID_BUILD_OPTIONS};
use cl3::kernel as k;

/// A source build that failed.
#[derive(Debug)]
pub struct Failure {
    /// The call that said so.
    pub error: cl::Error,
    /// The compiler's log.
    pub log: String,
}

impl Failure {
    /// Whether the program is at fault, not the driver.
    pub fn is_the_programs(&self) -> bool {
        matches!(self.error.code, CL_BUILD_PROGRAM_FAILURE | CL_INVALID_BUILD_OPTIONS)
    }
}

/// Builds one self-contained text for `devices`.
pub fn from_source(
    context: Context,
    devices: &[Device],
    text: &[u8],
    options: &str,
) -> Result<Program, Failure> {
    let program =
        context.program_from_source(text).map_err(|error| Failure { error, log: String::new() })?;
    // Without this option, drivers do not keep the kernels' signatures.
    match program.build(devices, format!("{options} -cl-kernel-arg-info").trim_start()) {
        Ok(()) => Ok(program),
        Err(error) => {
            let mut logs: Vec<String> = devices.iter().map(|&device| program.log(device)).collect();
            logs.dedup();
            let mut log = logs.join("\n");
            if error.code == CL_INVALID_BUILD_OPTIONS {
                log = format!("the driver does not accept the options `{options}`\n{log}");
            }
            Err(Failure { error, log })
        }
    }
}

/// Loads checked code, each device its own, and sees that it holds exactly `kernels`.
/// SPIR-V is one module for all devices.
pub fn from_code(
    context: Context,
    codes: &[(Device, &Code<'_>)],
    options: &str,
    kernels: &[Signature],
) -> Result<Program, String> {
    let devices: Vec<Device> = codes.iter().map(|(device, _)| *device).collect();
    let binaries: Vec<(Device, &[u8])> =
        codes.iter().map(|(device, code)| (*device, &*code.bytes)).collect();
    let created = match codes.first() {
        Some((_, code)) if code.format == Format::SpirV => context.program_from_il(&code.bytes),
        _ => context.program_from_binaries(&binaries),
    };
    let program = created.map_err(|error| error.to_string())?;
    program.build(&devices, options).map_err(|error| error.to_string())?;
    let names = program.kernel_names().map_err(|error| error.to_string())?;
    match kernels.iter().find(|kernel| !names.contains(&kernel.name)) {
        Some(lost) => Err(format!("the kernel `{}` is missing after the load", lost.name)),
        None => Ok(program),
    }
}

/// Creates each kernel and reads its signature. Some drivers compile at creation and keep the
/// result in their binary, so this comes before [`export`].
pub fn signatures(program: &Program, device: Device) -> Result<Vec<Signature>, cl::Error> {
    program.kernel_names()?.into_iter().map(|name| signature(program, device, name)).collect()
}

fn signature(program: &Program, device: Device, name: String) -> Result<Signature, cl::Error> {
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
        signature::argument(text(k::CL_KERNEL_ARG_NAME), text(k::CL_KERNEL_ARG_TYPE_NAME), space)
    });
    Ok(signature::signature(name, arguments.collect(), kernel.required_size(device)?))
}

/// The code of `device` in a program that was built for `built`, in its forms from best to worst.
pub fn export(
    program: &Program,
    built: &[Device],
    device: Device,
    identity: &Identity,
    options: &str,
) -> Result<Vec<Code<'static>>, String> {
    let mut slots = program.binaries().map_err(|error| error.to_string())?;
    // After a build for some of a context's devices, PoCL 3.1 fills the first slots, whichever
    // devices they were. So a slot is trusted only if all were built, or there is no choice.
    let all_in_order = slots.iter().map(|(device, _)| device).eq(built);
    slots.retain(|(owner, bytes)| !bytes.is_empty() && (!all_in_order || *owner == device));
    let alike = |other: &Device| Identity::of(*other).is_ok_and(|other| other == *identity);
    if !all_in_order && (slots.len() > built.len() || !built.iter().all(alike)) {
        return Err("the driver does not say which binary is this device's".into());
    }
    let (_, binary) = slots.into_iter().next().ok_or("the driver exports no binary")?;
    Ok((identity.driver().finish)(binary, identity, options))
}
