//! What clkernel costs a small crate: `examples/copy`, against the same program on plain opencl3.

use crate::goal;
use clkernel_tests::Driver::Pocl3;
use clkernel_tests::{Run, copy_example, scratch, workspace};
use std::collections::HashSet;
use std::fs;
use std::path::Path;

/// The figures of one crate.
struct Cost {
    debug_seconds: f64,
    /// cargo compiles a crate from a registry without incremental state, and one at a path with it.
    as_published_seconds: f64,
    release_seconds: f64,
    packages: usize,
    kilobytes: f64,
}

/// cargo with its default profiles and the crate's own target folder, on a machine with PoCL.
fn cargo(root: &Path) -> Run {
    let run = Run::new(env!("CARGO"), &[Pocl3]).in_folder(root).without("OPENCL_LAYERS");
    run.without("RUSTC_WRAPPER").without("CARGO_INCREMENTAL")
}

/// The processor time of a build from nothing, in cargo and all that it starts.
fn clean_build(root: &Path, profile: &str, is_incremental: bool) -> f64 {
    cargo(root).arg("clean").ok();
    let build = cargo(root).args(["build", "--offline", "--profile", profile]);
    let build = if is_incremental { build } else { build.env("CARGO_INCREMENTAL", "0") };
    let output = build.through("/usr/bin/time", &["-f", "%U %S"]).ok();
    output.text.lines().last().unwrap().split(' ').map(|part| part.parse::<f64>().unwrap()).sum()
}

/// The size of the release executable once it is stripped. It must work, and print `origin`.
fn stripped_kilobytes(root: &Path, origin: &str) -> f64 {
    let stripped = root.join("stripped");
    Run::new("strip", &[]).arg("-o").arg(&stripped).arg(root.join("target/release/copy")).ok();
    Run::new(&stripped, &[Pocl3]).ok().has("copied 1024 floats").has(origin);
    fs::metadata(stripped).unwrap().len() as f64 / 1e3
}

/// The packages that a build compiles, apart from the crate itself.
fn packages(root: &Path) -> usize {
    let tree = cargo(root).args(["tree", "--prefix=none", "--edges=normal,build"]).ok().stdout;
    let name_and_version = |line| Vec::from_iter(str::split(line, ' ').take(2));
    tree.lines().skip(1).map(name_and_version).collect::<HashSet<_>>().len()
}

fn measure(what: &str, root: &Path, origin: &str) -> Cost {
    let cost = Cost {
        // This downloads what is missing, so it comes ahead of the builds.
        packages: packages(root),
        debug_seconds: clean_build(root, "dev", true),
        as_published_seconds: clean_build(root, "dev", false),
        release_seconds: clean_build(root, "release", false),
        kilobytes: stripped_kilobytes(root, origin),
    };
    let Cost { debug_seconds: debug, release_seconds: release, packages, kilobytes, .. } = cost;
    println!("  {what:26}{debug:>8.1} s{release:>8.1} s{packages:>10}{kilobytes:>9.0} KB");
    cost
}

/// Turns a copy of the example into the same program with no clkernel.
fn make_plain(root: &Path) {
    let manifest = fs::read_to_string(workspace().join("Cargo.toml")).unwrap();
    let opencl3 = manifest.lines().find(|line| line.starts_with("opencl3 =")).unwrap();
    let package = "[package]\nname = \"copy\"\nedition = \"2024\"\n[workspace]";
    fs::write(root.join("Cargo.toml"), format!("{package}\n[dependencies]\n{opencl3}\n")).unwrap();
    fs::write(root.join("src/main.rs"), include_str!("../cost/plain.rs")).unwrap();
    fs::remove_file(root.join("build.rs")).unwrap();
}

/// The size with a define that is given at run time. Only the crate itself is compiled again.
fn kilobytes_with_a_define(root: &Path) -> f64 {
    let main = fs::read_to_string(root.join("src/main.rs")).unwrap();
    let main = main.replacen(".load(", ".define(\"TILE\", 16).load(", 1);
    fs::write(root.join("src/main.rs"), main).unwrap();
    cargo(root).args(["build", "--offline", "--release"]).ok();
    stripped_kilobytes(root, "built from source")
}

pub fn against_plain_opencl3() {
    let folder = scratch();
    let [plain_root, our_root] = ["plain", "ours"].map(|name| folder.path().join(name));
    copy_example("copy", &plain_root);
    copy_example("copy", &our_root);
    make_plain(&plain_root);

    println!("  {:26}{:>10}{:>10}{:>10}{:>12}", "", "debug", "release", "packages", "executable");
    let plain = measure("opencl3", &plain_root, "floats\n");
    let ours = measure("clkernel", &our_root, "loaded embedded binary");
    let defined = kilobytes_with_a_define(&our_root);
    println!("  {:56}{defined:>9.0} KB", "and a run-time define");

    for (profile, ratio, most) in [
        ("debug", ours.debug_seconds / plain.debug_seconds, 4.0),
        ("release", ours.release_seconds / plain.release_seconds, 5.0),
    ] {
        let what = format!("a clean {profile} build takes at most {most}x the processor time");
        goal(&what, format!("{ratio:.1}x"), ratio <= most);
    }
    println!(
        "         debug, not incremental, as from a registry: {:.1}x",
        ours.as_published_seconds / plain.as_published_seconds
    );
    let growth = ours.kilobytes - plain.kilobytes;
    goal("the executable grows by at most 800 KB", format!("{growth:.0} KB"), growth <= 800.0);
    println!("         with a run-time define: {:.0} KB", defined - plain.kilobytes);
}
