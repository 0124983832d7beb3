//! What build.rs asks for. Nothing is read or checked until `compile`.

use crate::offline::Target;
use crate::variant::{VariantDefines, VariantSettings};
use clkernel_core::model::{DefineValue, DefinesFor, DeviceInfo, Scope, Setting};
use std::path::{Path, PathBuf};

/// What stops the build. Bad input, such as an unreadable file or a misspelled setting, always does.
///
/// `CLKERNEL_STRICTNESS` (`strict`, `normal` or `lenient`) overrides what build.rs says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strictness {
    /// Any failure: a program that some device rejects, a driver that crashes, a missing tool,
    /// a stale or damaged prebuilt entry.
    Strict,
    /// A program that no device compiles, or a missing tool for a [`Target`].
    #[default]
    Normal,
    /// Nothing that depends on the machine. For libraries, which are built on strangers' machines;
    /// their authors set `CLKERNEL_STRICTNESS=strict` for themselves.
    Lenient,
}

#[derive(Clone, Debug)]
pub(crate) enum Input {
    Dir(PathBuf),
    File(PathBuf),
    Joined(String, Vec<PathBuf>),
    Text(String, String),
}

/// The programs to embed, and how to compile them.
///
/// Calls chain, in one expression or through a variable. Their order does not matter, except
/// among search paths, defines and options. Relative paths start at the crate's root. With no
/// `dir`, `file`, `source` or `joined`, the folder is `kernels/`, or `src/` if that is absent.
#[derive(Clone, Debug, Default)]
pub struct Build {
    pub(crate) inputs: Vec<Input>,
    pub(crate) excludes: Vec<String>,
    pub(crate) includes: Vec<PathBuf>,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) common: ProgramSettings,
    pub(crate) particular: Vec<(String, ProgramSettings)>,
    pub(crate) strictness: Strictness,
    pub(crate) prebuilt: Vec<PathBuf>,
    pub(crate) targets: Vec<Target>,
    pub(crate) share_nvidia: bool,
    /// Each C name, and the path of the Rust type for it.
    pub(crate) extern_types: Vec<(String, String)>,
}

/// Settings for some of the programs, on top of the [`Build`]'s own. See [`Build::program`].
#[derive(Clone, Debug, Default)]
pub struct ProgramSettings {
    pub(crate) settings: Vec<Setting>,
    pub(crate) defines_for: Vec<DefinesFor>,
    pub(crate) variants: Vec<VariantSettings>,
    pub(crate) work_group_sizes: Vec<[usize; 3]>,
    pub(crate) computed_headers: Vec<String>,
    pub(crate) source_only: bool,
    pub(crate) check_only: bool,
    pub(crate) requires_check: bool,
    pub(crate) has_bindings: bool,
    pub(crate) devices: Option<String>,
    /// Each tunable define and its values, behind how many of `settings` it comes.
    pub(crate) tunables: Vec<(usize, String, Vec<Setting>)>,
}

