//! The directives, and the door to every variable that can change a build.

use clkernel_core::env::{self, NotUnderstood};
use std::collections::BTreeSet;
use std::path::Path;

/// Directives, collected until the one place that prints them.
#[derive(Default)]
pub struct Cargo {
    warnings: Vec<String>,
    directives: BTreeSet<String>,
}

impl Cargo {
    /// Reads a variable with `read`, and has cargo rerun the script when it changes.
    pub fn read<T>(&mut self, name: &str, read: impl FnOnce(&str) -> T) -> T {
        if !name.contains(char::is_control) {
            self.directives.insert(format!("rerun-if-env-changed={name}"));
        }
        read(name)
    }

    /// [`Cargo::read`] for text.
    pub fn env(&mut self, name: &str) -> Option<String> {
        self.read(name, env::text)
    }

    /// [`Cargo::read`] for one of these words.
    pub fn one_of<T: Copy>(
        &mut self,
        name: &str,
        words: &[(&str, T)],
    ) -> Result<Option<T>, NotUnderstood> {
        self.read(name, |name| env::one_of(name, words))
    }

    /// Watches a path. False if a directive cannot spell it.
    pub fn watch(&mut self, path: &Path) -> bool {
        self.set_path("rerun-if-changed", path)
    }

    /// Tells the build scripts of dependents a path.
    pub fn set_metadata(&mut self, key: &str, path: &Path) {
        if !self.set_path(key, path) {
            self.warn(format!("cargo cannot pass the path {path:?} on to other crates"));
        }
    }

    fn set_path(&mut self, key: &str, path: &Path) -> bool {
        let spelled =
            path.to_str().filter(|text| !text.contains(['\n', '\r']) && text.trim() == *text);
        spelled.map(|text| self.directives.insert(format!("{key}={text}"))).is_some()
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
