//! NVIDIA's machine code for other cards, and from `ptxas` where the driver's assembler is absent.

use super::Architectures;
use clkernel_core::drivers::nvidia::assembler::{self, LIBRARY_NAME};
use clkernel_core::drivers::nvidia::capability;
use clkernel_core::env;
use clkernel_core::model::{Code, CodeKind, Format, Identity};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

/// The compute capabilities that the assembler is asked about. Older cards have no OpenCL driver
/// as new as one that can make code for others.
const CAPABILITIES: std::ops::Range<u32> = 50..200;

/// PTX that every card can run.
pub const EMPTY_KERNEL: &[u8] =
    b".version 4.0\n.target sm_50\n.address_size 64\n.entry k() { ret; }\n";

/// Why PTX did not become machine code.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotAssembled {
    #[error("neither the driver's {LIBRARY_NAME} nor ptxas is installed")]
    NoAssembler,
    #[error("the assembler says: {0}")]
    Refused(String),
}

/// Machine code for this compute capability. It is for workers, whose current folder is their own.
pub fn assemble(ptx: &[u8], capability: u32, options: &str) -> Result<Vec<u8>, NotAssembled> {
    let result = assembler::assemble(ptx, capability, options)
        .or_else(|| with_ptxas(ptx, &assembler::arguments(capability, options)));
    result.ok_or(NotAssembled::NoAssembler)?.map_err(|log| {
        // Without the place, equal reasons are equal text.
        let line = log
            .lines()
            .find(|line| line.contains("error") || line.contains("fatal"))
            .unwrap_or(&log);
        NotAssembled::Refused(
            line.split_once(" : ").map_or(line, |(_, message)| message).trim().to_owned(),
        )
    })
}

/// The code or the log. `None` if there is no `ptxas`.
fn with_ptxas(ptx: &[u8], arguments: &[String]) -> Option<Result<Vec<u8>, String>> {
    fs::write("in.ptx", ptx.split(|&byte| byte == 0).next()?).ok()?;
    let run = |tool| Command::new(tool).args(arguments).args(["in.ptx", "-o", "out"]).output().ok();
    let output = ptxas_places().find_map(run)?;
    let code = fs::read("out").ok().filter(|_| output.status.success());
    Some(code.ok_or_else(|| String::from_utf8_lossy(&output.stderr).into()))
}

/// Where `ptxas` is looked for: on the `PATH`, and in the CUDA toolkit.
pub fn ptxas_places() -> impl Iterator<Item = PathBuf> {
    let toolkits = env::path("CUDA_PATH").into_iter().chain(["/usr/local/cuda".into()]);
    ["ptxas".into()].into_iter().chain(toolkits.map(|toolkit| toolkit.join("bin/ptxas")))
}

/// Whether this device's exports can hold code for other architectures.
pub fn is_a_card(device: &Identity) -> bool {
    capability(&device.architecture).is_some()
}

/// Gives a card's export the machine code that it lacks, and says what could not be made.
pub fn complete(
    codes: &mut Vec<Code<'static>>,
    device: &Identity,
    options: &str,
    wanted: &Architectures,
) -> Vec<String> {
    let (Some(own), Some(ptx)) = (capability(&device.architecture), codes.last().cloned()) else {
        return Vec::new();
    };
    if codes.len() == 1 {
        match assemble(&ptx.bytes, own, options) {
            Ok(cubin) => codes.insert(0, Code::new(Format::Cubin, cubin)),
            Err(why) => {
                return vec![format!(
                    "no machine code, so the driver assembles PTX at each cold start: {why}"
                )];
            }
        }
    }
    let others: Vec<u32> = match wanted {
        Architectures::Own => Vec::new(),
        Architectures::All => {
            CAPABILITIES.filter(|&it| assemble(EMPTY_KERNEL, it, "").is_ok()).collect()
        }
        Architectures::Named(names) => names.iter().filter_map(|name| capability(name)).collect(),
    };
    let mut left_out: Vec<(Vec<String>, NotAssembled)> = Vec::new();
    for other in others.into_iter().filter(|&other| other != own) {
        // The assembler takes PTX for an earlier card as it is. For a later one's it needs another
        // `.target`, and then refuses any instruction that the card lacks.
        let [from, to] = [own, other.min(own)].map(|it| format!("\n.target sm_{it}"));
        let (text, name) =
            (String::from_utf8_lossy(&ptx.bytes).replacen(&from, &to, 1), format!("sm_{other}"));
        match assemble(text.as_bytes(), other, options) {
            Ok(cubin) => {
                let kind = CodeKind { format: Format::Cubin, architecture: Some(name) };
                codes.insert(codes.len() - 1, Code { kind, bytes: cubin.into() });
            }
            Err(why) => match left_out.iter_mut().find(|(_, known)| *known == why) {
                Some((names, _)) => names.push(name),
                None => left_out.push((vec![name], why)),
            },
        }
    }
    left_out
        .iter()
        .map(|(names, why)| format!("left out for {}: {why}", names.join(", ")))
        .collect()
}
