//! PoCL compiles each kernel again at its first launch, once for each launch shape, and keeps
//! the result in its cache folder. Its binary is a copy of that folder, which a load unpacks.
//!
//! Without the bitcode in it, PoCL cannot compile. It then takes the binary's code for the
//! launch's shape if there is any, and its generic code otherwise. So entries keep the whole
//! binary, and a load leaves the bitcode out. The whole one is loaded too when a kernel needs it.

pub mod binary;
#[allow(unsafe_code)]
mod exports;
mod folder;
mod scrub;
mod sensitive;
mod watch;

use super::PLAIN;
use super::driver::{Driver, Export, Exported, Launches, Prepared, Problem, Purpose, Variables};
use crate::cl::Device;
use crate::lists::{before, has};
use crate::model::{Code, Format, Identity};
use binary::Binary;
use folder::Unpacked;
use std::sync::Arc;

/// PoCL's headers put this ahead of every built-in function's name, wherever that stands.
pub const RENAMED: &str = "_cl_";

/// Names one shape to compile during an export. PoCL 3.1 reads it once for each process.
pub const SHAPE_VARIABLE: &str = "POCL_BINARY_SPECIALIZE_WG";
/// The releases whose binaries have been taken apart and run. The format's own number does not
/// tell: PoCL 8 shares one with 7.2, and looks for other files.
const KNOWN_RELEASES: [&str; 4] = ["3.1", "5.0", "6.0", "7.1"];
const CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: u32 = 0x1067;

#[derive(Debug, thiserror::Error)]
enum PoclError {
    #[error(
        "PoCL exported no machine code for `{0}`; it needs a linker (`ld`) and room in its cache"
    )]
    CodeMissing(String),
    #[error(
        "with POCL_KERNEL_CACHE off, this PoCL deletes a binary's files while other loads use them"
    )]
    CacheOff,
    #[error(
        "PoCL gives all devices the first one's arguments, `local` arrays and required sizes, and these differ"
    )]
    KernelsDiffer,
    #[error(
        "PoCL gives all devices the first one's arguments and `local` arrays, and this release does not show whether they differ"
    )]
    KernelsMayDiffer,
}

pub static DRIVER: Driver = Driver {
    name: "PoCL",
    variables: Variables {
        prefixes: "POCL_",
        harmless: "POCL_AFFINITY POCL_BINARY_SPECIALIZE_WG POCL_CACHE_DIR POCL_CPU_MAX_CU_COUNT \
            POCL_CPU_MIN_CU_COUNT POCL_DEBUG POCL_DEVICES POCL_ENABLE_UNINIT POCL_KERNEL_CACHE \
            POCL_LEAVE_KERNEL_COMPILER_TEMP_FILES POCL_MAX_COMPUTE_UNITS POCL_MAX_PTHREAD_COUNT \
            POCL_MEMORY_LIMIT POCL_PTHREAD_MIN_THREADS POCL_SIGFPE_HANDLER POCL_SIGUSR2_HANDLER \
            POCL_STARTUP_DELAY POCL_TRACING POCL_WORK_GROUP_SPECIALIZATION",
        watched: "POCL_BITCODE_FINALIZER POCL_DEVICES POCL_EXTRA_BUILD_FLAGS \
            POCL_FORCE_PARALLEL_OUTER_LOOP POCL_IGNORE_CL_STD POCL_KERNELLIB_NAME \
            POCL_LLVM_CPU_NAME POCL_MAX_WORK_GROUP_SIZE POCL_VECTORIZER_FORCE_VECTOR_WIDTH \
            POCL_VECTORIZER_PREFER_VECTOR_WIDTH POCL_WORK_GROUP_METHOD",
        cache: "POCL_CACHE_DIR",
        spoil_exports: "POCL_BINARY_SPECIALIZE_WG POCL_KERNEL_CACHE \
            POCL_WORK_GROUP_SPECIALIZATION",
        last: "",
    },
    no_device_advice: "check POCL_DEVICES, and that it can write its cache folder, which POCL_CACHE_DIR moves",
    why_not_to_cache: Some("PoCL keeps its own cache, and an export can cost twenty source builds"),
    renames_builtins: true,
    compiles_at_launch: true,
    options_read_at_load: &["-cl-denorms-are-zero"],
    // The first word names its back end: `pthread` in 3.1, `cpu` later.
    hardware: |name| name.split_once('-').map_or(name, |(_, rest)| rest),
    finish,
    check_joinable,
    prepare,
    ..PLAIN
};

