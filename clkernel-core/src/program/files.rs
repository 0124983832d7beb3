//! A program's embedded files, for the include walk.

use super::records::Records;

use crate::format::{Flaw, Kind, Record};
use crate::model::{FileRef, Header, Headers};
use crate::paste::{File, Files, OpenError};
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Debug, thiserror::Error)]
#[error("the embedded copy of {name} is damaged: {flaw}")]
pub(super) struct Damaged {
    name: String,
    flaw: Flaw,
}

pub(super) struct EmbeddedFiles<'a> {
    records: &'a dyn Records,
    pub roots: Vec<FileRef>,
    headers: Headers,
    /// Each name's place among the headers and the roots after them, and the files that are open.
    places: HashMap<String, usize>,
    open: Vec<Option<Arc<[u8]>>>,
}

/// The same for a walk, which scans each file once.
pub(super) struct Scanned<'a>(pub EmbeddedFiles<'a>, pub HashMap<String, Arc<File>>);

impl<'a> EmbeddedFiles<'a> {
    pub fn new(records: &'a dyn Records, roots: Vec<FileRef>, headers: Headers) -> Self {
        let mut places = HashMap::new();
        for (place, file) in headers.files.iter().chain(&roots).enumerate() {
            places.insert(file.name.clone(), place);
        }
        Self {
            records,
            open: vec![None; headers.files.len() + roots.len()],
            roots,
            headers,
            places,
        }
    }

    pub fn text(&mut self, name: &str) -> Result<Arc<[u8]>, Damaged> {
        let damaged = |flaw| Damaged { name: name.to_owned(), flaw };
        let &place = self.places.get(name).ok_or_else(|| damaged(Flaw::Missing))?;
        if let Some(file) = &self.open[place] {
            return Ok(file.clone());
        }
        let id = self
            .headers
            .files
            .get(place)
            .unwrap_or_else(|| &self.roots[place - self.headers.files.len()])
            .text;
        let text = self.records.get(id).and_then(|it| Record::of_kind(Kind::Text, it)?.body());
        Ok(self.open[place].insert(Arc::from(&*text.map_err(damaged)?)).clone())
    }
}

impl Files for Scanned<'_> {
    fn find(&mut self, folder: &str, header: &Header) -> Option<String> {
        let links = &self.0.headers.links;
        let at = links
            .binary_search_by(|link| (link.folder.as_str(), &link.header).cmp(&(folder, header)));
        Some(links.get(at.ok()?)?.file.clone())
    }

    fn is_absent(&mut self, folder: &str, header: &Header) -> bool {
        let order = |known: &(String, Header)| (known.0.as_str(), &known.1).cmp(&(folder, header));
        self.0.headers.absent.as_ref().is_none_or(|absent| absent.binary_search_by(order).is_ok())
    }

    fn open(&mut self, name: &str) -> Result<Arc<File>, OpenError> {
        if !self.1.contains_key(name) {
            self.1.insert(name.to_owned(), Arc::new(File::parse(self.0.text(name)?.to_vec())));
        }
        Ok(self.1[name].clone())
    }

    fn identity(&mut self, name: &str) -> String {
        let alias = self.0.headers.aliases.iter().find(|alias| alias.name == name);
        alias.map_or(name, |alias| &alias.same_as).to_owned()
    }

    fn is_text_alone(&self) -> bool {
        self.0.headers.absent.is_none()
    }

    fn search_paths(&self) -> Vec<String> {
        self.0.headers.search_paths.clone()
    }
}
