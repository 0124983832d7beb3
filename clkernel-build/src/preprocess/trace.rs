//! Which macros had a say in which tokens, and what each macro comes to at the end.

use clkernel_core::lex::Token;
use clkernel_core::lists::sort_by;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;

/// A macro that was replaced or tested, and whether it was defined then.
pub type Influence = (String, bool);

#[derive(Default)]
pub struct Trace {
    /// Indices of tokens, and the macros behind them. An empty range is where an arm begins or ends.
    pub spans: Vec<(Range<usize>, Vec<Influence>)>,
    /// The macros with no parameters, by name.
    pub values: BTreeMap<String, MacroValue>,
    /// The macros that have had more than one meaning.
    pub changed: HashSet<String>,
    /// The macros behind each open conditional.
    conditionals: Vec<Vec<Influence>>,
    /// Those behind all tokens from here on, as after a conditional that may set the packing.
    lasting: BTreeSet<Influence>,
    /// Those behind the tokens that are not replaced yet.
    pending: Vec<Influence>,
}

#[derive(Default)]
pub struct MacroValue {
    /// The place of its `#define`.
    pub place: usize,
    pub tokens: Vec<Token>,
    pub influences: Vec<Influence>,
}

impl Trace {
    /// Notes an `#if`, `#elif`, `#else` or `#endif` ahead of the token `at`, and what it has read.
    /// `at` is `None` in the middle of tokens that are not replaced yet.
    pub(super) fn arm(
        &mut self,
        (opens, closes): (bool, bool),
        read: Vec<Influence>,
        at: Option<usize>,
        lasts: bool,
    ) {
        let mut all = if opens { Vec::new() } else { self.conditionals.pop().unwrap_or_default() };
        all.extend(read);
        self.lasting.extend(all.iter().filter(|_| lasts).cloned());
        match at {
            Some(at) => self.spans.push((at..at, all.clone())),
            None => self.pending.extend(all.clone()),
        }
        self.conditionals.extend((!closes).then_some(all));
    }

    /// Notes a change of the packing, whose operands were made with the macros in `read`.
    pub(super) fn packing(&mut self, read: Vec<Influence>) {
        self.lasting.extend(read);
    }

    /// Notes tokens that were made with the macros in `read`.
    pub(super) fn tokens(&mut self, range: Range<usize>, mut read: Vec<Influence>) {
        read.append(&mut self.pending);
        read.extend(self.conditionals.iter().flatten().chain(&self.lasting).cloned());
        sort_by(&mut read, Ord::cmp);
        read.dedup();
        self.spans.extend((!read.is_empty()).then_some((range, read)));
    }
}
