//! The keys of release 3232d7d, which name users' entries.
//!
//! Each line of the lists was recorded with that release: a program's name, the start of its source
//! digest, and its key under each variant on [`device`]. They are never recorded again.

mod trees;

use crate::records;
use clkernel_build::prebuilt::{check_revision, stored_labels};
use clkernel_core::digest::{Digest, Id};
use clkernel_core::format;
use clkernel_core::model::Identity;
use clkernel_core::program::EmbeddedProgram;
use clkernel_tests::{Fixture, copy_tree, files_in, workspace};
use expect_test::expect;
use std::collections::HashMap;

fn device() -> Identity {
    Identity {
        platform: "Platform".into(),
        vendor: "Vendor".into(),
        platform_version: "OpenCL 3.0".into(),
        device: "Device".into(),
        device_version: "OpenCL 3.0 device".into(),
        driver_version: "1.2.3".into(),
        device_type: 4,
        address_bits: 64,
        architecture: "sm_90".into(),
        il_versions: "SPIR-V_1.0".into(),
        host: "x86_64".into(),
        features: Digest([7; 32]),
        environment: vec!["NAME=value".into()],
    }
}

fn records_of(fixture: &Fixture) -> HashMap<Id, Vec<u8>> {
    fixture.write("src/main.rs", "fn main() {}\n");
    // As on docs.rs, nothing is compiled or checked.
    fixture.cargo("build", &[]).env("DOCS_RS", "1").ok();
    records::records(&fixture.out_dirs()[0])
}

/// Asserts that the crate's programs have the pinned keys, and that entries under them still fit.
fn assert_pinned(mut fixture: Fixture, pinned: &str) {
    fixture.set_release(false);
    let records = records_of(&fixture);
    let line = |program: &EmbeddedProgram| {
        let (name, source) = (&program.manifest.name, program.manifest.source.to_string());
        let mut line = format!("{name} {}", &source[..16]);
        for variant in &program.config.variants {
            let recipe = program.recipe_for(variant, &device().into()).unwrap();
            let label = stored_labels(&recipe).find(|label| label.revision == 1).unwrap();
            assert_eq!(check_revision(program, variant, &label), Ok(()), "{name}");
            line += &format!(" {}", format::key(&label));
        }
        line
    };
    let lines: Vec<String> = records::programs(&records).iter().map(line).collect();
    for (line, pinned) in lines.iter().zip(pinned.lines()) {
        assert_eq!(line, pinned);
    }
    assert_eq!(lines.len(), pinned.lines().count());
}

#[test]
fn seeded_header_trees_keep_their_keys() {
    assert_pinned(trees::fixture("keys-trees"), include_str!("../../stored/keys/trees.txt"));
}

/// The entries were made on Oclgrind by the release, and are never made again.
#[test]
fn entries_keep_their_keys_and_only_the_misread_are_outdated() {
    let (kept, fixture) =
        (workspace().join("tests/stored/misread"), Fixture::new("keys-entries", ""));
    copy_tree(&kept.join("kernels"), &fixture.root.join("kernels"));
    let records = records_of(&fixture);
    let (programs, mut verdicts) = (records::programs(&records), Vec::new());
    for file in files_in(&kept.join("prebuilt")) {
        let label = format::open_entry(&std::fs::read(file).unwrap()).unwrap().label;
        let program = programs.iter().find(|it| it.manifest.name == label.program).unwrap();
        assert!(program.gives(&[], &label), "{}", label.program);
        verdicts.push(match clkernel_build::prebuilt::check_revision(program, &[], &label) {
            Ok(()) => format!("{} fits\n", label.program),
            Err(why) => format!("{}: {why}\n", label.program),
        });
    }
    verdicts.sort();
    expect![[r#"
        right-computed.cl fits
        right-guard.cl fits
        right-include.cl fits
        right-line.cl fits
        right-once.cl fits
        wrong-arm.cl: the clkernel that made it misread the source: __LINE__ was wrong in an #elif
        wrong-builtin.cl: the clkernel that made it misread the source: line numbers and file names were those of the pasted text
        wrong-line.cl: the clkernel that made it misread the source: an include undid the effect of #line
        wrong-once.cl: the clkernel that made it misread the source: _Pragma("once") was ignored
    "#]]
    .assert_eq(&verdicts.concat());
}

mod real_code {
    use super::assert_pinned;
    use clkernel_tests::suites;

    #[test]
    #[ignore = "downloads darktable"]
    fn darktable_keeps_its_keys() {
        assert_pinned(
            suites::darktable("keys-darktable"),
            include_str!("../../stored/keys/darktable.txt"),
        );
    }

    #[test]
    #[ignore = "downloads hashcat"]
    fn hashcat_keeps_its_keys() {
        assert_pinned(
            suites::hashcat("keys-hashcat", ""),
            include_str!("../../stored/keys/hashcat.txt"),
        );
    }
}
