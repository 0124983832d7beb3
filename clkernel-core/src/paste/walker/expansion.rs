//! Lines whose meaning depends on which definitions are in force.

use super::{At, Mode, Open, Step, Strategy, Walker};
use crate::lex::{self, spell, tokenize};
use crate::model::Header;
use crate::paste::choices::{Choices, combinations};
use crate::paste::computed;
use crate::paste::file::words;
use crate::paste::files::{Lookup, look_up};
use crate::paste::macros::Branches;
use crate::paste::numbering::Mark;
use crate::paste::problem::Problem;
use crate::paste::question::{self, Segment};
use crate::paste::tree::{Instance, Part};
use std::collections::HashSet;

impl Walker<'_, '_> {
    fn combinations<T>(
        &self,
        work: impl FnMut(&mut lex::Lookup) -> T,
    ) -> Option<Vec<(Choices, T)>> {
        combinations(&self.macros, &|name| self.is_setting(name), work)
    }

    /// A condition that holds where exactly these choices are in force.
    fn test(&mut self, choices: &Choices, may_be_foreign: &dyn Fn(&str) -> bool) -> String {
        // The trackers do not see a pop that a macro makes.
        if self.hides_pop {
            "0".to_owned()
        } else {
            self.walk.tracked.test(choices, may_be_foreign)
        }
    }

    pub(super) fn computed_include(
        &mut self,
        open: Open,
        at: At,
        operand: &str,
    ) -> Step<Vec<Part>> {
        let keeps_its_name = open.scan.renamed_at.is_none_or(|line| at.1 < line);
        let own_name = keeps_its_name.then_some(&*self.walk.instances[at.0].name);
        let found = self
            .combinations(|lookup| computed::header(operand, own_name, &self.expander, lookup))
            .ok_or_else(|| self.fail(Some(at), Problem::TooManyNames))?;
        self.walk.notes.computed = true;
        let mut arms = Vec::new();
        for (choices, header) in found {
            let plain = choices.iter().filter(|(_, taken)| header.is_some() && taken.is_none());
            self.walk.notes.path_words.extend(plain.map(|(name, _)| name.clone()));
            arms.push((self.test(&choices, &|_| false), header));
        }
        if self.mode == Mode::Reach && self.strategy != Strategy::UnknownGuards {
            let guesses = self.guesses(at, operand, &arms);
            arms.extend(guesses.into_iter().map(|guess| ("0".to_owned(), Some(guess))));
        }

        let unnamed = Problem::Unnamed(operand.to_owned());
        let (mut branches, is_certain) = (Branches::new(&self.macros), arms.len() == 1);
        let mut parts = Vec::new();
        for (test, header) in arms {
            let word = if parts.is_empty() { "if" } else { "elif" };
            parts.push(Part::Directive(format!("#{word} {test}")));
            let follow = |this: &mut Self| match &header {
                Some(header) => this.include(at, header),
                None => Ok(vec![this.error(at, unnamed.clone())]),
            };
            parts.extend(match is_certain {
                true => follow(self)?,
                false => self.branch(&mut branches, None, follow)?,
            });
        }
        if !is_certain {
            branches.join(&mut self.macros);
        }
        let directive = |text: &str| Part::Directive(text.to_owned());
        parts.extend([directive("#else"), Part::Error(unnamed), directive("#endif")]);
        Ok(parts)
    }

    /// The other headers that a run-time define could make of a computed include.
    fn guesses(&mut self, at: At, operand: &str, arms: &[(String, Option<Header>)]) -> Vec<Header> {
        let folder = self.folder(at.0);
        let headers = || arms.iter().filter_map(|(_, header)| header.as_ref());
        let names_a_file = headers().any(|header| self.files.find(&folder, header).is_some());
        let pattern = computed::pattern(operand, names_a_file, &self.expander, &self.macros);
        if names_a_file && !pattern.is_open {
            return Vec::new();
        }
        let mut new: Vec<Header> = Vec::new();
        for guess in self.files.guesses(&folder, pattern.header.as_ref()) {
            if !new.contains(&guess) && !headers().any(|known| *known == guess) {
                new.push(guess);
            }
        }
        new
    }

    /// Whether a macro in the condition may lead to `__has_include`.
    pub(super) fn uses_asking_macro(&self, condition: &str) -> bool {
        if !self.has_asking_macros {
            return false;
        }
        let (mut pending, mut seen) = (vec![condition], HashSet::new());
        while let Some(text) = pending.pop() {
            for name in words(text).filter(|name| seen.insert((*name).to_owned())) {
                for definition in &self.macros.get(name).definitions {
                    if question::mentions_the_operator(&definition.body) {
                        return true;
                    }
                    pending.push(&definition.body);
                }
            }
        }
        false
    }

