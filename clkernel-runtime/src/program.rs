//! A program, before it is loaded.

use crate::cache::Cache;
use crate::embedded::Table;
use crate::error::{Cause, Error};
use crate::hosts::{AsContext, Handles};
use crate::loaded::Loaded;
use crate::request::LoadRequest;
use crate::tune::{Report, Trial, Tuner};
use crate::whereabouts::Whereabouts;
use clkernel_core::digest::Id;
use clkernel_core::format::peek_name;
use clkernel_core::model::{DefineValue, DefinesFor, DeviceInfo, Scope, Setting, describe};
use opencl3::types::{cl_context, cl_device_id};
use std::fmt;
use std::sync::Arc;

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
pub struct Program(pub(crate) LoadRequest);

/// What `program!` expands to.
pub const fn named(name: &'static str, fetch: fn() -> Table) -> Program {
    Program(LoadRequest::new(name, Whereabouts::Embedded { fetch, at: 0 }))
}

impl Program {
    /// A program from source that is made at run time. It loads like any other, through the
    /// cache, and its errors name `name` and the line. It can include no header.
    ///
    /// ```no_run
    /// # fn run(context: &clkernel_runtime::opencl3::context::Context) -> Result<(), clkernel_runtime::Error> {
    /// let text = format!("kernel void map(global float *x) {{ *x = {}; }}", "2 * *x + 1");
    /// let program = clkernel_runtime::Program::from_source("map", text).load(context)?;
    /// # Ok(()) }
    /// ```
    ///
    /// To use recorded entries of it too, see [`Programs::with_source`].
    pub fn from_source(name: &'static str, text: impl AsRef<str>) -> Self {
        Self(LoadRequest::new(name, Whereabouts::text(name, text.as_ref(), None))).pasted()
    }

