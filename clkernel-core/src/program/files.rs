//! A program's embedded files, for the include walk.

use super::records::Records;
use crate::format::{Flaw, sources::open_text};
use crate::include::{File, Files};
use crate::model::sources::{FileRef, Header, Headers};
use std::collections::HashMap;
use std::sync::Arc;

pub(super) struct EmbeddedFiles<'a> {
    records: &'a dyn Records,
    roots: &'a [FileRef],
    headers: Headers,
    open: HashMap<String, Arc<File>>,
}

impl<'a> EmbeddedFiles<'a> {
    pub fn new(records: &'a dyn Records, roots: &'a [FileRef], headers: Headers) -> Self {
        Self { records, roots, headers, open: HashMap::new() }
    }
}

impl Files for EmbeddedFiles<'_> {
    fn find(&mut self, folder: &str, header: &Header) -> Option<String> {
        let links = &self.headers.links;
        let at = links
            .binary_search_by(|link| (link.folder.as_str(), &link.header).cmp(&(folder, header)));
        Some(links.get(at.ok()?)?.file.clone())
    }

    fn open(&mut self, name: &str) -> Result<Arc<File>, String> {
        if let Some(file) = self.open.get(name) {
            return Ok(file.clone());
        }
        let mut files = self.roots.iter().chain(&self.headers.files);
        let text = files
            .find(|file| file.name == name)
            .ok_or_else(|| format!("{name} was not embedded"))?
            .text;
        let record = self.records.get(text).ok_or(Flaw::Missing);
        let text = record.and_then(open_text);
        let text =
            text.map_err(|flaw| format!("the embedded copy of {name} is damaged: {flaw}"))?;
        let file = Arc::new(File::parse(text.into_owned()));
        self.open.insert(name.to_owned(), file.clone());
        Ok(file)
    }

    fn identity(&mut self, name: &str) -> String {
        let alias = self.headers.aliases.iter().find(|alias| alias.name == name);
        alias.map_or(name, |alias| &alias.same_as).to_owned()
    }

    fn search_paths(&self) -> Vec<String> {
        self.headers.search_paths.clone()
    }
}
