//! Defines and options: as users give them, and as they come out for one device.

use crate::digest::Digest;
use crate::model::identity::Identity;
use crate::wire::Wire;
use std::collections::BTreeMap;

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

/// One call of `.define` or `.option`, not yet checked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setting {
    /// A macro.
    Define {
        /// Its name, with a parameter list if it has one.
        name: String,
        /// Its replacement text.
        value: String,
    },
    /// Compiler options for the devices in `scope`.
    Option {
        /// One or more options, apart by white space.
        flags: String,
        /// Where they apply.
        scope: Scope,
    },
}
crate::wire_enum!(Setting { 0 => Define { name, value }, 1 => Option { flags, scope } });

impl Setting {
    /// A define.
    pub fn define(name: &str, value: DefineValue) -> Self {
        Self::Define { name: name.to_owned(), value: value.0 }
    }

    /// An option.
    pub fn option(flags: &str, scope: Scope) -> Self {
        Self::Option { flags: flags.to_owned(), scope }
    }
}

/// The devices that an option applies to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    /// All of them.
    All,
    /// Those of one driver.
    Vendor {
        /// Part of the platform's name or vendor, in any case.
        part: String,
    },
    /// Those of one name.
    Device {
        /// Part of the device's name, in any case.
        part: String,
    },
}
crate::wire_enum!(Scope { 0 => All, 1 => Vendor { part }, 2 => Device { part } });

impl Scope {
    /// Whether `device` is in this scope.
    pub fn holds(&self, device: &Identity) -> bool {
        match self {
            Self::All => true,
            Self::Vendor { part } => device.platform_matches(part),
            Self::Device { part } => device.name_matches(part),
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
    /// Whether NVIDIA code may serve other cards of its architecture and later drivers.
    pub share_nvidia: bool,
}
crate::wire_struct!(Config { settings, variants, work_group_sizes, source_only, share_nvidia });

/// The defines and options of one compilation, checked and in canonical form.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    /// Each macro's name, and what follows the name in its `#define`.
    defines: BTreeMap<String, String>,
    options: Vec<String>,
}

impl Flags {
    /// Applies the settings in order, leaving out options whose scope `applies` rejects.
    pub fn resolve<'a>(
        settings: impl IntoIterator<Item = &'a Setting>,
        applies: impl Fn(&Scope) -> bool,
    ) -> Result<Self, String> {
        let mut resolved = Self::default();
        for setting in settings {
            match setting {
                Setting::Define { name, value } => resolved.define(name, value)?,
                Setting::Option { flags, scope } if applies(scope) => {
                    resolved.add_options(flags).map_err(|why| format!("option {flags:?}: {why}"))?
                }
                Setting::Option { .. } => {}
            }
        }
        Ok(resolved)
    }

    fn define(&mut self, name: &str, value: &str) -> Result<(), String> {
        let (bare, parameters) = name.split_at(name.find('(').unwrap_or(name.len()));
        let is_list = |inner: &str| inner.chars().all(|c| is_word(c) || ", .".contains(c));
        let parameters_fit =
            parameters.is_empty() || parameters[1..].strip_suffix(')').is_some_and(is_list);
        if !is_identifier(bare) || !parameters_fit {
            return Err(format!(
                "define {name:?}: the name must be a C identifier, such as `TILE` or `SQUARE(x)`"
            ));
        }
        let value = value.trim_matches([' ', '\t']);
        if !crate::include::stays_on_its_line(value) {
            return Err(format!(
                "define {name:?}: the value {value:?} must be one line, with no NUL, \
                 unclosed comment or final backslash"
            ));
        }
        self.defines.insert(bare.to_owned(), format!("{parameters} {value}"));
        Ok(())
    }

    fn add_options(&mut self, flags: &str) -> Result<(), String> {
        let mut words = split_words(flags)?.into_iter();
        while let Some(word) = words.next() {
            if let Some(rest) = word.strip_prefix("-D") {
                // Drivers split `-D` values at spaces, so these travel as text like other defines.
                let define = if rest.is_empty() { words.next() } else { Some(rest.to_owned()) };
                let define = define.ok_or("`-D` lacks a name")?;
                let (name, value) = define.split_once('=').unwrap_or((&define, "1"));
                self.define(name, value)?;
            } else if ["-I", "-i", "--include", "@"].iter().any(|start| word.starts_with(start)) {
                return Err("the driver may not read files, because no key would cover them; \
                            name header folders with `.include(path)` in build.rs"
                    .into());
            } else if word.starts_with("-U") {
                return Err("`-U` is not an OpenCL option; use `#undef` in the source".into());
            } else if word.chars().any(|c| c.is_whitespace() || c.is_control()) {
                return Err("drivers do not take spaces or control characters in an option".into());
            } else {
                self.options.push(word);
            }
        }
        Ok(())
    }

    /// The options, apart by spaces.
    pub fn options(&self) -> String {
        self.options.join(" ")
    }

    /// The defines, as text to put ahead of the source.
    pub fn preamble(&self) -> String {
        self.defines.iter().map(|(name, rest)| format!("#define {name}{rest}\n")).collect()
    }

    /// The names of the defined macros.
    pub fn defined(&self) -> impl Iterator<Item = &str> {
        self.defines.keys().map(String::as_str)
    }

    /// The digest of a compiler's whole input: this source with these flags.
    pub fn input_digest(&self, source: Digest) -> Digest {
        let (defines, options) = (self.preamble(), self.options.encode());
        Digest::of_values("input", &[&source.0, defines.as_bytes(), &options])
    }
}

/// Settings as a short phrase for messages: `T=float TILE=8`.
pub fn describe(settings: &[Setting]) -> String {
    let words = settings.iter().map(|setting| match setting {
        Setting::Define { name, value } => format!("{name}={value}"),
        Setting::Option { flags, .. } => flags.clone(),
    });
    words.collect::<Vec<_>>().join(" ")
}

/// A program's name, followed by its variant if it has one: `sum.cl [T=float]`.
pub fn title(program: &str, variant: &[Setting]) -> String {
    match variant {
        [] => program.to_owned(),
        _ => format!("{program} [{}]", describe(variant)),
    }
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn is_identifier(text: &str) -> bool {
    text.chars().all(is_word) && text.starts_with(|c: char| !c.is_ascii_digit())
}

/// Splits at white space. As in a shell, double quotes group, and `\"` is a quote.
fn split_words(flags: &str) -> Result<Vec<String>, String> {
    let (mut words, mut word, mut quoted) = (Vec::new(), String::new(), false);
    let mut chars = flags.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\\' if chars.next_if_eq(&'"').is_some() => word.push('"'),
            '"' => quoted = !quoted,
            c if c.is_whitespace() && !quoted => words.push(std::mem::take(&mut word)),
            c => word.push(c),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    if quoted { Err("a quote is not closed".into()) } else { Ok(words) }
}
