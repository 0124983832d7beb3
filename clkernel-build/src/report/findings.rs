//! The one place where findings become text. Each fault is shown once.

use super::screen::Screen;
use crate::builder::Strictness;
use crate::error::{Error, ErrorKind};
use crate::verdict::{FaultKey, Finding, Message, Rejection};
use crate::wording::some_of;
use clkernel_core::diagnostic::{Diagnostic, Severity};
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

const MAX_TITLES: usize = 5;
const WITHOUT_DRIVER: &str =
    "\n  = help: if this machine's driver is at fault, CLKERNEL_DEVICES=none builds without it";

const WITH_DEFINES: &str = "\n  = help: if a program needs defines, give them with `.define` or `.variant`, or make it `.source_only()`";

#[derive(Default)]
pub struct Report {
    pub warnings: Vec<String>,
    /// All errors, as one.
    pub error: Option<Error>,
    /// Files that turned out to be no programs, and why.
    pub refused: BTreeMap<String, String>,
    /// The diagnostics that are shown. Only those that stop the build are errors here.
    pub diagnostics: Vec<Diagnostic>,
}

impl Report {
    /// `locate` gives a diagnostic the file names that the person who builds knows. `file` gets
    /// the messages if they do not fit on a screen.
    pub fn new(
        findings: &[Finding],
        strictness: Strictness,
        locate: &dyn Fn(&Diagnostic) -> Diagnostic,
        file: &Path,
    ) -> Self {
        let (mut report, mut shown, mut screen) =
            (Self::default(), HashSet::new(), Screen::default());
        // Errors come first, so that a fault which is both is shown as an error.
        let (errors, warnings): (Vec<_>, Vec<_>) =
            findings.iter().partition(|finding| finding.stops(strictness).is_some());
        for finding in errors.iter().chain(&warnings) {
            let stops = finding.stops(strictness);
            let news = messages(finding).into_iter();
            let news = news.filter(|it| shown.insert(FaultKey::of(&it.diagnostic)));
            let news: Vec<Message> = news
                .map(|it| Message { diagnostic: locate(&it.diagnostic), ..it.clone() })
                .collect();
            let mut blocks: Vec<String> =
                news.iter().filter_map(|it| screen.message(block(it))).collect();
            let level = if stops.is_some() { "error: " } else { "" };
            blocks.extend(
                summary(finding).and_then(|it| screen.summary(finding, format!("{level}{it}"))),
            );
            match stops {
                Some(kind) => report.add_error(kind, finding, &news, blocks),
                None => report.warnings.extend(blocks),
            }
            if let Some(program) = finding.refuses(strictness) {
                let first =
                    messages(finding).into_iter().map(|it| locate(&it.diagnostic).to_string());
                let lines: Vec<String> = summary(finding).into_iter().chain(first).collect();
                report.refused.insert(program.to_owned(), lines.join("\n"));
            }
            report.diagnostics.extend(news.into_iter().map(
                |Message { mut diagnostic, .. }| {
                    if stops.is_none() && diagnostic.severity == Severity::Error {
                        diagnostic.severity = Severity::Warning;
                    }
                    diagnostic
                },
            ));
        }
        let rest = screen.finish(file);
        match &mut report.error {
            None => report.warnings.extend(rest),
            Some(error) => {
                if errors.iter().any(|it| messages(it).into_iter().any(misses_a_define)) {
                    error.text += WITH_DEFINES;
                } else if errors.into_iter().any(may_be_the_drivers) {
                    error.text += WITHOUT_DRIVER;
                }
                error.text.extend(rest.map(|rest| format!("\n  = {rest}")));
            }
        }
        report
    }

    fn add_error(
        &mut self,
        kind: ErrorKind,
        finding: &Finding,
        messages: &[Message],
        blocks: Vec<String>,
    ) {
        let text = blocks.join("\n\n");
        if let Some(error) = &mut self.error {
            error.text.extend(blocks.iter().flat_map(|block| ["\n\n", block]));
            return;
        }
        let program = match finding {
            Finding::Unchecked { programs, .. } => programs.first(),
            _ => rejections(finding).first().map(|rejection| &rejection.program),
        };
        let first = messages.iter().find(|message| message.diagnostic.severity == Severity::Error);
        let diagnostic = first.map(|first| first.diagnostic.clone().into());
        self.error = Some(Error { kind, text, program: program.cloned(), diagnostic });
    }
}

