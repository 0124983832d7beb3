//! Which kernels' generic code runs much slower than code for a launch's shape.
//!
//! They are those that reach a barrier or `local` memory, and those that reach their local size
//! and also a loop or a division. This reads the words of every branch, and errs towards too many.

use crate::device_macros::is_listed;
use crate::lex::{Dialect, Directive, Lines, spellings};
use std::collections::{HashMap, HashSet};

/// What a piece of code does.
type Traits = u8;
const WORKS_AS_A_GROUP: Traits = 1;
const READS_LOCAL_SIZE: Traits = 2;
const LOOPS_OR_DIVIDES: Traits = 4;
/// It may call any function of the program.
const PASTES: Traits = 8;

const WORDS: [(Traits, &str); 4] = [
    (
        WORKS_AS_A_GROUP,
        "barrier local __local work_group_* sub_group_* intel_sub_group_* async_work_group_* \
         wait_group_events",
    ),
    (READS_LOCAL_SIZE, "get_local_size get_enqueued_local_size"),
    (LOOPS_OR_DIVIDES, "for while goto / /= % %="),
    (PASTES, "##"),
];

/// Stands for each function whose name a macro makes. Any kernel may call those.
const UNNAMED: &str = "";

/// A macro, or a declaration at file scope.
#[derive(Default)]
struct Definition {
    names: Vec<String>,
    words: HashSet<String>,
}

#[derive(Default)]
struct Outline {
    definitions: Vec<Definition>,
    current: Definition,
    last_word: String,
    /// The macros that may declare a function.
    declaring: HashSet<String>,
    braces: i64,
    parentheses: i64,
    /// Whether a macro opens or closes a block, so that declarations cannot be told apart.
    is_unclear: bool,
}

/// Those of `kernels` that need code for their shape.
pub fn kernels<'a>(source: &[u8], kernels: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let outline = Outline::of(source);
    let traits = outline.traits();
    let of = |name: &str| traits.get(name).copied();
    let declared = outline.definitions.iter().flat_map(|it| &it.names);
    let all = declared.filter_map(|name| of(name)).fold(0, |all, one| all | one);
    let is_sensitive = |kernel: &&str| {
        let own = of(kernel).map(|own| own | of(UNNAMED).unwrap_or(0));
        let own = own.filter(|own| own & PASTES == 0 && !outline.is_unclear).unwrap_or(all);
        own & WORKS_AS_A_GROUP != 0 || own & READS_LOCAL_SIZE != 0 && own & LOOPS_OR_DIVIDES != 0
    };
    kernels.filter(is_sensitive).collect()
}

impl Outline {
    fn of(source: &[u8]) -> Self {
        let (mut outline, mut branches) = (Self::default(), Vec::new());
        let mut lines = Lines::new(source, Dialect::C).with_code();
        while lines.next_line().is_some() {
            match lines.directive() {
                None => spellings(&lines.content()).for_each(|(word, _)| outline.read(word)),
                Some(Directive::If(_)) => branches.push((outline.braces, outline.parentheses)),
                Some(Directive::Elif(_) | Directive::Else) => {
                    (outline.braces, outline.parentheses) =
                        branches.last().copied().unwrap_or_default();
                }
                Some(Directive::Endif) => drop(branches.pop()),
                Some(Directive::Define(it)) => {
                    outline.is_unclear |=
                        it.body.matches('{').count() != it.body.matches('}').count();
                    if it.parameters.is_some() || it.body.contains('{') {
                        outline.declaring.insert(it.name.clone());
                    }
                    let words = spellings(&it.body).map(|(word, _)| word.to_owned()).collect();
                    outline.definitions.push(Definition { names: vec![it.name.clone()], words });
                }
                Some(_) => {}
            }
        }
        outline.is_unclear |= outline.braces != 0;
        outline.read(";");
        outline.definitions.push(std::mem::take(&mut outline.current));
        outline
    }

    fn read(&mut self, word: &str) {
        let is_outermost = self.braces == 0 && self.parentheses == 0;
        let follows_a_name = self.last_word.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && !is_listed("__attribute* _Static_assert _Pragma", &self.last_word);
        if is_outermost && self.declaring.contains(word) {
            self.current.names.push(UNNAMED.to_owned());
        } else if is_outermost && follows_a_name && matches!(word, "(" | ";") {
            self.current.names.push(self.last_word.clone());
        }
        match word {
            "{" | "<%" => self.braces += 1,
            "}" | "%>" => self.braces -= 1,
            "(" => self.parentheses += 1,
            ")" => self.parentheses -= 1,
            _ if self.current.words.contains(word) => {}
            _ => drop(self.current.words.insert(word.to_owned())),
        }
        word.clone_into(&mut self.last_word);
        if self.braces == 0 && matches!(word, "}" | "%>" | ";") {
            self.definitions.push(std::mem::take(&mut self.current));
        }
    }

    /// The traits of each name, with those of all that it reaches.
    fn traits(&self) -> HashMap<&str, Traits> {
        let mut users: HashMap<&str, Vec<&Definition>> = HashMap::new();
        let mut traits = HashMap::new();
        for definition in &self.definitions {
            traits.extend(definition.names.iter().map(|name| (name.as_str(), 0)));
            definition
                .words
                .iter()
                .for_each(|word| users.entry(word).or_default().push(definition));
        }
        for (one, list) in WORDS {
            let mut pending: Vec<&str> =
                users.keys().copied().filter(|it| is_listed(list, it)).collect();
            while let Some(word) = pending.pop() {
                for name in users.get(word).into_iter().flatten().flat_map(|it| &it.names) {
                    if let Some(known) = traits.get_mut(name.as_str()).filter(|it| **it & one == 0)
                    {
                        *known |= one;
                        pending.push(name);
                    }
                }
            }
        }
        traits
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_kernel_has_the_traits_of_what_it_reaches() {
        for (source, expected) in [
            ("kernel void a() { barrier(1); } kernel void b() { for (;;); }", "a"),
            ("kernel void a(local int *p) {} kernel void b() { /* barrier(1); */ }", "a"),
            (
                "#define SYNC barrier(1)\nvoid f() { SYNC; } kernel void a() { f(); } kernel void b() {}",
                "a",
            ),
            ("typedef local int *Tile; kernel void a(Tile t) {} kernel void b() {}", "a"),
            (
                "kernel void a() { 1 % get_local_size(0); } kernel void b() { get_local_size(0); }",
                "a",
            ),
            (
                "__attribute__((x(1))) kernel void a() { barrier(1); } __attribute__((x(1))) kernel void b() {}",
                "a",
            ),
            (
                "#if A\nkernel void a(int i) {\n#else\nkernel void a() {\n#endif\nbarrier(1); } kernel void b() {}",
                "a",
            ),
            (
                "#define F(n) void n() { barrier(1); }\nF(f)\nvoid g() {} kernel void a() { f(); } kernel void b() {}",
                "a b",
            ),
            (
                "#define C(n) f_##n()\nvoid f_1() { barrier(1); } kernel void a() { C(1); } kernel void b() {}",
                "a",
            ),
            ("#define K(n) kernel void n() { barrier(1); }\nK(a) K(b)", "a b"),
            ("#define K(n) kernel void n() {}\nK(a) K(b)", ""),
            ("#define END }\nkernel void a() { END kernel void b() { barrier(1); }", "a b"),
        ] {
            let found = super::kernels(source.as_bytes(), ["a", "b"].into_iter());
            assert_eq!(found.join(" "), expected, "{source}");
        }
    }
}
