use super::{Evidence, Finding, judge};
use crate::builder::Strictness::{Lenient, Normal, Strict};
use crate::jobs::{Attempt, Provenance, Purpose};
use crate::workers::Outcome;
use clkernel_core::diagnostic::Diagnostic;
use clkernel_core::model::{Label, Target};
use expect_test::expect;

/// `d+`: a driver accepts. `c-`: clang rejects. `d!` crashes, and `d?` meets a misspelled keyword.
/// A `|` starts the next variant.
fn attempts(code: &str) -> Vec<Attempt> {
    let rejected = |word| Outcome::Rejected {
        diagnostics: vec![Diagnostic::error(format!("unknown type name '{word}'"))],
    };
    let attempt = |variant, index, word: &str| Attempt {
        program: 0,
        variant,
        label: Label {
            input: Default::default(),
            revision: 1,
            target: Target::Device(Default::default()),
            source: Default::default(),
            package: None,
            program: "a.cl".to_owned(),
            variant: Vec::new(),
            recorded: false,
            notes: Default::default(),
            work_group_sizes: Vec::new(),
        },
        compiler: format!("compiler {index}"),
        purpose: if word.starts_with('c') { Purpose::ClangCheck } else { Purpose::Entry },
        outcome: match &word[1..] {
            "+" => Outcome::Compiled { entry: None, diagnostics: Vec::new(), remarks: Vec::new() },
            "-" => rejected("real"),
            "?" => rejected("__kernal"),
            _ => Outcome::Failed { why: "it crashed".to_owned() },
        },
        provenance: Provenance::Store,
    };
    let variants = code.split('|').enumerate();
    let words = variants
        .flat_map(|(at, words)| words.split_whitespace().enumerate().map(move |it| (at, it)));
    words.map(|(variant, (index, word))| attempt(variant, index, word)).collect()
}

/// A finding's name, and what it is under each strictness.
fn row(finding: &Finding) -> String {
    let consequence = |strictness| match (finding.stops(strictness), finding.refuses(strictness)) {
        (Some(_), _) => "error",
        (None, Some(_)) => "refused",
        (None, None) => "warning",
    };
    let name: String =
        format!("{finding:?}").chars().take_while(char::is_ascii_alphabetic).collect();
    format!("{name} {}", [Strict, Normal, Lenient].map(consequence).join("/"))
}

fn table(program: Evidence<'_>, cases: &[&str]) -> String {
    let line = |code: &&str| {
        let attempts = attempts(code);
        let evidence = Evidence { attempts: attempts.iter().collect(), ..program.clone() };
        let rows: Vec<String> = judge(&[evidence], None).iter().map(row).collect();
        format!(
            "[{code}] {}\n",
            if rows.is_empty() { "silent".to_owned() } else { rows.join(", ") }
        )
    };
    cases.iter().map(line).collect()
}

#[test]
fn an_ordinary_program() {
    let cases =
        ["", "d+ d+", "d- d-", "d+ d-", "d+ | d-", "d! d+", "c+", "c-", "c!", "c- d+", "c- d-"];
    expect![[r#"
        [] silent
        [d+ d+] silent
        [d- d-] NoneCompiles error/error/warning
        [d+ d-] SomeCompile error/warning/warning
        [d+ | d-] NoneCompiles error/error/warning
        [d! d+] CompilerFailed error/warning/warning
        [c+] silent
        [c-] ClangRejects warning/warning/warning
        [c!] Remark warning/warning/warning
        [c- d+] silent
        [c- d-] NoneCompiles error/error/warning
    "#]]
    .assert_eq(&table(Evidence::default(), &cases));
}

#[test]
fn a_file_that_may_be_a_fragment() {
    let program = Evidence { doubt: Some("it has no kernel".to_owned()), ..Evidence::default() };
    expect![[r#"
        [d+] silent
        [d-] Fragment refused/refused/warning
        [d- | d-] Fragment refused/refused/warning
        [d+ | d-] VariantFails error/warning/warning
        [d?] NoneCompiles error/error/warning
        [c-] Fragment warning/warning/warning
        [c?] ClangRejects warning/warning/warning
    "#]]
    .assert_eq(&table(program, &["d+", "d-", "d- | d-", "d+ | d-", "d?", "c-", "c?"]));
}

#[test]
fn a_required_check() {
    let program = Evidence { requires_check: true, ..Evidence::default() };
    expect![[r#"
        [] Unchecked error/error/error
        [d+] silent
        [c+] silent
        [c-] ClangRejects error/error/error
        [c+ | c-] ClangRejects error/error/error
        [d!] CompilerFailed error/warning/warning, Unchecked error/error/error
        [d! c+] CompilerFailed error/warning/warning
        [d-] NoneCompiles error/error/warning, Unchecked error/error/error
    "#]]
    .assert_eq(&table(program.clone(), &["", "d+", "c+", "c-", "c+ | c-", "d!", "d! c+", "d-"]));
    expect![[r#"
        [] silent
    "#]]
    .assert_eq(&table(Evidence { has_prebuilt_entry: true, ..program }, &[""]));
}

#[test]
fn an_error_that_needs_no_compiler() {
    let errors = [Diagnostic::error("'a.h' file not found".to_owned())];
    expect![[r#"
        [] CannotCompile error/warning/warning
        [c-] CannotCompile error/warning/warning
        [d-] NoneCompiles error/error/warning
    "#]]
    .assert_eq(&table(Evidence { errors: &errors, ..Evidence::default() }, &["", "c-", "d-"]));
}
