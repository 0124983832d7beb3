//! `cache list` and `cache clear`.

use crate::Failure;
use crate::output::{entries, say, size, table};
use clkernel_core::model::entry::Entry;
use clkernel_core::model::settings::title;
use clkernel_core::storage::cache::Wishes;
use clkernel_core::storage::prebuilt;
use clkernel_core::storage::store::{Item, Store};

fn store() -> Result<Store, String> {
    Ok(Store { dir: Wishes::DEFAULT.folder()? })
}

pub fn list() -> Result<(), Failure> {
    let store = store()?;
    let mut items =
        store.list().map_err(|error| format!("cannot read {}: {error}", store.dir.display()))?;
    items.retain(|item| !item.is_temporary);
    if !items.is_empty() {
        let heading = ["CRATE", "PROGRAM", "FOR", "SIZE", "LAST USED"].map(String::from);
        table(&[heading].into_iter().chain(items.iter().map(row)).collect::<Vec<_>>());
    }
    say(format!(
        "{}, {}, in {}",
        entries(items.len()),
        size(items.iter().map(|item| item.len).sum()),
        store.dir.display()
    ));
    Ok(())
}

fn row(item: &Item) -> [String; 5] {
    let bytes = prebuilt::read(&item.path).map_err(|error| error.to_string());
    let label = bytes.and_then(|bytes| {
        Entry::open(&bytes).map(|entry| entry.label).map_err(|flaw| flaw.to_string())
    });
    let [package, program, target] = match label {
        Ok(label) => {
            [label.package, title(&label.program, &label.variant), label.target.to_string()]
        }
        Err(why) => ["-".into(), "-".into(), format!("damaged: {why}")],
    };
    let used = match item.used.elapsed().map_or(0, |age| age.as_secs() / 60) {
        minutes @ 0..120 => format!("{minutes} min ago"),
        minutes @ 120..2880 => format!("{} h ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    };
    [package, program, target, size(item.len), used]
}

pub fn clear() -> Result<(), Failure> {
    let store = store()?;
    let deleted = store
        .trim(0, None)
        .map_err(|error| format!("cannot clear {}: {error}", store.dir.display()))?;
    say(format!("deleted {} from {}", entries(deleted), store.dir.display()));
    Ok(())
}
