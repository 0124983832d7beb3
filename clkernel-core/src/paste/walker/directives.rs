//! Following one file's directives and conditionals.

use super::{Mode, Open, Step, Strategy, Walker};
use crate::device_macros::{Decider, decider};
use crate::lex::Macro;
use crate::model::Header;
use crate::paste::file::words;
use crate::paste::limits::MAX_NESTING;
use crate::paste::macros::{Branches, Macros, State};
use crate::paste::problem::Problem;
use crate::paste::question;
use crate::paste::scan::{Kind, Scan, tested_macro};
use crate::paste::tree::Instance;
use std::ops::Range;

impl Walker<'_, '_> {
    /// Follows the directives in `range`, which holds whole conditionals only.
    pub(super) fn run(&mut self, open: Open, range: Range<usize>) -> Step {
        self.nesting += 1;
        let mut from = range.start;
        while let Some(index) = self.next(open, from).filter(|&index| index < range.end) {
            if self.nesting > MAX_NESTING {
                let at = (open.instance, open.scan.directives[index].line);
                return Err(self.fail(Some(at), Problem::TooNested));
            }
            from = 1 + match open.scan.directives[index].kind {
                Kind::If(_) => self.conditional(open, index)?,
                _ => self.directive(open, index).map(|()| index)?,
            };
        }
        self.nesting -= 1;
        Ok(())
    }

    fn next(&self, open: Open, from: usize) -> Option<usize> {
        match (&self.selection, open.position) {
            (Some(selection), Some(position)) => selection.next(position, from),
            _ => Some(from),
        }
    }

    fn directive(&mut self, open: Open, index: usize) -> Step {
        let directive = &open.scan.directives[index];
        let at = (open.instance, directive.line);
        match &directive.kind {
            Kind::Define(definition) => {
                let Macro { name, body, .. } = &**definition;
                let redefined = &mut self.walk.notes.redefined;
                if self.given.get(name).is_some_and(|&given| self.defines[given].body != *body)
                    && !redefined.iter().any(|(known, _)| known == name)
                {
                    redefined.push((name.clone(), (body.clone(), self.doubt == 0)));
                }
                self.macros.set(name, State::defined_as(definition.clone()))
            }
            Kind::Undef(name) => self.macros.set(name, State::UNDEFINED),
            Kind::PushMacro(name) => self.macros.push(name),
            Kind::PopMacro(name) => self.macros.pop(name),
            Kind::Once => self.set_once(open.instance, true),
            Kind::MaybeOnce(code) => self.maybe_once(open.instance, index, code),
            Kind::Include(operand) => {
                let parts = match Header::parse(operand) {
                    Some((header, _)) => self.include(at, &header)?,
                    None => self.computed_include(open, at, operand)?,
                };
                self.walk.instances[open.instance].edits.push((index, parts));
            }
            Kind::OtherInclude => drop(self.error(at, Problem::OtherInclude)),
            Kind::Line(operands) if self.mode == Mode::Exact => {
                self.line(open.instance, index, operands)
            }
            _ => {}
        }
        Ok(())
    }

    /// Follows a branch that is up to the device, in which a macro is known to be defined or not.
    pub(super) fn branch<T>(
        &mut self,
        branches: &mut Branches,
        known: Option<(&str, bool)>,
        step: impl FnOnce(&mut Self) -> Step<T>,
    ) -> Step<T> {
        let start = self.macros.mark();
        let result = self.in_doubt(known, step)?;
        branches.end(&mut self.macros, start);
        Ok(result)
    }

    /// The same for a branch that has no other beside it.
    pub(super) fn optional<T>(
        &mut self,
        known: Option<(&str, bool)>,
        step: impl FnOnce(&mut Self) -> Step<T>,
    ) -> Step<T> {
        let start = self.macros.mark();
        let result = self.in_doubt(known, step)?;
        self.macros.make_optional(start, known.map(|(name, defined)| (name, !defined)));
        Ok(result)
    }

    fn in_doubt<T>(
        &mut self,
        known: Option<(&str, bool)>,
        step: impl FnOnce(&mut Self) -> Step<T>,
    ) -> Step<T> {
        known.inspect(|&(name, defined)| self.macros.assume(name, defined));
        self.doubt += 1;
        let result = step(self)?;
        self.doubt -= 1;
        Ok(result)
    }

