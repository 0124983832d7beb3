//! The records of a program's files: its manifest, its list of headers, and each text.

use super::entry_v2::Package;
use super::envelope::{self, Flaw, Kind, Record};
use super::frozen::{each, frozen_struct};
use crate::digest::{Digest, Id};
use crate::model::sources as model;
use crate::wire::{Reader, Wire};
use std::borrow::Cow;

frozen_struct!(FileRef { name: String, text: Id });
frozen_struct!(Link { folder: String, header: String, angled: bool, file: String });
frozen_struct!(
    /// In version 2, an optional list of these follows the headers.
    Absent { folder: String, header: String, angled: bool }
);
frozen_struct!(Alias { name: String, same_as: String });
frozen_struct!(Headers {
    files: Vec<FileRef>,
    links: Vec<Link>,
    aliases: Vec<Alias>,
    search_paths: Vec<String>,
});
frozen_struct!(
    /// A manifest is the program's name, its package, and this.
    Parts { source: Digest, roots: Vec<FileRef>, headers: Id, config: Id, device_questions: Vec<String> }
);

frozen_struct!(
    /// In version 2, a manifest ends with this, as an optional value.
    PastGuards { guards: Vec<String>, source: Digest, headers: Id }
);

/// The digest of a program's source. `roots` and `files` are each file's name and the digest of
/// its text: the roots in their order, the headers sorted.
pub fn digest(
    roots: &[(&str, Digest)],
    files: &[(&str, Digest)],
    headers: &model::Headers,
) -> Digest {
    let listed = |files: &[(&str, Digest)]| -> Vec<u8> {
        files
            .iter()
            .flat_map(|(name, text)| [name.to_string().encode(), text.encode()])
            .flatten()
            .collect()
    };
    let (links, aliases) = (each::<_, Link>(&headers.links), each::<_, Alias>(&headers.aliases));
    Digest::of_values(
        "source",
        &[&listed(roots), &listed(files), &links.encode(), &aliases.encode()],
    )
}

/// A file's text as a record.
pub fn seal_text(text: &[u8]) -> Vec<u8> {
    envelope::seal_compressed(1, Kind::Text, text)
}

/// Checks and reads a text.
pub fn open_text(bytes: &[u8]) -> Result<Cow<'_, [u8]>, Flaw> {
    Record::of_kind(Kind::Text, bytes)?.body()
}

/// A list of headers as a record.
pub fn seal_headers(headers: &model::Headers) -> Vec<u8> {
    let stored = Headers {
        files: each(&headers.files),
        links: each(&headers.links),
        aliases: each(&headers.aliases),
        search_paths: headers.search_paths.clone(),
    };
    let mut body = stored.encode();
    headers.absent.as_ref().map(each::<_, Absent>).put(&mut body);
    envelope::seal_compressed(2, Kind::Headers, &body)
}

/// Checks and reads a list of headers.
pub fn open_headers(bytes: &[u8]) -> Result<model::Headers, Flaw> {
    let record = Record::of_kind(Kind::Headers, bytes)?;
    let body = record.body()?;
    let mut body = Reader::new(&body);
    let stored: Headers = body.read()?;
    let absent: Option<Vec<Absent>> = if record.version() == 1 { None } else { body.read()? };
    body.finish()?;
    Ok(model::Headers {
        files: each(stored.files),
        links: each(stored.links),
        absent: absent.map(each),
        aliases: each(stored.aliases),
        search_paths: stored.search_paths,
    })
}

/// A manifest as a record.
pub fn seal_manifest(manifest: &model::Manifest) -> Vec<u8> {
    let mut body = manifest.name.encode();
    manifest.package.clone().map(Package::from).put(&mut body);
    let model::Manifest { source, headers, config, .. } = *manifest;
    let device_questions = manifest.device_questions.clone();
    Parts { source, roots: each(&manifest.roots), headers, config, device_questions }
        .put(&mut body);
    let past = manifest.past_guards.clone();
    past.map(|it| PastGuards { guards: it.guards, source: it.source, headers: it.headers })
        .put(&mut body);
    envelope::seal(envelope::LATEST, Kind::Manifest, &body)
}

/// Checks and reads a manifest.
pub fn open_manifest(bytes: &[u8]) -> Result<model::Manifest, Flaw> {
    let record = Record::of_kind(Kind::Manifest, bytes)?;
    let body = record.body()?;
    let mut body = Reader::new(&body);
    let name = body.read()?;
    if record.version() != envelope::LATEST {
        return Err(Flaw::OtherRelease);
    }
    let package: Option<Package> = body.read()?;
    let Parts { source, roots, headers, config, device_questions } = body.read()?;
    let past: Option<PastGuards> = body.read()?;
    body.finish()?;
    let past_guards = past.map(|it| model::PastGuards {
        guards: it.guards,
        source: it.source,
        headers: it.headers,
    });
    let (package, roots) = (package.map(Into::into), each(roots));
    Ok(model::Manifest {
        name,
        package,
        source,
        roots,
        headers,
        config,
        device_questions,
        past_guards,
    })
}

/// The program's name, unchecked, if these bytes are a manifest.
pub fn peek_name(bytes: &[u8]) -> Option<&str> {
    let body = Record::of_kind(Kind::Manifest, bytes).ok()?.unchecked_body().ok()?;
    std::str::from_utf8(Reader::new(body).blob().ok()?).ok()
}

impl From<&model::FileRef> for FileRef {
    fn from(file: &model::FileRef) -> Self {
        Self { name: file.name.clone(), text: file.text }
    }
}

impl From<FileRef> for model::FileRef {
    fn from(file: FileRef) -> Self {
        Self { name: file.name, text: file.text }
    }
}

impl From<&model::Link> for Link {
    fn from(link: &model::Link) -> Self {
        let model::Link { folder, header, file } = link.clone();
        Self { folder, header: header.name, angled: header.angled, file }
    }
}

impl From<Link> for model::Link {
    fn from(Link { folder, header, angled, file }: Link) -> Self {
        Self { folder, header: model::Header { name: header, angled }, file }
    }
}

impl From<&(String, model::Header)> for Absent {
    fn from((folder, header): &(String, model::Header)) -> Self {
        Self { folder: folder.clone(), header: header.name.clone(), angled: header.angled }
    }
}

impl From<Absent> for (String, model::Header) {
    fn from(Absent { folder, header, angled }: Absent) -> Self {
        (folder, model::Header { name: header, angled })
    }
}

impl From<&model::Alias> for Alias {
    fn from(alias: &model::Alias) -> Self {
        Self { name: alias.name.clone(), same_as: alias.same_as.clone() }
    }
}

impl From<Alias> for model::Alias {
    fn from(alias: Alias) -> Self {
        Self { name: alias.name, same_as: alias.same_as }
    }
}
