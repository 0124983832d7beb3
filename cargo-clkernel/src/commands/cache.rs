//! `cache list` and `cache clear`.

use crate::failure::Failure;
use crate::output::{entries, say, size, table};
use clkernel_core::format;
use clkernel_core::format::{Flaw, Kind, Record};
use clkernel_core::model::{Label, Tuned, title};
use clkernel_core::storage::{CacheConfig, Item, ItemKind, Store, files};

fn store() -> Result<Store, Failure> {
    Ok(Store { dir: CacheConfig::DEFAULT.folder()? })
}

pub fn list() -> Result<(), Failure> {
    let store = store()?;
    let mut items = store.list().map_err(Failure::cannot("read", &store.dir))?;
    items.retain(|item| item.kind == ItemKind::Record);
    if !items.is_empty() {
        let heading = ["CRATE", "PROGRAM", "FOR", "SIZE", "LAST USED"].map(String::from);
        table(&[heading].into_iter().chain(items.iter().map(row)).collect::<Vec<_>>())?;
    }
    say(format!(
        "{}, {}, in {}",
        entries(items.len()),
        size(items.iter().map(|item| item.len).sum()),
        store.dir.display()
    ))
}

fn row(item: &Item) -> [String; 5] {
    let bytes = files::read(&item.path).map_err(|error| error.to_string());
    let describe = |bytes: Vec<u8>| -> Result<[String; 3], Flaw> {
        let record = Record::at_start_of(&bytes)?;
        if record.is(Kind::Journal) {
            return Ok(["-", "-", "the progress of a search"].map(String::from));
        } else if record.is(Kind::Tuned) {
            let values = format::open_value::<Tuned>(Kind::Tuned, &bytes)?.values;
            let values =
                Vec::from_iter(values.iter().map(|(name, value)| format!("{name}={value}")));
            return Ok(["-".into(), "-".into(), format!("tuned values: {}", values.join(" "))]);
        }
        let Label { package, program, variant, target, .. } = format::open_entry(&bytes)?.label;
        Ok([
            package.map_or("-".into(), |it| it.name),
            title(&program, &variant),
            target.to_string(),
        ])
    };
    let [package, program, target] = bytes
        .and_then(|bytes| describe(bytes).map_err(|flaw| flaw.to_string()))
        .unwrap_or_else(|why| ["-".into(), "-".into(), format!("damaged: {why}")]);
    let used = match item.used.elapsed().map_or(0, |age| age.as_secs() / 60) {
        minutes @ 0..120 => format!("{minutes} min ago"),
        minutes @ 120..2880 => format!("{} h ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    };
    [package, program, target, size(item.len), used]
}

pub fn clear() -> Result<(), Failure> {
    let store = store()?;
    let deleted = store.trim(0, None).map_err(Failure::cannot("clear", &store.dir))?;
    say(format!("deleted {} from {}", entries(deleted), store.dir.display()))
}