    /// The name that `program!` takes for it.
    pub fn name(&self) -> &'static str {
        self.0.name
    }

    /// Defines a macro, in place of any define of that name from build.rs.
    ///
    /// If the defines together are those of an embedded variant, in any order, its binary is
    /// used; otherwise the source is built. A bad name or value is reported by the load.
    pub fn define(mut self, name: impl AsRef<str>, value: impl Into<DefineValue>) -> Self {
        self.0.settings.push(Setting::define(name.as_ref(), value.into()));
        self.pasted()
    }

    /// Defines the macros that `choose` gives for each device, at the load. With the function that
    /// build.rs has for its variants, each device gets its embedded binary.
    /// [`Program::define`] wins over these.
    ///
    /// ```no_run
    /// # use clkernel_runtime::{DeviceInfo, Program};
    /// # fn run(sum: Program, context: &clkernel_runtime::opencl3::context::Context) -> Result<(), clkernel_runtime::Error> {
    /// fn tile(device: &DeviceInfo) -> [(&'static str, usize); 1] {
    ///     [("TILE", device.max_work_group_size.min(256))]
    /// }
    /// let program = sum.defines_for(tile).load(context)?;
    /// # Ok(()) }
    /// ```
    pub fn defines_for<I, N, V>(
        mut self,
        choose: impl Fn(&DeviceInfo) -> I + Send + Sync + 'static,
    ) -> Self
    where
        I: IntoIterator<Item = (N, V)>,
        N: AsRef<str>,
        V: Into<DefineValue>,
    {
        self.0.defines_for.push(DefinesFor::new(choose));
        self.pasted()
    }

    /// Adds a compiler option after those from build.rs.
    pub fn option(mut self, flag: impl AsRef<str>) -> Self {
        self.0.settings.push(Setting::Option(flag.as_ref().into(), Scope::All));
        self.pasted()
    }

    /// Has a load put the text together, since no stored layout may fit.
    #[inline]
    fn pasted(mut self) -> Self {
        self.0.adapter = crate::embedded::ADAPTER;
        self
    }

    /// Adds source after the program's own, so that a test can call one of its functions from a
    /// kernel of the test's. The text sees every macro and function, and includes no header.
    ///
    /// ```no_run
    /// # fn run(noise: clkernel_runtime::Program, context: &clkernel_runtime::opencl3::context::Context)
    /// # -> Result<(), clkernel_runtime::Error> {
    /// // noise = program!("noise.cl")
    /// let test = noise.append("kernel void test(global uint *out) { *out = hash(7); }");
    /// let kernel = test.load(context)?.kernel("test")?;
    /// # Ok(()) }
    /// ```
    pub fn append(mut self, text: impl AsRef<str>) -> Self {
        let (inner, text) = (self.0.source.clone(), text.as_ref().to_owned());
        self.0.source = Whereabouts::Made(Arc::new(move || inner.fetch()?.followed_by(&text)));
        self.pasted()
    }

    /// Moves, limits or turns off the run-time cache for this program.
    pub fn cache(mut self, cache: Cache) -> Self {
        self.0.cache = cache.0;
        self
    }

    /// Lets PoCL compile every kernel for each launch shape at its first launch, as in a source
    /// build. That costs the fast start. `CLKERNEL_SPECIALIZE=1` does the same, and with `0` PoCL
    /// never compiles at a launch. Other drivers are not affected.
    pub fn specialize_at_launch(mut self) -> Self {
        self.0.specializes = true;
        self
    }

    /// Takes only code that was compiled with the layout assertions of this record.
    pub(crate) fn with_assertions(mut self, text: Id) -> Self {
        self.0.settings.push(Setting::Assertions(text));
        self
    }

    /// Makes the program ready on every device of the context.
    ///
    /// No trouble with a binary or the cache makes it fail: that ends in a source build, and
    /// [`Loaded::origin`] has the reason. It may be called from many threads at once.
    pub fn load<Via>(&self, context: &(impl AsContext<Via> + ?Sized)) -> Result<Loaded, Error> {
        Loaded::new(&self.0, &Handles::of(context))
    }

    /// Finds the fastest values of build.rs's `.tunable` defines for the context's device. Later
    /// loads take them, in this process and in others.
    ///
    /// `trial` runs the kernels once and says how long that took. It is called many times, on the
    /// calling thread. A setting for which it fails, or gives another [result](Trial::result) than
    /// for the defaults, is passed over.
    ///
    /// ```no_run
    /// # use clkernel_runtime::{Error, Loaded, Program, Trial};
    /// # fn run(_: &Loaded) -> Result<(std::time::Duration, Vec<u32>), Error> { unimplemented!() }
    /// # fn tune(multiply: Program, context: &clkernel_runtime::opencl3::context::Context) -> Result<(), Error> {
    /// // multiply = program!("multiply.cl")
    /// let report = multiply.tune(context, |loaded: &Loaded| {
    ///     let (time, output) = run(loaded)?; // `loaded.defines(device)` has this trial's values
    ///     Ok::<_, Error>(Trial::new(time).result(output))
    /// })?;
    /// println!("{report}");
    /// # Ok(()) }
    /// ```
    pub fn tune<Via, E: fmt::Display>(
        &self,
        context: &(impl AsContext<Via> + ?Sized),
        trial: impl FnMut(&Loaded) -> Result<Trial, E>,
    ) -> Result<Report, Error> {
        self.tuner().tune(context, trial)
    }

    /// [`Program::tune`] with a time budget, or through every setting.
    #[inline]
    pub fn tuner(&self) -> Tuner {
        Tuner::new(self.clone().pasted())
    }

    /// [`Program::load`] for other binding crates, or for some of a context's devices.
    /// An empty list means all of them.
    ///
    /// # Safety
    /// `context` and `devices` must be valid handles of the system's OpenCL library
    /// for the length of the call.
    #[allow(unsafe_code)]
    pub unsafe fn load_raw(
        &self,
        context: cl_context,
        devices: &[cl_device_id],
    ) -> Result<Loaded, Error> {
        // SAFETY: the caller's promise.
        Loaded::new(&self.0, &unsafe { Handles::from_raw(context, devices) })
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program")
            .field("name", &self.0.name)
            .field("settings", &describe(&self.0.settings))
            .finish_non_exhaustive()
    }
}

// Nothing changes it through a shared reference.
impl std::panic::UnwindSafe for Program {}
impl std::panic::RefUnwindSafe for Program {}

/// All of a crate's programs. [`programs!`](crate::programs!) makes it.
#[derive(Clone, Copy)]
pub struct Programs {
    fetch: fn() -> Table,
}

/// What `programs!` expands to.
pub const fn catalog(fetch: fn() -> Table) -> Programs {
    Programs { fetch }
}

impl Programs {
    /// The programs, sorted by name.
    pub fn iter(&self) -> impl Iterator<Item = Program> + use<> {
        let fetch = self.fetch;
        let records = fetch().manifests_and_entries().iter().enumerate();
        // The load checks the checksum.
        records.filter_map(move |(at, bytes)| {
            Some(Program(LoadRequest::new(peek_name(bytes)?, Whereabouts::Embedded { fetch, at })))
        })
    }

    /// The program of this name. The error lists the real ones.
    pub fn get(&self, name: &str) -> Result<Program, Error> {
        self.iter().find(|program| program.name() == name).ok_or_else(|| {
            let known = self.iter().map(|program| program.name().to_owned()).collect();
            Error::new(name, Cause::UnknownProgram { known })
        })
    }

    /// [`Program::from_source`], which also takes the entries that a recorded run made of this
    /// very name and text, if they were in this crate's prebuilt folder.
    pub fn with_source(&self, name: &'static str, text: impl AsRef<str>) -> Program {
        Program(LoadRequest::new(name, Whereabouts::text(name, text.as_ref(), Some(self.fetch))))
            .pasted()
    }
}

impl fmt::Debug for Programs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter().map(|program| program.name())).finish()
    }
}
