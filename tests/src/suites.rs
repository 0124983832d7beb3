//! Sets of kernels that both tests and benchmarks build.

use crate::{Fixture, copy_tree, workspace};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

/// The folders of `tests/cases`, all in one crate: `NAME/main.cl` gives 42.
pub fn cases(name: &str, calls: &str) -> (Fixture, Vec<String>) {
    let (fixture, folder) = (Fixture::new(name, calls), workspace().join("tests/cases"));
    copy_tree(&folder, &fixture.root.join("kernels"));
    let cases = fs::read_dir(folder).unwrap().flatten().filter(|case| case.path().is_dir());
    let mut programs: Vec<String> =
        cases.map(|case| format!("{}/main.cl", case.file_name().display())).collect();
    programs.sort();
    (fixture, programs)
}

/// The kernels of `tests/kernels`, on which portable code must equal a source build.
pub fn conformance(name: &str, calls: &str) -> Fixture {
    let fixture = Fixture::new(name, calls);
    copy_tree(&workspace().join("tests/kernels"), &fixture.root.join("kernels"));
    fixture
}

/// A release build of `benches/mix.cl`.
pub fn mix(name: &str, calls: &str) -> Fixture {
    let fixture = Fixture::new(name, calls).release();
    fixture.write("kernels/mix.cl", fs::read(workspace().join("benches/mix.cl")).unwrap());
    fixture
}

/// A folder of a Debian package, which is downloaded and unpacked into `.downloads` once.
fn debian(package: &str, folder: &str) -> PathBuf {
    let unpacked = workspace().join(".downloads").join(package);
    if !unpacked.exists() {
        fs::create_dir_all(unpacked.parent().unwrap()).unwrap();
        let work = tempfile::tempdir_in(unpacked.parent().unwrap()).unwrap();
        let script = "{ apt-get download \"$1\" || { apt-get update && apt-get download \"$1\"; }; } && dpkg -x ./*.deb unpacked";
        let output = Command::new("sh")
            .args(["-c", script, "sh", package])
            .current_dir(&work)
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "cannot download {package}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        // Another test may have been quicker.
        let _ = fs::rename(work.path().join("unpacked"), &unpacked);
    }
    unpacked.join(folder)
}

/// darktable's kernels, unchanged, as a release build.
pub fn darktable(name: &str) -> Fixture {
    let fixture = Fixture::new(name, r#".option("-w -DUNKNOWN=1")"#).release();
    copy_tree(&debian("darktable", "usr/share/darktable/kernels"), &fixture.root.join("kernels"));
    fixture
}

/// hashcat's kernels, unchanged, as a release build with the defines that `m00000_a0-pure.cl` needs.
pub fn hashcat(name: &str, calls: &str) -> Fixture {
    let defines = "KERNEL_STATIC=1 INCLUDE_PATH=. XM2S(x)=#x M2S(x)=XM2S(x) LOCAL_MEM_TYPE=2 VENDOR_ID=64 \
        CUDA_ARCH=0 VECT_SIZE=1 DEVICE_TYPE=2 DGST_R0=0 DGST_R1=3 DGST_R2=2 DGST_R3=1 DGST_ELEM=4 KERN_TYPE=0 \
        ATTACK_EXEC=11 ATTACK_KERN=0 ATTACK_MODE=0";
    let absent = "ADD ADDC SUB SUBC VADD VADDC VADD_CO VADDC_CO VSUB VSUBB VSUB_CO VSUBB_CO VPERM VADD3 VBFE BFE LOP3 MOV64 PRMT";
    let absent = absent.split(' ').map(|name| format!(".define(\"HAS_{name}\", 0)"));
    let defines = defines.split_whitespace().map(|define| define.split_once('=').unwrap());
    let defines: String = defines
        .map(|(name, value)| format!(".define({name:?}, {value:?})"))
        .chain(absent)
        .collect();
    let fixture = Fixture::new(name, &(defines + calls)).release();
    copy_tree(&debian("hashcat-data", "usr/share/hashcat/OpenCL"), &fixture.root.join("kernels"));
    fixture
}
