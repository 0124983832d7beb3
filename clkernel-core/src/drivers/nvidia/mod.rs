//! NVIDIA exports PTX, which it still has to assemble at every cold start.
//! It also takes machine code, though no document promises that, so the PTX stays behind it.

#[allow(unsafe_code)]
pub mod assembler;
mod sharing;

pub use sharing::{is_about_the_compiler, shared_codes};

use super::PLAIN;
use super::driver::{Driver, Export, Exported, Prepared, Problem, Purpose, Variables};
use crate::cl::Device;
use crate::drivers::Unfit;
use crate::lists::before;
use crate::model::{Code, CodeKind, Family, Format, Identity, Label};
use std::sync::Arc;

const COMPUTE_CAPABILITY_MAJOR: u32 = 0x4000;
const COMPUTE_CAPABILITY_MINOR: u32 = 0x4001;

pub static DRIVER: Driver = Driver {
    name: "NVIDIA",
    variables: Variables {
        watched: "CUDA_VISIBLE_DEVICES",
        cache: "CUDA_CACHE_PATH",
        ..PLAIN.variables
    },
    no_device_advice: "see whether `nvidia-smi` lists a card, and whether CUDA_VISIBLE_DEVICES hides it",
    why_not_to_cache: Some(
        "NVIDIA keeps its own cache, and making machine code slows the first start",
    ),
    architecture,

    is_slower_than_source,
    finish,
    prepare,
    ..PLAIN
};

fn architecture(device: Device) -> Option<String> {
    let major = device.number(COMPUTE_CAPABILITY_MAJOR).ok()?;
    Some(format!("sm_{major}{}", device.number(COMPUTE_CAPABILITY_MINOR).ok()?))
}

pub(super) fn takes(family: &Family, device: &Identity) -> Result<(), Unfit> {
    let fits = match (family.format, capability(&family.name).zip(capability(&device.architecture)))
    {
        (Format::Ptx, Some((needed, own))) => needed <= own,
        (format, _) => format == Format::Cubin && family.name == device.architecture,
    };
    fits.then_some(()).ok_or_else(|| Unfit::other_gpu(device))
}

fn is_slower_than_source(label: &Label, codes: &[CodeKind]) -> bool {
    // The linker made the machine code of entries that do not have these.
    label.notes.extensions.is_none() && codes.iter().any(|code| code.format == Format::Cubin)
}

fn finish(export: Export<'_>) -> Result<Exported, Problem> {
    let mut exported = Exported::default();
    let own = capability(&export.identity.architecture);
    let cubin = own.and_then(|own| assembler::assemble(&export.binary, own, export.options)?.ok());
    exported.codes.extend(cubin.map(|cubin| Code::new(Format::Cubin, cubin)));
    exported.extensions = Some(crate::query::extensions(export.device).unwrap_or_default());
    exported.codes.push(Code::new(Format::Ptx, export.binary));
    Ok(exported)
}

fn prepare<'a>(
    code: &'a Code<'a>,
    _: Device,
    device: &Identity,
    _: Purpose,
) -> Result<Prepared<'a>, Problem> {
    let release = before(&device.driver_version, b'.').parse().ok();
    match (code.kind.format, earliest_driver(&code.bytes, &device.architecture)) {
        (Format::Cubin, earliest) if release < Some(earliest) => Err(Arc::new(TooNew(earliest))),
        _ => Ok(Prepared::untouched(&code.bytes)),
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the assembler that made it is too new for drivers before {0}")]
struct TooNew(u32);

/// The first driver that reads a cubin with this ELF header: that of its CUDA's major version.
fn earliest_driver(cubin: &[u8], architecture: &str) -> u32 {
    match (cubin.get(8), cubin.get(20)) {
        // CUDA 13 writes ABI 8 for every card, and CUDA 12 only for those that need its last drivers.
        (Some(8), _) if capability(architecture) >= Some(100) => 570,
        (Some(8..), _) => 580,
        // ABI 7 has the toolkit's version in `e_version`.
        (_, Some(120..)) => 525,
        _ => 0,
    }
}

/// 90 for `sm_90`.
pub fn capability(architecture: &str) -> Option<u32> {
    architecture
        .strip_prefix("sm_")?
        .parse()
        .ok()
        .filter(|number| architecture == format!("sm_{number}"))
}

#[test]
fn a_cubin_needs_a_driver_of_its_assemblers_generation() {
    let header = |abi, toolkit| [&[0; 8][..], &[abi], &[0; 11], &[toolkit]].concat();
    let cases =
        [(7, 118, "sm_86"), (7, 129, "sm_90"), (8, 1, "sm_90"), (8, 1, "sm_120"), (9, 1, "sm_120")];
    let earliest = cases.map(|(abi, toolkit, card)| earliest_driver(&header(abi, toolkit), card));
    assert_eq!(earliest, [0, 525, 580, 570, 580]);
}
