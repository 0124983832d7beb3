//! The records of source that is made at run time.

use crate::digest::{Digest, Id};
use crate::format::envelope::{self, Kind};
use crate::format::{self, sources};
use crate::include::MAX_FILE_SIZE;
use crate::model::settings::Config;
use crate::model::sources::{FileRef, Headers, Manifest};
use std::collections::HashMap;

/// Why a string is no source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)] // the messages say it
pub enum BadText {
    #[error("the source is larger than the limit of {} MiB", MAX_FILE_SIZE >> 20)]
    TooLarge,
    #[error("line {0} has a NUL byte, so it is not source text")]
    Nul(usize),
}

/// A program of one text, with no headers and no settings.
pub struct Generated {
    /// Its manifest.
    pub manifest: Vec<u8>,
    /// The records that the manifest refers to.
    pub records: HashMap<Id, Vec<u8>>,
    source: Digest,
}

impl Generated {
    /// Messages call the text by `name`.
    pub fn new(name: &str, text: &str) -> Result<Self, BadText> {
        if text.len() > MAX_FILE_SIZE {
            return Err(BadText::TooLarge);
        }
        let text =
            text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n") + "\n";
        if let Some((before, _)) = text.split_once('\0') {
            return Err(BadText::Nul(before.split('\n').count()));
        }
        let (mut records, headers) = (HashMap::new(), Headers::default());
        let mut keep =
            |record: Vec<u8>| *records.entry(envelope::id_of(&record)).insert_entry(record).key();
        let manifest = Manifest {
            name: name.to_owned(),
            package: None,
            source: sources::digest(&[(name, Digest::of_bytes(&[text.as_bytes()]))], &[], &headers),
            // It never leaves this process, so it is not worth deflating.
            roots: vec![FileRef {
                name: name.to_owned(),
                text: keep(envelope::seal(1, Kind::Text, text.as_bytes())),
            }],
            headers: keep(sources::seal_headers(&headers)),
            config: keep(format::config::seal(&Config {
                variants: vec![Vec::new()],
                ..Config::default()
            })),
            asks_the_device: true,
        };
        Ok(Self { manifest: sources::seal_manifest(&manifest), records, source: manifest.source })
    }

    /// Whether this entry says that it was made from this text.
    pub fn is_source_of(&self, entry: &[u8]) -> bool {
        format::peek_entry(entry).is_ok_and(|summary| summary.label.source == self.source)
    }
}
