//! Which words a program uses: whether it has kernels, and whether it asks about the device.

use super::file::{File, words};
use super::scan::Kind;
use super::tree::Walk;
use crate::device_macros::{Decider, decider};
use std::collections::{BTreeSet, HashSet};

/// The name that the layout assertions have in messages.
pub const ASSERTIONS: &str = "<bindings>";

const KEYWORDS: [&str; 4] = ["kernel", "__kernel", "kernel_exec", "__kernel_exec"];

/// Whether the program's files declare a kernel, by a keyword or by a macro made of one.
pub fn has_kernel(walk: &Walk) -> bool {
    // The first file is the defines, and the second is the likeliest.
    let files: Vec<&File> = walk.distinct_files().skip(1).collect();
    let Some((main, others)) = files.split_first() else { return false };
    // Joined files end with the kernels, after the tables and functions that those use.
    let mut roots = walk.instances.iter().skip(1).rev().filter(|it| it.parent.is_none());
    if roots.any(|root| root.file.any_code_word(walk.dialect, |word| KEYWORDS.contains(&word))) {
        return true;
    }
    let declaring = kernel_words(walk);
    let uses =
        |file: &&File| declaring.iter().any(|it| file.code_words(walk.dialect).contains(*it));
    main.any_code_word(walk.dialect, |word| declaring.contains(word)) || others.iter().any(uses)
}

/// The keywords that declare a kernel, and the macros made of them.
fn kernel_words(walk: &Walk) -> HashSet<&str> {
    let (mut found, mut pending) = (HashSet::from(KEYWORDS), KEYWORDS.to_vec());
    while let Some(word) = pending.pop() {
        for file in walk.distinct_files() {
            let users = file.macros_using(walk.dialect, word).iter().map(String::as_str);
            pending.extend(users.filter(|name| found.insert(name)));
        }
    }
    found
}

/// The names in any branch of the program whose presence or value is up to the device.
pub fn device_questions(walk: &Walk) -> BTreeSet<String> {
    // The assertions ask about extensions, but add no code.
    let assertions = walk.instances.iter().find(|instance| instance.name == ASSERTIONS);
    let is_users = |file: &&File| assertions.is_none_or(|it| !std::ptr::eq(&*it.file, *file));
    let (mut tested, mut used) = (HashSet::new(), HashSet::new());
    for file in walk.distinct_files().filter(is_users) {
        for directive in &file.scan(walk.dialect).directives {
            match &directive.kind {
                Kind::If(condition) | Kind::Elif(condition) => tested.extend(words(condition)),
                Kind::Define(definition) => used.extend(words(&definition.body)),
                _ => {}
            }
        }
        used.extend(file.code_words(walk.dialect).iter().map(String::as_str));
    }
    let is_question = |name: &&&str| match decider(name) {
        None | Some(Decider::Standard(_) | Decider::Ambiguous) => false,
        // `M_PI` has one value wherever it exists.
        Some(Decider::Extension(extension)) => extension == **name || tested.contains(**name),
        Some(_) => true,
    };
    tested.union(&used).filter(is_question).map(ToString::to_string).collect()
}
