//! Seeded trees of headers, written to be hard on the expander.

use fastrand::Rng;
use std::fs;
use std::path::Path;

/// The last token of every program.
pub const END: &str = "end_of_tree";

const MACROS: &str = r#"#define TEXT(x) #x
#define PATH(x) TEXT(x)
#define GLUE(a, b) a ## b
#define CAT(a, b) GLUE(a, b)
#define TWICE(x) ((x) * 2)
#define REST(a, ...) __VA_ARGS__
#define ONCE _Pragma("once")
#define DO(x) _Pragma(#x)
"#;

/// A search path, and a folder below the tree's own in it.
type Folder = (&'static str, &'static str);
const FOLDERS: [Folder; 3] = [("kernels", ""), ("kernels", "/sub"), ("include", "")];

struct Tree {
    rng: Rng,
    top: String,
    /// Header `n` is `hn.h`, with the links `softn.h` and `hardn.h`, in the `n`th of these.
    folders: Vec<Folder>,
    words: usize,
    has_macro_questions: bool,
}

/// Writes `kernels/tSEED/main.cl` and its headers.
pub fn write(root: &Path, seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let folders = (0..rng.usize(3..7)).map(|_| FOLDERS[rng.usize(..3)]).collect();
    let has_macro_questions = rng.u8(..4) == 0;
    let mut tree = Tree { rng, top: format!("t{seed}"), folders, words: 0, has_macro_questions };
    let top = tree.top.clone();
    for (path, sub) in FOLDERS {
        fs::create_dir_all(root.join(format!("{path}/{top}{sub}"))).unwrap();
    }
    for (index, (path, sub)) in tree.folders.clone().into_iter().enumerate() {
        let file = |name: &str| root.join(format!("{path}/{top}{sub}/{name}{index}.h"));
        fs::write(file("h"), tree.header(index)).unwrap();
        fs::hard_link(file("h"), file("hard")).unwrap();
        std::os::unix::fs::symlink(format!("h{index}.h"), file("soft")).unwrap();
    }
    let here = tree.pick(&["0", "__LINE__", "__LINE__ __FILE__", "__INCLUDE_LEVEL__"]);
    let has = if has_macro_questions { "#define HAS(x) __has_include(x)\n" } else { "" };
    let body = tree.block(FOLDERS[0], 0, 0) + &tree.block(FOLDERS[0], 0, 0);
    let main = format!("{MACROS}{has}#define HERE {here}\n{body}kernel {END}\n");
    fs::write(root.join(format!("kernels/{top}/main.cl")), main).unwrap();
}

impl Tree {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn header(&mut self, index: usize) -> String {
        let kind = self.rng.u8(..11);
        // A header that guards itself may close a cycle; the others only go on downwards.
        let first = if kind < 2 && self.rng.u8(..3) == 0 { 0 } else { index + 1 };
        let body = format!("header{index} HERE\n{}", self.block(self.folders[index], first, 0));
        let once =
            self.pick(&["_Pragma(\"once\")", "ONCE", "DO(once)", "a _Pragma(\"once\") HERE"]);
        match kind {
            0 => format!("#ifndef G{index}\n#define G{index}\n{body}#endif"),
            1 => format!("#pragma once\n{body}"),
            2 => format!("#if {}\n#pragma once\n#endif\n{body}", self.condition(1)),
            3 => {
                let named = format!("\"h{index}.h\"");
                let own = self.pick(&["__FILE__", &named]);
                format!(
                    "#ifndef PASS{index}\n#define PASS{index} 1\n#include {own}\n#include {own}\n\
                     #undef PASS{index}\n#else\n{body}#endif\n"
                )
            }
            4 => format!("{once}\n{body}"),
            5 => format!("before\n#if !defined G{index}\n#define G{index}\n{body}#endif\nHERE\n"),
            6 => format!("#pragma GCC system_header\n{body}"),
            7 => format!("{body}last \\\n"),
            _ => body,
        }
    }

    /// How a file in `from` may spell a header.
    fn spelling(&mut self, from: Folder, header: usize) -> String {
        let ((path, sub), top) = (self.folders[header], self.top.clone());
        let file = format!("{}{header}.h", self.pick(&["h", "h", "h", "soft", "hard"]));
        let up = if from.1.is_empty() { "../.." } else { "../../.." };
        match self.rng.u8(..4) {
            0 => format!("<{top}{sub}/{file}>"),
            1 => format!("\"{up}/{path}/{top}{sub}/{file}\""),
            2 if (path, sub) == from => format!("\"./{file}\""),
            _ => format!("\"{top}{sub}/{file}\""),
        }
    }

