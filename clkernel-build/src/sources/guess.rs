//! The headers that a run-time define could make of a computed include.

use super::disk::Disk;
use clkernel_core::model::Header;
use clkernel_core::paste::{self, ANY};
use std::collections::BTreeSet;

/// A guess at a computed include takes only files with these extensions.
const HEADER_EXTENSIONS: [&str; 8] = ["h", "cl", "clh", "hcl", "hpp", "inc", "inl", "def"];

/// The headers that fit a name such as `impl/ANY.h`. The source itself must spell a header's
/// extension, so that no key or data file is ever swept in.
pub fn matching(disk: &mut Disk, folder: &str, pattern: &Header) -> Vec<Header> {
    let is_header = pattern
        .name
        .rsplit_once('.')
        .is_some_and(|(_, extension)| HEADER_EXTENSIONS.contains(&extension));
    let Some((fixed, _)) = pattern.name.split_once(ANY).filter(|_| is_header) else {
        return Vec::new();
    };
    let mut names = BTreeSet::new();
    for place in disk.places(folder, pattern) {
        let Some(base) = disk.path(&place).map(ToOwned::to_owned) else { continue };
        disk.watch.add(base.join(paste::folder_of(fixed)));
        let mut found = vec![String::new()];
        for part in pattern.name.split('/') {
            let glob = glob::Pattern::new(&glob::Pattern::escape(part).replace(ANY, "*"))
                .unwrap_or_default();
            let children = |so_far: &String| -> Vec<String> {
                let listing = std::fs::read_dir(base.join(so_far)).into_iter().flatten().flatten();
                let children = listing.filter_map(|child| child.file_name().into_string().ok());
                children.filter(|child| !child.starts_with('.') && glob.matches(child)).collect()
            };
            let step = |so_far: String| {
                let parts =
                    if part.contains(ANY) { children(&so_far) } else { vec![part.to_owned()] };
                parts.into_iter().map(move |part| {
                    if so_far.is_empty() { part } else { format!("{so_far}/{part}") }
                })
            };
            found = found.into_iter().flat_map(step).collect();
        }
        names.extend(found.into_iter().filter(|name| base.join(name).is_file()));
    }
    names.into_iter().map(|name| Header::new(&name, pattern.angled)).collect()
}
