//! The defines and options of one compilation.

use super::settings::{Config, Scope, Setting};
use super::target::{Family, Target};
use crate::builtins::is_builtin;
use crate::device_macros::is_in_the_header;
use crate::digest::Id;
use std::collections::BTreeMap;

/// A define or an option that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadSetting {
    /// A define's name.
    #[error("define {0:?}: the name must be a C identifier, such as `TILE` or `SQUARE(x)`")]
    Name(String),
    /// A define's name, and its value.
    #[error(
        "define {0:?}: the value {1:?} must be one line, with no NUL, unclosed comment or final backslash"
    )]
    Value(String, String),
    /// The options as they were given, and what is wrong with one.
    #[error("option {0:?}: {1}")]
    Option(String, BadOption),
}

/// What is wrong with an option.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)] // the messages say it
pub enum BadOption {
    #[error("`-D` lacks a name")]
    NoName,
    #[error(transparent)]
    Define(Box<BadSetting>),
    #[error(
        "the driver may not read files, because no key would cover them; name header folders with `.include(path)` in build.rs"
    )]
    ReadsFiles,
    #[error("`-U` is not an OpenCL option; use `#undef` in the source")]
    Undefines,
    #[error("drivers do not take spaces or control characters in an option")]
    Spaces,
    #[error("a quote is not closed")]
    OpenQuote,
}

/// The defines and options of one compilation, checked and in canonical form.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags {
    /// Each macro's name, then its parameter list and its value.
    defines: BTreeMap<String, (String, String)>,
    options: Vec<String>,
    /// The text record of the layout assertions, which change no code.
    pub assertions: Option<Id>,
}

