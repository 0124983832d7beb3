//! A program to read, and what its settings mean to the preprocessor.

use clkernel_core::device_macros::{Decider, decider, may_be_replaced};
use clkernel_core::lex::{Dialect, Macro};
use clkernel_core::model::{BadSetting, Flags, Scope, Setting};
use std::sync::Arc;

pub struct Input<'a> {
    /// Its files, in order.
    pub roots: &'a [String],
    /// The settings that devices may get. There are several if an option for some devices defines
    /// a macro.
    pub setups: Vec<Setup>,
}

#[derive(Default, PartialEq)]
pub struct Setup {
    pub defines: Vec<Arc<Macro>>,
    pub dialect: Dialect,
    /// Whether the text is wanted whole: with its functions' bodies, and only its own macros replaced.
    pub is_whole: bool,
    /// Whether a constant such as `0.1` is a `float`.
    pub has_single_constants: bool,
    pub has_fast_math: bool,
}

impl<'a> Input<'a> {
    pub fn new<'s>(
        roots: &'a [String],
        settings: impl Iterator<Item = &'s Setting> + Clone,
    ) -> Result<Self, BadSetting> {
        let scopes = settings.clone().filter_map(|setting| match setting {
            Setting::Option(_, scope) => Some(Some(scope)),
            _ => None,
        });
        let mut setups = Vec::new();
        // No scope, each one alone, and all together.
        for only in [Some(&Scope::All)].into_iter().chain(scopes).chain([None]) {
            let applies =
                |scope: &Scope| *scope == Scope::All || only.is_none_or(|only| only == scope);
            let setup = Setup::new(&Flags::resolve(settings.clone(), applies)?);
            if !setups.contains(&setup) {
                setups.push(setup);
            }
        }
        Ok(Self { roots, setups })
    }
}

impl Setup {
    fn new(flags: &Flags) -> Self {
        let standard =
            flags.options.iter().rev().find_map(|option| option.strip_prefix("-cl-std=CL"));
        let version = standard.and_then(|number| number.replace('.', "").parse::<u8>().ok());
        let version =
            version.map(|version| Macro::object("__OPENCL_C_VERSION__", &format!("{version}0")));
        let is_the_drivers = |name: &str, value: &str| match decider(name) {
            Some(Decider::Standard(_)) => true,
            Some(Decider::Version) => may_be_replaced(name, value),
            _ => false,
        };
        let defines = flags
            .defines
            .iter()
            .filter(|(name, value)| !is_the_drivers(name, value))
            .filter_map(|(name, value)| Macro::parse(&format!("{name} {value}")));
        let language =
            (flags.dialect() == Dialect::Cpp).then(|| Macro::object("__cplusplus", "201703L"));
        let has = |option: &str| flags.options.iter().any(|it| it == option);
        Self {
            defines: version.into_iter().chain(language).chain(defines.map(Arc::new)).collect(),
            dialect: flags.dialect(),
            is_whole: false,
            has_single_constants: has("-cl-single-precision-constant"),
            has_fast_math: has("-cl-fast-relaxed-math"),
        }
    }
}
