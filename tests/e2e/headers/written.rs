//! The programs that a build script wrote, read back with no executable.

use clkernel_core::digest::Id;
use clkernel_core::format::envelope::{Kind, MAGIC, Record, id_of};
use clkernel_core::program::Program;
use clkernel_tests::files_in;
use std::collections::HashMap;
use std::path::Path;

/// Every record in the files of an `OUT_DIR`.
pub fn records(out_dir: &Path) -> HashMap<Id, Vec<u8>> {
    let mut found = HashMap::new();
    for bytes in files_in(out_dir).iter().map(|file| std::fs::read(file).unwrap()) {
        let mut rest = &bytes[..];
        while let Some(at) = rest.iter().position(|&byte| byte == MAGIC[0]) {
            let record = Record::at_start_of(&rest[at..]).ok().map(|record| record.bytes());
            found.extend(record.map(|record| (id_of(record), record.to_vec())));
            rest = &rest[at + record.map_or(1, <[u8]>::len)..];
        }
    }
    found
}

/// The programs among the records, by name.
pub fn programs(records: &HashMap<Id, Vec<u8>>) -> Vec<Program<'_>> {
    let manifests = records.values().filter(|bytes| Record::of_kind(Kind::Manifest, bytes).is_ok());
    let mut programs: Vec<Program> =
        manifests.map(|manifest| Program::open(manifest, records).unwrap()).collect();
    programs.sort_by(|a, b| a.manifest.name.cmp(&b.manifest.name));
    programs
}