impl Flags {
    /// Applies the settings in order, leaving out options whose scope `applies` rejects.
    pub fn resolve<'a>(
        settings: impl IntoIterator<Item = &'a Setting>,
        applies: impl Fn(&Scope) -> bool,
    ) -> Result<Self, BadSetting> {
        let mut resolved = Self::default();
        for setting in settings {
            match setting {
                Setting::Define { name, value } => resolved.define(name, value)?,
                Setting::Option { flags, scope } if applies(scope) => {
                    resolved
                        .add_options(flags)
                        .map_err(|why| BadSetting::Option(flags.clone(), why))?
                }
                Setting::Assertions { text } => resolved.assertions = Some(*text),
                Setting::Option { .. } | Setting::Requires { .. } => {}
            }
        }
        Ok(resolved)
    }

    /// A program's flags for `target`, with a variant's or a run's settings on top.
    /// Code for several drivers gets only the options that every device gets.
    pub fn for_target(
        config: &Config,
        variant: &[Setting],
        target: &Target,
    ) -> Result<Self, BadSetting> {
        Self::resolve(config.settings.iter().chain(variant), |scope| match target {
            Target::Device(identity) => scope.holds(identity),
            Target::Portable(Family::Gpu(gpu)) => scope.holds(&gpu.expected()),
            Target::Portable(_) => *scope == Scope::All,
        })
    }

    fn define(&mut self, name: &str, value: &str) -> Result<(), BadSetting> {
        let (bare, parameters) = name.split_at(name.find('(').unwrap_or(name.len()));
        let is_list = |inner: &str| inner.chars().all(|c| is_word(c) || ", .".contains(c));
        let parameters_fit =
            parameters.is_empty() || parameters[1..].strip_suffix(')').is_some_and(is_list);
        if !is_identifier(bare) || !parameters_fit {
            return Err(BadSetting::Name(name.to_owned()));
        }
        let value = value.trim_matches([' ', '\t']);
        if !crate::lex::stays_on_its_line(value) {
            return Err(BadSetting::Value(name.to_owned(), value.to_owned()));
        }
        self.defines.insert(bare.to_owned(), (parameters.to_owned(), value.to_owned()));
        Ok(())
    }

    fn add_options(&mut self, flags: &str) -> Result<(), BadOption> {
        let mut words = split_words(flags)?.into_iter();
        while let Some(word) = words.next() {
            if let Some(rest) = word.strip_prefix("-D") {
                // Drivers split `-D` values at spaces, so these travel as text like other defines.
                let define = if rest.is_empty() { words.next() } else { Some(rest.to_owned()) };
                let define = define.ok_or(BadOption::NoName)?;
                let (name, value) = define.split_once('=').unwrap_or((&define, "1"));
                self.define(name, value).map_err(|bad| BadOption::Define(bad.into()))?;
            } else if ["-I", "-i", "--include", "@"].iter().any(|start| word.starts_with(start)) {
                return Err(BadOption::ReadsFiles);
            } else if word.starts_with("-U") {
                return Err(BadOption::Undefines);
            } else if word.chars().any(|c| c.is_whitespace() || c.is_control()) {
                return Err(BadOption::Spaces);
            } else {
                self.options.push(word);
            }
        }
        Ok(())
    }

    /// The options, in order.
    pub fn option_list(&self) -> &[String] {
        &self.options
    }

    /// The options for a driver, separated by spaces. Only its header knows whether it gives way to
    /// a define of one of its constants, so those come as `-D` too.
    pub fn options(&self) -> String {
        let is_plain =
            |value: &str| value.bytes().all(|b| b.is_ascii_graphic() && !b"\"'\\".contains(&b));
        let defines =
            self.defines().filter(|(name, value)| is_in_the_header(name) && is_plain(value));
        let defines = defines.map(|(name, value)| format!("-D{name}={value}"));
        self.options.iter().cloned().chain(defines).collect::<Vec<_>>().join(" ")
    }

    /// The defines, as text to put ahead of the source. That comes after the driver's header,
    /// which would have replaced a `-D`.
    pub fn preamble(&self) -> String {
        let line = |(name, (parameters, value)): (&String, &(String, String))| {
            let define = format!("#define {name}{parameters} {value}\n");
            let gives_way = is_in_the_header(name) || is_builtin(name);
            if gives_way { format!("#ifndef {name}\n{define}#endif\n") } else { define }
        };
        self.defines.iter().map(line).collect()
    }

    /// The names of the defined macros.
    pub fn defined(&self) -> impl Iterator<Item = &str> {
        self.defines.keys().map(String::as_str)
    }

    /// Each define's name, with its parameter list if it has one, and its value.
    pub fn defines(&self) -> impl Iterator<Item = (String, &str)> {
        self.defines
            .iter()
            .map(|(name, (parameters, value))| (format!("{name}{parameters}"), &**value))
    }

    /// The same flags, less each standard option that only repeats what is in force.
    pub fn without_repeats(&self) -> Self {
        let mut options: Vec<String> = Vec::new();
        for option in &self.options {
            let is_standard =
                option.starts_with("-cl-") || ["-w", "-Werror", "-g"].contains(&&**option);
            let in_force = options
                .iter()
                .rfind(|earlier| earlier.split('=').next() == option.split('=').next());
            if !is_standard || in_force != Some(option) {
                options.push(option.clone());
            }
        }
        Self { options, ..self.clone() }
    }

    /// The defines and options that these flags have and `other` lacks.
    pub fn beyond(&self, other: &Self) -> Vec<String> {
        let defines =
            self.defines.iter().filter(|(name, rest)| other.defines.get(*name) != Some(rest));
        let defines =
            defines.map(|(name, (parameters, value))| format!("{name}{parameters}={value}"));
        defines
            .chain(self.options.iter().filter(|option| !other.options.contains(option)).cloned())
            .collect()
    }
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn is_identifier(text: &str) -> bool {
    text.chars().all(is_word) && text.starts_with(|c: char| !c.is_ascii_digit())
}

/// Splits at white space. As in a shell, double quotes group, and `\"` is a quote.
fn split_words(flags: &str) -> Result<Vec<String>, BadOption> {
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
    if quoted { Err(BadOption::OpenQuote) } else { Ok(words) }
}