fn rejections(finding: &Finding) -> &[Rejection] {
    match finding {
        Finding::NoneCompiles(rejection)
        | Finding::VariantFails(rejection)
        | Finding::SomeCompile { rejection, .. }
        | Finding::CannotCompile { rejection, .. }
        | Finding::Fragment { rejection, .. } => std::slice::from_ref(rejection),
        Finding::ClangRejects { rejections, .. } => rejections,
        _ => &[],
    }
}

fn messages(finding: &Finding) -> Vec<&Message> {
    let all = rejections(finding).iter().flat_map(|rejection| &rejection.messages);
    let errors = all.clone().filter(|message| message.diagnostic.severity == Severity::Error);
    match finding {
        Finding::Warnings(messages) => messages.iter().collect(),
        Finding::Fragment { .. } => errors.take(1).collect(),
        Finding::ClangRejects { .. } => errors.collect(),
        _ => all.collect(),
    }
}

fn misses_a_define(message: &Message) -> bool {
    let starts = ["use of undeclared identifier '", "unknown type name '"];
    let name = starts.iter().find_map(|start| message.diagnostic.message.strip_prefix(start));
    name.and_then(|it| it.split('\'').next()).is_some_and(|it| !it.contains(char::is_lowercase))
}

fn may_be_the_drivers(finding: &Finding) -> bool {
    matches!(
        finding,
        Finding::NoneCompiles(_)
            | Finding::VariantFails(_)
            | Finding::SomeCompile { .. }
            | Finding::CompilerFailed { .. }
            | Finding::Unlisted(_)
    )
}

fn block(Message { diagnostic, compilers, is_unanimous }: &Message) -> String {
    if diagnostic.severity == Severity::Note || compilers.is_empty() {
        return diagnostic.to_string();
    }
    let every = if *is_unanimous { " every device:" } else { "" };
    format!("{diagnostic}\n{} = on{every} {}", diagnostic.margin(), compilers.join(", "))
}

/// What follows a finding's diagnostics.
fn summary(finding: &Finding) -> Option<String> {
    Some(match finding {
        Finding::Warnings(_) => return None,
        Finding::NoneCompiles(rejection) | Finding::VariantFails(rejection) => {
            format!("no device compiles {}", rejection.title)
        }
        Finding::SomeCompile { rejection, accepted, compilers } => {
            format!("only {accepted} of {compilers} devices compile {}", rejection.title)
        }
        Finding::CannotCompile { rejection, .. } => format!("{} cannot compile", rejection.title),
        Finding::ClangRejects { rejections, clang, is_required } => {
            let titles: Vec<String> = rejections.iter().map(|it| it.title.clone()).collect();
            let help = match is_required {
                true => {
                    "if clang only lacks a vendor's built-in, build with that vendor's driver, or commit a prebuilt entry"
                }
                false => {
                    "this does not stop the build, because a driver may know built-ins that clang does not"
                }
            };
            format!(
                "{clang} rejects {}, which no driver has compiled\n  = help: {help}",
                some_of(&titles, MAX_TITLES)
            )
        }
        Finding::Fragment { rejection, doubt, .. } => format!(
            "{} does not compile alone and {doubt}, so it is taken for a fragment; `.exclude` it to say so",
            rejection.title
        ),
        Finding::Unchecked { programs, missing_clang } => {
            let titles = some_of(programs, MAX_TITLES);
            let help = missing_clang.as_ref().map(|missing| {
                format!("\n  = help: install an OpenCL driver (`cargo-clkernel devices` says how), or clang\n{missing}")
            });
            format!(
                "nothing has compiled {titles}, and build.rs has `.require_check()`{}",
                help.unwrap_or_default()
            )
        }
        Finding::CompilerFailed { titles, compiler, why } => {
            format!("no binary of {} for {compiler}: {why}", some_of(titles, MAX_TITLES))
        }
        Finding::Remark { titles, compiler, why } => {
            format!("{} on {compiler}: {why}", some_of(titles, MAX_TITLES))
        }
        Finding::Unlisted(unlisted) => unlisted.to_string(),
        Finding::NoMatch(no_match) => no_match.to_string(),
        Finding::MissingTool { message, .. } => message.clone(),
        Finding::Prebuilt(complaint) => complaint.to_string(),
    })
}
