//! Building one self-contained text.

use crate::cl::{self, Context, Device, ProgramHandle};
use crate::lists::{List, joined};
use cl3::error_codes::{
    CL_BUILD_PROGRAM_FAILURE, CL_INVALID_BINARY, CL_INVALID_BUILD_OPTIONS,
    CL_INVALID_COMPILER_OPTIONS,
};

/// Without this option, drivers do not keep the kernels' signatures. OpenCL 1.2 brought it.
const KEEP_SIGNATURES: &str = "-cl-kernel-arg-info";

/// A source build that failed.
#[derive(Clone, Debug)]
pub struct BuildFailure {
    /// The call that said so.
    pub error: cl::Error,
    /// The compiler's log.
    pub log: String,
}

impl BuildFailure {
    /// Whether the options were refused. AMD uses `clCompileProgram`'s code for that.
    pub fn blames_the_options(&self) -> bool {
        matches!(self.error.code, CL_INVALID_BUILD_OPTIONS | CL_INVALID_COMPILER_OPTIONS)
    }

    /// Whether the code is one that drivers give for a faulty program. NVIDIA reports too much
    /// local memory as an invalid binary.
    pub fn blames_the_program(&self) -> bool {
        self.blames_the_options()
            || matches!(self.error.code, CL_BUILD_PROGRAM_FAILURE | CL_INVALID_BINARY)
    }
}

/// Builds `text` for `devices`.
pub fn from_source(
    context: Context,
    devices: &[Device],
    text: &[u8],
    options: &str,
) -> Result<ProgramHandle, BuildFailure> {
    let build = |options: &str| {
        let program = context
            .program_from_source(text)
            .map_err(|error| BuildFailure { error, log: String::new() })?;
        let Err(error) = program.build(devices, options) else { return Ok(program) };
        let mut logs: Vec<String> = devices.iter().map(|&device| program.log(device)).list();
        logs.dedup();
        Err(BuildFailure { error, log: joined(&logs, "\n") })
    };
    let is_old = devices.iter().any(|device| device.version().is_some_and(|own| own < (1, 2)));
    let built = match (!is_old).then(|| build(format!("{options} {KEEP_SIGNATURES}").trim_start()))
    {
        // Our own option must never be why a build fails.
        Some(Err(failure)) if failure.blames_the_options() => build(options),
        Some(built) => built,
        None => build(options),
    };
    built.map_err(|mut failure| {
        if failure.blames_the_options() {
            failure.log =
                format!("the driver does not accept the options `{options}`\n{}", failure.log);
        }
        failure
    })
}
