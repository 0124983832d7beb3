//! What earlier releases rendered with another meaning.
//!
//! An entry's key covers the files, not the text made of them. So an entry from such a release
//! may hold the wrong code under the right key. What it merely failed to build has no entry.

use clkernel_core::builtins::is_builtin;
use clkernel_core::device_macros::{looks_predefined, may_be_replaced};
use clkernel_core::drivers;
use clkernel_core::lex::Dialect;
use clkernel_core::model::{Label, Setting, Target, bare_name};
use clkernel_core::paste::scan::{Directive, Kind, Scan};
use clkernel_core::paste::{File, Walk, shielded_words, words};
use clkernel_core::program::{EmbeddedProgram, REVISION, Recipe};
use std::collections::HashSet;

/// Why an entry of the right source and flags may hold other code than they give today.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Outdated {
    #[error("the clkernel that made it misread the source: {0}")]
    Misread(&'static str),
    #[error("a later clkernel made it, which may read the source differently")]
    Later,
    #[error("its source cannot be put together any more")]
    Broken,
}

/// The labels under which a compilation's entry may be stored, the latest revision first.
/// An earlier one fits only if [`check_revision`] says so.
pub fn stored_labels(recipe: &Recipe) -> impl Iterator<Item = Label> {
    let oldest = if recipe.flags.assertions.is_none() { 1 } else { 2 };
    (oldest..=REVISION).rev().map(|revision| {
        let input = if revision == 1 { recipe.literal_input } else { recipe.label.input };
        let mut label = Label { revision, input, ..recipe.label.clone() };
        if let Target::Device(device) = &mut label.target {
            *device = device.as_in_revision(revision).into();
        }
        label
    })
}

/// Checks that an entry which a program gives with `variant` was compiled from a text that means
/// what today's does.
pub fn check_revision(
    program: &EmbeddedProgram<'_>,
    variant: &[Setting],
    label: &Label,
) -> Result<(), Outdated> {
    if label.revision >= REVISION {
        return (label.revision == REVISION).then_some(()).ok_or(Outdated::Later);
    }
    let mut flags =
        program.recipe(variant, label.target.clone()).map_err(|_| Outdated::Broken)?.flags;
    let renames = matches!(&label.target, Target::Device(it) if drivers::of(it).renames_builtins);
    let gives_way =
        |name: &str, value: &str| may_be_replaced(name, value) || renames && is_builtin(name);
    if flags.defines.iter().any(|(name, value)| gives_way(bare_name(name), value)) {
        return Err(Outdated::Misread("a define replaced one of the driver's own macros"));
    }
    // Assertions that this program no longer has serve no load.
    flags.assertions = label.assertions().filter(|id| program.records.get(*id).is_ok());
    if label.revision > 1 && flags.assertions.is_none() {
        return Ok(());
    }
    let walk = program.walk(&flags).map_err(|_| Outdated::Broken)?;
    changed_since(&walk, label.revision).map_or(Ok(()), |what| Err(Outdated::Misread(what)))
}

/// A test of a walk, and what to say of the entries that it holds for.
type Change = (fn(&Walk) -> bool, &'static str);

const SINCE_1: [Change; 8] = [
    (lost_its_line, "an include undid the effect of #line"),
    (lacked_numbers, "line numbers and file names were those of the pasted text"),
    (misnumbered_an_arm, "__LINE__ was wrong in an #elif"),
    (misread_a_directive, "a directive was overlooked, or text was taken for one"),
    (ignored_once, "_Pragma(\"once\") was ignored"),
    (obeyed_once_in_main, "#pragma once was obeyed in the main file"),
    (|walk| walk.notes.left_a_question_open, "__has_include was false for a header that may exist"),
    (misnamed_a_header, "a computed include overlooked a macro"),
];

const SINCE_2: [Change; 1] =
    [(rewrote_assertions, "a macro could rewrite the checks of its types")];

/// What in these files an earlier revision rendered with another meaning, if anything.
pub fn changed_since(walk: &Walk, revision: u32) -> Option<&'static str> {
    let changes =
        SINCE_1.iter().filter(|_| revision <= 1).chain(SINCE_2.iter().filter(|_| revision <= 2));
    changes.into_iter().find(|(applies, _)| applies(walk)).map(|(_, reason)| *reason)
}

/// Revision 2 removed only the macros that the assertions themselves name.
fn rewrote_assertions(walk: &Walk) -> bool {
    let mut exposed: HashSet<&str> = shielded_words(walk).into_iter().collect();
    for directive in &walk.scan(walk.instances.len() - 1).directives {
        directive.kind.writes().map(|removed| exposed.remove(removed));
    }
    scans(walk).flat_map(Scan::definitions).any(|it| exposed.contains(&*it.name))
}

fn scans(walk: &Walk) -> impl Iterator<Item = &Scan> {
    walk.distinct_files().map(|file| file.scan(walk.dialect))
}

fn has(scan: &Scan, is_wanted: fn(&Kind) -> bool) -> bool {
    scan.directives.iter().any(|directive| is_wanted(&directive.kind))
}

