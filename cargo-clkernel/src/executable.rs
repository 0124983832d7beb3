//! Finding the records inside an executable, whatever its file format.

use clkernel_core::format::envelope::{self, Flaw, Id, Kind, MAGIC, Record};
use clkernel_core::model::entry::Entry;
use clkernel_core::program::Program;
use std::collections::HashMap;
use std::path::Path;

/// What an executable holds.
#[derive(Default)]
pub struct Contents<'a> {
    pub records: HashMap<Id, &'a [u8]>,
    manifests: Vec<&'a [u8]>,
    /// Each entry, with its size.
    pub entries: Vec<(Entry<'a>, usize)>,
    /// What is wrong with each record that could not be read.
    pub damage: Vec<String>,
}

pub fn read(path: &Path) -> Result<Vec<u8>, String> {
    let unreadable = |why: &dyn std::fmt::Display| format!("cannot read {}: {why}", path.display());
    if !std::fs::metadata(path).map_err(|error| unreadable(&error))?.is_file() {
        return Err(unreadable(&"it is not a plain file"));
    }
    std::fs::read(path).map_err(|error| unreadable(&error))
}

impl<'a> Contents<'a> {
    pub fn scan(bytes: &'a [u8]) -> Self {
        let (mut contents, mut end) = (Self::default(), 0);
        for at in memchr::memmem::find_iter(bytes, &MAGIC) {
            if at < end {
                continue;
            }
            match Record::at_start_of(&bytes[at..])
                .and_then(|record| record.verify().map(|()| record))
            {
                Ok(record) => {
                    end = at + record.bytes().len();
                    contents.add(record, at);
                }
                // The runtime's own code holds the magic too, with anything behind it.
                Err(flaw) if has_a_header(&bytes[at..], flaw) => {
                    contents.damage.push(format!("the record at byte {at}: {flaw}"))
                }
                Err(_) => {}
            }
        }
        contents
    }

    fn add(&mut self, record: Record<'a>, at: usize) {
        let bytes = record.bytes();
        if self.records.insert(envelope::id_of(bytes), bytes).is_some() {
            return;
        }
        if record.is(Kind::Manifest) {
            self.manifests.push(bytes);
        } else if record.is(Kind::Entry) {
            match Entry::open(bytes) {
                Ok(entry) => self.entries.push((entry, bytes.len())),
                Err(flaw) => self.damage.push(format!("the entry at byte {at}: {flaw}")),
            }
        }
    }

    /// The whole programs, sorted, and the damage. It is an error if there is no program.
    pub fn programs(&self, path: &Path) -> Result<(Vec<Program<'_>>, Vec<String>), String> {
        let (mut programs, mut damage) = (Vec::new(), self.damage.clone());
        for manifest in &self.manifests {
            let program = Program::open(manifest, &self.records)
                .map_err(|flaw| format!("a program's settings: {flaw}"));
            match program.and_then(|program| self.source_size(&program).map(|_| program)) {
                Ok(program) => programs.push(program),
                Err(why) => damage.push(why),
            }
        }
        programs.sort_by_key(|program| {
            (program.manifest.package.clone(), program.manifest.name.clone())
        });
        match (programs.is_empty(), damage.is_empty()) {
            (false, _) => Ok((programs, damage)),
            (true, false) => Err(damaged(path, &damage)),
            (true, true) => Err(format!(
                "{} holds no clkernel program. Only programs that `program!` or `programs!` names are in an \
                 executable, and one that is packed or archived must be unpacked first",
                path.display()
            )),
        }
    }

    /// The stored size of a program's files, shared headers included.
    pub fn source_size(&self, program: &Program<'_>) -> Result<usize, String> {
        let name = &program.manifest.name;
        let headers = program.headers().map_err(|flaw| format!("the headers of {name}: {flaw}"))?;
        let size = |file: &clkernel_core::program::FileRef| {
            self.records
                .get(&file.text)
                .map(|bytes| bytes.len())
                .ok_or_else(|| format!("{name} lacks {}", file.name))
        };
        program.manifest.roots.iter().chain(&headers.files).map(size).sum()
    }
}

pub fn damaged(path: &Path, damage: &[String]) -> String {
    format!("{} is damaged:\n  {}", path.display(), damage.join("\n  "))
}

/// Whether the bytes after the magic look like a header, of this version or a near one.
fn has_a_header(bytes: &[u8], flaw: Flaw) -> bool {
    let is_near = !matches!(flaw, Flaw::Version(version) if version == 0 || version > 16);
    is_near && matches!(bytes.get(MAGIC.len()..), Some([_, _, 1..=5, 0 | 1, ..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_are_found_in_noise_and_damage_is_never_taken_for_one() {
        let mut rng = fastrand::Rng::with_seed(5);
        for _ in 0..300 {
            let (mut file, mut sound, mut broken) = (Vec::new(), Vec::new(), 0);
            for _ in 0..rng.usize(..6) {
                file.extend((0..rng.usize(..50)).map(|_| rng.u8(..)));
                file.extend(MAGIC.iter().chain(b"stray"));
                let body: Vec<u8> = (0..rng.usize(8..400)).map(|_| rng.u8(..)).collect();
                let mut record = envelope::seal(Kind::Text, &body);
                if rng.bool() {
                    let at = rng.usize(12..record.len());
                    record[at] ^= 1 << rng.u8(..8);
                    broken += 1;
                } else {
                    sound.push(record.clone());
                }
                file.extend(record);
            }
            let contents = Contents::scan(&file);
            assert_eq!((contents.records.len(), contents.damage.len()), (sound.len(), broken));
            assert!(
                sound
                    .iter()
                    .all(|record| contents.records[&envelope::id_of(record)] == &record[..])
            );
        }
    }
}
