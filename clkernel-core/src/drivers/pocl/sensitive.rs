//! Which kernels' generic code runs much slower than code for a launch's shape.
//!
//! They are those that reach a barrier or `local` memory, and those that reach a loop or a division
//! and also their local size or a private array. This reads the words of every branch, and errs
//! towards too many.

use crate::device_macros::is_listed;
use crate::lex::{Dialect, Directive, Lines, spellings};
use crate::lists::List;
use std::collections::HashMap;

/// What a piece of code does.
type Traits = u8;
const WORKS_AS_A_GROUP: Traits = 1;
/// It reads its local size, or has an array for each work-item.
const RESTS_ON_LOCAL_SIZE: Traits = 2;
const LOOPS_OR_DIVIDES: Traits = 4;
/// It may call any function of the program.
const PASTES: Traits = 8;

const WORDS: [(Traits, &str); 4] = [
    (
        WORKS_AS_A_GROUP,
        "barrier local __local work_group_* sub_group_* intel_sub_group_* async_work_group_* \
         wait_group_events",
    ),
    (RESTS_ON_LOCAL_SIZE, "get_local_size get_enqueued_local_size []"),
    (LOOPS_OR_DIVIDES, "for while goto / /= % %="),
    (PASTES, "##"),
];

/// Stands for each function whose name a macro makes. Any kernel may call those.
const UNNAMED: &str = "";

/// One spelling in the source.
#[derive(Default)]
struct Word {
    /// Its own, and then those of all that it reaches.
    traits: Traits,
    is_declared: bool,
    /// Whether it is a macro that may declare a function.
    may_declare: bool,
    /// The definitions that have it.
    users: Vec<usize>,
}

#[derive(Default)]
struct Outline {
    /// Each spelling's place in `words`.
    places: HashMap<String, usize>,
    words: Vec<Word>,
    /// The names of each macro, and of each declaration at file scope.
    definitions: Vec<Vec<usize>>,
    /// The declaration that is being read.
    current: usize,
    last_word: String,
    arrays: Arrays,
    is_in_function: bool,
    is_typedef: bool,

    braces: i64,
    parentheses: i64,
    /// Whether a macro opens or closes a block, so that declarations cannot be told apart.
    is_unclear: bool,
}

/// Finds the declarations of arrays in a run of words.
#[derive(Default)]
struct Arrays {
    /// How many names in a row have just been read, as in `float sums`.
    names_in_a_row: usize,
    brackets: i64,
    /// The depth of the declaration that is being read, where a comma stands for its type.
    declaration: Option<i64>,
}

impl Arrays {
    /// Whether this next word opens an array's length.
    fn declares(&mut self, word: &str) -> bool {
        let declares = word == "[" && self.names_in_a_row > 1;
        self.brackets += i64::from(is_listed("( [ {", word)) - i64::from(is_listed(") ] }", word));
        self.declaration.take_if(|depth| word == ";" || self.brackets < *depth);
        self.names_in_a_row = match word {
            "," => usize::from(self.declaration == Some(self.brackets)),
            "return" | "else" | "do" => 0,
            _ if word.starts_with(|c: char| c.is_alphabetic() || c == '_') => {
                self.names_in_a_row + 1
            }
            _ => 0,
        };
        if self.names_in_a_row > 1 {
            self.declaration = Some(self.brackets);
        }
        declares
    }
}

/// Those of `kernels` that need code for their shape.
pub fn kernels<'a>(source: &[u8], kernels: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut outline = Outline::of(source);
    outline.spread_traits();
    let of = |name: &str| {
        let word = &outline.words[*outline.places.get(name)?];
        word.is_declared.then_some(word.traits)
    };
    let all = outline.words.iter().filter(|it| it.is_declared).fold(0, |all, it| all | it.traits);
    let is_sensitive = |kernel: &&str| {
        let own = of(kernel).map(|own| own | of(UNNAMED).unwrap_or(0));
        let own = own.filter(|own| own & PASTES == 0 && !outline.is_unclear).unwrap_or(all);
        own & WORKS_AS_A_GROUP != 0 || own & RESTS_ON_LOCAL_SIZE != 0 && own & LOOPS_OR_DIVIDES != 0
    };
    kernels.filter(is_sensitive).list()
}

