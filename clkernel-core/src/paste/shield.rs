//! Keeping the user's macros out of the layout assertions, which would otherwise agree with anything.
//!
//! Each word that the assertions rely on is saved ahead of the defines, and brought back ahead of
//! the assertions. So a driver's own macros stay: PoCL renames fields such as `length` with them.

use super::file::words;
use super::tree::Walk;
use crate::lists::sorted;

use crate::builtins::is_type;
use crate::device_macros::is_listed;

/// The name that the layout assertions have in messages.
pub const ASSERTIONS: &str = "<bindings>";

/// No driver has a macro for these, so they are removed whatever the source has pushed.
const KEYWORDS: &str = "bool const enum signed sizeof struct typedef union unsigned void volatile";
/// The other words of a prototype that are ours. Those of a raw parameter are the user's.
const OF_PROTOTYPES: &str = "__constant __global __kernel __local __read_only __read_write \
    __write_only atomic_* image1d_* image2d_* image3d_* sampler_t";
/// Starts the name of the macro that says that a word is on the stack.
const SAVED: &str = "__clkernel_saved_";

fn is_keyword(word: &str) -> bool {
    is_type(word) || is_listed(KEYWORDS, word)
}

/// The words that the walk's assertions rely on; none if it has no assertions.
pub fn shielded_words(walk: &Walk) -> Vec<&str> {
    let assertions = walk.instances.iter().find(|instance| instance.name == ASSERTIONS);
    let text = assertions.and_then(|it| str::from_utf8(&it.file.text).ok()).unwrap_or_default();
    let mut found = Vec::new();
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        let is_prototype = line.starts_with("__kernel");
        for (index, word) in words(line.split("/*").next().unwrap_or(line)).enumerate() {
            // The third word is the kernel's name.
            let is_ours =
                !is_prototype || index == 2 || is_keyword(word) || is_listed(OF_PROTOTYPES, word);
            found.extend((is_ours && !word.starts_with("bindings_")).then_some(word));
        }
    }
    sorted(found)
}

/// What comes ahead of the defines. If the source `stacks` macros too, it need not pop what it has
/// pushed, so only a driver's own macros are left to the stack.
pub fn save(words: &[&str], stacks: bool) -> String {
    let line = |word: &&str| {
        let push = format!("#pragma push_macro(\"{word}\")\n");
        if stacks { format!("#ifdef {word}\n#define {SAVED}{word}\n{push}#endif\n") } else { push }
    };
    words.iter().filter(|word| !is_keyword(word)).map(line).collect()
}

/// What comes ahead of the assertions.
pub fn restore(words: &[&str], stacks: bool) -> String {
    let line = |word: &&str| {
        let (undef, pop) = (format!("#undef {word}\n"), format!("#pragma pop_macro(\"{word}\")\n"));
        match is_keyword(word) {
            true => undef,
            false if stacks => format!("#ifdef {SAVED}{word}\n{pop}#else\n{undef}#endif\n"),
            false => pop,
        }
    };
    let quiet = "#pragma clang diagnostic ignored \"-Weverything\"\n".to_owned();
    [quiet].into_iter().chain(words.iter().map(line)).collect()
}
