//! What the end-to-end tests and the benchmarks share: drivers, fixture crates and their runs.
//! `scripts/setup` installs what they need.

pub mod amd;
mod drivers;
mod fixture;
pub mod gpu_kit;
pub mod intel_gpu;
mod output;
pub mod pocl;
mod run;
mod said;
pub mod suites;
mod targets;

pub use drivers::{Driver, layer};
pub use fixture::{Executable, Fixture, command, command_path, copy_example};
pub use output::Output;
pub use run::Run;
pub use said::said;
pub use targets::{cargo, cargo_config, optimise_no_dependency, seed_target};

use std::path::{Path, PathBuf};

/// The checkout.
pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// What is kept between runs: the target folders, the layer and the lists of drivers.
pub fn fixtures_folder() -> PathBuf {
    workspace().join("target/fixtures")
}

/// A temporary folder that only its owner can write to.
pub fn scratch() -> tempfile::TempDir {
    tempfile::Builder::new().prefix("clkernel-test-").tempdir().unwrap()
}

/// The files below a folder, sorted; none if it is absent.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let found = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    found.filter(|item| item.file_type().is_file()).map(|item| item.into_path()).collect()
}

/// Copies the files below `from` to the same places below `to`.
pub fn copy_tree(from: &Path, to: &Path) {
    for file in files_in(from) {
        let copy = to.join(file.strip_prefix(from).unwrap());
        std::fs::create_dir_all(copy.parent().unwrap()).unwrap();
        std::fs::copy(file, copy).unwrap();
    }
}
