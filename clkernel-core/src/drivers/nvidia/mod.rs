//! NVIDIA exports PTX, which it still has to assemble at every cold start.
//! It also takes machine code, though no document promises that, so the PTX stays behind it.

#[allow(unsafe_code)]
mod linker;

use super::driver::{
    Architectures, Driver, Export, Exported, NotShared, Problem, Sharing, Variables,
};
use crate::cl::Device;
use crate::model::entry::{Code, CodeKind};
use crate::model::identity::Identity;
use crate::model::target::Format;
use linker::{LinkError, Linker};
use std::sync::Arc;

const COMPUTE_CAPABILITY_MAJOR: u32 = 0x4000;
const COMPUTE_CAPABILITY_MINOR: u32 = 0x4001;
/// The compute capabilities that the driver is asked about. Older cards have no OpenCL driver
/// as new as one that can make code for others.
const CAPABILITIES: std::ops::Range<u32> = 50..200;

#[derive(Debug, thiserror::Error)]
enum NoMachineCode {
    #[error("no machine code, so the driver assembles PTX at each cold start: {0}")]
    Own(LinkError),
    #[error("left out for sm_{0}: {1}")]
    Other(u32, LinkError),
    #[error("left out for other architectures, because `{0}` steers the assembler")]
    Steered(String),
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
        Some(shared_codes(sharing))
    }

    fn makes_other_architectures(&self) -> bool {
        true
    }

    fn architecture_queries(&self) -> &'static [&'static str] {
        &["nvvm_reflect", "__has_builtin"]
    }

    fn finish(&self, export: Export<'_>) -> Result<Exported, Problem> {
        let mut exported = Exported::default();
        match (steers_the_assembler(export.options), capability(&export.identity.architecture)) {
            (None, Some(own)) => {
                if let Err(error) = assemble(&export, own, &mut exported) {
                    exported.remarks.push(Arc::new(NoMachineCode::Own(error)));
                }
            }
            (Some(option), _) if *export.architectures != Architectures::Own => {
                exported.remarks.push(Arc::new(NoMachineCode::Steered(option.to_owned())));
            }
            _ => {}
        }
        exported.codes.push(Code::new(Format::Ptx, export.binary));
        Ok(exported)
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

/// An option without which machine code would not be what a source build makes.
fn steers_the_assembler(options: &str) -> Option<&str> {
    options
        .split(' ')
        .find(|option| option.starts_with("-cl-nv-") || ["-cl-opt-disable", "-g"].contains(option))
}

/// Adds machine code for the card's own compute capability, and for the others that are wanted.
fn assemble(export: &Export<'_>, own: u32, exported: &mut Exported) -> Result<(), LinkError> {
    let linker = Linker::on_card(own)?;
    exported.codes.push(Code::new(Format::Cubin, linker.link(&export.binary, None)?));
    let others: Vec<u32> = match export.architectures {
        Architectures::Own => Vec::new(),
        Architectures::All => CAPABILITIES.filter(|&capability| linker.knows(capability)).collect(),
        Architectures::Named { names } => {
            names.iter().filter_map(|name| capability(name)).collect()
        }
    };
    for other in others.into_iter().filter(|&other| other != own) {
        // The linker takes PTX for an earlier card as it is, but not PTX for a later one.
        match linker.link(&retargeted(&export.binary, own, other.min(own)), Some(other)) {
            Ok(cubin) => {
                let kind =
                    CodeKind { format: Format::Cubin, architecture: Some(format!("sm_{other}")) };
                exported.codes.push(Code { kind, bytes: cubin.into() });
            }
            Err(error) => exported.remarks.push(Arc::new(NoMachineCode::Other(other, error))),
        }
    }
    Ok(())
}

/// The PTX with another `.target`. The assembler then refuses any instruction that card lacks.
fn retargeted(ptx: &[u8], from: u32, to: u32) -> Vec<u8> {
    let line = |capability| format!("\n.target sm_{capability}");
    String::from_utf8_lossy(ptx).replacen(&line(from), &line(to), 1).into_bytes()
}

fn shared_codes(sharing: &Sharing<'_>) -> Result<Vec<usize>, NotShared> {
    let Sharing { made_on, here, codes, asks_the_device } = *sharing;
    let version = |device: &Identity| {
        device.driver_version.split('.').map(|part| part.parse().ok()).collect::<Option<Vec<u32>>>()
    };
    let fits = |code: &CodeKind| {
        *code.architecture.as_ref().unwrap_or(&made_on.architecture) == here.architecture
    };
    let fitting: Vec<usize> = (0..codes.len()).filter(|&index| fits(&codes[index])).collect();
    if here.architecture.is_empty() || fitting.is_empty() {
        let others = codes.iter().filter_map(|code| code.architecture.as_deref());
        let theirs =
            [&*made_on.architecture].into_iter().chain(others).collect::<Vec<_>>().join(" ");
        Err(NotShared::Architecture { theirs, ours: here.architecture.clone() })
    } else if version(made_on).zip(version(here)).is_none_or(|(theirs, ours)| theirs > ours) {
        Err(NotShared::EarlierDriver(here.driver_version.clone()))
    } else if made_on.address_bits != here.address_bits
        || asks_the_device && made_on.features != here.features
    {
        Err(NotShared::Features)
    } else {
        Ok(fitting)
    }
}
