//! `cargo-clkernel`: captures, inspects and caches the OpenCL programs of an executable.

#![forbid(unsafe_code)]

mod cache;
mod capture;
mod devices;
mod executable;
mod inspect;
mod output;
mod record;

use clap::{Parser, Subcommand};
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
    /// from several machines merge by copying. Entries that are there already are made again,
    /// and keep their recorded launch shapes.
    Capture {
        /// An executable or library that uses clkernel
        executable: PathBuf,
        /// The folder for the entries; it is created if need be
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Run an executable, and keep entries for what that run loaded, for `.prebuilt(DIR)`
    ///
    /// The entries have the run's own defines and, on PoCL, the shapes of its launches. This is
    /// the way to a fast start for launches that let the driver choose the local size.
    Record {
        /// An executable that uses clkernel
        executable: PathBuf,
        /// The folder for the entries; it is created if need be
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// The executable's own arguments, after `--`
        #[arg(last = true)]
        arguments: Vec<OsString>,
    },
    /// List or clear this user's run-time cache
    Cache {
        #[command(subcommand)]
        action: Option<CacheAction>,
    },
}

#[derive(Subcommand)]
enum CacheAction {
    /// Show each entry, least recently used first (the default)
    List,
    /// Delete the entries, and no other file
    Clear,
}

/// Why the command failed.
enum Failure {
    Failed(String),
    Usage(String),
    NoDevice(String),
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self::Failed(message)
    }
}

fn main() -> ExitCode {
    clkernel_core::workers::serve_if_asked();
    let mut words: Vec<OsString> = std::env::args_os().collect();
    // cargo passes the subcommand's name first.
    if words.get(1).is_some_and(|word| word == "clkernel") {
        words.remove(1);
    }
    let result = match Arguments::parse_from(words).command {
        Command::Devices => devices::run(),
        Command::Inspect { executable, json } => inspect::run(&executable, json),
        Command::Capture { executable, out } => capture::run(&executable, &out),
        Command::Record { executable, out, arguments } => {
            record::run(&executable, &out, &arguments)
        }
        Command::Cache { action: None | Some(CacheAction::List) } => cache::list(),
        Command::Cache { action: Some(CacheAction::Clear) } => cache::clear(),
    };
    let (code, message) = match result {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Failed(message)) => (1, message),
        Err(Failure::Usage(message)) => (2, message),
        Err(Failure::NoDevice(message)) => (3, message),
    };
    eprintln!("error: {message}");
    ExitCode::from(code)
}
