//! Seeded trees of headers. The pinned keys were recorded from exactly these files, so this
//! generator never changes.

use clkernel_tests::Fixture;
use std::os::unix::fs::symlink;

const TREES: u64 = 400;
const CALLS: &str = r#".include("include").define("SETTING", 1).option("-w")
    .program("t*7/main.cl", |p| p.variant([("SETTING", "2")]).variant([("SETTING", "0")]))"#;

/// A crate with one program for each tree: `tSEED/main.cl`.
pub fn fixture(name: &str) -> Fixture {
    let fixture = Fixture::new(name, CALLS);
    for seed in 0..TREES {
        Tree { state: seed, top: format!("t{seed}"), folders: Vec::new() }.write(&fixture);
    }
    fixture
}

struct Tree {
    state: u64,
    top: String,
    /// Header `n` is `hn.h`, in the `n`th of these: its search path, and a folder below the top.
    folders: Vec<(&'static str, &'static str)>,
}

impl Tree {
    /// SplitMix64. A library's generator may change between its versions.
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((z ^ z >> 31) % bound as u64) as usize
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    fn write(mut self, fixture: &Fixture) {
        let places = [("kernels", ""), ("kernels", "/sub"), ("include", "")];
        self.folders = (0..4 + self.below(6)).map(|_| self.pick(&places)).collect();
        let top = self.top.clone();
        for (index, (path, sub)) in self.folders.clone().into_iter().enumerate() {
            let folder = format!("{path}/{top}{sub}");
            fixture.write(format!("{folder}/h{index}.h"), self.header(index));
            symlink(format!("h{index}.h"), fixture.root.join(format!("{folder}/link{index}.h")))
                .unwrap();
        }
        let macros = "#define TEXT(x) #x\n#define PATH(x) TEXT(x)\n#define GLUE(a, b) a ## b\n\
            #define CAT(a, b) GLUE(a, b)\n#define TWICE(x) ((x) * 2)\n#define FIRST(a, ...) a\n";
        let body = self.block(places[0], 0, 0) + &self.block(places[0], 0, 0);
        fixture.kernel(&format!("{top}/main.cl"), &format!("{macros}{body}"), "42");
    }

    fn header(&mut self, index: usize) -> String {
        let kind = self.below(9);
        // Only a header that guards itself may close a cycle.
        let first = if kind < 2 && self.below(4) == 0 { index } else { index + 1 };
        let body = self.block(self.folders[index], first, 0);
        let text = match kind {
            0 => format!("// a comment\n#ifndef G{index}\n#define G{index}\n{body}#endif"),
            1 => format!("#pragma once\n{body}"),
            2 => format!("#if {}\n#pragma once\n#endif\n{body}", self.condition(1)),
            3 => format!("#if !defined(_G{index}_H)\n#define _G{index}_H 1\n{body}#endif\n"),
            4 => format!("int a;\n#ifndef G{index}\n#define G{index}\n{body}#endif\n"),
            5 => format!(
                "#ifndef PASS{index}\n#define PASS{index} 1\n#include \"h{index}.h\"\n\
                 #undef PASS{index}\n#else\n{body}#endif\n"
            ),
            _ => body,
        };
        text.replace('\n', self.pick(&["\n", "\n", "\r\n"]))
    }

    fn spelling(&mut self, from: (&str, &str), header: usize) -> String {
        let ((path, sub), top) = (self.folders[header], self.top.clone());
        let file = format!("{}{header}.h", self.pick(&["h", "h", "h", "link"]));
        let up = if from.1.is_empty() { "../.." } else { "../../.." };
        match self.below(4) {
            0 => format!("<{top}{sub}/{file}>"),
            1 => format!("\"{up}/{path}/{top}{sub}/{file}\""),
            2 if (path, sub) == from => format!("\"./{file}\""),
            _ => format!("\"{top}{sub}/{file}\""),
        }
    }