fn finish(export: Export<'_>) -> Result<Exported, Problem> {
    let Some(mut binary) = parse(&export.binary, export.identity) else {
        let breaks_the_program = Binary::may_have_variables(&export.binary);
        let codes = vec![Code::new(Format::Native, export.binary)];
        return Ok(Exported { codes, breaks_the_program, ..Exported::default() });
    };
    // PoCL 7.1 reports success whatever it failed to compile.
    if let Some(name) = binary.without_generic_code() {
        return Err(Arc::new(PoclError::CodeMissing(name)));
    }
    // A program made from SPIR-V has no source.
    if let Some(source) = export.program.source() {
        let names = sensitive::kernels(&source, binary.kernels.iter().map(|kernel| kernel.name));
        binary.set_sensitive_kernels(&names);
    }
    scrub::make_reproducible(&mut binary, &folder::cache_folder());
    Ok(Exported {
        codes: vec![Code::new(Format::Native, binary.to_bytes())],
        // An export allocates the program's variables, and then nothing initialises them.
        breaks_the_program: binary.has_variables(),
        ..Exported::default()
    })
}

fn check_joinable(first: &[u8], second: &[u8]) -> Result<(), Problem> {
    match (Binary::parse(first), Binary::parse(second)) {
        (Ok(first), Ok(second)) if first.describes_kernels_as(&second) => Ok(()),
        (Ok(_), Ok(_)) => Err(Arc::new(PoclError::KernelsDiffer)),
        _ if first == second => Ok(()),
        _ => Err(Arc::new(PoclError::KernelsMayDiffer)),
    }
}

fn prepare<'a>(
    code: &'a Code<'a>,
    device: Device,
    identity: &Identity,
    purpose: Purpose,
) -> Result<Prepared<'a>, Problem> {
    let bytes = &*code.bytes;
    if code.kind.format != Format::Native {
        return Ok(Prepared::untouched(bytes));
    }
    let asked = match purpose {
        Purpose::FastStart | Purpose::NeverCompile => Launches::Compile,
        Purpose::Specialized | Purpose::Recording => Launches::CompileAsAsked,
    };
    let Some(mut binary) = parse(bytes, identity).filter(|_| purpose != Purpose::Recording) else {
        if !folder::is_kept() {
            return Err(Arc::new(PoclError::CacheOff));
        }
        let mended = Binary::parse(bytes).ok().map(|it| with_multiple(it, device).to_bytes());
        let bytes = mended.map_or(bytes.into(), Into::into);
        return Ok(Prepared { launches: Some(asked), bytes, ..Prepared::untouched(&[]) });
    };
    let sensitive = binary.sensitive_kernels();
    // Program-scope variables exist once for each program, so one program must serve throughout.
    let launches = match (purpose, binary.has_variables(), sensitive.is_empty()) {
        _ if binary.without_generic_code().is_some() => asked,
        (Purpose::NeverCompile, ..) | (Purpose::FastStart, true, true) => Launches::NeverCompile,
        (Purpose::FastStart, false, true) => Launches::CompileLater,
        (Purpose::FastStart, false, false) => Launches::CompileSomeUntyped,
        _ => asked,
    };
    if launches != asked {
        binary.remove_bitcode();
    }
    let binary = with_multiple(binary, device);
    let asserts = has(&identity.platform_version, "Asserts");
    let (bytes, unpacked) =
        Unpacked::write(binary, bytes, asserts).map_err(|error| Arc::new(error) as Problem)?;
    Ok(Prepared {
        bytes: bytes.into(),
        launches: Some(launches),
        files: Some(Arc::new(unpacked)),
        sensitive,
    })
}

fn with_multiple(mut binary: Binary<'_>, device: Device) -> Binary<'_> {
    if let Ok(multiple) = device.number(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE) {
        binary.fill_in_preferred_multiple(multiple as u32);
    }
    binary
}

/// The binary's parts, if it is from a driver and device that this has been run on.
fn parse<'a>(bytes: &'a [u8], device: &Identity) -> Option<Binary<'a>> {
    let release = before(&device.driver_version, b'+');
    let is_known =
        cfg!(target_os = "linux") && device.is_cpu() && KNOWN_RELEASES.contains(&release);
    is_known.then(|| Binary::parse(bytes).ok())?
}