    fn condition(&mut self, depth: u8) -> String {
        #[rustfmt::skip]
        const FIXED: [&str; 12] = [
            "0", "1", "-1 < 0u", "0x10 >> 4", "7 % 7", "TWICE(M0) == 2", "__INCLUDE_LEVEL__ > 1",
            "__LINE__ % 2", "'a' == 97", "REST(0, 1)", "defined __has_include", "1 /* c\n*/ - 1",
        ];
        let name =
            self.pick(&["DEVICE", "__DEVICE__", "SETTING", "M0", "M1", "TUNED0", "TUNED1", "G1"]);
        let file = format!("{}/{}", self.top.clone(), self.pick(&["h1.h", "sub/h2.h", "never.h"]));
        match self.rng.u8(..if depth < 2 { 12 } else { 7 }) {
            0 => format!("defined({name})"),
            1 => format!("!defined {name}"),
            2 => format!("({name} + 0) {} {}", self.pick(&["==", "<", ">="]), self.rng.u8(..3)),
            3 => self.pick(&FIXED).to_owned(),
            4 if self.has_macro_questions => format!("HAS(\"{file}\")"),
            5 if self.rng.u8(..3) == 0 => format!("__has_include(PATH({file}))"),
            4 | 5 => format!("__has_include(<{}>)", file.replace('/', self.pick(&["/", "//"]))),
            6 => format!("({name} + 0)"),
            7 => format!("!({})", self.condition(depth + 1)),
            8 => format!("({} ? {} : 0)", self.condition(depth + 1), self.condition(depth + 1)),
            _ => {
                let (left, right) = (self.condition(depth + 1), self.condition(depth + 1));
                format!("{left} {} ({right})", self.pick(&["&&", "||", "+", "*"]))
            }
        }
    }

    /// Lines for a file in `folder` that may include the headers from `first` on.
    fn block(&mut self, folder: Folder, first: usize, depth: u8) -> String {
        (0..self.rng.usize(1..5)).map(|_| self.item(folder, first, depth)).collect()
    }

    fn item(&mut self, folder: Folder, first: usize, depth: u8) -> String {
        let count = self.folders.len();
        let header = (first < count).then(|| self.rng.usize(first..count));
        let n = self.rng.u8(..2);
        self.words += 1;
        match (self.rng.u8(..20), header) {
            (0..=4, Some(header)) => self.include(folder, first, header),
            (5..=7, _) if depth < 3 => {
                let mut arms = String::new();
                for word in ["#if", "#elif", "#elif", "#else"] {
                    if word == "#if" || self.rng.u8(..3) == 0 {
                        let test = if word == "#else" { String::new() } else { self.condition(0) };
                        arms += &format!("{word} {test}\n{}", self.block(folder, first, depth + 1));
                    }
                }
                arms + "#endif\n"
            }
            (8, _) => format!("#undef M{n}\n#define M{n} {}\n", self.rng.u8(..3)),
            (9, _) => format!("#undef M{n}\n"),
            // It looks like an include guard, and is none.
            (10, _) => {
                let name = self.pick(&["TUNED0", "TUNED1", "__DEVICE__"]);
                format!("#ifndef {name}\n#define {name}\n#undef M{n}\n#define M{n} 1\n#endif\n")
            }
            (11, _) => {
                let number = self.rng.u32(1..900);
                match self.rng.u8(..5) {
                    0 => format!("#line {number} \"named{n}.h\"\n"),
                    1 => format!("#undef L\n#define L {number}\n#line L\n"),
                    2 => format!("# {number} \"marked.h\"\n"),
                    _ => format!("#line {number}\n"),
                }
            }
            (12 | 13, _) => self.pick(&NOISE).to_owned(),
            _ => format!("word{} M0 M1 SETTING HERE\n", self.words),
        }
    }

    fn include(&mut self, folder: Folder, first: usize, header: usize) -> String {
        #[rustfmt::skip]
        let include = self.pick(&[
            "#include", "#include", "  #  include", "/* c\n */ #include", "#inc\\\nlude", "%:include",
            "??=include", "\u{a0}#include", "#\u{2003}include", "\x0c#include/**/", "#inc\\ \nlude",
        ]);
        let (name, top) = (self.spelling(folder, header), self.top.clone());
        let other = self.rng.usize(first..self.folders.len());
        let other = self.spelling(folder, other);
        match self.rng.u8(..12) {
            0 => format!(
                "#undef NAME\n#if {}\n#define NAME {name}\n#else\n#define NAME {other}\n#endif\n\
                 {include} NAME\n",
                self.condition(1)
            ),
            1 => format!(
                "#undef N\n#define N {header}\n{include} PATH({top}{}/CAT(h, N).h)\n",
                self.folders[header].1
            ),
            2 => format!(
                "#undef NAME\n#define NAME {name}\n#pragma push_macro(\"NAME\")\n#undef NAME\n\
                 #define NAME {other}\n{}\n{include} NAME\n",
                self.pick(&["#pragma pop_macro(\"NAME\")", r#"_Pragma("pop_macro(\"NAME\")")"#])
            ),
            3 => format!("{include} {}\n", name.replacen('/', "//", 1)),
            4 => format!("R\"x(\n#include {name}\n)x\" HERE\n"),
            5 => format!("// ??/\n#include {name}\n"),
            _ => format!("{include} {name} // c\n"),
        }
    }
}

const NOISE: [&str; 9] = [
    "/*\n#include \"no.h\"\n*/\n",
    "// \\\n#include \"no.h\"\n",
    "\"/*\" '\"' x\n",
    "#ifdef NEVER\n#include <no.h>\nit's\n#endif\n",
    "a \\\n HERE \\\n b\n",
    "#warning it's here /* and closed */\n",
    "TWICE(\nHERE\n)\n",
    "CAT(__LI, NE__)\n",
    "#\n",
];
