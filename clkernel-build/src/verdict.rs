//! What the outcomes mean for the build: errors, warnings and the log, each said once.

use crate::jobs::{Done, Provenance};
use crate::sources::disk::Disk;
use crate::sources::pack::Packed;
use crate::{Error, Strictness};
use clkernel_core::diagnostic::{Diagnostic, Severity};
use clkernel_core::model::settings::title;
use clkernel_core::workers::Outcome;
use std::collections::BTreeMap;
use std::time::Duration;

/// A build that compiles for longer than this names its slowest programs.
const LONG: Duration = Duration::from_secs(30);
const MAX_SHOWN: usize = 20;

/// A diagnostic, with file names as the person who builds knows them.
pub fn show(diagnostic: &Diagnostic, disk: &Disk) -> String {
    let mut diagnostic = diagnostic.clone();
    if let Some(location) = &mut diagnostic.location {
        for place in location.chain.iter_mut().chain([&mut location.place]) {
            place.file = disk.shown(&place.file);
        }
    }
    diagnostic.to_string()
}

pub struct Verdict<'a> {
    strictness: Strictness,
    disk: &'a Disk,
    errors: Vec<String>,
    pub warnings: Vec<String>,
    /// Files that turned out to be no programs, and why.
    pub refused: BTreeMap<String, String>,
    /// The diagnostics shown so far. A header's fault is not repeated for each program.
    shown: Vec<Diagnostic>,
    blames_a_driver: bool,
}

impl<'a> Verdict<'a> {
    pub fn new(strictness: Strictness, disk: &'a Disk) -> Self {
        let (errors, warnings, refused, shown) = Default::default();
        Self { strictness, disk, errors, warnings, refused, shown, blames_a_driver: false }
    }

    /// Something that stops the build only under [`Strictness::Strict`].
    pub fn failure(&mut self, message: String) {
        self.report(self.strictness == Strictness::Strict, message);
    }

    /// Something that stops the build unless it is [`Strictness::Lenient`].
    pub fn error(&mut self, message: String) {
        self.report(self.strictness != Strictness::Lenient, message);
    }

    fn report(&mut self, stops: bool, message: String) {
        if stops {
            self.errors.push(format!("error: {message}"))
        } else {
            self.warnings.push(message)
        }
    }

    pub fn driver_failure(&mut self, message: String) {
        self.blames_a_driver |= self.strictness == Strictness::Strict;
        self.failure(message);
    }

