//! Machine code for one Intel GPU. `ocloc` is the driver's own compiler, so on its own release of
//! the driver nothing is in doubt.

use crate::drivers::intel::Listing;
use crate::drivers::{self};
use crate::offline::backend::{Backend, Compiled, Input};
use crate::offline::ir;
use crate::offline::rules::TextFacts;
use crate::offline::tools::{Finder, Needs};
use crate::offline::workbench::{SOURCE, Stop, ToolError, Workbench};
use clkernel_core::drivers::intel::gpu;
use clkernel_core::model::{Family, Format};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const NEEDS: Needs = Needs::Packages {
    what: "ocloc, the compiler of Intel's GPU driver",
    debian: "intel-ocloc (on Debian 12 and Ubuntu 24.04, intel-opencl-icd; Debian 13 has neither)",
    fedora: "intel-ocloc",
    elsewhere: "install a release of Intel's compute-runtime, and set CLKERNEL_OCLOC to its ocloc",
};

/// Without this, `ocloc` makes code for some GPUs that only Level Zero takes as it is.
const FOR_OPENCL: [&str; 2] = ["-stateful_address_mode", "bindful"];

pub struct IntelGpu {
    ocloc: PathBuf,
    gpu: Family,
}

impl IntelGpu {
    /// Each GPU that `name` means.
    pub fn find(
        finder: &mut Finder<'_>,
        name: &str,
        timeout: Duration,
    ) -> Result<Vec<Self>, Needs> {
        let ocloc = match finder.variable("CLKERNEL_OCLOC") {
            Some(named) => finder.executable(named),
            None => finder.executable("ocloc").or_else(|| finder.latest("ocloc-")),
        };
        let ocloc = ocloc.ok_or(NEEDS)?;
        // `ocloc query` writes its answer to a file.
        let query = |question, file| {
            let bench = Workbench::new(timeout)?;
            bench.step(Command::new(&ocloc).args(["query", question]))?;
            Ok::<_, ToolError>(
                bench.read_text(file)?.trim_end_matches(['\0', '\n', '\r']).to_owned(),
            )
        };
        let release = query("OCL_DRIVER_VERSION", "OCL_DRIVER_VERSION")
            .map_err(|error| Needs::Broken(error.to_string()))?;
        let backend = |name: &str, ids| {
            let gpu =
                Family { ids, release: Some(release.clone()), ..Family::new(Format::Native, name) };
            Self { ocloc: ocloc.clone(), gpu }
        };
        let Ok(listing) = query("SUPPORTED_DEVICES", "ocloc_supported_devices_concat.yaml") else {
            let name = gpu::name_without_ids(name).ok_or(Needs::Tool {
                tool: "an ocloc that lists its GPUs",
                origin: "Intel's current driver; for this one, give the GPU's PCI device id, like \"0x7d55\"",
            })?;
            return Ok(vec![backend(&name, Vec::new())]);
        };
        let listing = Listing::parse(&listing);
        let meant =
            Vec::from_iter(listing.select(name).into_iter().map(|(name, ids)| backend(name, ids)));
        if meant.is_empty() { Err(Needs::unknown("ocloc", listing.names())) } else { Ok(meant) }
    }

    fn command(&self, input: Input<'_>, output: &str) -> Command {
        let mut command = Command::new(&self.ocloc);
        drivers::remove_settings(&mut command);
        command.env_remove("NEOReadDebugKeys");
        let options = [input.options, &["-cl-kernel-arg-info".to_owned()]].concat().join(" ");
        command.args(["compile", "-file", SOURCE, "-device", &self.gpu.name, "-options", &options]);
        command.args(["-output_no_suffix", "-output", output]);
        command
    }
}

impl Backend for IntelGpu {
    fn family(&self) -> Family {
        self.gpu.clone()
    }

    fn files(&self) -> Vec<&Path> {
        vec![&self.ocloc]
    }

    fn compile(&self, input: Input<'_>) -> Result<Compiled, Stop> {
        let bench = input.bench;
        let front = bench.run(self.command(input, "front").args(["-spv_only", "-llvm_text"]))?;
        let is_rejection = front.code != Some(0) && front.log.contains(" error: ");
        let warnings = front.diagnostics(input.unit, is_rejection)?;
        let text = bench.read_text("front.ll")?;
        Compiled::new(warnings, ir::kernels(&text), |_| {
            // With the IR inside, a driver that cannot use the code compiles again, and says nothing.
            let make = |more: &[&str]| {
                bench.step(self.command(input, "code").arg("-exclude_ir").args(more))
            };
            // Releases and GPUs that have no such choice refuse the option.
            make(&FOR_OPENCL).or_else(|error| match error {
                ToolError::Failed(..) => make(&[]),
                error => Err(error),
            })?;
            // Later releases of ocloc add the extension.
            let code = bench.read("code").or_else(|_| bench.read("code.bin"))?;
            let serves_later = TextFacts::read(input.unit, input.options).suits_any_compiler();
            Ok((Family { serves_later, ..self.family() }, code))
        })
    }
}
