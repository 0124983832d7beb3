//! Which files a candidate reaches, under all of its settings.

use crate::reach::{Explorer, Trace, Usage};
use crate::sources::discover::Candidate;
use crate::sources::disk::Disk;
use clkernel_core::diagnostic::Diagnostic;
use clkernel_core::lex::Dialect;
use clkernel_core::lists::sorted;
use clkernel_core::model::{Flags, Scope, Setting};
use std::collections::{BTreeSet, HashSet};

/// What one program reaches.
#[derive(Default)]
pub struct Reached {
    /// The included files, and what was looked up.
    pub trace: Trace,
    /// The include guards that a run-time define could stand in for.
    pub guards: BTreeSet<String>,
    /// What is reached if one does, where that is more.
    pub past_guards: Option<Trace>,
    pub has_kernel: bool,
    /// Worked out only where it is needed, for sharing NVIDIA's code.
    pub device_questions: BTreeSet<String>,
    /// Errors that every device would report.
    pub errors: Vec<Diagnostic>,
}

/// Answers that many programs ask for.
#[derive(Default)]
pub struct Memo {
    explorer: Explorer,
    usage: Usage,
}

/// Walks a candidate under each set of defines that build.rs gives it.
pub fn reach(
    candidate: &Candidate,
    disk: &mut Disk,
    memo: &mut Memo,
) -> Result<Reached, Box<Diagnostic>> {
    disk.computed_headers.clone_from(&candidate.computed_headers);
    let (mut all, mut past_guards) = (Reached::default(), Trace::default());
    for (preamble, dialect) in preambles(candidate, None) {
        let one = memo.explorer.reach(dialect, disk, &preamble, &candidate.roots)?;
        all.has_kernel = all.has_kernel || memo.usage.has_kernel(&one.walk);
        if candidate.config.shares_code {
            all.device_questions.extend(memo.usage.device_questions(&one.walk));
        }
        if all.errors.is_empty() {
            all.errors = one.walk.errors;
        }
        all.trace.extend(one.trace);
        all.guards.extend(one.guards);
        past_guards.extend(one.past_guards);
    }
    // A tunable value may name a header. One that does not compile is for tuning to pass over.
    for (name, value) in candidate
        .config
        .tunables
        .iter()
        .flat_map(|(name, list)| list[1..].iter().map(move |it| (name, it)))
    {
        for (preamble, dialect) in
            preambles(candidate, Some(Setting::Define(name.clone(), value.clone())))
        {
            let reached = memo.explorer.reach(dialect, disk, &preamble, &candidate.roots);
            reached.into_iter().for_each(|one| all.trace.extend(one.trace));
        }
    }
    // A define in build.rs has been walked already, and must not change the key of its variant.
    let settings =
        candidate.config.settings.iter().chain(candidate.config.variants.iter().flatten());
    for setting in settings {
        let flags = Flags::resolve([setting], |_| true).unwrap_or_default();
        for name in flags.defined() {
            all.guards.remove(name);
        }
    }
    if all.trace.covers(&past_guards) {
        all.trace.lookups.extend(past_guards.lookups);
        all.trace.once.extend(past_guards.once);
    } else {
        past_guards.extend(all.trace.clone());
        all.past_guards = Some(past_guards);
    }
    let roots: HashSet<&String> = candidate.roots.iter().collect();
    for trace in [&mut all.trace].into_iter().chain(&mut all.past_guards) {
        trace.files.retain(|name| !roots.contains(name));
    }
    Ok(all)
}

/// The defines of each variant: alone, and with each vendor's or device's options.
fn preambles(candidate: &Candidate, tuned: Option<Setting>) -> Vec<(String, Dialect)> {
    let config = &candidate.config;
    let mut scopes = vec![&Scope::All];
    for setting in &config.settings {
        match setting {
            Setting::Option(_, scope) if !scopes.contains(&scope) => scopes.push(scope),
            _ => {}
        }
    }
    let mut preambles = Vec::new();
    for extra in scopes {
        for variant in &config.variants {
            let flags =
                Flags::resolve(config.settings.iter().chain(&tuned).chain(variant), |scope| {
                    scope == extra || *scope == Scope::All
                });
            preambles.extend(flags.map(|it| (it.preamble(), it.dialect())));
        }
    }
    sorted(preambles)
}