    /// Judges all outcomes, which are in the order of the programs and their variants.
    pub fn judge(&mut self, packed: &[Packed], done: &[Done<'_>]) {
        for variant in done
            .chunk_by(|a, b| (a.task.program, a.task.variant) == (b.task.program, b.task.variant))
        {
            self.judge_variant(&packed[variant[0].task.program], variant);
        }
        let mut troubles: BTreeMap<(bool, String, &str), Vec<String>> = BTreeMap::new();
        for Done { task, outcome, .. } in done {
            let label = &task.recipe.label;
            let (is_failure, reasons) = match outcome {
                Outcome::Failed { why } => (true, std::slice::from_ref(why)),
                Outcome::LeftOut { why } => (false, std::slice::from_ref(why)),
                Outcome::Compiled { remarks, .. } => (false, &remarks[..]),
                Outcome::Rejected { .. } => continue,
            };
            for why in reasons {
                troubles
                    .entry((is_failure, label.target.to_string(), why))
                    .or_default()
                    .push(title(&label.program, &label.variant));
            }
        }
        for ((is_failure, target, why), programs) in troubles {
            match is_failure {
                true => self.driver_failure(format!(
                    "no binary of {} for {target}: {why}",
                    some_of(&programs)
                )),
                false => self.warnings.push(format!("{} on {target}: {why}", some_of(&programs))),
            }
        }
        for (index, program) in packed.iter().enumerate() {
            let was_compiled = done.binary_search_by_key(&index, |done| done.task.program).is_ok();
            if !was_compiled && program.doubt.is_none() {
                let errors = program.errors.iter().map(|error| (error, vec![])).collect();
                self.present(
                    self.strictness == Strictness::Strict,
                    errors,
                    &format!("{} cannot compile", program.name),
                    0,
                );
            }
        }
    }

    fn judge_variant(&mut self, program: &Packed, done: &[Done<'_>]) {
        let (mut faults, mut cautions) = (Vec::new(), Vec::new());
        let (mut accepted, mut rejected) = (0, 0);
        for Done { task, outcome, .. } in done {
            let (diagnostics, list, count) = match outcome {
                Outcome::Compiled { diagnostics, .. } => {
                    (diagnostics, &mut cautions, &mut accepted)
                }
                Outcome::Rejected { diagnostics } => (diagnostics, &mut faults, &mut rejected),
                _ => continue,
            };
            *count += 1;
            diagnostics.iter().for_each(|diagnostic| {
                tally(list, diagnostic, task.recipe.label.target.to_string())
            });
        }
        let name = title(&program.name, &done[0].task.recipe.label.variant);
        cautions.retain(|(diagnostic, _)| diagnostic.severity == Severity::Warning);
        self.present(false, cautions, "", accepted + rejected);
        let compilers = accepted + rejected;
        match (&program.doubt, accepted, rejected) {
            (.., 0) => {}
            (Some(doubt), 0, _) if self.strictness != Strictness::Lenient => {
                let first = faults.iter().find(|(fault, _)| fault.severity == Severity::Error);
                let first = first.map(|(fault, _)| show(fault, self.disk)).unwrap_or_default();
                let why = format!(
                    "{name} does not compile alone and {doubt}, so it is taken for a fragment"
                );
                self.warnings.push(format!("{why}; `.exclude` it to say so\n{first}"));
                self.refused.insert(program.name.clone(), format!("{why}\n{first}"));
            }
            (_, 0, _) => self.present(
                self.strictness != Strictness::Lenient,
                faults,
                &format!("no device compiles {name}"),
                compilers,
            ),
            _ => {
                let summary = format!("only {accepted} of {compilers} devices compile {name}");
                self.present(self.strictness == Strictness::Strict, faults, &summary, compilers);
            }
        }
    }

    /// Shows diagnostics, each with the devices that gave it, and then a summary.
    fn present(&mut self, stops: bool, diagnostics: Tally<'_>, summary: &str, compilers: usize) {
        if diagnostics.is_empty() {
            return;
        }
        let mut blocks = Vec::new();
        for (diagnostic, devices) in diagnostics {
            let is_news = !self.shown.iter().any(|shown| shown.same_fault(diagnostic));
            if blocks.len() == MAX_SHOWN || !is_news && (!stops || !self.errors.is_empty()) {
                continue;
            }
            let mut block = show(diagnostic, self.disk);
            if diagnostic.severity != Severity::Note && !devices.is_empty() {
                let every = if devices.len() == compilers { " every device:" } else { "" };
                block += &format!("\n{} = on{every} {}", diagnostic.margin(), devices.join(", "));
            }
            blocks.push(block);
            self.shown.push(diagnostic.clone());
        }
        self.blames_a_driver |= stops && compilers > 0;
        if stops { &mut self.errors } else { &mut self.warnings }.extend(blocks);
        if !summary.is_empty() {
            self.report(stops, summary.to_owned());
        }
    }

    pub fn into_result(self) -> Result<(), Error> {
        if self.errors.is_empty() {
            return Ok(());
        }
        let mut text = self.errors.join("\n\n");
        if self.blames_a_driver {
            text += "\n  = help: if this machine's driver is at fault, CLKERNEL_DEVICES=none builds without it";
        }
        Err(Error::rendered(text))
    }
}

/// Distinct diagnostics, each with the devices that gave it.
type Tally<'a> = Vec<(&'a Diagnostic, Vec<String>)>;

fn tally<'a>(list: &mut Tally<'a>, diagnostic: &'a Diagnostic, device: String) {
    match list.iter_mut().find(|(known, _)| known.same_fault(diagnostic)) {
        Some((_, devices)) if devices.contains(&device) => {}
        Some((_, devices)) => devices.push(device),
        None => list.push((diagnostic, vec![device])),
    }
}

fn some_of(names: &[String]) -> String {
    match names.split_at_checked(5) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}

/// The `CLKERNEL_LOG` line of one outcome.
pub fn log_line(done: &Done<'_>) -> String {
    let what = match &done.outcome {
        Outcome::Compiled { entry: Some(entry), .. } => format!("{} bytes", entry.0.len()),
        Outcome::Compiled { .. } => "no kernel".to_owned(),
        Outcome::Rejected { .. } => "does not compile".to_owned(),
        Outcome::Failed { why } | Outcome::LeftOut { why } => why.clone(),
    };
    let how = match done.provenance {
        Provenance::Compiled(took) => format!("compiled in {} ms", took.as_millis()),
        Provenance::Store => "unchanged".to_owned(),
        Provenance::Prebuilt => "prebuilt".to_owned(),
    };
    format!("clkernel: {}: {how} ({what})", done.task.recipe.label.title())
}

/// Names the slowest programs of a long build.
pub fn slowest(done: &[Done<'_>], took: Duration) -> Option<String> {
    let timed = done.iter().filter_map(|done| match done.provenance {
        Provenance::Compiled(took) => Some((took, done.task.recipe.label.title())),
        _ => None,
    });
    let mut timed: Vec<_> = timed.collect();
    timed.sort_by(|a, b| b.cmp(a));
    let names: Vec<String> = timed
        .iter()
        .take(3)
        .map(|(took, title)| format!("{title}, {:.0} s", took.as_secs_f64()))
        .collect();
    (took > LONG).then(|| {
        format!(
            "{} OpenCL compiles took {:.0} s; the slowest: {}",
            timed.len(),
            took.as_secs_f64(),
            names.join("; ")
        )
    })
}
