//! Includes whose name comes from macros.
//!
//! Which definition of a macro is in force may be up to the device. So the include becomes a
//! conditional with one arm for each combination, tested through [`tracker`] macros.

use super::{At, Mode, Part, Step, Walker, tracker};
use crate::include::Header;
use crate::include::condition::LINE_BUDGET;
use crate::lex::{Budget, Macro, spell, substitute, tokenize};
use std::sync::Arc;

/// Stands in a header's name for a part that a run-time define may supply.
pub const ANY: &str = "__clkernel_any__";
const MAX_COMBINATIONS: usize = 256;

/// The definition taken for one macro, of `count` possibilities.
struct Choice {
    name: String,
    index: usize,
    count: usize,
    definition: Option<Arc<Macro>>,
}

impl Walker<'_> {
    pub(super) fn computed_include(&mut self, at: At, operand: &str) -> Step<Vec<Part>> {
        let mut arms: Vec<(String, Option<Header>)> = Vec::new();
        let mut choices = Vec::new();
        loop {
            let header = self.name_under(operand, &mut choices);
            let tests: Vec<String> = choices.iter().map(|choice| self.test_for(choice)).collect();
            let test = if tests.is_empty() { "1".to_owned() } else { tests.join(" && ") };
            arms.push((test, header));
            if !advance(&mut choices) {
                break;
            }
            if arms.len() == MAX_COMBINATIONS {
                let message =
                    format!("this include has more than {MAX_COMBINATIONS} possible names");
                return Err(self.diagnostic(Some(at), message));
            }
        }
        if self.mode == Mode::Reach {
            for guess in self.guesses(at, operand, &arms) {
                if !arms.iter().any(|(_, header)| header.as_ref() == Some(&guess)) {
                    arms.push(("0".to_owned(), Some(guess)));
                }
            }
        }

        let unnamed = format!(
            "cannot tell which header `{operand}` names; no macro in the source or the defines spells it"
        );
        let (mark, is_certain) = (self.macros.mark(), arms.len() == 1);
        let (mut parts, mut branches) = (Vec::new(), Vec::new());
        for (test, header) in arms {
            let word = if parts.is_empty() { "if" } else { "elif" };
            parts.push(Part::Directive(format!("#{word} {test}")));
            let follow = |this: &mut Self| match &header {
                Some(header) => this.include(at, header),
                None => Ok(vec![this.error(at, unnamed.clone())]),
            };
            if is_certain {
                parts.extend(follow(self)?);
            } else {
                parts.extend(self.in_doubt(follow)?);
                branches.push(self.macros.changes_since(mark));
                self.macros.rewind(mark);
            }
        }
        self.macros.join(branches);
        parts.extend([
            Part::Directive("#else".into()),
            Part::Error(unnamed),
            Part::Directive("#endif".into()),
        ]);
        Ok(parts)
    }

    /// The header that `operand` names under `choices`. Macros met for the first time are added.
    fn name_under(&self, operand: &str, choices: &mut Vec<Choice>) -> Option<Header> {
        let tokens = substitute(
            tokenize(operand),
            &mut |name| {
                let state = self.macros.get(name);
                if state.definitions.is_empty() {
                    return None;
                }
                let at =
                    choices.iter().position(|choice| choice.name == name).unwrap_or_else(|| {
                        // A define that run time may replace is covered by the guesses, not by an arm.
                        let may_be_other = state.may_be_undefined
                            || state.may_be_foreign && !self.is_setting(name);
                        let count = state.definitions.len() + usize::from(may_be_other);
                        choices.push(Choice {
                            name: name.to_owned(),
                            index: 0,
                            count,
                            definition: None,
                        });
                        choices.len() - 1
                    });
                choices[at].definition = state.definitions.get(choices[at].index).cloned();
                choices[at].definition.clone()
            },
            &mut Budget::new(LINE_BUDGET),
        )
        .ok()?;
        Header::parse(&spell(&tokens)).map(|(header, _)| header)
    }

    fn test_for(&mut self, choice: &Choice) -> String {
        let known = self.walk.tracked.entry(choice.name.clone()).or_default();
        let Some(definition) = &choice.definition else {
            return format!("!defined {}", tracker(&choice.name));
        };
        if !known.contains(definition) {
            known.push(definition.clone());
        }
        let number = known.iter().take_while(|other| *other != definition).count() + 1;
        format!("{} == {number}", tracker(&choice.name))
    }

    /// Whether build.rs defines `name`.
    fn is_setting(&self, name: &str) -> bool {
        let preamble = self.walk.instances.first();
        preamble
            .is_some_and(|first| first.file.definitions().any(|definition| definition.name == name))
    }

    /// The other headers that a run-time define could make of this include.
    fn guesses(&mut self, at: At, operand: &str, arms: &[(String, Option<Header>)]) -> Vec<Header> {
        let folder = self.folder(at.0);
        let mut headers = arms.iter().filter_map(|(_, header)| header.as_ref());
        let names_a_file = headers.any(|header| self.files.find(&folder, header).is_some());
        let mut is_open = false;
        let tokens = substitute(
            tokenize(operand),
            &mut |name| {
                let state = self.macros.get(name);
                let definition = state.definitions.first();
                let is_replaceable = match definition {
                    Some(definition) => definition.parameters.is_none(),
                    // `impl/TYPE.h` names no file because TYPE is defined only at run time.
                    None => !names_a_file && name != ANY && !name.contains(char::is_lowercase),
                };
                if state.may_be_foreign && is_replaceable {
                    is_open = true;
                    return Some(Macro::object(name, ANY));
                }
                definition.cloned()
            },
            &mut Budget::new(LINE_BUDGET),
        )
        .ok();
        let pattern =
            tokens.and_then(|tokens| Header::parse(&spell(&tokens)).map(|(header, _)| header));
        if is_open || !names_a_file {
            self.files.guesses(&folder, pattern.as_ref())
        } else {
            Vec::new()
        }
    }
}

/// Moves to the next combination, like an odometer. Later choices may depend on earlier ones.
fn advance(choices: &mut Vec<Choice>) -> bool {
    while let Some(last) = choices.last_mut() {
        last.index += 1;
        if last.index < last.count {
            return true;
        }
        choices.pop();
    }
    false
}