/// The calls that `Build` and `ProgramSettings` both have. `$settings` is where they go.
macro_rules! settings_calls {
    ($this:ident => $settings:expr) => {
        /// Defines a macro; a later define of the same name replaces it. The name may have
        /// parameters, as in `"SQUARE(x)"`. See [`DefineValue`] for how values are spelled.
        pub fn define(&mut $this, name: impl AsRef<str>, value: impl Into<DefineValue>) -> &mut Self {
            $settings.settings.push(Setting::define(name.as_ref(), value.into()));
            $this
        }

        /// Adds a compiler option such as `-cl-fast-relaxed-math`, or several separated by spaces.
        /// `-DNAME=value` is taken as a define. For `-I`, use [`Build::include`].
        pub fn option(&mut $this, flag: impl AsRef<str>) -> &mut Self {
            $settings.settings.push(Setting::Option(flag.as_ref().into(), Scope::All));
            $this
        }

        /// Adds an option for one vendor's driver, at build time and at run time. `vendor` is
        /// part of the platform's name or vendor, in any case: `nvidia`, `amd`, `intel`, `pocl`.
        pub fn vendor_option(&mut $this, vendor: impl AsRef<str>, flag: impl AsRef<str>) -> &mut Self {
            let scope = Scope::Vendor(vendor.as_ref().to_owned());
            $settings.settings.push(Setting::Option(flag.as_ref().into(), scope));
            $this
        }

        /// Adds an option for the devices whose name contains `device`, in any case.
        pub fn device_option(&mut $this, device: impl AsRef<str>, flag: impl AsRef<str>) -> &mut Self {
            let scope = Scope::Device(device.as_ref().to_owned());
            $settings.settings.push(Setting::Option(flag.as_ref().into(), scope));
            $this
        }

        /// Has PoCL's binary also hold code that is specialised for this local size. It may be
        /// repeated. It is only a hint: a launch of any other size works too.
        pub fn work_group_size(&mut $this, size: [usize; 3]) -> &mut Self {
            $settings.work_group_sizes.push(size);
            $this
        }

        /// Adds a set of defines to compile for. At run time, the same defines pick its binary.
        ///
        /// A program with variants is also compiled with none of them if the build's own defines
        /// give every name a value, or if one variant is empty.
        ///
        /// Where the values have different Rust types, give a tuple: `(("T", "float"), ("N", 4))`.
        pub fn variant<N, V>(&mut $this, defines: impl VariantDefines<N, V>) -> &mut Self {
            $this.variant_with(|variant| defines.add_to(variant))
        }

        /// Adds a variant that needs an extension, or takes defines from the device.
        /// See [`VariantSettings`].
        pub fn variant_with(
            &mut $this,
            configure: impl FnOnce(&mut VariantSettings) -> &mut VariantSettings,
        ) -> &mut Self {
            let mut variant = VariantSettings::default();
            configure(&mut variant);
            $settings.variants.push(variant);
            $this
        }

        /// Compiles for each device with the defines that `choose` gives for it. Give the same
        /// function to `Program::defines_for` at the load, and each device gets its binary.
        ///
        /// These defines replace those of `define`, and a variant's replace these.
        ///
        /// ```no_run
        /// use clkernel_build::{Build, DeviceInfo};
        ///
        /// fn tile(device: &DeviceInfo) -> [(&'static str, usize); 1] {
        ///     [("TILE", device.max_work_group_size.min(256))]
        /// }
        /// Build::new().program("sum.cl", |sum| sum.defines_for(tile)).compile();
        /// ```
        pub fn defines_for<I, N, V>(
            &mut $this,
            choose: impl Fn(&DeviceInfo) -> I + Send + Sync + 'static,
        ) -> &mut Self
        where
            I: IntoIterator<Item = (N, V)>,
            N: AsRef<str>,
            V: Into<DefineValue>,
        {
            $settings.defines_for.push(DefinesFor::new(choose));
            $this
        }

        /// A define that `Program::tune` may give any of these values. The first is the default, and
        /// only that is compiled now. A later `define` of the name fixes it again.
        pub fn tunable(
            &mut $this,
            name: impl AsRef<str>,
            values: impl IntoIterator<Item = impl Into<DefineValue>>,
        ) -> &mut Self {
            let name = name.as_ref();
            let values = Vec::from_iter(values.into_iter().map(|it| Setting::define(name, it.into())));
            $settings.settings.extend(values.first().cloned());
            $settings.tunables.push(($settings.settings.len(), name.to_owned(), values));
            $this
        }

        /// Compiles only for devices that have an extension such as `cl_khr_fp16`. The others are
        /// skipped without a word. For one variant, see [`VariantSettings::requires`].
        pub fn requires(&mut $this, extension: impl AsRef<str>) -> &mut Self {
            $settings.settings.push(Setting::Requires(extension.as_ref().to_owned()));
            $this
        }

        /// Compiles only for these of the build machine's devices: `gpu`, `cpu`, `all`, `none`, or part
        /// of a platform's or device's name. `CLKERNEL_DEVICES` overrides it.
        pub fn devices(&mut $this, selection: impl AsRef<str>) -> &mut Self {
            $settings.devices = Some(selection.as_ref().to_owned());
            $this
        }

        /// Embeds a header that a computed `#include` names only under some run-time define.
        /// `name` is spelled as that include would spell it.
        pub fn computed_header(&mut $this, name: impl AsRef<str>) -> &mut Self {
            $settings.computed_headers.push(name.as_ref().to_owned());
            $this
        }

        /// Generates the Rust side of the programs, for `clkernel_runtime::bindings!`: a method for
        /// each kernel, and its structs, enums and constants. It needs no device and no compiler.
        pub fn bindings(&mut $this) -> &mut Self {
            $settings.has_bindings = true;
            $this
        }

        /// Embeds the source and compiles nothing, for programs that need run-time defines.
        pub fn source_only(&mut $this) -> &mut Self {
            $settings.source_only = true;
            $this
        }

        /// Like `source_only`, but checks that the program and its variants compile: with clang
        /// if it is installed, and with a driver if it is not, or if clang finds an error.
        ///
        /// It suits debug builds, and programs whose defines are known only at run time: give
        /// those sample values with `variant`.
        pub fn check_only(&mut $this) -> &mut Self {
            $settings.check_only = true;
            $this
        }

        /// Stops the build unless a driver, clang or a fitting prebuilt entry shows that the
        /// program compiles, whatever the [`Strictness`]. It does not apply on docs.rs.
        pub fn require_check(&mut $this) -> &mut Self {
            $settings.requires_check = true;
            $this
        }
    };
}

