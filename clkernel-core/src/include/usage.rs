//! Which words a program uses: whether it has kernels, and whether it asks about the device.

use super::file::{File, Kind};
use super::walk::Walk;
use crate::lex::{Dialect, Lines, spellings};
use std::collections::{BTreeSet, HashMap, HashSet};

fn words(text: &str) -> impl Iterator<Item = &str> {
    let starts_a_word = |c: char| c.is_ascii_alphabetic() || c == '_';
    spellings(text).map(|(word, _)| word).filter(move |word| word.starts_with(starts_a_word))
}

/// Calls `visit` with each word outside directives and comments, until it returns true.
fn any_code_word(file: &File, mut visit: impl FnMut(&str) -> bool) -> bool {
    let mut lines = Lines::new(&file.text, Dialect::C).with_code();
    while let Some(line) = lines.next_line() {
        if !line.is_directive && words(&lines.content()).any(&mut visit) {
            return true;
        }
    }
    false
}

/// Whether the file's code has one of these words.
pub fn uses_any(file: &File, wanted: &BTreeSet<String>) -> bool {
    let text = String::from_utf8_lossy(&file.text);
    wanted.iter().any(|word| text.contains(word))
        && any_code_word(file, |word| wanted.contains(word))
}

/// The words that declare a kernel in this program: the keywords, and macros made of them.
pub fn kernel_words(walk: &Walk) -> BTreeSet<String> {
    let mut found: BTreeSet<String> =
        ["kernel", "__kernel", "kernel_exec", "__kernel_exec"].map(String::from).into();
    let mut pending = vec!["kernel".to_owned()];
    while let Some(new) = pending.pop() {
        for definition in walk.files().flat_map(|(_, file)| file.definitions()) {
            if definition.body.contains(&new)
                && words(&definition.body).any(|word| found.contains(word))
                && found.insert(definition.name.clone())
            {
                pending.push(definition.name.clone());
            }
        }
    }
    found
}

/// Whether OpenCL itself gives some devices a macro of this name.
pub(super) fn is_standard_macro(name: &str) -> bool {
    const STARTS: [&str; 10] = [
        "cl_",
        "cles_",
        "CL_VERSION_",
        "CL_DEVICE_",
        "FP_FAST_FMA",
        "__opencl_c_",
        "__OPENCL_",
        "__IMAGE_SUPPORT__",
        "__ENDIAN_LITTLE__",
        "__EMBEDDED_PROFILE__",
    ];
    name != "cl_mem_fence_flags" && STARTS.iter().any(|start| name.starts_with(start))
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
    for (_, file) in walk.files() {
        for directive in &file.directives {
            match &directive.kind {
                Kind::If(condition) | Kind::Elif(condition) => tested.extend(words(condition)),
                Kind::Define(definition) => {
                    let is_parameter = |word: &&str| {
                        definition.parameters.iter().flatten().any(|name| name == word)
                    };
                    let body = words(&definition.body).filter(|word| !is_parameter(word));
                    bodies.entry(&definition.name).or_default().extend(body);
                }
                _ => {}
            }
        }
        any_code_word(file, |word| !used.contains(word) && !used.insert(word.to_owned()));
    }
    // The program's own guards and settings are its own, however they are spelled.
    let is_own = |name: &str| {
        bodies.contains_key(name) && !is_standard_macro(name) && !name.starts_with("M_")
    };
    let is_builtin = |name: &str| {
        name.starts_with("__") && name.contains(char::is_uppercase) && !name.starts_with("__FILE")
    };
    let in_code = used.iter().map(String::as_str).chain(bodies.values().flatten().copied());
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
