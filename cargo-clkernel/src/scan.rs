//! Finding the records inside an executable, whatever its file format.

use clkernel_core::digest::Id;
use clkernel_core::format::{
    self, Flaw, Kind, MAGIC, Record, entry_at_start_of, open_entry, peek_entry,
};
use clkernel_core::model::{Signature, Summary};
use std::collections::HashMap;

/// The search ends at this many damaged records: each may cost a checksum of the whole file.
const MAX_DAMAGE: usize = 32;

/// A record that could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the record at byte {at}: {flaw}")]
pub struct Damage {
    /// Where it starts.
    pub at: usize,
    /// What is wrong with it.
    pub flaw: Flaw,
}

/// An entry that has been checked.
pub struct FoundEntry<'a> {
    /// What it is.
    pub summary: Summary,
    /// Its kernels.
    pub kernels: Vec<Signature>,
    /// All of it.
    pub bytes: &'a [u8],
}

/// What an executable holds.
#[derive(Default)]
pub struct Contents<'a> {
    /// Every sound record.
    pub records: HashMap<Id, &'a [u8]>,
    /// The manifests among them.
    pub manifests: Vec<&'a [u8]>,
    /// The entries among them.
    pub entries: Vec<FoundEntry<'a>>,
    /// The others.
    pub damage: Vec<Damage>,
}

/// Finds and checks every record.
pub fn scan(bytes: &[u8]) -> Contents<'_> {
    let (mut contents, mut end) = (Contents::default(), 0);
    for at in memchr::memmem::find_iter(bytes, &MAGIC) {
        if at < end || contents.damage.len() == MAX_DAMAGE {
            continue;
        }
        match contents.add(&bytes[at..]) {
            Ok(len) => end = at + len,
            // Other data may have the magic too, with anything behind it.
            Err(flaw) if has_a_header(&bytes[at..], flaw) => {
                contents.damage.push(Damage { at, flaw })
            }
            Err(_) => {}
        }
    }
    contents
}

impl<'a> Contents<'a> {
    /// Takes the record or entry at the start of `bytes`, and gives its length.
    fn add(&mut self, bytes: &'a [u8]) -> Result<usize, Flaw> {
        let record = Record::at_start_of(bytes)?;
        if !has_a_header(bytes, Flaw::Checksum) {
            return Err(Flaw::Malformed);
        }
        record.verify()?;
        let bytes = if record.is(Kind::Entry) { entry_at_start_of(bytes)? } else { record.bytes };
        let kernels = record
            .is(Kind::Entry)
            .then(|| open_entry(bytes))
            .transpose()?
            .map(|entry| entry.kernels);
        if self.records.insert(format::id_of(bytes), bytes).is_none() {
            if let Some(kernels) = kernels {
                self.entries.push(FoundEntry { summary: peek_entry(bytes)?, kernels, bytes });
            } else if record.is(Kind::Manifest) {
                self.manifests.push(bytes);
            }
        }
        Ok(bytes.len())
    }
}

/// Whether the bytes after the magic look like a header, of this version or a near one.
fn has_a_header(bytes: &[u8], flaw: Flaw) -> bool {
    let is_near = !matches!(flaw, Flaw::Version(version) if version == 0 || version > 16);
    is_near && matches!(bytes.get(MAGIC.len()..), Some([_, _, 1..=5 | 8, 0 | 1, ..]))
}

#[test]
fn records_are_found_in_noise_and_damage_is_never_taken_for_one() {
    let mut rng = fastrand::Rng::with_seed(5);
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/stored/format-v2/prebuilt");
    let files =
        std::fs::read_dir(folder).unwrap().map(|it| std::fs::read(it.unwrap().path()).unwrap());
    let entry = files.min_by_key(Vec::len).unwrap();
    for _ in 0..300 {
        let (mut file, mut sound, mut broken) = (Vec::new(), Vec::new(), 0);
        for _ in 0..rng.usize(..6) {
            file.extend((0..rng.usize(..50)).map(|_| rng.u8(..)));
            file.extend(format::MAGIC.iter().chain(b"stray"));
            let body: Vec<u8> = (0..rng.usize(8..400)).map(|_| rng.u8(..)).collect();
            let mut record =
                if rng.bool() { format::seal(1, Kind::Text, &body) } else { entry.clone() };
            if rng.bool() {
                let at = rng.usize(12..record.len());
                record[at] ^= 1 << rng.u8(..8);
                broken += 1;
            } else if !sound.contains(&record) {
                sound.push(record.clone());
            }
            file.extend(record);
        }
        let contents = scan(&file);
        assert_eq!((contents.records.len(), contents.damage.len()), (sound.len(), broken));
        assert!(sound.iter().all(|record| contents.records[&format::id_of(record)] == &record[..]));
    }
}
