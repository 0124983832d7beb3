//! The records of a program: its manifest, settings, headers, texts and layouts.

use super::{Flaw, Kind, LATEST, Record, seal, seal_compressed};
use crate::digest::Digest;
use crate::model::Headers;
use crate::wire::{Reader, Wire, put_blob};
use std::borrow::Cow;

/// The digest of a program's source. `roots` and `files` are each file's name and the digest of
/// its text: the roots in their order, the headers sorted.
pub fn source_digest(
    roots: &[(&str, Digest)],
    files: &[(&str, Digest)],
    headers: &Headers,
) -> Digest {
    let [roots, files] = [roots, files].map(|files| {
        let mut listed = Vec::new();
        for (name, text) in files {
            put_blob(name.as_bytes(), &mut listed);
            text.put(&mut listed);
        }
        listed
    });
    Digest::of_values(
        "source",
        &[&roots, &files, &headers.links.encode(), &headers.aliases.encode()],
    )
}

/// A file's text as a record. Keys hold the assertions' identifier, so its version stays.
pub fn seal_text(text: &[u8]) -> Vec<u8> {
    seal_compressed(1, Kind::Text, text)
}

/// A value as a record. A manifest is not deflated, so that [`peek_name`] can read it.
pub fn seal_value(kind: Kind, value: &impl Wire) -> Vec<u8> {
    let seal = if kind == Kind::Manifest { seal } else { seal_compressed };
    seal(LATEST, kind, &value.encode())
}

/// Checks and reads a value that this release has sealed.
#[inline]
pub fn open_value<T: Wire>(kind: Kind, bytes: &[u8]) -> Result<T, Flaw> {
    Ok(T::decode(&body_of_value(kind, bytes)?)?)
}

#[inline(never)]
fn body_of_value(kind: Kind, bytes: &[u8]) -> Result<Cow<'_, [u8]>, Flaw> {
    let record = Record::of_kind(kind, bytes)?;
    let body = record.body()?;
    if record.version == LATEST { Ok(body) } else { Err(Flaw::OtherRelease) }
}

/// The program's name, unchecked, if these bytes are a manifest.
pub fn peek_name(bytes: &[u8]) -> Option<&str> {
    let body = Record::of_kind(Kind::Manifest, bytes).ok()?.unchecked_body().ok()?;
    Reader::new(body).text().ok()
}
