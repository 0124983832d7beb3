//! AMD's real driver, with no GPU or with the stand-in of `tests/amd`. It builds, exports, loads,
//! creates kernels and checks launches, and computes nothing.

use crate::drivers::shared_library;
use crate::{Driver, Executable, Fixture, Run};
use once_cell::sync::Lazy;
use std::path::PathBuf;

static STAND_IN: Lazy<PathBuf> = Lazy::new(|| {
    shared_library("amd/gpu.c", |build| {
        let headers = Driver::prefix("amd").join("usr/include");
        build.extra_warnings(false).flag("-idirafter").flag(headers);
    })
});

/// Gives a run the driver as its only platform, with this GPU if there is one.
pub fn with(mut run: Run, gpu: Option<&str>) -> Run {
    if let Some(gpu) = gpu {
        run = run.env("LD_PRELOAD", &*STAND_IN).env("AMD_STAND_IN", gpu);
    }
    run.env("OCL_ICD_VENDORS", "libamdocl64.so").with_libraries_of(&Driver::prefix("amd"))
}

/// A build on a machine that has the driver.
pub fn build(fixture: &Fixture, gpu: Option<&str>) -> Run {
    // What is linked among the driver's libraries runs nowhere else, and fixtures share dependencies.
    fixture.cargo("build", &[]).arg("--keep-going").output();
    with(fixture.cargo("build", &[]), gpu)
}

/// A run of an executable on this GPU. The arguments are separated by spaces.
pub fn on(app: &Executable, gpu: &str, arguments: &str) -> Run {
    with(Run::new(&app.path, &[]), Some(gpu)).args(arguments.split_whitespace())
}
