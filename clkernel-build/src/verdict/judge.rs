//! From every compiler's outcome to findings.

use super::finding::{FaultKey, Finding, Message, Rejection};
use crate::jobs::{Attempt, Purpose};
use crate::workers::Outcome;
use clkernel_core::diagnostic::{Diagnostic, Severity};
use clkernel_core::lists::grouped;
use std::collections::{HashMap, HashSet};

/// What is known of one program.
#[derive(Clone, Default)]
pub struct Evidence<'a> {
    pub name: &'a str,
    /// Why it may be no program, should it fail to compile alone.
    pub doubt: Option<String>,
    /// Errors that need no compiler to see.
    pub errors: &'a [Diagnostic],
    pub requires_check: bool,
    pub has_prebuilt_entry: bool,
    /// In the order of its variants.
    pub attempts: Vec<&'a Attempt>,
}

/// `missing_clang` says how to get clang, if it was looked for in vain.
pub fn judge(programs: &[Evidence<'_>], missing_clang: Option<String>) -> Vec<Finding> {
    let sure = programs.iter().filter(|program| program.doubt.is_none());
    let faults = sure.flat_map(|program| &program.attempts).flat_map(|it| errors_of(it));
    let mut judge =
        Judge { faults_of_programs: faults.map(FaultKey::of).collect(), ..Judge::default() };
    programs.iter().for_each(|program| judge.program(program));

    let Judge { mut findings, by_clang, unchecked, .. } = judge;
    findings.extend(grouped(by_clang).into_iter().map(|((is_required, clang), rejections)| {
        Finding::ClangRejects { rejections, clang, is_required }
    }));
    findings.extend(troubles(programs.iter().flat_map(|program| program.attempts.iter().copied())));
    if !unchecked.is_empty() {
        findings.push(Finding::Unchecked { programs: unchecked, missing_clang });
    }
    findings
}

#[derive(Default)]
struct Judge {
    /// The errors of files that are programs for certain.
    faults_of_programs: HashSet<FaultKey>,
    findings: Vec<Finding>,
    /// By whether a check is required, and by clang's name.
    by_clang: Vec<((bool, String), Rejection)>,
    unchecked: Vec<String>,
}

impl Judge {
    fn program(&mut self, program: &Evidence<'_>) {
        let variants = program.attempts.chunk_by(|a, b| a.variant == b.variant);
        let variants: Vec<Vote<'_>> = variants.map(Vote::new).collect();
        let compiles =
            program.has_prebuilt_entry || variants.iter().any(|it| !it.accepted.is_empty());
        let first_rejected = variants.iter().find(|vote| !vote.rejected.is_empty());
        let is_required = program.requires_check;

        if let (Some(doubt), Some(vote), false) = (&program.doubt, first_rejected, compiles)
            && !vote.rejected.iter().any(|attempt| self.shows_a_program(attempt))
        {
            let (rejection, is_certain) = (vote.rejection(), is_required || !vote.is_clangs);
            return self.findings.push(Finding::Fragment {
                rejection,
                doubt: doubt.clone(),
                is_certain,
            });
        }
        if program.doubt.is_none()
            && !program.errors.is_empty()
            && program.attempts.iter().all(|attempt| attempt.purpose == Purpose::ClangCheck)
        {
            let message = |error: &Diagnostic| Message {
                diagnostic: error.clone(),
                compilers: Vec::new(),
                is_unanimous: false,
            };
            let rejection = Rejection {
                program: program.name.to_owned(),
                title: program.name.to_owned(),
                messages: program.errors.iter().map(message).collect(),
            };
            return self.findings.push(Finding::CannotCompile { rejection, is_required });
        }
        if is_required && !compiles && first_rejected.is_none_or(|vote| !vote.is_clangs) {
            self.unchecked.push(program.name.to_owned());
        }
        for vote in &variants {
            self.variant(vote, program, compiles);
        }
    }

    fn variant(&mut self, vote: &Vote<'_>, program: &Evidence<'_>, program_compiles: bool) {
        let mut warnings = vote.messages(&vote.accepted);
        warnings.retain(|it| it.diagnostic.severity == Severity::Warning);
        self.findings.extend((!warnings.is_empty()).then_some(Finding::Warnings(warnings)));
        let Some(first) = vote.rejected.first() else { return };
        let (rejection, accepted) = (vote.rejection(), vote.accepted.len());
        if vote.is_clangs {
            let key = (program.requires_check, first.compiler.clone());
            self.by_clang.push((key, rejection));
        } else if accepted > 0 {
            self.findings.push(Finding::SomeCompile {
                rejection,
                accepted,
                compilers: vote.count(),
            });
        } else if program.doubt.is_some() && program_compiles {
            self.findings.push(Finding::VariantFails(rejection));
        } else {
            self.findings.push(Finding::NoneCompiles(rejection));
        }
    }

    /// Whether a rejection comes from a mistake, and not from compiling a fragment alone: the first
    /// error stops a program too, or an error names a misspelled `kernel`.
    fn shows_a_program(&self, attempt: &Attempt) -> bool {
        let is_misspelled = |word: &str| {
            let word = word.trim_start_matches('_').to_lowercase();
            strsim::osa_distance(&word, "kernel") <= 1
        };
        let first = errors_of(attempt).next();
        first.is_some_and(|first| self.faults_of_programs.contains(&FaultKey::of(first)))
            || errors_of(attempt).any(|it| it.message.split('\'').nth(1).is_some_and(is_misspelled))
    }
}

fn errors_of(attempt: &Attempt) -> impl Iterator<Item = &Diagnostic> {
    diagnostics_of(attempt).iter().filter(|diagnostic| diagnostic.severity == Severity::Error)
}

fn diagnostics_of(attempt: &Attempt) -> &[Diagnostic] {
    match &attempt.outcome {
        Outcome::Compiled { diagnostics, .. } | Outcome::Rejected { diagnostics } => diagnostics,
        Outcome::Failed { .. } | Outcome::LeftOut { .. } => &[],
    }
}

/// The compilers that have a say about one variant. clang's check has one only if it is alone.
struct Vote<'a> {
    accepted: Vec<&'a Attempt>,
    rejected: Vec<&'a Attempt>,
    is_clangs: bool,
}

