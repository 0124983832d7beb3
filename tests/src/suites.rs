//! Sets of kernels that both tests and benchmarks build.

use crate::files_in;
use crate::{Fixture, cargo, copy_tree, scratch, workspace};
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

/// What darktable builds its kernels with on a device of an unknown vendor.
pub const DARKTABLE_OPTIONS: &str = "-w -DUNKNOWN=1";

/// Three code bases, one after the other, with these calls in build.rs. Some of piglit's programs
/// are meant to fail, or need options of their own.
pub fn real(name: &str, calls: &str) -> impl Iterator<Item = (&'static str, Fixture)> {
    ["darktable", "ec-gpu-gen", "piglit"].into_iter().map(move |base| {
        let mut fixture = match base {
            "darktable" => darktable(name),
            "ec-gpu-gen" => return (base, ec_gpu_field(name, calls)),
            _ => Fixture::new(name, &format!("{calls}.strictness(Strictness::Lenient)")),
        };
        if base == "darktable" {
            fixture.calls(&format!(".option({DARKTABLE_OPTIONS:?}){calls}"));
        } else {
            let programs = debian("piglit", "usr/lib/x86_64-linux-gnu/piglit/tests/cl/program");
            copy_tree(&programs, &fixture.root.join("kernels"));
        }
        fixture.set_release(false);
        (base, fixture)
    })
}

/// darktable's kernels, unchanged, as a release build.
pub fn darktable(name: &str) -> Fixture {
    let fixture = Fixture::new(name, r#".option("-w -DUNKNOWN=1")"#).release();
    copy_tree(&debian("darktable", "usr/share/darktable/kernels"), &fixture.root.join("kernels"));
    fixture
}

/// The programs of [`running`]: ours, and those of darktable's that have simple picture filters.
pub const RUNNING: &str = "steady.cl basecurve.cl bloom.cl dwt.cl guided_filter.cl highpass.cl negadoctor.cl sharpen.cl soften.cl";

/// The crate that times running kernels.
pub fn running(name: &str, calls: &str) -> Fixture {
    let (mut fixture, own) = (darktable(name), workspace().join("benches/running"));
    fixture.set_release(false);
    let files: String =
        RUNNING.split(' ').map(|name| format!(r#".file("kernels/{name}")"#)).collect();
    fixture.calls(&format!(r#".option("-w -DUNKNOWN=1").bindings(){files}{calls}"#));
    fixture.write("kernels/steady.cl", fs::read(own.join("steady.cl")).unwrap());
    fixture.write("src/main.rs", fs::read(own.join("main.rs")).unwrap());
    fixture
}

/// The sources of a published crate, which `cargo info` downloads and unpacks.
pub fn published(name: &str, version: &str) -> PathBuf {
    let folder = scratch();
    cargo(folder.path(), &[]).args(["info", &format!("{name}@{version}")]).ok();
    let home = std::env::var_os("CARGO_HOME").map(Into::into);
    let home = home.unwrap_or_else(|| std::env::home_dir().unwrap().join(".cargo"));
    let registries = fs::read_dir(home.join("registry/src")).unwrap().flatten();
    registries.map(|it| it.path().join(format!("{name}-{version}"))).find(|it| it.exists()).unwrap()
}

/// The call that makes one program of nano-vanity's files.
pub const VANITY: &str = r#".joined("vanity.cl", ["blake2b", "curve25519-constants", "curve25519-constants2", "curve25519", "entry"]
    .map(|name| format!("kernels/{name}.cl")))"#;

/// nano-vanity's kernel, unchanged.
pub fn nano_vanity(name: &str, calls: &str) -> Fixture {
    let fixture = Fixture::new(name, &format!("{VANITY}{calls}"));
    copy_tree(
        &published("nano-vanity", "0.4.14").join("src/opencl"),
        &fixture.root.join("kernels"),
    );
    fixture
}

/// What ec-gpu-gen writes for a prime field.
pub fn ec_gpu_field(name: &str, calls: &str) -> Fixture {
    let fixture = Fixture::new(name, "");
    let more = "[build-dependencies]\nec-gpu = \"0.2\"\nec-gpu-gen = \"0.7\"\n";
    fixture.edit("Cargo.toml", "[build-dependencies]\n", more);
    let script = include_str!("../topics/real_code/field_build.rs");
    fixture.write("build.rs", script.replace(".compile()", &format!("{calls}.compile()")));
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

/// The crate that tunes `benches/tuning/tune.cl`.
pub fn tuning(name: &str) -> Fixture {
    let calls = r#".tunable("SIDE", [16, 8, 32]).tunable("ROWS", [1, 2, 4, 8]).tunable("COLUMNS", [1, 2, 4, 8])
        .tunable("DEPTH", [16, 8, 32]).source_only()"#;
    let (fixture, own) = (Fixture::new(name, calls).release(), workspace().join("benches/tuning"));
    fixture.write("kernels/tune.cl", fs::read(own.join("tune.cl")).unwrap());
    fixture.write("src/main.rs", fs::read(own.join("main.rs")).unwrap());
    fixture
}

/// Every tenth of hashcat's programs, with bindings, as a debug build.
pub fn tenth_of_hashcat(name: &str) -> Fixture {
    // hashcat's host defines these for some programs.
    let sizes = r#".define("FIXED_LOCAL_SIZE", 8).define("FIXED_LOCAL_SIZE_COMP", 8)
        .define("SCRYPT_N", 16).define("SCRYPT_R", 1).define("SCRYPT_P", 1).define("SCRYPT_TMTO", 1)"#;
    let mut fixture = hashcat(name, &format!("{sizes}.bindings().source_only()"));
    fixture.set_release(false);
    let files = files_in(&fixture.root.join("kernels"));
    let names = files.iter().filter_map(|file| file.file_name()?.to_str());
    let programs = names.filter(|name| name.starts_with('m') && name.ends_with(".cl"));
    let chosen: String =
        programs.step_by(10).map(|name| format!(".file(\"kernels/{name}\")")).collect();
    fixture.edit("build.rs", ".compile()", &format!(".include(\"kernels\"){chosen}.compile()"));
    fixture
}

/// Has the crate's Rust name each word of its kernels, so that no constant is left out for want of that.
pub fn name_every_constant(fixture: &Fixture) {
    let files =
        files_in(&fixture.root.join("kernels")).into_iter().chain([fixture.root.join("build.rs")]);
    let text: String =
        files.map(|file| String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned()).collect();
    let words = std::collections::BTreeSet::from_iter(
        text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'),
    );
    fixture.write("src/names.rs", format!("// consts _ {}", Vec::from_iter(words).join(" ")));
}