impl Outline {
    fn of(source: &[u8]) -> Self {
        let mut outline = Self { definitions: vec![Vec::new()], ..Self::default() };
        let mut branches = Vec::new();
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
                    let definition = outline.definitions.len();
                    outline.definitions.push(Vec::new());
                    outline.declare(&it.name, definition).may_declare |=
                        it.parameters.is_some() || it.body.contains('{');
                    let mut arrays = Arrays::default();
                    for (word, _) in spellings(&it.body) {
                        outline
                            .add_use(if arrays.declares(word) { "[]" } else { word }, definition);
                    }
                }
                Some(_) => {}
            }
        }
        outline.is_unclear |= outline.braces != 0;
        outline.read(";");

        outline
    }

    fn read(&mut self, word: &str) {
        let is_outermost = self.braces == 0 && self.parentheses == 0;
        let follows_a_name = self.last_word.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && !is_listed("__attribute* _Static_assert _Pragma", &self.last_word);
        if is_outermost && self.places.get(word).is_some_and(|&it| self.words[it].may_declare) {
            self.declare(UNNAMED, self.current);
        } else if is_outermost && follows_a_name && matches!(word, "(" | ";") {
            self.declare(&self.last_word.clone(), self.current);
        }
        let is_typedef = self.braces == 0 && self.is_typedef;
        self.is_typedef = word == "typedef" || self.is_typedef && word != ";";
        if self.arrays.declares(word)
            && self.parentheses == 0
            && (is_typedef || self.is_in_function)
        {
            if is_typedef {
                self.declare(&self.last_word.clone(), self.current);
            }
            self.add_use("[]", self.current);
        }
        if self.braces == 0 {
            self.is_in_function = self.last_word == ")";
        }
        match word {
            "{" | "<%" => self.braces += 1,
            "}" | "%>" => self.braces -= 1,
            "(" => self.parentheses += 1,
            ")" => self.parentheses -= 1,
            _ => self.add_use(word, self.current),
        }
        word.clone_into(&mut self.last_word);
        if self.braces == 0 && matches!(word, "}" | "%>" | ";") {
            self.current = self.definitions.len();
            self.definitions.push(Vec::new());
        }
    }

    /// A spelling's place. It is added if it is new.
    fn place(&mut self, word: &str) -> usize {
        if let Some(&place) = self.places.get(word) {
            return place;
        }
        let traits = WORDS.iter().find(|(_, list)| is_listed(list, word)).map_or(0, |it| it.0);
        self.places.insert(word.to_owned(), self.words.len());
        self.words.push(Word { traits, ..Word::default() });
        self.words.len() - 1
    }

    fn declare(&mut self, name: &str, definition: usize) -> &mut Word {
        let place = self.place(name);
        self.definitions[definition].push(place);
        self.words[place].is_declared = true;
        &mut self.words[place]
    }

    fn add_use(&mut self, word: &str, definition: usize) {
        let place = self.place(word);
        if self.words[place].users.last() != Some(&definition) {
            self.words[place].users.push(definition);
        }
    }

    /// Gives each name the traits of all that it reaches.
    fn spread_traits(&mut self) {
        let mut pending =
            Vec::from_iter((0..self.words.len()).filter(|&it| self.words[it].traits != 0));
        while let Some(word) = pending.pop() {
            let traits = self.words[word].traits;
            for user in self.words[word].users.clone() {
                for &name in &self.definitions[user] {
                    if traits & !self.words[name].traits != 0 {
                        self.words[name].traits |= traits;
                        pending.push(name);
                    }
                }
            }
        }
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
            ("kernel void a() { float v[4]; for (;;); } kernel void b() { float v[4]; }", "a"),
            (
                "int f() { int v[2] = {0}; } kernel void a() { while (f()); } kernel void b(int p[]) { for (;;) if (1); else p[0]++; }",
                "a",
            ),
            (
                "typedef struct { int v[2]; } S; constant int T[1] = {1}; kernel void a(global S *s) { for (;;) T[0]; } kernel void b() {}",
                "",
            ),
            (
                "kernel void a() { float x = f(1, 2), v[4]; for (;;); } kernel void b() { int i = f(1, p[0]); i++, p[1]++; for (;;); }",
                "a",
            ),
            (
                "#define ROW(n) float n[4]\n#define AT(p, i) p[i]\nkernel void a() { ROW(v); for (;;); } kernel void b() { for (;;) AT(p, 1); }",
                "a",
            ),
            (
                "typedef float Row[4]; kernel void a() { Row v; for (;;); } kernel void b() { for (;;); }",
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