/// Whether revision 1 wrote lines of its own at this directive.
fn was_edited(walk: &Walk, directive: &Directive) -> bool {
    let kind = &directive.kind;
    matches!(kind, Kind::Include(_) | Kind::OtherInclude | Kind::Once)
        || kind.condition().is_some_and(|condition| condition.contains("__has_include"))
        || kind.writes().is_some_and(|name| walk.tracked.has(name))
}

/// Revision 1 went back to physical lines after each edit, and at each later end of an arm.
fn lost_its_line(walk: &Walk) -> bool {
    let loses = |scan: &Scan| {
        let (mut has_line, mut has_edits) = (false, false);
        scan.directives.iter().any(|directive| {
            let is_edit = was_edited(walk, directive);
            let ends_arm = matches!(directive.kind, Kind::Elif(_) | Kind::Else | Kind::Endif);
            has_line |= matches!(directive.kind, Kind::Line(_));
            has_edits |= is_edit;
            has_line && (is_edit || has_edits && ends_arm)
        })
    };
    scans(walk).any(loses) && (walk.observes().line || walk.observes().file)
}

/// Revision 1 wrote `#line` only where it saw one, or one of the macros.
fn lacked_numbers(walk: &Walk) -> bool {
    let observes = walk.observes();
    (observes.line || observes.file) && !observes.by_macro && !scans(walk).any(|scan| scan.has_line)
}

fn misnumbered_an_arm(walk: &Walk) -> bool {
    if !walk.observes().line {
        return false;
    }
    let mut names = HashSet::from(["__LINE__"]);
    let uses = |text: &str, names: &HashSet<&str>| words(text).any(|word| names.contains(word));
    // Longer chains of macros than this are not met with.
    for _ in 0..8 {
        for definition in scans(walk).flat_map(Scan::definitions) {
            if uses(&definition.body, &names) {
                names.insert(&definition.name);
            }
        }
    }
    scans(walk).any(|scan| {
        let mut last_edit = None;
        scan.directives.iter().enumerate().any(|(index, directive)| {
            last_edit = was_edited(walk, directive).then_some(index).or(last_edit);
            matches!(&directive.kind, Kind::Elif(condition) if uses(condition, &names))
                && last_edit >= directive.parent
        })
    })
}

/// Revision 1 knew no trigraphs, Unicode spaces or raw strings, and saw comments in any directive.
fn misread_a_directive(walk: &Walk) -> bool {
    let observes_line = walk.observes().line;
    let edits = |scan: &Scan| -> Vec<_> {
        let is_line = |it: &&Directive| matches!(it.kind, Kind::Line(_)) && observes_line;
        let edited = scan.directives.iter().filter(|it| was_edited(walk, it) || is_line(it));
        edited.map(|directive| directive.range.clone()).collect()
    };
    let may_differ = |file: &&File| {
        let text = String::from_utf8_lossy(&file.text);
        !text.is_ascii()
            || ["??", "\\u", "\\U", "R\""].iter().any(|odd| text.contains(odd))
            || walk.dialect != Dialect::C
            || has(file.scan(walk.dialect), |kind| matches!(kind, Kind::Respelled(_)))
    };
    let mut files = walk.distinct_files().filter(may_differ);
    files.any(|file| edits(file.scan(walk.dialect)) != edits(&Scan::simple(&file.text)))
}

fn ignored_once(walk: &Walk) -> bool {
    walk.instances.iter().any(|instance| {
        let scan = instance.file.scan(walk.dialect);
        let is_operator = |(index, directive): (usize, &Directive)| match directive.kind {
            Kind::Once => instance.file.text[directive.range.start] == b'_',
            Kind::MaybeOnce(_) => instance.edits.binary_search_by_key(&index, |it| it.0).is_ok(),
            _ => false,
        };
        instance.once.as_ref().is_some_and(|once| walk.notes.included_again.contains(once))
            && scan.guard.as_ref().is_none_or(|guard| !scan.guard_like.contains(guard))
            && scan.directives.iter().enumerate().any(is_operator)
    })
}

fn obeyed_once_in_main(walk: &Walk) -> bool {
    let Some((main, others)) = walk.instances.get(1..).and_then(<[_]>::split_first) else {
        return false;
    };
    main.once.is_none()
        && walk.scan(1).has_once
        && others.iter().any(|other| other.file.text == main.file.text)
}

/// Revision 1 saw no pop by `_Pragma`, and never asked whether the device defines part of a name.
fn misnamed_a_header(walk: &Walk) -> bool {
    let pops = |file: &File| {
        let scan = file.scan(walk.dialect);
        let is_operator = |it: &Directive| {
            matches!(&it.kind, Kind::PopMacro(name) if walk.tracked.has(name))
                && file.text[it.range.start] == b'_'
        };
        scan.hides_pop || scan.directives.iter().any(is_operator)
    };
    walk.notes.path_words.iter().any(|word| looks_predefined(word))
        || walk.notes.computed && walk.distinct_files().any(pops)
}
