//! Defines and options, as users give them.

use super::{DeviceInfo, Identity};
use crate::digest::Id;
use std::fmt;
use std::sync::Arc;

/// The value of a define.
///
/// Strings reach the kernel as written. Integers and `bool` become numbers.
/// `f32` and `f64` become exact literals of that type, whatever the locale.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DefineValue(String);

macro_rules! define_values {
    ($($kind:ty),* => |$value:ident| $text:expr) => {$(
        impl From<$kind> for DefineValue {
            fn from($value: $kind) -> Self {
                Self($text)
            }
        }
    )*};
}
define_values!(&str, &String, String, std::borrow::Cow<'_, str> => |text| text.to_string());
define_values!(bool => |flag| u8::from(flag).to_string());
define_values!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize => |n| integer(n as i128));
define_values!(f32 => |x| not_finite(f64::from(x), "float").unwrap_or_else(|| format!("{x:?}f")));
define_values!(f64 => |x| not_finite(x, "double").unwrap_or_else(|| format!("{x:?}")));

fn integer(n: i128) -> String {
    if n == i128::from(i64::MIN) {
        // Its digits alone do not fit a `long`.
        format!("({}L - 1)", n + 1)
    } else if n > i128::from(i64::MAX) {
        format!("{n}UL")
    } else {
        n.to_string()
    }
}

fn not_finite(x: f64, kind: &str) -> Option<String> {
    let sign = if x < 0.0 { "-" } else { "" };
    let name = if x.is_nan() { "NAN" } else { "INFINITY" };
    (!x.is_finite()).then(|| format!("(({kind}){sign}{name})"))
}

/// One thing said of a program or a variant, not yet checked.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Setting {
    /// A macro. Its name has its parameter list, if it has one.
    Define(String, String),
    /// One or more compiler options, separated by white space, for the devices in a scope.
    Option(String, Scope),
    /// A device without this extension is not compiled for.
    Requires(String),
    /// The record of source that follows the program's own, and proves the layouts that typed
    /// launches rely on.
    Assertions(Id),
}

impl Setting {
    /// A define.
    pub fn define(name: &str, value: DefineValue) -> Self {
        Self::Define(name.to_owned(), value.0)
    }
}

/// The devices that an option applies to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// All of them.
    All,
    /// Those with this in their platform's name or vendor, in any case.
    Vendor(String),
    /// Those with this in their name, in any case.
    Device(String),
}

impl Scope {
    /// Whether `device` is in this scope.
    pub fn holds(&self, device: &Identity) -> bool {
        match self {
            Self::All => true,
            Self::Vendor(part) => device.platform_matches(part),
            Self::Device(part) => device.name_matches(part),
        }
    }
}

/// What build.rs said about a program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Config {
    /// Defines and options, in the order given.
    pub settings: Vec<Setting>,
    /// The sets of further defines to compile for. Never empty; a set may be.
    pub variants: Vec<Vec<Setting>>,
    /// The local sizes that launches will use.
    pub work_group_sizes: Vec<[u32; 3]>,
    /// Whether no binary is wanted.
    pub source_only: bool,
    /// Whether code may serve other devices and later releases, on a driver that allows that.
    pub shares_code: bool,
    /// Whether a function in build.rs gives further variants for each device.
    pub has_device_variants: bool,
    /// The devices to compile for, unless `CLKERNEL_DEVICES` says.
    pub devices: Option<String>,
    /// Their defaults are among `settings`.
    pub tunables: super::Tunables,
}

impl Config {
    /// The first extension that this variant requires and the device lacks.
    pub fn missing_extension<'a>(
        &'a self,
        variant: &'a [Setting],
        device: &DeviceInfo,
    ) -> Option<&'a str> {
        self.settings.iter().chain(variant).find_map(|setting| match setting {
            Setting::Requires(extension) if !device.has_extension(extension) => Some(&**extension),
            _ => None,
        })
    }
}

/// The layout assertions among these settings.
pub fn assertions(settings: &[Setting]) -> Option<Id> {
    settings.iter().rev().find_map(|setting| match setting {
        Setting::Assertions(text) => Some(*text),
        _ => None,
    })
}

/// The name and value of each define.
pub type Defines = Vec<(String, String)>;

/// The defines among these settings.
pub fn defines(settings: &[Setting]) -> Defines {
    let define = |setting: &Setting| match setting {
        Setting::Define(name, value) => Some((name.clone(), value.clone())),
        _ => None,
    };
    settings.iter().filter_map(define).collect()
}

/// Settings as a short phrase for messages: `T=float TILE=8`.
pub fn describe(settings: &[Setting]) -> String {
    let words = settings.iter().filter_map(|setting| match setting {
        Setting::Define(name, value) => Some(format!("{name}={value}")),
        Setting::Option(flags, _) => Some(flags.clone()),
        Setting::Requires(..) | Setting::Assertions(..) => None,
    });
    crate::lists::joined(words, " ")
}

/// A program's name, followed by its variant if it has one: `sum.cl [T=float]`.
pub fn title(program: &str, variant: &[Setting]) -> String {
    match describe(variant) {
        words if words.is_empty() => program.to_owned(),
        words => format!("{program} [{words}]"),
    }
}

/// A function of the user's that gives defines for a device.
#[derive(Clone)]
pub struct DefinesFor(pub Arc<Choose>);
type Choose = dyn Fn(&DeviceInfo) -> Vec<Setting> + Send + Sync;

impl DefinesFor {
    pub fn new<N: AsRef<str>, V: Into<DefineValue>, I: IntoIterator<Item = (N, V)>>(
        choose: impl Fn(&DeviceInfo) -> I + Send + Sync + 'static,
    ) -> Self {
        let define = |(name, value): (N, V)| Setting::define(name.as_ref(), value.into());
        Self(Arc::new(move |device| choose(device).into_iter().map(define).collect()))
    }
}

impl fmt::Debug for DefinesFor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("DefinesFor")
    }
}

// It is only ever called through a shared reference.
impl std::panic::UnwindSafe for DefinesFor {}
impl std::panic::RefUnwindSafe for DefinesFor {}
