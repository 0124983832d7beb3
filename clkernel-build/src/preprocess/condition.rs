//! Deciding an `#if` for one kind of device.
//!
//! A macro such as `__clang_major__` may have any value. Where the outcome rests on one, the whole
//! condition is a question that the device answers either way.

use super::device::has_known_values;
use super::macros::Macros;
use clkernel_core::lex::{self, Budget, Error, Integer, Macro, Token};
use clkernel_core::model::Header;
use clkernel_core::paste::Files;
use std::sync::Arc;

/// What a condition may ask.
pub struct Asked<'a, 'b> {
    pub macros: &'a mut Macros<'b>,
    pub files: &'a mut dyn Files,
    pub folder: &'a str,
    pub line: i64,
    /// `__INCLUDE_LEVEL__`
    pub level: usize,
}

/// To `lex::estimate`, a character constant may have any value.
const ANY_VALUE: &str = "''";

impl Asked<'_, '_> {
    pub fn decide(&mut self, condition: &str, budget: &mut Budget) -> Result<bool, Error> {
        let lookup = &mut |name: &str| self.definition(name);
        let tokens = lex::substitute_in_condition(lex::tokenize(condition), lookup, budget)?;
        // The condition in terms that only the device's compiler knows, and the same without them.
        let (mut rest, mut question, mut masked) = (&tokens[..], Vec::new(), Vec::new());
        while let Some(token) = rest.split_off_first() {
            let operand = token.is_identifier().then(|| lex::parenthesized(&mut rest)).flatten();
            let truth = |holds: bool| Some(u8::from(holds).to_string());
            let known = match (&*token.text, operand) {
                ("defined", _) => match operand.or_else(|| rest.split_off(..1)) {
                    Some([name]) => {
                        self.macros.note_question(&name.text);
                        truth(self.macros.get_or_ask(&name.text).is_some())
                    }
                    _ => return Err(Error::Unexpected("defined".into())),
                },
                ("__has_include", Some(operand)) => truth(self.has_include(&lex::spell(operand))),
                (name, _) if token.is_identifier() && self.is_open(name) => None,
                (name, Some(_)) => return Err(Error::Unanswered(name.into())),
                (name, None) if token.is_identifier() => truth(name == "true"),
                (text, None) => Some(text.to_owned()),
            };
            masked.push(Token::new(known.as_deref().unwrap_or(ANY_VALUE), true));
            let operand = operand.map(|operand| format!("({})", lex::spell(operand)));
            question.push(known.unwrap_or(format!(
                "{}{}",
                token.text,
                operand.unwrap_or_default()
            )));
        }
        // A comma, or a character constant that is not plain, is left to the compiler too. In a whole
        // text, whose names are noted, no device answers, so they stay errors.
        let is_odd = |it: &Token| {
            it.is(",") || it.text.ends_with('\'') && Integer::literal(&it.text, 64).is_none()
        };
        if !masked.iter().any(|it| it.is(ANY_VALUE) || is_odd(it) && self.macros.asked.is_none()) {
            return lex::evaluate(&masked);
        }
        let ask = || self.macros.ask(&format!("({})", question.join(" "))).is_some();
        Ok(lex::estimate(&masked, &|_| true).unwrap_or_else(ask))
    }

    /// Whether the device may give this name any value.
    fn is_open(&self, name: &str) -> bool {
        self.macros.is_the_devices(name)
            && !has_known_values(name)
            && self.macros.answers.get(name) != Some(&None)
            || self.macros.has_no_standard_value(name)
    }

    fn definition(&mut self, name: &str) -> Option<Arc<Macro>> {
        self.macros.note_question(name);
        match name {
            "__LINE__" => Some(Macro::object(name, &self.line.to_string())),
            "__INCLUDE_LEVEL__" if !self.macros.is_own(name) => {
                Some(Macro::object(name, &self.level.to_string()))
            }
            _ if name == "__has_include" || self.is_open(name) => None,
            _ => self.macros.get_or_ask(name),
        }
    }

    fn has_include(&mut self, operand: &str) -> bool {
        Header::parse(operand).and_then(|(it, _)| self.files.find(self.folder, &it)).is_some()
    }
}
