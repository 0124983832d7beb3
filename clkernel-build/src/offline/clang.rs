//! Finding clang and its companions, and running its front end.

use super::tools::{Finder, Needs};
use super::workbench::{SOURCE, Stop, Workbench};
use clkernel_core::diagnostic::Diagnostic;
use clkernel_core::paste::Unit;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The releases that are looked for by name. Earlier ones know too little of OpenCL C 3.0.
const RELEASES: std::ops::Range<u32> = 14..40;
/// They would change what clang compiles, and no key covers them.
const STEERING_VARIABLES: [&str; 4] =
    ["CCC_OVERRIDE_OPTIONS", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"];

/// What to install for clang and its companions.
pub const fn needs(what: &'static str, debian: &'static str, fedora: &'static str) -> Needs {
    let elsewhere = "install LLVM and set CLKERNEL_CLANG to its clang";
    Needs::Packages { what, debian, fedora, elsewhere }
}

#[derive(Clone)]
pub struct Clang {
    pub path: PathBuf,
    pub major: u32,
}

impl Clang {
    /// The first clang for which `complete` finds the other tools. That is the one which
    /// `CLKERNEL_CLANG` names; else `CC` if it is clang, `clang`, or the latest `clang-N`.
    pub fn find<T>(
        finder: &mut Finder<'_>,
        mut complete: impl FnMut(&mut Finder<'_>, Self) -> Option<T>,
    ) -> Option<T> {
        let names: Vec<PathBuf> = match finder.variable("CLKERNEL_CLANG") {
            Some(named) => vec![named],
            None => {
                let versioned = RELEASES.rev().map(|major| format!("clang-{major}").into());
                let cc = finder.variable("CC").and_then(|_| c_compiler());
                cc.into_iter().chain(["clang".into()]).chain(versioned).collect()
            }
        };
        names.into_iter().find_map(|name| {
            let clang = Self::examine(finder.executable(name)?)?;
            complete(finder, clang)
        })
    }

    fn examine(path: PathBuf) -> Option<Self> {
        let output = Command::new(&path).arg("--version").stdin(Stdio::null()).output().ok()?;
        let banner = String::from_utf8_lossy(&output.stdout);
        let major = banner.split_once("clang version ")?.1.split('.').next()?.parse().ok()?;
        (major >= RELEASES.start).then_some(Self { path, major })
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        for name in STEERING_VARIABLES {
            command.env_remove(name);
        }
        command.args(["-fno-color-diagnostics", "-fno-crash-diagnostics"]);
        command
    }

    /// A command that compiles the workbench's source for the device that `flags` describe.
    pub fn on_source(&self, flags: &[impl AsRef<OsStr>], options: &[String]) -> Command {
        let mut command = self.command();
        // Drivers compile OpenCL C 1.2 unless an option says otherwise.
        command.args(["-x", "cl", "-cl-std=CL1.2", "-cl-kernel-arg-info", "-O2"]);
        command.args(flags).args(options).arg(SOURCE);
        command
    }

    /// An LLVM tool of this clang's version: `name-15`, or `name` beside it.
    pub fn companion(&self, finder: &mut Finder<'_>, name: &str) -> Option<PathBuf> {
        let is_versioned = self.path.file_name()?.to_string_lossy().contains('-');
        finder
            .executable(format!("{name}-{}", self.major))
            .or_else(|| finder.executable(self.path.canonicalize().ok()?.with_file_name(name)))
            .or_else(|| if is_versioned { None } else { finder.executable(name) })
    }

    /// The folder above its `bin`.
    pub fn prefix(&self) -> Option<PathBuf> {
        self.path.canonicalize().ok()?.ancestors().nth(2).map(Path::to_owned)
    }
}

/// The program that `CC` names, without a wrapper such as ccache. The arguments that `cc` would add
/// are left behind: they hold the host's `CFLAGS`, and `-march=native` breaks a compile for a GPU.
fn c_compiler() -> Option<PathBuf> {
    let mut build = cc::Build::new();
    build.cargo_metadata(false).cargo_warnings(false).emit_rerun_if_env_changed(false);
    let tool = build.no_default_flags(true).try_get_compiler().ok()?;
    tool.is_like_clang().then(|| tool.path().to_owned())
}

/// Makes a command of [`Clang::on_source`] only check, and with the built-ins declared in a header,
/// as drivers have them. That is slower, but a function of the program's no longer hides them.
pub fn with_full_header(mut command: Command) -> Command {
    command.args(["-fsyntax-only", "-cl-no-stdinc", "-Xclang", "-finclude-default-header"]);
    command
}

/// Runs a command of [`Clang::on_source`], and returns its warnings.
pub fn diagnose(
    bench: &Workbench,
    command: &mut Command,
    unit: &Unit,
) -> Result<Vec<Diagnostic>, Stop> {
    let finished = bench.run(command)?;
    let blames_the_source =
        [&format!("{SOURCE}:"), " generated."].map(|it| finished.log.contains(it));
    let is_rejection = finished.code == Some(1) && blames_the_source.contains(&true);
    finished.diagnostics(unit, is_rejection)
}

/// Runs a command of [`Clang::on_source`], and returns its unoptimised IR and its warnings.
pub fn front_end(
    bench: &Workbench,
    mut command: Command,
    unit: &Unit,
) -> Result<(String, Vec<Diagnostic>), Stop> {
    command.args(["-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o", "front.ll"]);
    let warnings = diagnose(bench, &mut command, unit)?;
    Ok((bench.read_text("front.ll")?, warnings))
}
