//! Which macros had a say in which tokens, and what each macro comes to at the end.

use clkernel_core::lex::Token;
use clkernel_core::lists::sort_by;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

/// A macro that was replaced or tested, and whether it was defined then.
pub type Influence = (String, bool);

/// Some macros, and the indices of earlier causes that count too. Many tokens share one.
#[derive(Clone)]
pub struct Cause {
    pub influences: Vec<Influence>,
    pub earlier: Vec<usize>,
}

#[derive(Default)]
pub struct Trace {
    pub causes: Vec<Cause>,
    /// Indices of tokens, and of their cause. An empty range is where an arm begins or ends.
    pub spans: Vec<(Range<usize>, usize)>,
    /// The macros with no parameters, by name.
    pub values: BTreeMap<String, MacroValue>,
    /// The macros that have had more than one meaning.
    pub changed: HashSet<String>,
    /// The cause of each open conditional's arm.
    conditionals: Vec<Option<usize>>,
    /// That of all tokens from here on, as after a conditional that may set the packing.
    lasting: Option<usize>,
    /// That of the tokens that are not replaced yet.
    pending: Option<usize>,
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
        let before =
            if opens { self.conditionals.last().copied() } else { self.conditionals.pop() };
        let cause = self.add(read, &[before.flatten()]);
        if lasts {
            self.lasting = self.add(Vec::new(), &[self.lasting, cause]);
        }
        match at {
            Some(at) => self.spans.extend(cause.map(|cause| (at..at, cause))),
            None => self.pending = self.add(Vec::new(), &[self.pending, cause]),
        }
        self.conditionals.extend((!closes).then_some(cause));
    }

    /// Notes a change of the packing, whose operands were made with the macros in `read`.
    pub(super) fn packing(&mut self, read: Vec<Influence>) {
        self.lasting = self.add(read, &[self.lasting]);
    }

    /// Notes tokens that were made with the macros in `read`.
    pub(super) fn tokens(&mut self, range: Range<usize>, read: Vec<Influence>) {
        let earlier =
            [self.pending.take(), self.conditionals.last().copied().flatten(), self.lasting];
        let cause = self.add(read, &earlier);
        self.spans.extend(cause.map(|cause| (range, cause)));
    }

    /// The index of a new cause, unless that is empty.
    fn add(&mut self, mut influences: Vec<Influence>, earlier: &[Option<usize>]) -> Option<usize> {
        let earlier = Vec::from_iter(earlier.iter().flatten().copied());
        if influences.is_empty() && earlier.len() < 2 {
            return earlier.first().copied();
        }
        sort_by(&mut influences, Ord::cmp);
        influences.dedup();
        self.causes.push(Cause { influences, earlier });
        Some(self.causes.len() - 1)
    }
}
