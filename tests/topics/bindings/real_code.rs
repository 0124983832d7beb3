//! Bindings for other projects' kernels, unchanged and downloaded at test time.

use crate::bindings::comparison::compare;
use clkernel_tests::Driver::*;
use clkernel_tests::{Fixture, files_in, suites};
use expect_test::expect;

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
}

#[test]
#[ignore = "downloads hashcat and compiles for minutes"]
fn a_tenth_of_hashcat() {
    // hashcat's host defines these for some programs.
    let sizes = r#".define("FIXED_LOCAL_SIZE", 8).define("FIXED_LOCAL_SIZE_COMP", 8)
        .define("SCRYPT_N", 16).define("SCRYPT_R", 1).define("SCRYPT_P", 1).define("SCRYPT_TMTO", 1)"#;
    let mut fixture = suites::hashcat("typed-hashcat", &format!("{sizes}.bindings()"));
    fixture.set_release(false);
    let files = files_in(&fixture.root.join("kernels"));
    let names = files.iter().filter_map(|file| file.file_name()?.to_str());
    let programs = names.filter(|name| name.starts_with('m') && name.ends_with(".cl"));
    let chosen: String =
        programs.step_by(10).map(|name| format!(".file(\"kernels/{name}\")")).collect();
    fixture.edit("build.rs", ".compile()", &format!(".include(\"kernels\"){chosen}.compile()"));
    let counts = compare(&fixture, &[Oclgrind]);
    println!("{counts:?}");
    assert_eq!(counts.programs, chosen.matches(".file(").count());
    assert_eq!(counts.typed_kernels, counts.kernels);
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
