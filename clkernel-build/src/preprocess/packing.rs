//! The pragmas that limit the alignment of a struct's fields.

use clkernel_core::lex::{Integer, Token};

/// A labelled `pop` searches them all.
const MAX_PUSHED: usize = 256;

/// What is in force.
#[derive(Clone, Copy, PartialEq)]
pub enum Pack {
    Natural,
    Limit(u64),
    /// `#pragma align` or `#pragma options align` has chosen one of the target's own rules, or too much is pushed.
    Unknown,
}

#[derive(Default)]
pub struct Packing {
    /// Each holds from that index in the tokens on.
    changes: Vec<(usize, Pack)>,
    /// What was pushed, each behind its label.
    pushed: Vec<(Option<String>, Pack)>,
    /// What held, and how much was pushed, ahead of each open conditional.
    ahead: Vec<(Pack, usize)>,
}

impl Packing {
    /// What holds at the token of this index.
    pub fn at(&self, index: usize) -> Pack {
        let count = self.changes.partition_point(|(from, _)| *from <= index);
        self.changes[..count].last().map_or(Pack::Natural, |it| it.1)
    }

    /// Notes an `#if` or an `#endif`. Says whether that ends a conditional that left a change.
    pub(super) fn conditional(&mut self, (opens, closes): (bool, bool)) -> bool {
        let now = (self.at(usize::MAX), self.pushed.len());
        self.ahead.extend(opens.then_some(now));
        self.ahead.pop_if(|_| closes).is_some_and(|ahead| ahead != now)
    }

    /// Notes `#pragma align`, which shares the stack of `#pragma pack`.
    pub(super) fn align(&mut self, index: usize) {
        self.changes.push((index, Pack::Unknown));
    }

    /// Obeys `#pragma pack` with operands such as `(4)`, `()` or `(push, label, 4)`. It ignores what
    /// clang ignores.
    pub(super) fn pack(&mut self, index: usize, operands: &[Token]) -> Option<()> {
        let current = self.at(index);
        let [open, inside @ .., close] = operands else { return None };
        let mut parts = Vec::new();
        for part in inside.split(|it| it.is(",")).filter(|_| !inside.is_empty()) {
            let [one] = part else { return None };
            parts.push(one);
        }
        let given = match parts.pop_if(|last| !last.is_identifier()) {
            None => None,
            Some(number) => match Integer::literal(&number.text, 32)?.value {
                0 => Some(Pack::Natural),
                limit @ (1 | 2 | 4 | 8 | 16) => Some(Pack::Limit(limit as u64)),
                _ => return None,
            },
        };
        let is_valid = open.is("(")
            && close.is(")")
            && parts.len() <= 2
            && parts.iter().all(|it| it.is_identifier());
        let label = parts.get(1).map(|it| it.text.to_string());
        let unless_given = match parts.first().map(|it| &*it.text) {
            _ if !is_valid || matches!(current, Pack::Unknown) => return None,
            None => Pack::Natural,
            Some("push") if self.pushed.len() == MAX_PUSHED => {
                self.align(index);
                return None;
            }
            Some("push") => {
                self.pushed.push((label, current));
                current
            }
            Some("pop") => {
                let at = self.pushed.iter().rposition(|(own, _)| label.is_none() || *own == label);
                at.and_then(|at| self.pushed.drain(at..).next()).map_or(current, |it| it.1)
            }
            Some(_) => return None,
        };
        self.changes.push((index, given.unwrap_or(unless_given)));
        Some(())
    }
}
