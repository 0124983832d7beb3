//! Which words a program uses: whether it has kernels, and whether it asks about the device.

use super::builtin::{is_standard_macro, looks_predefined};
use super::file::{File, words};
use super::scan::Kind;
use super::tree::Walk;
use std::collections::{BTreeSet, HashMap, HashSet};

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

/// Whether a compiler or a driver may define a macro of this name, and others not.
fn may_be_the_devices(name: &str) -> bool {
    const SAME_EVERYWHERE: [&str; 8] = [
        "defined",
        "__cplusplus",
        "__has_include",
        "__LINE__",
        "__INCLUDE_LEVEL__",
        "__VA_ARGS__",
        "__FAST_RELAXED_MATH__",
        "true",
    ];
    const STARTS: [&str; 12] = [
        "_", "CL_", "CLK_", "POCL", "LLVM_", "CLANG_", "INTEL", "NV_", "AMD_", "M_", "DBL_",
        "HALF_",
    ];
    !SAME_EVERYWHERE.contains(&name)
        && (is_standard_macro(name)
            || name.starts_with(char::is_lowercase)
            || STARTS.iter().any(|s| name.starts_with(s)))
}

/// The macros in the program whose value or presence is up to the device.
pub fn device_macros(walk: &Walk) -> BTreeSet<String> {
    let mut bodies: HashMap<&str, Vec<&str>> = HashMap::new();
    let (mut tested, mut used) = (Vec::new(), HashSet::new());
    let mut fallbacks = HashSet::new();
    // The assertions ask about extensions, but add no code.
    let assertions = walk.instances.iter().find(|instance| instance.name == ASSERTIONS);
    let is_users = |file: &&File| assertions.is_none_or(|it| !std::ptr::eq(&*it.file, *file));
    for file in walk.distinct_files().filter(is_users) {
        for directive in &file.scan(walk.dialect).directives {
            match &directive.kind {
                Kind::If(condition) | Kind::Elif(condition) => tested.extend(words(condition)),
                Kind::Define(definition) => {
                    if definition.parameters.is_some() {
                        fallbacks.insert(definition.name.as_str());
                    }
                    let is_parameter = |word: &&str| {
                        definition.parameters.iter().flatten().any(|name| name == word)
                    };
                    let body = words(&definition.body).filter(|word| !is_parameter(word));
                    bodies.entry(&definition.name).or_default().extend(body);
                }
                _ => {}
            }
        }
        used.extend(file.code_words(walk.dialect).iter().map(String::as_str));
    }
    // The program's own guards and settings are its own, however they are spelled.
    let is_own = |name: &str| {
        // A lower-case macro with parameters may be a fallback for a built-in function,
        // which PoCL defines as a macro.
        bodies.contains_key(name) && !looks_predefined(name) && !fallbacks.contains(name)
    };
    let is_builtin = |name: &str| {
        const KEYWORDS: [&str; 9] = [
            "__alignof__",
            "__attribute__",
            "__inline__",
            "__restrict__",
            "__typeof__",
            "__func__",
            "__asm__",
            "__volatile__",
            "__extension__",
        ];
        name.starts_with("__")
            && (name.contains(char::is_uppercase) || name.ends_with("__"))
            && !name.starts_with("__FILE")
            && !KEYWORDS.contains(&name)
    };
    let in_code = used.into_iter().chain(bodies.values().flatten().copied());
    let mut found: BTreeSet<&str> =
        in_code.filter(|name| is_standard_macro(name) || is_builtin(name)).collect();
    while let Some(name) = tested.pop() {
        if found.insert(name) {
            tested.extend(bodies.get(name).into_iter().flatten());
        }
    }
    found
        .into_iter()
        .filter(|name| may_be_the_devices(name) && !is_own(name))
        .map(String::from)
        .collect()
}