impl ProgramSettings {
    settings_calls!(self => self);
}

impl Build {
    /// A build with no settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes every `.cl` below `path` a program, named by its relative path with `/`.
    /// The folder is also searched for headers, after those of [`Build::include`].
    pub fn dir(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.inputs.push(Input::Dir(path.as_ref().to_owned()));
        self
    }

    /// Adds one program, named by its file name.
    pub fn file(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.inputs.push(Input::File(path.as_ref().to_owned()));
        self
    }

    /// Adds a program from a string.
    pub fn source(&mut self, name: impl AsRef<str>, text: impl AsRef<str>) -> &mut Self {
        self.inputs.push(Input::Text(name.as_ref().to_owned(), text.as_ref().to_owned()));
        self
    }

    /// Adds one program made of several files, in this order.
    /// Those files are then no programs of their own.
    pub fn joined(
        &mut self,
        name: impl AsRef<str>,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> &mut Self {
        let paths = paths.into_iter().map(|path| path.as_ref().to_owned());
        self.inputs.push(Input::Joined(name.as_ref().to_owned(), paths.collect()));
        self
    }

    /// Leaves out the programs of a [`Build::dir`] that match a pattern such as `inc_*.cl` or
    /// `old/**`. A pattern with no `/` matches a file or folder at any depth. They can still be included.
    pub fn exclude(&mut self, pattern: impl AsRef<str>) -> &mut Self {
        self.excludes.push(pattern.as_ref().to_owned());
        self
    }

    /// Adds a header search path.
    pub fn include(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.includes.push(path.as_ref().to_owned());
        self
    }

    /// Adds a header from a string. It is found before those on the search paths.
    pub fn header(&mut self, name: impl AsRef<str>, text: impl AsRef<str>) -> &mut Self {
        self.headers.push((name.as_ref().to_owned(), text.as_ref().to_owned()));
        self
    }

    settings_calls!(self => self.common);

    /// Adds settings for the programs whose name is, or matches, `pattern`.
    /// It is an error if there is none.
    ///
    /// ```no_run
    /// clkernel_build::Build::new()
    ///     .program("filters/*.cl", |filter| filter.work_group_size([16, 16, 1]))
    ///     .program("sum.cl", |sum| sum.variant([("T", "float")]).variant([("T", "double")]))
    ///     .compile();
    /// ```
    pub fn program(
        &mut self,
        pattern: impl AsRef<str>,
        configure: impl FnOnce(&mut ProgramSettings) -> &mut ProgramSettings,
    ) -> &mut Self {
        let mut settings = ProgramSettings::default();
        configure(&mut settings);
        self.particular.push((pattern.as_ref().to_owned(), settings));
        self
    }

    /// Has the bindings use a Rust type such as `geo::Point` for the C type of this name, in place
    /// of one of their own. rustc checks its size and alignment, and each field by its name.
    pub fn extern_type(
        &mut self,
        c_name: impl AsRef<str>,
        rust_path: impl AsRef<str>,
    ) -> &mut Self {
        self.extern_types.push((c_name.as_ref().to_owned(), rust_path.as_ref().to_owned()));
        self
    }

    /// Sets what stops the build.
    pub fn strictness(&mut self, strictness: Strictness) -> &mut Self {
        self.strictness = strictness;
        self
    }

    /// Embeds the entries in and below this folder that fit today's sources and settings.
    /// `cargo-clkernel capture` makes them on other machines. The folder need not exist yet.
    pub fn prebuilt(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.prebuilt.push(path.as_ref().to_owned());
        self
    }

    /// Also makes code with no device. It may be repeated.
    pub fn target(&mut self, target: Target) -> &mut Self {
        self.targets.push(target);
        self
    }

    /// Offers code that was compiled on an NVIDIA card to other cards of its compute capability,
    /// and to later drivers, as portable code.
    pub fn share_nvidia(&mut self) -> &mut Self {
        self.share_nvidia = true;
        self
    }
}