    fn condition(&mut self, depth: u8) -> String {
        const FIXED: [&str; 16] = [
            "0",
            "1",
            "-1 < 0u",
            "0x10 >> 4",
            "7 % 7",
            "TWICE(M0) == 2",
            "__INCLUDE_LEVEL__ > 1",
            "'a' == 98",
            "1 << 63",
            "0b0",
            "~0 + 1",
            "FIRST(0, 1, 2)",
            "1 / 0 && 0",
            "010 - 8L",
            "9223372036854775807 + 1 > 0",
            "UNKNOWN(1) && 0",
        ];
        let name = self.pick(&["cl_khr_fp64", "DEVICE", "SETTING", "M0", "M1", "G1", "G2"]);
        match self.below(if depth < 2 { 11 } else { 7 }) {
            0 => format!("defined({name})"),
            1 => format!("!defined {name}"),
            2 => format!("{name} {} {}", self.pick(&["==", "<", ">=", "!="]), self.below(3)),
            3 | 4 => self.pick(&FIXED).to_owned(),
            5 => {
                let file = self.pick(&["h1.h", "sub/h2.h", "never.h"]);
                format!("__has_include(<{}/{file}>)", self.top)
            }
            6 => name.to_owned(),
            7 => format!("!({})", self.condition(depth + 1)),
            8 => format!("({} ? {} : 0)", self.condition(depth + 1), self.condition(depth + 1)),
            _ => {
                let (left, right) = (self.condition(depth + 1), self.condition(depth + 1));
                format!("{left} {} ({right})", self.pick(&["&&", "||", "+", "*"]))
            }
        }
    }

    /// Lines for a file in `folder` that may include the headers from `first` on.
    fn block(&mut self, folder: (&str, &str), first: usize, depth: u8) -> String {
        (0..1 + self.below(4)).map(|_| self.item(folder, first, depth)).collect()
    }

    fn item(&mut self, folder: (&str, &str), first: usize, depth: u8) -> String {
        let choices = self.folders.len() - first;
        let header = (choices > 0).then(|| first + self.below(choices));
        let include = self.pick(&["#include", " # include", "/**/#inc\\\nlude", "%:include"]);
        let (n, top) = (self.below(2), self.top.clone());
        match (self.below(15), header) {
            (0 | 1, Some(header)) => format!("{include} {} // c\n", self.spelling(folder, header)),
            (2, Some(header)) => {
                let other = first + self.below(choices);
                let (a, b) = (self.spelling(folder, header), self.spelling(folder, other));
                format!(
                    "#undef NAME\n#if {}\n#define NAME {a}\n#else\n#define NAME {b}\n#endif\n\
                     {include} NAME\n",
                    self.condition(1)
                )
            }
            (3, Some(header)) => {
                let sub = self.folders[header].1;
                format!("#undef N\n#define N {header}\n{include} PATH({top}{sub}/CAT(h, N).h)\n")
            }
            (4..=8, _) if depth < 3 => {
                let mut arms = String::new();
                for word in ["#if", "#elif", "#else"] {
                    if word == "#if" || self.below(3) == 0 {
                        let test = if word == "#else" { String::new() } else { self.condition(0) };
                        arms += &format!("{word} {test}\n{}", self.block(folder, first, depth + 1));
                    }
                }
                arms + "#endif\n"
            }
            (9 | 10, _) => format!("#undef M{n}\n#define M{n} {}\n", self.below(3)),
            (11, _) => format!("#undef M{n}\n"),
            (12, _) => format!("#ifndef M{n}\n#define M{n} {}\n#endif\n", self.below(3)),
            (13, _) => self
                .pick(&[
                    "/*\n#include \"no.h\"\n*/\n",
                    "// \\\n#include \"no.h\"\n",
                    "#ifdef NEVER\n#include <no.h>\nit's\n#endif\n",
                ])
                .to_owned(),
            _ => "int word;\n".to_owned(),
        }
    }
}