    /// Follows each arm that may be live, and returns the index of the `#endif`.
    fn conditional(&mut self, open: Open, opening: usize) -> Step<usize> {
        self.assume_guard(open.scan, opening);
        let mut branches = Branches::new(&self.macros);
        let mut is_settled = !(open.scan.directives[opening].matters || self.has_asking_macros);
        let (mut index, mut remembered) = (opening, None);
        while let arm = &open.scan.directives[index]
            && !matches!(arm.kind, Kind::Endif)
        {
            let (condition, inside) = (arm.kind.condition().unwrap_or("1"), index + 1..arm.next);
            match if is_settled { Some(false) } else { self.truth(open, index, condition) } {
                Some(false) => {}
                Some(true) if branches.is_empty() => {
                    self.run(open, inside)?;
                    is_settled = true;
                }
                truth => {
                    let tested = tested_macro(condition);
                    let follow = |this: &mut Self| {
                        let start = this.recall(condition);
                        this.run(open, inside)?;
                        Ok(start.map(|start| this.macros.defined_since(start)))
                    };
                    let is_last = matches!(open.scan.directives[arm.next].kind, Kind::Endif);
                    let effects = if is_last && branches.is_empty() {
                        self.optional(tested, follow)?
                    } else {
                        let effects = self.branch(&mut branches, tested, follow)?;
                        tested.inspect(|&(name, is)| branches.assume(&mut self.macros, name, !is));
                        effects
                    };
                    if index == opening {
                        remembered = effects.map(|names| (condition, names));
                    }
                    is_settled = truth.is_some();
                }
            }
            index = arm.next;
        }
        if !branches.is_empty() {
            if !is_settled {
                self.branch(&mut branches, None, |_| Ok(()))?;
            }
            branches.join(&mut self.macros);
        }
        if let Some((condition, names)) = remembered {
            self.macros.set_effects(condition, &names);
        }
        Ok(index)
    }

    /// In a branch whose condition only the device's macros decide, takes up what an earlier
    /// branch with the same condition defined. Returns the mark from which this one's effects count.
    fn recall(&mut self, condition: &str) -> Option<usize> {
        let start = self.is_lasting(condition).then(|| self.macros.mark())?;
        self.macros.assume_condition(condition);
        Some(start)
    }

    /// Whether the strategy takes this condition to come out the same wherever it stands.
    fn is_lasting(&self, condition: &str) -> bool {
        let is_the_devices = |name| {
            let state = self.macros.get(name);
            name == "defined" || state.may_be_foreign && state.definitions.is_empty()
        };
        self.strategy == Strategy::UnseenIsUndefined
            && !condition.contains("__LINE__")
            && !question::asks(condition)
            && words(condition).next().is_some()
            && words(condition).all(is_the_devices)
    }

    /// A device could define an include guard, but none does. Allowing for it would leave every
    /// nested header in doubt, and paste a dense tree exponentially often.
    fn assume_guard(&mut self, scan: &Scan, opening: usize) {
        let Some(guard) = scan.guard_at(opening) else { return };
        let is_the_files = opening == 0 && scan.guard.is_some();
        let is_the_devices = match decider(guard) {
            None | Some(Decider::Ambiguous) => false,
            Some(Decider::Compiler) => !is_the_files,
            Some(_) => true,
        };
        if !is_the_devices
            && self.strategy != Strategy::UnknownGuards
            && self.macros.starts_undefined(guard)
        {
            self.walk.notes.guards.push(guard.to_owned());
        }
    }

    fn truth(&mut self, open: Open, index: usize, condition: &str) -> Option<bool> {
        if self.is_lasting(condition) && self.macros.holds(condition) {
            return Some(true);
        }
        let level = self.walk.instances[open.instance].level;
        let conditions = match question::asks(condition) || self.uses_asking_macro(condition) {
            true => self.answer_questions(open.instance, index, condition)?,
            false => vec![condition.to_owned()],
        };
        let nothing = Macros::default();
        let macros = if self.strategy == Strategy::EachFileOnce { &nothing } else { &self.macros };
        let mut truths = conditions.iter().map(|it| self.expander.truth(it, macros, level));
        let first = truths.next()?;
        truths.all(|truth| truth == first).then_some(first)?
    }

    pub(super) fn set_once(&mut self, instance: usize, is_certain: bool) {
        let Instance { once: Some(once), name, .. } = &self.walk.instances[instance] else {
            return;
        };
        let mut state = State::defined_as(Macro::object(once, ""));
        if !is_certain {
            state.widen(self.macros.get(once));
        }
        self.macros.set(once, state);
        self.walk.notes.once.push(name.clone());
    }
}
