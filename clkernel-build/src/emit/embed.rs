//! Writing the records, and the lists of them that `program!` and `programs!` include.

use super::folder::{self, Folder};
use super::index::{self, Index};
use crate::cargo::{Cargo, Package};
use crate::error::{Error, ErrorKind};
use clkernel_core::digest::Id;
use clkernel_core::lists::by_key;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

/// What to embed for one program.
pub struct ProgramRecords<'a> {
    pub name: &'a str,
    pub manifest_and_entries: Vec<&'a [u8]>,
    pub own: &'a [Id],
    pub shared: &'a [Id],
    /// Whether its plain loads need no `Adapter` of the runtime's.
    pub is_laid_out: bool,
    /// Whether its code may serve other devices than those that made it.
    pub is_portable: bool,
}

/// What one call of `compile` embeds.
#[derive(Default)]
pub struct Embedded<'a> {
    pub programs: &'a [ProgramRecords<'a>],
    /// Those that the programs refer to.
    pub records: HashMap<Id, &'a [u8]>,
    /// The entries of source that is made at run time.
    pub of_run_time_source: Vec<&'a [u8]>,
    /// Why each of these names is no program.
    pub refused: BTreeMap<String, String>,
}

#[derive(Debug, thiserror::Error)]
pub enum NotEmbedded {
    #[error("two calls of `compile` both have a program named {0:?}")]
    NamedTwice(String),
    #[error("cannot write to {}: {}", .0.display(), .1)]
    Write(PathBuf, io::Error),
}

impl From<NotEmbedded> for Error {
    fn from(cause: NotEmbedded) -> Self {
        match cause {
            NotEmbedded::NamedTwice(_) => Self::new(cause),
            NotEmbedded::Write(..) => Self::of_kind(ErrorKind::Output, cause),
        }
    }
}

/// All that this process has generated, since a build.rs may call `compile` more than once.
static GENERATED: Mutex<Option<Generated>> = Mutex::new(None);

struct Generated {
    folder: Folder,
    index: Index,
    /// The list items of each program's manifest and entries.
    programs: BTreeMap<String, String>,
    of_run_time_source: BTreeSet<String>,
    /// The list items of all other records.
    records: HashMap<Id, String>,
    needs_adapter: bool,
    is_portable: bool,
}

pub fn generate(
    embedded: Embedded<'_>,
    package: &Package,
    cargo: &mut Cargo,
) -> Result<(), NotEmbedded> {
    update(embedded, false, package, cargo)
}

/// Lets `program!` take any name, so that rustc can check a crate whose script has met an error.
pub fn accept_any_name(package: &Package, cargo: &mut Cargo) -> Result<(), NotEmbedded> {
    update(Embedded::default(), true, package, cargo)
}

fn update(
    embedded: Embedded<'_>,
    accepts_any_name: bool,
    package: &Package,
    cargo: &mut Cargo,
) -> Result<(), NotEmbedded> {
    let mut generated = GENERATED.lock().unwrap_or_else(PoisonError::into_inner);
    let generated = generated.get_or_insert_with(|| Generated {
        folder: Folder::new(&package.out_dir),
        index: Index::default(),
        programs: BTreeMap::new(),
        of_run_time_source: BTreeSet::new(),
        records: HashMap::new(),
        needs_adapter: false,
        is_portable: false,
    });
    if let Some(twice) =
        embedded.programs.iter().find(|it| generated.programs.contains_key(it.name))
    {
        return Err(NotEmbedded::NamedTwice(twice.name.to_owned()));
    }
    generated.index.accepts_any_name |= accepts_any_name;
    generated
        .add(embedded)
        .map_err(|error| NotEmbedded::Write(generated.folder.path.clone(), error))?;
    cargo.set_rustc_env("CLKERNEL_GENERATED", &format!("/{}/{}", folder::NAME, index::FILE));
    Ok(())
}

impl Generated {
    fn add(&mut self, embedded: Embedded<'_>) -> io::Result<()> {
        for program in embedded.programs {
            let first =
                program.manifest_and_entries.iter().map(|record| self.folder.record(record));
            let first: String = first.collect::<io::Result<_>>()?;
            let own = self.items(program.own, &embedded.records)?;
            let shared = self.items(program.shared, &embedded.records)?;
            self.needs_adapter |= !program.is_laid_out;
            self.is_portable |= program.is_portable;
            let file = self.folder.rust(&table(
                &[&first, &own, &shared],
                !program.is_laid_out,
                program.is_portable,
            ))?;
            self.index.programs.insert(program.name.to_owned(), file);
            self.programs.insert(program.name.to_owned(), first);
        }
        for entry in embedded.of_run_time_source {
            self.of_run_time_source.insert(self.folder.record(entry)?);
        }
        self.index.refused.extend(embedded.refused);

        let first = self.of_run_time_source.iter().chain(self.programs.values());
        let first: String = first.map(String::as_str).collect();
        let others: String = by_key(&self.records).into_iter().map(|(_, item)| &**item).collect();
        let catalog =
            self.folder.rust(&table(&[&first, &others], self.needs_adapter, self.is_portable))?;
        self.index.write(&catalog, &mut self.folder)?;
        self.folder.clean()
    }

    /// The list items of these records, each of which is written once.
    fn items(&mut self, ids: &[Id], records: &HashMap<Id, &[u8]>) -> io::Result<String> {
        let mut items = String::new();
        for id in ids {
            if !self.records.contains_key(id) {
                self.records.insert(*id, self.folder.record(records[id])?);
            }
            items += &self.records[id];
        }
        Ok(items)
    }
}

/// The runtime's `Table`.
fn table(lists: &[&str], needs_adapter: bool, is_portable: bool) -> String {
    let lists: String = lists.iter().map(|items| format!("&[\n{items}],\n")).collect();
    let adapter = if needs_adapter { "ADAPTER" } else { "NO_ADAPTER" };
    let plan = if is_portable { "plan" } else { "plan_exact" };
    format!(
        "private::Table {{ adapter: private::{adapter}, plan: private::{plan}, groups: &[\n{lists}] }}\n"
    )
}
