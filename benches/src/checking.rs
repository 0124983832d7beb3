//! The edit loop: `cargo check` after a kernel edit, with and without `.check_only()`.

use crate::{goal, median};
use clkernel_tests::Driver::{self, Intel, Pocl3};
use clkernel_tests::{Fixture, cargo, copy_tree, scratch};
use std::fs;

const CRATE: &str = "nano-vanity@0.4.14";
const CALLS: &str = r#".joined("vanity.cl", ["blake2b", "curve25519-constants", "curve25519-constants2", "curve25519", "entry"]
    .map(|name| format!("kernels/{name}.cl")))"#;
const EDITED: &str = "kernels/entry.cl";

/// nano-vanity's kernel, which `cargo info` downloads and unpacks.
fn nano_vanity_fixture() -> Fixture {
    cargo(&[]).in_folder(scratch().path()).args(["info", CRATE]).ok();
    let home = std::env::var_os("CARGO_HOME").map(Into::into);
    let home = home.unwrap_or_else(|| std::env::home_dir().unwrap().join(".cargo"));
    let registries = fs::read_dir(home.join("registry/src")).unwrap().flatten();
    let mut folders =
        registries.map(|it| it.path().join(CRATE.replace('@', "-")).join("src/opencl"));
    let fixture = Fixture::new("bench-checking", CALLS);
    copy_tree(&folders.find(|folder| folder.exists()).unwrap(), &fixture.root.join("kernels"));
    fixture
}

pub fn nano_vanity() {
    let fixture = nano_vanity_fixture();
    let after_an_edit = |drivers: &[Driver]| {
        fixture.edit(EDITED, "__kernel", "/* an edit */ __kernel");
        fixture.cargo("check", drivers).ok().took.as_secs_f64()
    };
    // It builds on these two of the CPU drivers.
    for drivers in [&[Pocl3, Intel][..], &[Pocl3]] {
        let [whole, quick] = [("", 3), (".check_only()", 9)].map(|(call, runs)| {
            fixture.calls(&format!("{CALLS}{call}")).cargo("check", drivers).ok();
            median((0..runs).map(|_| after_an_edit(drivers)))
        });
        let figure = format!("{quick:.2} s against {whole:.1} s, {:.0}x", whole / quick);
        let what = format!("{drivers:?}: `.check_only()` is at least 20x faster after an edit");
        goal(&what, figure, whole / quick >= 20.0);
    }

    let typo = fixture
        .edit(EDITED, "uchar prefix_len", "uchar prefix_lne")
        .cargo("check", &[Pocl3])
        .output();
    let stops = typo.code != Some(0) && typo.text.contains(&format!("--> {EDITED}:"));
    goal(
        "a typo still stops it, at its line",
        format!("after {:.1} s", typo.took.as_secs_f64()),
        stops,
    );
}