impl<'a> Vote<'a> {
    fn new(attempts: &[&'a Attempt]) -> Self {
        let voters = attempts.iter().copied().filter(|it| it.is_accepted() || it.is_rejected());
        let is_clangs = voters.clone().all(|attempt| attempt.purpose == Purpose::ClangCheck);
        let voters = voters.filter(|attempt| is_clangs || attempt.purpose != Purpose::ClangCheck);
        let (accepted, rejected) = voters.partition(|attempt| attempt.is_accepted());
        Self { accepted, rejected, is_clangs }
    }

    fn count(&self) -> usize {
        self.accepted.len() + self.rejected.len()
    }

    /// Only for a vote with a rejection.
    fn rejection(&self) -> Rejection {
        let first = self.rejected[0];
        let messages = self.messages(&self.rejected);
        Rejection { program: first.label.program.clone(), title: first.title(), messages }
    }

    /// The distinct diagnostics of these attempts.
    fn messages(&self, attempts: &[&Attempt]) -> Vec<Message> {
        let (mut messages, mut places) = (Vec::new(), HashMap::new());
        for attempt in attempts {
            for diagnostic in diagnostics_of(attempt) {
                let at = *places.entry(FaultKey::of(diagnostic)).or_insert_with(|| {
                    let diagnostic = diagnostic.clone();
                    messages.push(Message {
                        diagnostic,
                        compilers: Vec::new(),
                        is_unanimous: false,
                    });
                    messages.len() - 1
                });
                let message = &mut messages[at];
                if !message.compilers.contains(&attempt.compiler) {
                    message.compilers.push(attempt.compiler.clone());
                }
                message.is_unanimous = !self.is_clangs && message.compilers.len() == self.count();
            }
        }
        messages
    }
}

/// Each failure of a compiler once, with all the programs that met it.
fn troubles<'a>(attempts: impl Iterator<Item = &'a Attempt>) -> impl Iterator<Item = Finding> {
    let mut troubles = Vec::new();
    for attempt in attempts {
        let (costs_a_binary, reasons) = match &attempt.outcome {
            Outcome::Failed { why } => {
                (attempt.purpose == Purpose::Entry, std::slice::from_ref(why))
            }
            Outcome::LeftOut { why } => (false, std::slice::from_ref(why)),
            Outcome::Compiled { remarks, .. } => (false, &remarks[..]),
            Outcome::Rejected { .. } => continue,
        };
        for why in reasons {
            let key = (costs_a_binary, attempt.compiler.clone(), why.clone());
            troubles.push((key, attempt.title()));
        }
    }
    grouped(troubles).into_iter().map(|((costs_a_binary, compiler, why), titles)| {
        match costs_a_binary {
            true => Finding::CompilerFailed { titles, compiler, why },
            false => Finding::Remark { titles, compiler, why },
        }
    })
}
