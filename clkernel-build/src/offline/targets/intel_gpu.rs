//! Machine code for one Intel GPU. `ocloc` is the driver's own compiler, so on its own release of
//! the driver nothing is in doubt.

use crate::offline::assurance::Source;
use crate::offline::backend::{Backend, Input, Output};
use crate::offline::ir;
use crate::offline::tools::{Finder, Needs};
use crate::offline::workbench::{SOURCE, Stop, ToolError, Workbench};
use clkernel_core::drivers::{self, intel::gpu};
use clkernel_core::env;
use clkernel_core::model::target::{Family, Format};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const NEEDS: Needs = Needs::Packages {
    what: "ocloc, the compiler of Intel's GPU driver",
    debian: "intel-opencl-icd (intel-ocloc from Debian 13 on)",
    fedora: "intel-ocloc",
    elsewhere: "install Intel's compute runtime and set CLKERNEL_OCLOC to its ocloc",
};
/// `ocloc query` writes its answer to a file of the question's name.
const RELEASE: &str = "OCL_DRIVER_VERSION";
const QUERY_TIMEOUT: Duration = Duration::from_secs(60);

pub struct IntelGpu {
    ocloc: PathBuf,
    gpu: String,
    /// The driver release that `ocloc` belongs to.
    release: String,
}

impl IntelGpu {
    pub fn find(finder: &mut Finder<'_>, gpu: &str) -> Result<Self, Needs> {
        let name = finder.variable("CLKERNEL_OCLOC").unwrap_or_else(|| "ocloc".into());
        let ocloc = finder.executable(name).ok_or(NEEDS)?;
        let release = release(&ocloc).map_err(|_| NEEDS)?;
        Ok(Self { ocloc, gpu: gpu.to_owned(), release })
    }

    fn family_from(&self, takes_later: bool) -> Family {
        let architecture = gpu::architecture(&self.gpu, &self.release, takes_later);
        Family::Machine { format: Format::Native, architecture }
    }

    fn command(&self, input: Input<'_>, output: &str) -> Command {
        let mut command = Command::new(&self.ocloc);
        // A device with such a setting gets no portable code, so the code must have none either.
        let settings = drivers::named("Intel").variables();
        for (name, _) in env::all().filter(|(name, _)| settings.is_in_key(name)) {
            command.env_remove(name);
        }
        command.env_remove("NEOReadDebugKeys");
        let options = [input.options, &["-cl-kernel-arg-info".to_owned()]].concat().join(" ");
        command.args(["compile", "-file", SOURCE, "-device", &self.gpu, "-options", &options]);
        command.args(["-output_no_suffix", "-output", output]);
        command
    }
}

fn release(ocloc: &Path) -> Result<String, ToolError> {
    let bench = Workbench::new(QUERY_TIMEOUT)?;
    bench.step(Command::new(ocloc).args(["query", RELEASE]))?;
    Ok(bench.read_text(RELEASE)?.trim_end_matches(['\0', '\n', '\r']).to_owned())
}

impl Backend for IntelGpu {
    fn family(&self) -> Family {
        self.family_from(false)
    }

    fn files(&self) -> Vec<&Path> {
        vec![&self.ocloc]
    }

    fn compile(&self, input: Input<'_>) -> Result<Output, Stop> {
        let bench = input.bench;
        let front = bench.run(self.command(input, "front").args(["-spv_only", "-llvm_text"]))?;
        let is_rejection = front.code != Some(0) && front.log.contains(" error: ");
        let warnings = front.diagnostics(input.unit, is_rejection)?;
        let text = bench.read_text("front.ll")?;
        Output::new(warnings, ir::kernels(&text), |_| {
            // With the IR inside, a driver that cannot use the code compiles again, and says nothing.
            bench.step(self.command(input, "code").arg("-exclude_ir"))?;
            // Later releases of ocloc add the extension.
            let code = bench.read("code").or_else(|_| bench.read("code.bin"))?;
            let source = Source::read(input.unit, input.options);
            let is_same_everywhere = source.doubt().is_none() && !source.has_floating_point;
            Ok((self.family_from(is_same_everywhere), code))
        })
    }
}
