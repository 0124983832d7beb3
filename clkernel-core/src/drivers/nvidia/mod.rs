//! NVIDIA exports PTX, which it still has to assemble at every cold start.
//! It also takes machine code, though no document promises that, so the PTX stays behind it.

#[allow(unsafe_code)]
pub mod assembler;
mod sharing;

use super::driver::{
    Architectures, Driver, Export, Exported, NotShared, Prepared, Problem, Purpose, Sharing,
    Variables,
};
use crate::cl::Device;
use crate::model::entry::{Code, CodeKind, Label};
use crate::model::identity::Identity;
use crate::model::target::Format;
use assembler::NotAssembled;
use std::sync::Arc;

const COMPUTE_CAPABILITY_MAJOR: u32 = 0x4000;
const COMPUTE_CAPABILITY_MINOR: u32 = 0x4001;
/// The compute capabilities that the driver is asked about. Older cards have no OpenCL driver
/// as new as one that can make code for others.
const CAPABILITIES: std::ops::Range<u32> = 50..200;

#[derive(Debug, thiserror::Error)]
enum NoMachineCode {
    #[error("no machine code, so the driver assembles PTX at each cold start: {0}")]
    Own(NotAssembled),
    #[error("left out for {}: {}", .0.join(", "), .1)]
    Others(Vec<String>, NotAssembled),
}

pub(super) struct Nvidia;

impl Driver for Nvidia {
    fn name(&self) -> &'static str {
        "NVIDIA"
    }

    fn variables(&self) -> Variables {
        Variables {
            watched: &["CUDA_VISIBLE_DEVICES"],
            cache: &["CUDA_CACHE_PATH"],
            ..Variables::default()
        }
    }

    fn architecture(&self, device: Device) -> Option<String> {
        let major = device.number(COMPUTE_CAPABILITY_MAJOR).ok()?;
        Some(format!("sm_{major}{}", device.number(COMPUTE_CAPABILITY_MINOR).ok()?))
    }

    fn no_device_advice(&self) -> &'static str {
        "see whether `nvidia-smi` lists a card, and whether CUDA_VISIBLE_DEVICES hides it"
    }

    fn why_not_to_cache(&self) -> Option<&'static str> {
        Some("NVIDIA keeps its own cache, and making machine code slows the first start")
    }

    fn share(&self, sharing: &Sharing<'_>) -> Option<Result<Vec<usize>, NotShared>> {
        Some(sharing::shared_codes(sharing))
    }

    fn makes_other_architectures(&self) -> bool {
        true
    }

    fn is_about_the_architecture(&self, question: &str) -> bool {
        sharing::is_about_the_compiler(question)
    }

    fn is_slower_than_source(&self, label: &Label, codes: &[CodeKind]) -> bool {
        // The linker made the machine code of entries that do not have these.
        label.notes.extensions.is_none() && codes.iter().any(|code| code.format == Format::Cubin)
    }

    fn finish(&self, export: Export<'_>) -> Result<Exported, Problem> {
        let mut exported = Exported::default();
        if let Some(own) = capability(&export.identity.architecture)
            && let Err(error) = assemble(&export, own, &mut exported)
        {
            exported.remarks.push(Arc::new(NoMachineCode::Own(error)));
        }
        exported.extensions = Some(crate::query::extensions(export.device).unwrap_or_default());
        exported.codes.push(Code::new(Format::Ptx, export.binary));
        Ok(exported)
    }

    fn prepare<'a>(
        &self,
        code: &'a Code<'a>,
        _: Device,
        device: &Identity,
        _: Purpose,
    ) -> Result<Prepared<'a>, Problem> {
        let release = device.driver_version.split('.').next().and_then(|it| it.parse().ok());
        match (code.kind.format, earliest_driver(&code.bytes, &device.architecture)) {
            (Format::Cubin, earliest) if release < Some(earliest) => {
                Err(Arc::new(TooNew(earliest)))
            }
            _ => Ok(Prepared::untouched(&code.bytes)),
        }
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

/// Adds machine code for the card's own compute capability, and for the others that are wanted.
fn assemble(export: &Export<'_>, own: u32, exported: &mut Exported) -> Result<(), NotAssembled> {
    let cubin = assembler::assemble(&export.binary, own, export.options)?;
    exported.codes.push(Code::new(Format::Cubin, cubin));
    let others: Vec<u32> = match export.architectures {
        Architectures::Own => Vec::new(),
        Architectures::All => CAPABILITIES.filter(|&it| assembler::check(it).is_ok()).collect(),
        Architectures::Named { names } => {
            names.iter().filter_map(|name| capability(name)).collect()
        }
    };
    let mut left_out: Vec<(Vec<String>, NotAssembled)> = Vec::new();
    for other in others.into_iter().filter(|&other| other != own) {
        // The assembler takes PTX for an earlier card as it is, but not PTX for a later one.
        let (ptx, name) = (retargeted(&export.binary, own, other.min(own)), format!("sm_{other}"));
        match assembler::assemble(&ptx, other, export.options) {
            Ok(cubin) => {
                let kind = CodeKind { format: Format::Cubin, architecture: Some(name) };
                exported.codes.push(Code { kind, bytes: cubin.into() });
            }
            Err(why) => match left_out.iter_mut().find(|(_, known)| *known == why) {
                Some((names, _)) => names.push(name),
                None => left_out.push((vec![name], why)),
            },
        }
    }
    let remark = |(names, why)| Arc::new(NoMachineCode::Others(names, why)) as Problem;
    exported.remarks.extend(left_out.into_iter().map(remark));
    Ok(())
}

/// The PTX with another `.target`. The assembler then refuses any instruction that card lacks.
fn retargeted(ptx: &[u8], from: u32, to: u32) -> Vec<u8> {
    let line = |capability| format!("\n.target sm_{capability}");
    String::from_utf8_lossy(ptx).replacen(&line(from), &line(to), 1).into_bytes()
}

#[test]
fn a_cubin_needs_a_driver_of_its_assemblers_generation() {
    let header = |abi, toolkit| [&[0; 8][..], &[abi], &[0; 11], &[toolkit]].concat();
    let cases =
        [(7, 118, "sm_86"), (7, 129, "sm_90"), (8, 1, "sm_90"), (8, 1, "sm_120"), (9, 1, "sm_120")];
    let earliest = cases.map(|(abi, toolkit, card)| earliest_driver(&header(abi, toolkit), card));
    assert_eq!(earliest, [0, 525, 580, 570, 580]);
}
