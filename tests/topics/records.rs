//! Reading what a build wrote: its records, programs and entries.

use clkernel_core::digest::Id;
use clkernel_core::format::open_entry;
use clkernel_core::format::{Kind, MAGIC, Record, id_of};
use clkernel_core::model::Entry;
use clkernel_core::model::Format;
use clkernel_core::program::{EmbeddedProgram, paste};
use clkernel_tests::{Fixture, files_in};
use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

/// Every record in the files of an `OUT_DIR`.
pub fn records(out_dir: &Path) -> HashMap<Id, Vec<u8>> {
    let mut found = HashMap::new();
    for bytes in files_in(out_dir).iter().map(|file| std::fs::read(file).unwrap()) {
        let mut rest = &bytes[..];
        while let Some(at) = rest.iter().position(|&byte| byte == MAGIC[0]) {
            let record = Record::at_start_of(&rest[at..]).ok().map(|record| record.bytes);
            found.extend(record.map(|record| (id_of(record), record.to_vec())));
            rest = &rest[at + record.map_or(1, <[u8]>::len)..];
        }
    }
    found
}

/// The programs among the records, by name.
pub fn programs(records: &HashMap<Id, Vec<u8>>) -> Vec<EmbeddedProgram<'_>> {
    let manifests = records.values().filter(|bytes| Record::of_kind(Kind::Manifest, bytes).is_ok());
    let mut programs: Vec<EmbeddedProgram<'_>> = manifests
        .map(|manifest| EmbeddedProgram::open(manifest, records, Some(paste)).unwrap())
        .collect();
    programs.sort_by(|a, b| a.manifest.name.cmp(&b.manifest.name));
    programs
}

/// Where the first record of this kind is in an executable.
pub fn find_record(bytes: &[u8], kind: Kind) -> Range<usize> {
    let starts = (0..bytes.len()).filter(|&at| bytes[at] == MAGIC[0]);
    let mut records = starts.filter_map(|at| Some((at, Record::at_start_of(&bytes[at..]).ok()?)));
    let (at, record) = records.find(|(_, record)| record.is(kind)).unwrap();
    at..at + record.bytes.len()
}

/// The entries that the last build embedded, by program.
pub fn entries(fixture: &Fixture) -> Vec<Entry<'static>> {
    let files =
        files_in(&fixture.out_dirs()[0]).into_iter().map(|file| std::fs::read(file).unwrap());
    let mut entries =
        Vec::from_iter(files.filter_map(|bytes| Some(open_entry(&bytes).ok()?.into_owned())));
    entries.sort_by_key(|entry| entry.label.title());
    entries
}

/// Their code of this form.
pub fn embedded(fixture: &Fixture, format: Format) -> Vec<(String, Vec<u8>)> {
    let entries = entries(fixture).into_iter().filter(|entry| entry.codes[0].kind.format == format);
    entries.map(|entry| (entry.label.program, entry.codes[0].bytes.to_vec())).collect()
}

/// The contents of a 64-bit ELF file's section.
pub fn section<'a>(elf: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let number = |at: usize, len: usize| {
        elf[at..at + len].iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte))
    };
    let header = |index: usize| number(0x28, 8) + 64 * index;
    let contents = |header: usize| &elf[number(header + 0x18, 8)..][..number(header + 0x20, 8)];
    let names = contents(header(number(0x3e, 2)));
    let is_named = |&header: &usize| names[number(header, 4)..].starts_with(name.as_bytes());
    (0..number(0x3c, 2)).map(header).find(is_named).map(contents)
}
