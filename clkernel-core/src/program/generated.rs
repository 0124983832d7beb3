//! The records of source that is made at run time.

use crate::digest::{Digest, Id};
use crate::format::envelope::{self, Kind};
use crate::format::{self, sources};
pub use crate::include::BadText;
use crate::include::clean_string;
use crate::model::settings::Config;
use crate::model::sources::{FileRef, Headers, Manifest};
use std::collections::HashMap;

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
        let text = clean_string(text)?;
        let (mut records, headers) = (HashMap::new(), Headers::default());
        let mut keep =
            |record: Vec<u8>| *records.entry(envelope::id_of(&record)).insert_entry(record).key();
        let manifest = Manifest {
            name: name.to_owned(),
            package: None,
            source: sources::digest(&[(name, Digest::of_bytes(&[&text]))], &[], &headers),
            // It never leaves this process, so it is not worth deflating.
            roots: vec![FileRef {
                name: name.to_owned(),
                text: keep(envelope::seal(1, Kind::Text, &text)),
            }],
            headers: keep(sources::seal_headers(&headers)),
            config: keep(format::config::seal(&Config {
                variants: vec![Vec::new()],
                ..Config::default()
            })),
            device_questions: Vec::new(),
            past_guards: None,
        };
        Ok(Self { manifest: sources::seal_manifest(&manifest), records, source: manifest.source })
    }

    /// Whether this entry says that it was made from this text.
    pub fn is_source_of(&self, entry: &[u8]) -> bool {
        format::peek_entry(entry).is_ok_and(|summary| summary.label.source == self.source)
    }
}
