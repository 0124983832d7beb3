//! Bindings for other projects' kernels, unchanged and downloaded at test time.

use crate::bindings::comparison::compare;
use crate::bindings::constants;
use clkernel_tests::Driver::*;
use clkernel_tests::{Fixture, suites};
use expect_test::expect;
use std::fs;

#[test]
#[ignore = "downloads darktable and compiles for a minute"]
fn darktable() {
    let mut fixture = suites::darktable("typed-darktable");
    fixture.set_release(false);
    fixture.edit("build.rs", ".compile()", ".bindings().compile()");
    expect![[r#"
        Counts {
            programs: 36,
            kernels: 289,
            typed_kernels: 289,
            arguments: 2438,
            facts: 375,
        }
    "#]]
    .assert_debug_eq(&compare(&fixture, &[Pocl3]));
    expect!["175"].assert_eq(&constants::compare(&fixture, &[Oclgrind]).to_string());
}

#[test]
#[ignore = "downloads hashcat and compiles for minutes"]
fn a_tenth_of_hashcat() {
    let fixture = suites::tenth_of_hashcat("typed-hashcat");
    let counts = compare(&fixture, &[Oclgrind]);
    println!("{counts:?}");
    assert_eq!(
        counts.programs,
        fs::read_to_string(fixture.root.join("build.rs")).unwrap().matches(".file(").count()
    );
    assert_eq!(counts.typed_kernels, counts.kernels);
    expect!["7190"].assert_eq(&constants::compare(&fixture, &[Oclgrind]).to_string());
}

#[test]
#[ignore = "downloads and builds ec-gpu-gen"]
fn ec_gpu_gen() {
    let fixture = Fixture::new("typed-field", "");
    let more = "[build-dependencies]\nec-gpu = \"0.2\"\nec-gpu-gen = \"0.7\"\n";
    fixture.edit("Cargo.toml", "[build-dependencies]\n", more);
    fixture.write("build.rs", include_str!("../real_code/field_build.rs"));
    fixture.edit("build.rs", ".compile()", ".bindings().compile()");
    expect![[r#"
        Counts {
            programs: 1,
            kernels: 2,
            typed_kernels: 2,
            arguments: 12,
            facts: 6,
        }
    "#]]
    .assert_debug_eq(&compare(&fixture, &[Pocl3, Intel]));
}
