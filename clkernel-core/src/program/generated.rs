//! The records of source that is made at run time.

use crate::digest::Digest;
use crate::format::{self, Kind};

use crate::model::{Config, FileRef, Headers, Manifest};
use crate::paste::{BadText, clean_string};

/// A program of one text, with no headers and no settings.
pub struct Generated {
    /// Its manifest.
    pub manifest: Vec<u8>,
    /// The records that the manifest refers to.
    pub records: [Vec<u8>; 3],
    source: Digest,
}

impl Generated {
    /// Messages call the text by `name`.
    pub fn new(name: &str, text: &str) -> Result<Self, BadText> {
        let text = clean_string(text)?;
        let (headers, config) =
            (Headers::default(), Config { variants: vec![Vec::new()], ..Config::default() });
        // The text never leaves this process, so it is not worth deflating.
        let records = [
            format::seal(1, Kind::Text, &text),
            format::seal_value(Kind::Headers, &headers),
            format::seal_value(Kind::Config, &config),
        ];
        let manifest = Manifest {
            name: name.to_owned(),
            source: format::source_digest(&[(name, Digest::of_bytes(&[&text]))], &[], &headers),
            roots: vec![FileRef { name: name.to_owned(), text: format::id_of(&records[0]) }],
            headers: format::id_of(&records[1]),
            config: format::id_of(&records[2]),
            ..Manifest::default()
        };
        Ok(Self {
            manifest: format::seal_value(Kind::Manifest, &manifest),
            records,
            source: manifest.source,
        })
    }

    /// Whether this entry says that it was made from this text.
    pub fn is_source_of(&self, entry: &[u8]) -> bool {
        format::peek_entry(entry).is_ok_and(|summary| summary.label.source == self.source)
    }
}
