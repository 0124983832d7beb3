//! The real drivers, and the layer that goes in front of them.

use once_cell::sync::Lazy;
use std::path::{Path, PathBuf};

/// An installed driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    /// The distribution's PoCL: 3.1 on Debian 12.
    Pocl3,
    /// PoCL 5.0, which Ubuntu 24.04 ships.
    Pocl5,
    /// PoCL 6.0, for a real driver update.
    Pocl6,
    /// PoCL 7.1
    Pocl7,
    /// Intel's CPU runtime.
    Intel,
    /// Mesa's rusticl on llvmpipe.
    Rusticl,
    /// The Oclgrind simulator.
    Oclgrind,
    /// NVIDIA's, on a machine that has it.
    Nvidia,
}

impl Driver {
    /// The five that every feature is tested on.
    pub const FIVE: [Self; 5] =
        [Self::Pocl3, Self::Pocl7, Self::Intel, Self::Rusticl, Self::Oclgrind];

    /// Where `scripts/setup` puts conda-forge's packages.
    pub fn prefix(name: &str) -> PathBuf {
        let variable = |name| std::env::var_os(name).map(PathBuf::from);
        let cache = || {
            variable("XDG_CACHE_HOME").unwrap_or_else(|| variable("HOME").unwrap().join(".cache"))
        };
        variable("CLKERNEL_TEST_DRIVERS")
            .unwrap_or_else(|| cache().join("clkernel-test-drivers"))
            .join(name)
    }

    /// The contents of its `.icd` file. It panics if the driver is not installed.
    pub fn library(self) -> String {
        let conda = |name, file| Self::prefix(name).join("etc/OpenCL/vendors").join(file);
        let file = match self {
            Self::Pocl3 => "/etc/OpenCL/vendors/pocl.icd".into(),
            Self::Pocl5 => conda("pocl5", "pocl.icd"),
            Self::Pocl6 => conda("pocl6", "pocl.icd"),
            Self::Pocl7 => conda("pocl7", "pocl.icd"),
            Self::Intel => conda("intel", "intel-ocl-cpu.icd"),
            Self::Rusticl => "/etc/OpenCL/vendors/rusticl.icd".into(),
            Self::Oclgrind => "/usr/lib/oclgrind/liboclgrind-rt-icd.so".into(),
            Self::Nvidia => return "libnvidia-opencl.so.1".into(),
        };
        assert!(
            file.exists(),
            "{self:?} is not installed: {} is absent; run scripts/setup all",
            file.display()
        );
        if self == Self::Oclgrind {
            file.display().to_string()
        } else {
            std::fs::read_to_string(file).unwrap()
        }
    }
}

/// The fault layer, compiled once for each process.
pub fn layer() -> &'static Path {
    static LAYER: Lazy<PathBuf> = Lazy::new(|| shared_library("layer/layer.c", |_| {}));
    &LAYER
}

/// Compiles a C file below `tests`.
pub(crate) fn shared_library(source: &str, adjust: impl FnOnce(&mut cc::Build)) -> PathBuf {
    let (folder, source) =
        (crate::fixtures_folder(), crate::workspace().join("tests").join(source));
    std::fs::create_dir_all(&folder).unwrap();
    let library = folder.join(source.file_name().unwrap()).with_extension("so");
    let fresh = library.with_extension(format!("{}.so", std::process::id()));
    let (host, mut build) =
        (format!("{}-unknown-linux-gnu", std::env::consts::ARCH), cc::Build::new());
    adjust(build.host(&host).target(&host).opt_level(1).debug(false).cargo_metadata(false));
    let status = build
        .get_compiler()
        .to_command()
        .args(["-shared", "-Werror", "-o"])
        .args([&fresh, &source])
        .status();
    assert!(
        status.unwrap().success(),
        "{} does not compile; run scripts/setup all",
        source.display()
    );
    std::fs::rename(fresh, &library).unwrap();
    library
}
