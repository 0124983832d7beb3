//! Finding clang and its companions, and running them.

use super::Toolchain;
use crate::cargo::Cargo;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// The program's text, in the workbench's folder.
pub const SOURCE: &str = "input.cl";
const OLDEST_CLANG: u32 = 14;

#[derive(Clone)]
pub struct Clang {
    pub path: PathBuf,
    pub major: u32,
    /// What `cc` says that it needs in its environment.
    environment: Vec<(OsString, OsString)>,
}

impl Clang {
    /// The one that `CLKERNEL_CLANG` names; else `CC` if it is clang, then those on the `PATH`.
    pub fn find_all(cargo: &mut Cargo) -> Vec<Self> {
        if let Some(named) = cargo.env("CLKERNEL_CLANG") {
            return Self::examine(Some(&on_path(&named).unwrap_or_else(|| named.into())))
                .into_iter()
                .collect();
        }
        let names = ["clang".to_owned()]
            .into_iter()
            .chain((OLDEST_CLANG..40).rev().map(|major| format!("clang-{major}")));
        let installed = names.filter_map(|name| Self::examine(Some(&on_path(&name)?)));
        Self::examine(None).into_iter().chain(installed).collect()
    }

    fn examine(path: Option<&Path>) -> Option<Self> {
        let mut build = cc::Build::new();
        build
            .cargo_metadata(false)
            .cargo_warnings(false)
            .emit_rerun_if_env_changed(false)
            .no_default_flags(true);
        path.map(|path| build.compiler(path));
        let tool = build.try_get_compiler().ok().filter(cc::Tool::is_like_clang)?;
        // The tool's own arguments are left behind: they hold the host's CFLAGS, and
        // `-march=native` breaks a compile for a GPU.
        let path = on_path(tool.path()).unwrap_or_else(|| tool.path().to_owned());
        let mut clang = Self {
            path,
            major: 0,
            environment: tool.get_envs().map(|(name, value)| (name.into(), value.into())).collect(),
        };
        let version = clang.command().arg("-dumpversion").output().ok()?.stdout;
        clang.major = String::from_utf8(version).ok()?.split('.').next()?.trim().parse().ok()?;
        (clang.major >= OLDEST_CLANG).then_some(clang)
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.envs(self.environment.iter().cloned());
        command
    }

    /// An LLVM tool of this clang's version: `name-15`, or `name` beside it.
    pub fn companion(&self, name: &str) -> Option<PathBuf> {
        let beside = |clang: PathBuf| {
            Some(clang.with_file_name(format!("{name}{}", std::env::consts::EXE_SUFFIX)))
                .filter(|path| path.is_file())
        };
        let is_versioned =
            self.path.file_name().is_some_and(|file| file.to_string_lossy().contains('-'));
        on_path(format!("{name}-{}", self.major))
            .or_else(|| beside(self.path.canonicalize().ok()?))
            .or_else(|| on_path(name).filter(|_| !is_versioned))
    }

    /// The folder above its `bin`.
    pub fn prefix(&self) -> PathBuf {
        self.path
            .canonicalize()
            .ok()
            .and_then(|real| Some(real.parent()?.parent()?.to_owned()))
            .unwrap_or_default()
    }
}

pub fn on_path(name: impl AsRef<OsStr>) -> Option<PathBuf> {
    let mut file = name.as_ref().to_owned();
    file.push(std::env::consts::EXE_SUFFIX);
    let found = std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(&file))
        .find(|path| path.is_file());
    std::path::absolute(found?).ok()
}

/// How to install what is missing.
pub fn missing(what: &str, debian: &str, fedora: &str) -> String {
    format!(
        "it needs {what}\n  = help: Debian, Ubuntu: apt install {debian}\n  = help: Fedora: dnf install {fedora}\n  \
         = help: elsewhere, install LLVM and set CLKERNEL_CLANG to its clang"
    )
}

/// A file's size and time, to notice an update.
pub fn stamp(path: &Path) -> String {
    let metadata = fs::metadata(path).ok();
    format!(
        "{}:{:?}",
        path.display(),
        metadata.map(|metadata| (metadata.len(), metadata.modified().ok()))
    )
}

/// A scratch folder in which one program is compiled. All file names are ours.
pub struct Workbench<'a> {
    pub toolchain: &'a Toolchain,
    pub folder: &'a Path,
    pub options: &'a str,
    pub timeout: Duration,
}

impl Workbench<'_> {
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<(), String> {
        fs::write(self.folder.join(name), bytes)
            .map_err(|error| format!("cannot write a temporary file: {error}"))
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>, String> {
        let bytes = fs::read(self.folder.join(name))
            .map_err(|error| format!("cannot read the tool's output: {error}"))?;
        if bytes.is_empty() { Err("the tool's output is empty".into()) } else { Ok(bytes) }
    }

    /// clang, set to compile the source for the device that `flags` describe.
    pub fn clang(&self, flags: &[OsString]) -> Command {
        let mut command = self.toolchain.clang.command();
        // Drivers compile OpenCL C 1.2 unless an option says otherwise.
        command.args([
            "-x",
            "cl",
            "-cl-std=CL1.2",
            "-cl-kernel-arg-info",
            "-O2",
            "-fno-color-diagnostics",
        ]);
        command.args(flags).args(self.options.split_whitespace()).arg(SOURCE);
        command
    }

    /// The unoptimised IR and the log, or the log of a rejection.
    pub fn front_end(
        &self,
        flags: &[OsString],
    ) -> Result<Result<(String, String), String>, String> {
        let mut command = self.clang(flags);
        let (code, log) = self.run(command.args([
            "-Xclang",
            "-disable-llvm-passes",
            "-S",
            "-emit-llvm",
            "-o",
            "front.ll",
        ]))?;
        match code {
            Some(0) => Ok(Ok((String::from_utf8_lossy(&self.read("front.ll")?).into_owned(), log))),
            Some(1) if log.contains(&format!("{SOURCE}:")) || log.contains(" generated.") => {
                Ok(Err(log))
            }
            _ => Err(complaint(&command, &log)),
        }
    }

    /// Runs a step that has no reason to fail.
    pub fn step(&self, command: &mut Command) -> Result<(), String> {
        let (code, log) = self.run(command)?;
        if code == Some(0) { Ok(()) } else { Err(complaint(command, &log)) }
    }

    fn run(&self, command: &mut Command) -> Result<(Option<i32>, String), String> {
        let name = Path::new(command.get_program()).display().to_string();
        let cannot = |error| format!("cannot run {name}: {error}");
        let log = self.folder.join("log");
        command
            .current_dir(self.folder)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(File::create(&log).map_err(cannot)?);
        let (mut child, started) = (command.spawn().map_err(cannot)?, Instant::now());
        loop {
            if let Some(status) = child.try_wait().map_err(cannot)? {
                return Ok((
                    status.code(),
                    String::from_utf8_lossy(&fs::read(&log).map_err(cannot)?).into_owned(),
                ));
            }
            if started.elapsed() > self.timeout {
                let _ = child.kill().and_then(|()| child.wait());
                return Err(format!(
                    "{name} ran for over {} s (CLKERNEL_TIMEOUT)",
                    self.timeout.as_secs_f64()
                ));
            }
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

fn complaint(command: &Command, log: &str) -> String {
    let start: Vec<&str> = log.lines().take(3).collect();
    format!("{} failed: {:.600}", Path::new(command.get_program()).display(), start.join(" "))
}
