//! A program's embedded files, for the include walk.

use super::records::Records;
use crate::digest::Id;
use crate::format::{Flaw, sources::open_text};
use crate::include::{File, Files, OpenError};
use crate::model::sources::{FileRef, Header, Headers};
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Debug, thiserror::Error)]
#[error("the embedded copy of {name} is damaged: {flaw}")]
struct Damaged {
    name: String,
    flaw: Flaw,
}

pub(super) struct EmbeddedFiles<'a> {
    records: &'a dyn Records,
    headers: Headers,
    texts: HashMap<String, Id>,
    first_names: HashMap<String, String>,
    open: HashMap<String, Arc<File>>,
}

impl<'a> EmbeddedFiles<'a> {
    pub fn new(records: &'a dyn Records, roots: &[FileRef], headers: Headers) -> Self {
        let files = headers.files.iter().chain(roots);
        let texts = files.map(|file| (file.name.clone(), file.text)).collect();
        let aliases = headers.aliases.iter().cloned();
        let first_names = aliases.map(|alias| (alias.name, alias.same_as)).collect();
        Self { records, headers, texts, first_names, open: HashMap::new() }
    }
}

impl Files for EmbeddedFiles<'_> {
    fn find(&mut self, folder: &str, header: &Header) -> Option<String> {
        let links = &self.headers.links;
        let at = links
            .binary_search_by(|link| (link.folder.as_str(), &link.header).cmp(&(folder, header)));
        Some(links.get(at.ok()?)?.file.clone())
    }

    fn is_absent(&mut self, folder: &str, header: &Header) -> bool {
        let order = |known: &(String, Header)| (known.0.as_str(), &known.1).cmp(&(folder, header));
        self.headers.absent.as_ref().is_none_or(|absent| absent.binary_search_by(order).is_ok())
    }

    fn open(&mut self, name: &str) -> Result<Arc<File>, OpenError> {
        if let Some(file) = self.open.get(name) {
            return Ok(file.clone());
        }
        let record = self.texts.get(name).and_then(|id| self.records.get(*id));
        let text = record.ok_or(Flaw::Missing).and_then(open_text);
        let text = text.map_err(|flaw| Damaged { name: name.to_owned(), flaw })?;
        let file = Arc::new(File::parse(text.into_owned()));
        self.open.insert(name.to_owned(), file.clone());
        Ok(file)
    }

    fn identity(&mut self, name: &str) -> String {
        self.first_names.get(name).map_or(name, String::as_str).to_owned()
    }

    fn is_text_alone(&self) -> bool {
        self.headers.absent.is_none()
    }

    fn search_paths(&self) -> Vec<String> {
        self.headers.search_paths.clone()
    }
}
