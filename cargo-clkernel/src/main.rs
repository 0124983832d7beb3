//! `cargo-clkernel`: captures, inspects and caches the OpenCL programs of an executable.

#![forbid(unsafe_code)]

mod commands;
mod compiling;
mod executable;
mod failure;
mod machine;
mod output;

use clap::{Args, Parser, Subcommand};
use clkernel_build::drivers::Architectures;
use commands::{cache, capture, check, devices, inspect, record};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

/// Ship OpenCL binaries for devices that the build machine lacks.
///
/// It needs no Rust toolchain: copy it to the machine with the device and run it directly.
#[derive(Parser)]
#[command(name = "cargo-clkernel", bin_name = "cargo-clkernel", version, after_help = AFTER_HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Shipping binaries from a machine with no GPU:
  1. build.rs:            clkernel_build::Build::new().prebuilt(\"prebuilt\").compile();
  2. anywhere:            cargo build --release
  3. beside each device:  cargo-clkernel capture target/release/app --out prebuilt
  4. commit prebuilt/ and build again; `cargo-clkernel inspect` shows what is embedded

Environment:
  CLKERNEL_DEVICES    all (default), none, gpu, cpu, or part of a platform's or device's name
  CLKERNEL_TIMEOUT    seconds that one driver call may take; 600 by default
  CLKERNEL_CACHE_DIR  the run-time cache's folder

Exit codes:
  0  done
  1  failed, wholly or in part: a file is not ours or is damaged, a program does not compile
  2  the command line or a variable is not understood
  3  there is no OpenCL device";

#[derive(Subcommand)]
enum Command {
    /// List this machine's devices, with the identity that a binary must match
    Devices,
    /// Show an executable's programs and entries, and what each local device would load
    ///
    /// The executable is read, not run. It may be stripped, or built for another system.
    Inspect {
        /// An executable or library that uses clkernel
        executable: PathBuf,
        /// Print the same as JSON
        #[arg(long)]
        json: bool,
    },
    /// Compile an executable's programs for this machine's devices, for `.prebuilt(DIR)`
    ///
    /// The executable is read, not run. Each entry is one file, named by its key, so folders
    /// from several machines merge by copying. An entry that is there and fits is kept.
    Capture {
        /// An executable or library that uses clkernel
        executable: PathBuf,
        #[command(flatten)]
        output: Destination,
    },
    /// Run an executable, and keep entries for what that run loaded, for `.prebuilt(DIR)`
    ///
    /// The entries have the run's own defines and, on PoCL, specialised code for its launches.
    Record {
        /// An executable that uses clkernel
        executable: PathBuf,
        #[command(flatten)]
        output: Destination,
        /// The executable's own arguments, after `--`
        #[arg(last = true)]
        arguments: Vec<OsString>,
    },
    /// Run `cargo check` for an editor: its JSON, with the kernels' errors at their own lines
    Check {
        /// Arguments for `cargo check`. With `clippy` as the first, that runs instead
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// List or clear this user's run-time cache
    Cache {
        #[command(subcommand)]
        action: Option<CacheAction>,
    },
}

#[derive(Args)]
struct Destination {
    /// The folder for the entries; it is created if need be
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Also make machine code for these GPUs: `all`, or a list such as `sm_75,sm_86` or `gfx90a,rdna3`
    ///
    /// NVIDIA's need one of its cards, and `.share_nvidia()` in build.rs. AMD's need only its driver.
    #[arg(long, value_name = "LIST", value_parser = capture::parse_architectures)]
    architectures: Option<Architectures>,
}

#[derive(Subcommand)]
enum CacheAction {
    /// Show each entry, least recently used first (the default)
    List,
    /// Delete the entries, and no other file
    Clear,
}

fn main() -> ExitCode {
    clkernel_build::workers::serve_if_asked();
    let mut words: Vec<OsString> = std::env::args_os().collect();
    // cargo passes the subcommand's name first.
    if words.get(1).is_some_and(|word| word == "clkernel") {
        words.remove(1);
    }
    let result = match Arguments::parse_from(words).command {
        Command::Devices => devices::run(),
        Command::Inspect { executable, json } => inspect::run(&executable, json),
        Command::Capture { executable, output } => {
            capture::run(&executable, &output.out, &output.architectures.unwrap_or_default())
        }
        Command::Record { executable, output, arguments } => record::run(
            &executable,
            &output.out,
            &arguments,
            &output.architectures.unwrap_or_default(),
        ),
        Command::Check { arguments } => check::run(&arguments),
        Command::Cache { action: None | Some(CacheAction::List) } => cache::list(),
        Command::Cache { action: Some(CacheAction::Clear) } => cache::clear(),
    };
    let Err(failure) = result else { return ExitCode::SUCCESS };
    eprintln!("error: {failure}");
    ExitCode::from(failure.exit_code())
}
