//! The edit loop: `cargo check` after a kernel edit, with and without `.check_only()`.

use crate::{goal, median};
use clkernel_tests::Driver::{self, Intel, Pocl3};
use clkernel_tests::suites::{self, VANITY};

const EDITED: &str = "kernels/entry.cl";

pub fn nano_vanity() {
    let fixture = suites::nano_vanity("bench-checking", "");
    let after_an_edit = |drivers: &[Driver]| {
        fixture.edit(EDITED, "__kernel", "/* an edit */ __kernel");
        fixture.cargo("check", drivers).ok().took.as_secs_f64()
    };
    // It builds on these two of the CPU drivers.
    for drivers in [&[Pocl3, Intel][..], &[Pocl3]] {
        let [whole, quick] = [("", 3), (".check_only()", 9)].map(|(call, runs)| {
            fixture.calls(&format!("{VANITY}{call}")).cargo("check", drivers).ok();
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
