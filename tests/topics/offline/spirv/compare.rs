//! Running programs both ways.

use clkernel_tests::{Driver, Fixture};
use std::collections::BTreeSet;

/// The drivers that take SPIR-V.
pub const SPIRV_DRIVERS: [Driver; 2] = [Driver::Intel, Driver::Pocl7];

/// Asserts that every kernel of the last build gives a source build's bits, and returns the
/// programs that came as portable code.
#[track_caller]
pub fn portable_programs(fixture: &Fixture, driver: Driver) -> BTreeSet<String> {
    let app = fixture.executable();
    let ours = app.on(driver, "digest").ok().stdout;
    let portable = || ours.lines().filter_map(|line| line.strip_suffix(" Portable"));
    let program = |line: &str| line.split(' ').next().unwrap().to_owned();
    let programs: BTreeSet<String> = portable().map(program).collect();
    let source =
        app.on(driver, "digest").args(&programs).env("CLKERNEL_FORCE", "source").ok().stdout;
    let differing: Vec<&str> =
        portable().filter(|line| !source.contains(&format!("{line} Source"))).collect();
    let text = |line: &&str| {
        std::fs::read_to_string(fixture.root.join("kernels").join(program(line))).unwrap()
    };
    assert!(
        differing.is_empty(),
        "on {driver:?}: {differing:#?}\n{}",
        differing.first().map(text).unwrap()
    );
    programs
}
