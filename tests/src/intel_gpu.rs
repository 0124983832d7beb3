//! Intel's real GPU driver with no hardware. It builds, exports, loads and creates kernels, and
//! computes nothing.

use crate::{Driver, Executable, Fixture, Run};
use std::path::PathBuf;

fn installed(path: &str) -> PathBuf {
    let path = Driver::prefix("intel-gpu").join(path);
    assert!(path.exists(), "{} is absent; run scripts/setup all", path.display());
    path
}

/// A build with no device, that finds `ocloc`.
pub fn build(fixture: &Fixture) -> Run {
    fixture.cargo("build", &[]).env("CLKERNEL_OCLOC", installed("bin/ocloc"))
}

/// Gives a run one GPU of this product family, such as `tgllp`, as its only device.
pub fn with(run: Run, family: &str) -> Run {
    run.env("OCL_ICD_VENDORS", installed("vendors"))
        .env("LD_LIBRARY_PATH", installed("lib"))
        .env("NEOReadDebugKeys", "1")
        // This value writes commands to a file. The others look for a simulator on a socket.
        .env("SetCommandStreamReceiver", "1")
        .env("ProductFamilyOverride", family)
}

/// A run of an executable on such a GPU. The arguments are separated by spaces.
pub fn on(app: &Executable, family: &str, arguments: &str) -> Run {
    with(Run::new(&app.path, &[]), family).args(arguments.split_whitespace())
}
