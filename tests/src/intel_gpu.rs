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

/// Today's `ocloc` and driver, which `scripts/setup slow` unpacks.
pub mod current {
    use crate::{Driver, Executable, Fixture, Run};

    const LIBRARY: &str = "/usr/lib/x86_64-linux-gnu/intel-opencl/libigdrcl.so";

    /// A build with no device, whose `PATH` has `ocloc` only under its versioned name.
    pub fn build(fixture: &Fixture) -> Run {
        fixture.cargo("build", &[]).arg("--keep-going").output();
        let (root, tools) =
            (Driver::prefix("intel-gpu-current"), fixture.root.with_file_name("tools"));
        std::fs::create_dir_all(&tools).unwrap();
        for file in crate::files_in(&root.join("usr/bin")) {
            let name = file.file_name().unwrap().to_str().unwrap();
            name.starts_with("ocloc-").then(|| std::os::unix::fs::symlink(&file, tools.join(name)));
        }
        let path = format!("{}:{}", std::env::var("PATH").unwrap(), tools.display());
        fixture.cargo("build", &[]).env("PATH", path).with_libraries_of(&root)
    }

    /// A run of an executable on a GPU such as `mtl-h`.
    pub fn on(app: &Executable, gpu: &str, arguments: &str) -> Run {
        Run::new(&app.path, &[])
            .args(arguments.split_whitespace())
            .env("OCL_ICD_VENDORS", LIBRARY)
            .env("NEOReadDebugKeys", "1")
            .env("SetCommandStreamReceiver", "1")
            // The simulator's library is not in Debian's build, and the driver crashes for want of it.
            .env("UseAubStream", "0")
            .env("HardwareInfoOverride", "1x6x16")
            .env("ProductFamilyOverride", gpu)
            .with_libraries_of(&Driver::prefix("intel-gpu-current"))
    }
}
