//! cargo's protocol: reading its variables, and the directives that we print.

pub mod watch;

use crate::Error;
use clkernel_core::env::text as variable;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Directives, collected until the one place that prints them.
#[derive(Default)]
pub struct Cargo {
    warnings: Vec<String>,
    directives: BTreeSet<String>,
}

impl Cargo {
    /// Reads a variable, and has cargo rerun the script when it changes.
    pub fn env(&mut self, name: &str) -> Option<String> {
        self.directives.insert(format!("rerun-if-env-changed={name}"));
        variable(name)
    }

    /// Reads a variable that is `1` or `0`.
    pub fn switch(&mut self, name: &str) -> Result<bool, Error> {
        match self.env(name).as_deref() {
            None | Some("0") => Ok(false),
            Some("1") => Ok(true),
            Some(other) => {
                Err(Error::new(format!("{name}={other:?} is not understood; use `1` or `0`")))
            }
        }
    }

    /// Watches a path that exists. False if a directive cannot spell it.
    pub fn watch(&mut self, path: &Path) -> bool {
        let spelled =
            path.to_str().filter(|text| !text.contains(['\n', '\r']) && text.trim() == *text);
        spelled.map(|text| self.directives.insert(format!("rerun-if-changed={text}"))).is_some()
    }

    pub fn set_rustc_env(&mut self, name: &str, value: &str) {
        self.directives.insert(format!("rustc-env={name}={value}"));
    }

    /// Each line becomes a warning of its own, so no text can start a directive.
    pub fn warn(&mut self, text: impl AsRef<str>) {
        self.warnings.extend(text.as_ref().lines().map(|line| line.replace(char::is_control, " ")));
    }

    pub fn print_warnings(&self) {
        self.warnings.iter().for_each(|line| println!("cargo:warning={line}"));
    }

    pub fn print(&self) {
        self.print_warnings();
        self.directives.iter().for_each(|directive| println!("cargo:{directive}"));
    }
}

/// What cargo tells every build script. It reruns the script by itself when these change.
pub struct Package {
    pub name: String,
    pub root: PathBuf,
    pub out_dir: PathBuf,
    pub is_cross: bool,
    pub is_little_endian: bool,
    pub jobs: usize,
}

impl Package {
    pub fn from_env() -> Result<Self, Error> {
        let folder = |name| {
            let path = std::env::var_os(name).ok_or_else(|| {
                Error::new(format!("{name} is not set; call clkernel_build from build.rs"))
            })?;
            std::fs::canonicalize(&path).map_err(|error| {
                Error::new(format!("cannot open {name} ({}): {error}", path.display()))
            })
        };
        let processors = || std::thread::available_parallelism().map_or(1, usize::from);
        Ok(Self {
            name: variable("CARGO_PKG_NAME").unwrap_or_default(),
            root: folder("CARGO_MANIFEST_DIR")?,
            out_dir: folder("OUT_DIR")?,
            is_cross: variable("HOST") != variable("TARGET"),
            is_little_endian: variable("CARGO_CFG_TARGET_ENDIAN").as_deref() != Some("big"),
            jobs: variable("NUM_JOBS")
                .and_then(|jobs| jobs.parse().ok())
                .unwrap_or_else(processors),
        })
    }

    /// The folder that all profiles and targets share: cargo's `target`, if it can be told.
    pub fn shared_dir(&self) -> &Path {
        let is_target = |dir: &&Path| {
            dir.join("CACHEDIR.TAG").is_file() || dir.join(".rustc_info.json").is_file()
        };
        // OUT_DIR is target[/editor][/triple]/profile/build/package/out.
        let marked = self.out_dir.ancestors().take(7).filter(is_target).last();
        let is_cargos = self.out_dir.ancestors().nth(2).is_some_and(|dir| dir.ends_with("build"));
        marked.or(self.out_dir.ancestors().nth(4).filter(|_| is_cargos)).unwrap_or(&self.out_dir)
    }
}