    /// Rewrites a condition so that it has no question left, and returns the forms that it may
    /// take. `None` if it has become an error, or if a run-time define may give it another form.
    pub(super) fn answer_questions(
        &mut self,
        instance: usize,
        index: usize,
        condition: &str,
    ) -> Option<Vec<String>> {
        let folder = self.folder(instance);
        let segments = question::split(condition);
        let is_left =
            |text: &str| question::mentions_the_operator(text) || self.uses_asking_macro(text);
        let has_more = segments.iter().any(|it| matches!(it, Segment::Text(text) if is_left(text)));
        let mut uses_a_setting = false;
        let forms = self.answer(&folder, &segments).and_then(|answered| match has_more {
            true => self.answer_through_macros(&folder, &answered, &mut uses_a_setting),
            false => Ok(vec![("1".to_owned(), answered)]),
        });
        let arm = |text: &str| Part::Arm(text.to_owned());
        let parts = match &forms {
            Err(problem) => vec![arm("1"), Part::Error(problem.clone())],
            Ok(forms) if !has_more => forms.iter().map(|(_, form)| arm(form)).collect(),
            Ok(forms) => {
                let tests: Vec<&str> = forms.iter().map(|(test, _)| test.as_str()).collect();
                let holds = forms.iter().map(|(test, form)| format!("{test} && ({form})"));
                vec![
                    arm(&format!("!({})", tests.join(" || "))),
                    Part::Error(Problem::UnnamedQuestion),
                    arm(&holds.collect::<Vec<_>>().join(" || ")),
                ]
            }
        };
        self.walk.instances[instance].edits.push((index, parts));
        Some(forms.ok().filter(|_| !uses_a_setting)?.into_iter().map(|(_, form)| form).collect())
    }

    /// The condition, with an answer in the place of each question.
    fn answer(&mut self, folder: &str, segments: &[Segment]) -> Result<String, Problem> {
        let mut answered = String::new();
        for segment in segments {
            answered += &match segment {
                Segment::Text(text) => text.clone(),
                Segment::Question(header) => match look_up(self.files, folder, header) {
                    Lookup::Found(_) => " 1 ".to_owned(),
                    Lookup::Absent => " 0 ".to_owned(),
                    Lookup::Compilers => {
                        self.walk.notes.left_a_question_open = true;
                        format!(" __has_include(<{}>) ", header.name)
                    }
                    Lookup::Unknown => {
                        self.walk.notes.left_a_question_open = true;
                        return Err(Problem::NotEmbedded(header.clone()));
                    }
                },
            };
        }
        Ok(answered)
    }

    /// The answered condition under each combination that names its headers, with that one's test.
    fn answer_through_macros(
        &mut self,
        folder: &str,
        condition: &str,
        uses_a_setting: &mut bool,
    ) -> Result<Vec<(String, String)>, Problem> {
        let found = self.combinations(|lookup| {
            // A stand-in for compilers that lack the operator must not replace it.
            let lookup = &mut |name: &str| (name != "__has_include").then(|| lookup(name))?;
            Some(question::split(&spell(&self.expander.expand(tokenize(condition), lookup)?)))
        });
        self.walk.notes.computed = true;
        let mut forms = Vec::new();
        for (choices, segments) in found.ok_or(Problem::TooManyNames)? {
            *uses_a_setting |= choices.iter().any(|(name, _)| self.is_setting(name));
            let Some(segments) = segments.filter(|segments| question::are_whole(segments)) else {
                continue;
            };
            let test = self.test(&choices, &|name| question::leaves(&segments, name));
            forms.push((test, self.answer(folder, &segments)?));
        }
        if forms.is_empty() { Err(Problem::UnnamedQuestion) } else { Ok(forms) }
    }

    pub(super) fn maybe_once(&mut self, instance: usize, index: usize, code: &str) {
        let found = self.combinations(|lookup| {
            let tokens = self.expander.expand(tokenize(code), lookup).unwrap_or_default();
            tokens.iter().map(|token| &*token.text).eq(["_Pragma", "(", "\"once\"", ")"])
        });
        let found = found.unwrap_or_default();
        let saying_once = found.iter().filter(|(_, is_once)| *is_once);
        let tests: Vec<String> =
            saying_once.map(|(choices, _)| self.test(choices, &|_| true)).collect();
        if tests.is_empty() {
            return;
        }
        self.set_once(instance, tests.len() == found.len());
        let Instance { once, edits, .. } = &mut self.walk.instances[instance];
        let define = once.as_ref().map(|once| format!("#define {once}\n")).unwrap_or_default();
        let opening = Part::Directive(format!("#if {}\n{define}#else", tests.join(" || ")));
        edits.push((index, vec![opening, Part::Original, Part::Directive("#endif".into())]));
    }

    pub(super) fn line(&mut self, instance: usize, index: usize, operands: &str) {
        if Mark::parse_plain(operands).is_some() {
            return;
        }
        let found = self.combinations(|lookup| {
            Mark::parse(&spell(&self.expander.expand(tokenize(operands), lookup)?))
        });
        let named =
            found.into_iter().flatten().filter_map(|(choices, mark)| Some((choices, mark?)));
        let marks = named.map(|(choices, mark)| (self.test(&choices, &|_| true), mark)).collect();
        self.walk.instances[instance].marks.push((index, marks));
    }
}
