//! The build's log: what was done for each program.

use crate::jobs::{Attempt, Provenance, Purpose, Subject};
use crate::prebuilt::PrebuiltEntries;
use crate::wording::count;
use crate::workers::Outcome;
use clkernel_core::installation::Absence;
use clkernel_core::lists::sort_by;
use std::collections::HashSet;
use std::time::Duration;

/// A build that compiles for longer than this names its slowest programs.
const LONG: Duration = Duration::from_secs(30);

pub fn absence(absence: &Absence) -> String {
    format!("clkernel: no device: {absence}")
}

pub fn lines(
    subjects: &[Subject<'_>],
    attempts: &[Attempt],
    prebuilt: &PrebuiltEntries,
) -> Vec<String> {
    let mut lines: Vec<String> = attempts.iter().map(line).collect();
    let made = attempts.iter().filter(|attempt| attempt.purpose == Purpose::Entry);
    let logged: HashSet<_> = made.clone().map(|it| (it.label.input, &it.label.target)).collect();
    let labels = prebuilt.fitting.values().map(|entry| &entry.label);
    let others = labels.filter(|label| !logged.contains(&(label.input, &label.target)));
    lines.extend(others.map(|label| format!("{}: prebuilt", label.title())));

    let with_entries: HashSet<usize> =
        made.map(|it| it.program).chain(prebuilt.fitting.values().map(|it| it.program)).collect();
    let bare = subjects.iter().enumerate().filter(|(index, _)| !with_entries.contains(index));
    lines.extend(bare.map(|(_, subject)| format!("{}: source only", subject.packed.name)));
    if !prebuilt.of_run_time_source.is_empty() {
        let entries = count(prebuilt.of_run_time_source.len(), "entry", "entries");
        lines.push(format!("source made at run time: {entries}"));
    }
    let harmless = prebuilt.left_out.iter().filter(|it| it.is_harmless);
    lines.extend(harmless.map(ToString::to_string));
    lines.into_iter().map(|line| format!("clkernel: {line}")).collect()
}

fn line(attempt: &Attempt) -> String {
    let what = match &attempt.outcome {
        Outcome::Compiled { entry: Some(entry), .. } => format!("{} bytes", entry.0.len()),
        Outcome::Compiled { .. } if attempt.purpose == Purpose::Entry => "no kernel".to_owned(),
        Outcome::Compiled { .. } => "passes the check".to_owned(),
        Outcome::Rejected { .. } => "does not compile".to_owned(),
        Outcome::Failed { why } | Outcome::LeftOut { why } => why.clone(),
    };
    let how = match attempt.provenance {
        Provenance::Compiled(took) => format!("compiled in {} ms", took.as_millis()),
        Provenance::Store => "unchanged".to_owned(),
        Provenance::Prebuilt => "prebuilt".to_owned(),
    };
    format!("{} on {}: {how} ({what})", attempt.title(), attempt.compiler)
}

/// Names the slowest programs of a long build.
pub fn slowest(attempts: &[Attempt], took: Duration) -> Option<String> {
    let timed = attempts.iter().filter_map(|attempt| match attempt.provenance {
        Provenance::Compiled(took) => Some((took, attempt.label.title())),
        _ => None,
    });
    let mut timed: Vec<_> = timed.collect();
    sort_by(&mut timed, |a, b| b.cmp(a));
    let name = |(took, title): &(Duration, String)| format!("{title}, {:.0} s", took.as_secs_f64());
    let names: Vec<String> = timed.iter().take(3).map(name).collect();
    let compiles = count(timed.len(), "OpenCL compile", "OpenCL compiles");
    (took > LONG && !timed.is_empty()).then(|| {
        format!("{compiles} took {:.0} s; the slowest: {}", took.as_secs_f64(), names.join("; "))
    })
}
