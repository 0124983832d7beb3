//! An embedded program, before it is loaded.

use crate::embedded::{Groups, Table, is_manifest};
use crate::error::ErrorKind;
use crate::handles::Handles;
use crate::{Cache, DefineValue, Error, Loaded};
use clkernel_core::format::envelope::{Kind, Record};
use clkernel_core::model::settings::{Scope, Setting};
use clkernel_core::wire::Reader;
use opencl3::context::Context;
use std::fmt;

/// An embedded program, with any run-time settings. [`program!`](crate::program!) makes one.
///
/// ```no_run
/// # fn run(sum: clkernel_runtime::Program, context: &clkernel_runtime::opencl3::context::Context)
/// # -> Result<(), clkernel_runtime::Error> {
/// // sum = program!("sum.cl")
/// let doubles = sum.define("T", "double").define("TILE", 16).load(context)?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use = "a program does nothing until it is loaded"]
pub struct Program {
    name: &'static str,
    fetch: fn() -> Groups,
    /// Where its manifest is in the table.
    pub(crate) at: usize,
    pub(crate) settings: Vec<Setting>,
    pub(crate) cache: Cache,
}

/// What `program!` expands to.
pub const fn named(name: &'static str, fetch: fn() -> Groups) -> Program {
    Program { name, fetch, at: 0, settings: Vec::new(), cache: Cache::new() }
}

impl Program {
    /// The name that `program!` takes for it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Defines a macro, in place of any define of that name from build.rs.
    ///
    /// If the defines together are those of an embedded variant, in any order, its binary is
    /// used; otherwise the source is built. A bad name or value is reported by the load.
    pub fn define(mut self, name: impl AsRef<str>, value: impl Into<DefineValue>) -> Self {
        self.settings.push(Setting::define(name.as_ref(), value.into()));
        self
    }

    /// Adds a compiler option after those from build.rs.
    pub fn option(mut self, flag: impl AsRef<str>) -> Self {
        self.settings.push(Setting::option(flag.as_ref(), Scope::All));
        self
    }

    /// Moves, limits or turns off the run-time cache for this program.
    pub fn cache(mut self, cache: Cache) -> Self {
        self.cache = cache;
        self
    }

    /// Makes the program ready on every device of the context.
    ///
    /// No trouble with a binary or the cache makes it fail: that ends in a source build, and
    /// [`Loaded::origin`] has the reason. It may be called from many threads at once.
    pub fn load(&self, context: &Context) -> Result<Loaded, Error> {
        crate::load::load(self, Handles::of(context))
    }

    pub(crate) fn table(&self) -> Table {
        Table((self.fetch)())
    }

    /// Checks and reads its manifest and settings.
    pub(crate) fn open<'a>(
        &self,
        table: &'a Table,
    ) -> Result<clkernel_core::program::Program<'a>, Error> {
        let manifest = table.front().get(self.at).copied().unwrap_or_default();
        clkernel_core::program::Program::open(manifest, table).map_err(|flaw| {
            Error::new(
                ErrorKind::Damaged,
                self.name,
                format!("the embedded program is damaged: {flaw}"),
            )
        })
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let settings = clkernel_core::model::settings::describe(&self.settings);
        f.debug_struct("Program")
            .field("name", &self.name)
            .field("settings", &settings)
            .finish_non_exhaustive()
    }
}

/// All of a crate's programs. [`programs!`](crate::programs!) makes it.
#[derive(Clone, Copy)]
pub struct Programs {
    fetch: fn() -> Groups,
}

/// What `programs!` expands to.
pub const fn catalog(fetch: fn() -> Groups) -> Programs {
    Programs { fetch }
}

impl Programs {
    /// The programs, sorted by name.
    pub fn iter(&self) -> impl Iterator<Item = Program> + use<> {
        let fetch = self.fetch;
        let manifests =
            Table(fetch()).front().iter().enumerate().filter(|(_, bytes)| is_manifest(bytes));
        manifests.filter_map(move |(at, bytes)| {
            // The name is a manifest's first field. The load checks the checksum.
            let body = Record::of_kind(Kind::Manifest, bytes).ok()?.unchecked_body().ok()?;
            let name = std::str::from_utf8(Reader::new(body).blob().ok()?).ok()?;
            Some(Program { at, ..named(name, fetch) })
        })
    }

    /// The program of this name. The error lists the real ones.
    pub fn get(&self, name: &str) -> Result<Program, Error> {
        self.iter().find(|program| program.name == name).ok_or_else(|| {
            let names: Vec<&str> = self.iter().map(|program| program.name).collect();
            Error::new(
                ErrorKind::UnknownProgram,
                name,
                format!("no such program; {}", crate::error::there_are(&names)),
            )
        })
    }
}

impl fmt::Debug for Programs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter().map(|program| program.name)).finish()
    }
}
