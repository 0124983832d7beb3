//! The defines and options of one compilation.

use super::{Config, Defines, Identity, Scope, Setting};
use crate::builtins::is_builtin;
use crate::device_macros::may_be_replaced;
use crate::digest::{Digest, Id};
use crate::lex::Dialect;
use crate::lists::{before, has, joined};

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
    /// Each macro's name, with its parameter list if it has one, and its value. Sorted by bare name.
    pub defines: Defines,
    pub options: Vec<String>,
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
                Setting::Define(name, value) => resolved.define(name, value)?,
                Setting::Option(flags, scope) if applies(scope) => resolved
                    .add_options(flags)
                    .map_err(|why| BadSetting::Option(flags.clone(), why))?,
                Setting::Assertions(text) => resolved.assertions = Some(*text),
                Setting::Option(..) | Setting::Requires(..) => {}
            }
        }
        Ok(resolved)
    }

    /// A program's flags on a device, with a variant's or a run's settings on top. With no device,
    /// they have only the options that every device gets.
    pub fn on(
        device: Option<&Identity>,
        config: &Config,
        variant: &[Setting],
    ) -> Result<Self, BadSetting> {
        let applies = |scope: &Scope| device.map_or(*scope == Scope::All, |it| scope.holds(it));
        Self::resolve(config.settings.iter().chain(variant), applies)
    }

    fn define(&mut self, name: &str, value: &str) -> Result<(), BadSetting> {
        let (bare, parameters) = name.split_at(bare_name(name).len());
        let is_list =
            |inner: &str| inner.chars().all(|c| is_word(c) || matches!(c, ',' | ' ' | '.'));
        let parameters_fit =
            parameters.is_empty() || parameters[1..].strip_suffix(')').is_some_and(is_list);
        if !is_identifier(bare) || !parameters_fit {
            return Err(BadSetting::Name(name.to_owned()));
        }
        let value = value.trim_matches([' ', '\t']);
        if !crate::lex::stays_on_its_line(value) {
            return Err(BadSetting::Value(name.to_owned(), value.to_owned()));
        }
        let define = (name.to_owned(), value.to_owned());
        match self.defines.binary_search_by(|(own, _)| bare_name(own).cmp(bare)) {
            Ok(at) => self.defines[at] = define,
            Err(at) => self.defines.insert(at, define),
        }
        Ok(())
    }

    fn add_options(&mut self, flags: &str) -> Result<(), BadOption> {
        let words = split_words(flags)?;
        let mut words = words.iter();
        while let Some(word) = words.next() {
            if let Some(rest) = word.strip_prefix("-D") {
                // Drivers split `-D` values at spaces, so these travel as text like other defines.
                let define =
                    if rest.is_empty() { words.next().map(String::as_str) } else { Some(rest) };
                let define = define.ok_or(BadOption::NoName)?;
                let (name, value) = define.split_once('=').unwrap_or((define, "1"));
                self.define(name, value).map_err(|bad| BadOption::Define(bad.into()))?;
            } else if ["-I", "-i", "--include", "@"].iter().any(|start| word.starts_with(start)) {
                return Err(BadOption::ReadsFiles);
            } else if word.starts_with("-U") {
                return Err(BadOption::Undefines);
            } else if word.chars().any(|c| c.is_whitespace() || c.is_control()) {
                return Err(BadOption::Spaces);
            } else {
                self.options.push(word.clone());
            }
        }
        Ok(())
    }

    /// The options for a driver, separated by spaces. Only it knows whether it gives way to
    /// a define of one of its own macros, so those come as `-D` too.
    pub fn options(&self) -> String {
        let is_plain =
            |value: &str| value.bytes().all(|b| b.is_ascii_graphic() && !b"\"'\\".contains(&b));
        let mut options = self.options.clone();
        for (name, value) in
            self.defines.iter().filter(|it| may_be_replaced(&it.0, &it.1) && is_plain(&it.1))
        {
            options.push(format!("-D{name}={value}"));
        }
        joined(&options, " ")
    }

    /// The defines, as text to put ahead of the source. That comes after the driver's header,
    /// which would have replaced a `-D`.
    pub fn preamble(&self) -> String {
        let line = |(name, value): &(String, String)| {
            let (bare, define) = (bare_name(name), format!("#define {name} {value}\n"));
            let gives_way = may_be_replaced(bare, value) || is_builtin(bare);
            if gives_way { format!("#ifndef {bare}\n{define}#endif\n") } else { define }
        };
        joined(self.defines.iter().map(line), "")
    }

    /// The language that the options select.
    pub fn dialect(&self) -> Dialect {
        let standard = self.options.iter().rev().find_map(|word| word.strip_prefix("-cl-std="));
        if standard.is_some_and(|name| has(name, "++")) { Dialect::Cpp } else { Dialect::C }
    }

    /// A digest of all in them that decides a program's pasted text.
    pub fn text_digest(&self) -> Digest {
        let assertions = self.assertions.as_ref().map_or(&[][..], |id| id);
        Digest::of_values(
            "text",
            &[self.preamble().as_bytes(), &[self.dialect() as u8], assertions],
        )
    }

    /// The names of the defined macros.
    pub fn defined(&self) -> impl Iterator<Item = &str> {
        self.defines.iter().map(|(name, _)| bare_name(name))
    }

    /// The same flags, less each standard option that only repeats what is in force.
    pub fn without_repeats(&self) -> Self {
        let mut options: Vec<String> = Vec::new();
        for option in &self.options {
            let is_standard =
                option.starts_with("-cl-") || ["-w", "-Werror", "-g"].contains(&&**option);
            let in_force =
                options.iter().rfind(|earlier| before(earlier, b'=') == before(option, b'='));
            if !is_standard || in_force != Some(option) {
                options.push(option.clone());
            }
        }
        Self { options, ..self.clone() }
    }

    /// The defines and options that these flags have and `other` lacks.
    pub fn beyond(&self, other: &Self) -> Vec<String> {
        let mut words = Vec::new();
        for (name, value) in self.defines.iter().filter(|define| !other.defines.contains(define)) {
            words.push(format!("{name}={value}"));
        }
        for option in self.options.iter().filter(|option| !other.options.contains(option)) {
            words.push(option.clone());
        }
        words
    }
}

/// A define's name without its parameter list.
pub fn bare_name(name: &str) -> &str {
    before(name, b'(')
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
