//! A property test: on generated trees of headers, the text that a driver gets must preprocess to
//! the same tokens as the original files, on every device and under any run-time defines.

use crate::Build;
use crate::cargo::Package;
use crate::sources::disk::Disk;
use clkernel_core::model::flags::Flags;
use clkernel_core::model::settings::Setting;
use clkernel_core::program::Program;
use clkernel_core::storage::store::Store;
use fastrand::Rng;
use std::fs;
use std::path::Path;
use std::process::Command;

const FOLDERS: [&str; 3] = ["kernels", "kernels/sub", "include"];

struct Tree {
    rng: Rng,
    /// Each header's folder. Header `n` is `hn.h`.
    folders: Vec<&'static str>,
    words: usize,
}

impl Tree {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    /// How a file in `from` may spell a header.
    fn spelling(&mut self, from: &str, header: usize) -> String {
        let folder = self.folders[header];
        let on_the_path =
            format!("{}h{header}.h", if folder == "kernels/sub" { "sub/" } else { "" });
        let up = "../".repeat(from.split('/').count());
        match self.rng.u8(..4) {
            0 => format!("<{on_the_path}>"),
            1 => format!("\"{up}{folder}/h{header}.h\""),
            2 if folder == from => format!("\"./h{header}.h\""),
            _ => format!("\"{on_the_path}\""),
        }
    }

    fn condition(&mut self, depth: u8) -> String {
        let name = self.pick(&["DEVICE_A", "DEVICE_B", "SETTING", "M0", "M1"]);
        match self.rng.u8(..if depth < 2 { 11 } else { 6 }) {
            0 => format!("defined({name})"),
            1 => format!("!defined {name}"),
            2 => format!("{name} {} {}", self.pick(&["==", "<", ">=", "!="]), self.rng.u8(..3)),
            3 => self
                .pick(&[
                    "0",
                    "1",
                    "-1 < 0u",
                    "0x10 >> 4",
                    "7 % 7",
                    "TWICE(M0) == 2",
                    "__INCLUDE_LEVEL__ > 1",
                ])
                .to_owned(),
            // Not `absent.h`: gcc 12 ignores an include that this has failed to find.
            4 => {
                format!("__has_include({})", self.pick(&["<h1.h>", "\"h2.h\"", "<never.h>"]))
            }
            5 => name.to_owned(),
            6 => format!("!({})", self.condition(depth + 1)),
            7 => format!("({} ? {} : 0)", self.condition(depth + 1), self.condition(depth + 1)),
            _ => format!(
                "{} {} ({})",
                self.condition(depth + 1),
                self.pick(&["&&", "||", "+", "*"]),
                self.condition(depth + 1)
            ),
        }
    }

    /// Lines for a file in `folder` that may include the headers from `first` on.
    fn block(&mut self, folder: &str, first: usize, depth: u8) -> String {
        let mut text = String::new();
        for _ in 0..self.rng.usize(1..5) {
            self.words += 1;
            let header =
                (first < self.folders.len()).then(|| self.rng.usize(first..self.folders.len()));
            let include = self.pick(&[
                "#include",
                "  #  include",
                "/* c */ #include",
                "#inc\\\nlude",
                "%:include",
            ]);
            text += &match (self.rng.u8(..13), header) {
                (0..=2, Some(header)) => {
                    format!("{include} {} // c\n", self.spelling(folder, header))
                }
                (3, Some(header)) => {
                    let other = self.rng.usize(first..self.folders.len());
                    let (test, a, b) = (
                        self.condition(1),
                        self.spelling(folder, header),
                        self.spelling(folder, other),
                    );
                    format!(
                        "#undef NAME\n#if {test}\n#define NAME {a}\n#else\n#define NAME {b}\n#endif\n{include} NAME\n"
                    )
                }
                (4, Some(header)) => {
                    let folder = if self.folders[header] == "kernels/sub" { "sub" } else { "." };
                    format!("#undef N\n#define N {header}\n{include} PATH({folder}/CAT(h, N).h)\n")
                }
                (5 | 6, _) if depth < 3 => {
                    let mut arms = format!(
                        "#if {}\n{}",
                        self.condition(0),
                        self.block(folder, first, depth + 1)
                    );
                    if self.rng.bool() {
                        arms += &format!(
                            "#elif {}\n{}",
                            self.condition(0),
                            self.block(folder, first, depth + 1)
                        );
                    }
                    if self.rng.bool() {
                        arms += &format!("#else\n{}", self.block(folder, first, depth + 1));
                    }
                    arms + "#endif\n"
                }
                (7, _) => {
                    format!("#undef M{0}\n#define M{0} {1}\n", self.rng.u8(..2), self.rng.u8(..3))
                }
                (8, _) => format!("#undef M{}\n", self.rng.u8(..2)),
                (9, _) => self
                    .pick(&[
                        "/*\n#include \"no.h\"\n*/\n",
                        "// \\\n#include \"no.h\"\n",
                        "\"/*\" '\"' x\n",
                        "#ifdef NEVER\n#include <no.h>\nit's\n#endif\n",
                    ])
                    .to_owned(),
                (10, _) if depth == 2 && self.rng.u8(..4) == 0 => {
                    "#include \"absent.h\"\n".to_owned()
                }
                _ => format!("word{} M0 M1 SETTING LINE\n", self.words),
            };
        }
        text
    }

    fn header(&mut self, index: usize) -> String {
        let folder = self.folders[index];
        // A header that guards itself may close a cycle; the unguarded ones only go on downwards.
        let kind = self.rng.u8(..6);
        let first = if kind < 2 && self.rng.u8(..3) == 0 { 0 } else { index + 1 };
        let body = format!("header{index}\n{}", self.block(folder, first, 0));
        match kind {
            0 => format!("#ifndef G{index}\n#define G{index}\n{body}#endif"),
            1 => format!("#pragma once\n{body}"),
            2 => format!("#if {}\n#pragma once\n#endif\n{body}", self.condition(1)),
            3 => format!(
                "#ifndef PASS{index}\n#define PASS{index} 1\n#include \"h{index}.h\"\n#include \"h{index}.h\"\n#undef PASS{index}\n#else\n{body}#endif\n"
            ),
            _ => body,
        }
    }
}

fn write_tree(root: &Path, seed: u64) {
    let mut tree = Tree { rng: Rng::with_seed(seed), folders: Vec::new(), words: 0 };
    tree.folders = (0..tree.rng.usize(3..6)).map(|_| tree.pick(&FOLDERS)).collect();
    FOLDERS.iter().for_each(|folder| fs::create_dir_all(root.join(folder)).unwrap());
    for index in 0..tree.folders.len() {
        fs::write(root.join(format!("{}/h{index}.h", tree.folders[index])), tree.header(index))
            .unwrap();
    }
    let line = if seed.is_multiple_of(2) { "__LINE__" } else { "0" };
    let macros = "#define TEXT(x) #x\n#define PATH(x) TEXT(x)\n#define GLUE(a, b) a ## b\n#define CAT(a, b) GLUE(a, b)\n#define TWICE(x) ((x) * 2)";
    let main = format!(
        "{macros}\n#define LINE {line}\n{}{}kernel\n",
        tree.block("kernels", 0, 0),
        tree.block("kernels", 0, 0)
    );
    fs::write(root.join("kernels/main.cl"), main).unwrap();
}

/// The tokens that the system's C preprocessor gives; `None` if it reports an error.
fn preprocess(folder: &Path, arguments: &[&str]) -> Option<Vec<String>> {
    let output = Command::new("cc")
        .current_dir(folder)
        .args(["-E", "-P", "-w", "-undef", "-nostdinc", "-x", "c"])
        .args(arguments)
        .output();
    let output = output.expect("this test needs a C compiler");
    output.status.success().then(|| {
        String::from_utf8_lossy(&output.stdout).split_whitespace().map(str::to_owned).collect()
    })
}

#[test]
fn the_drivers_text_preprocesses_like_the_original_files() {
    let seeds = std::env::var("HEADER_TREES").map_or(100, |count| count.parse().unwrap());
    let (mut compared, mut refused) = (0, 0);
    for seed in 0..seeds {
        let (folder, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let root = folder.path().canonicalize().unwrap();
        write_tree(&root, seed);
        let package = Package {
            name: "t".into(),
            root: root.clone(),
            out_dir: root.join("out"),
            is_cross: false,
            is_little_endian: true,
            jobs: 1,
        };
        let mut disk = Disk::new(&package);
        let candidates = crate::sources::discover::discover(
            Build::new().include("include").define("SETTING", 1),
            &mut disk,
            &mut |_| {},
        )
        .unwrap();
        // Cycles through headers that only some devices guard can pass the limits.
        let Ok(bundle) = crate::sources::pack::pack(
            candidates,
            "t",
            &mut disk,
            &Store { dir: root.join("store") },
        ) else {
            refused += 1;
            continue;
        };
        let program = Program::open(&bundle.programs[0].manifest, &bundle.records).unwrap();
        for (setting, device) in [
            (1, &[][..]),
            (1, &["-DDEVICE_A=1"]),
            (0, &["-DDEVICE_B=2", "-DM0=1"]),
            (2, &["-DDEVICE_A=0", "-DDEVICE_B=1"]),
        ] {
            let flags =
                Flags::resolve(&[Setting::define("SETTING", setting.into())], |_| true).unwrap();
            let define = format!("-DSETTING={setting}");
            let expected = preprocess(
                &root,
                &[device, &[&define, "-Iinclude", "-Ikernels", "kernels/main.cl"]].concat(),
            );
            let actual = program.unit(&flags).ok().and_then(|unit| {
                fs::write(elsewhere.path().join("unit.c"), unit.text).unwrap();
                preprocess(elsewhere.path(), &[device, &["unit.c"]].concat())
            });
            compared += usize::from(expected.is_some());
            assert!(
                actual == expected,
                "seed {seed}, SETTING={setting}, {device:?}, in {:?}:\n{actual:?}\n{expected:?}",
                folder.keep()
            );
        }
    }
    assert!(
        compared > seeds as usize * 3 && refused * 50 <= seeds,
        "{compared} compared, {refused} refused"
    );
}

#[test]
fn a_dense_tree_of_guarded_headers_is_pasted_once_each() {
    for guard in
        [|n| format!("#ifndef G{n}\n#define G{n}\n"), |_| "#pragma once\n#if 1\n".to_owned()]
    {
        let mut build = Build::new();
        let includes = |count: usize| {
            (0..count).rev().map(|n| format!("#include \"{n}.h\"\n")).collect::<String>()
        };
        for n in 0..60 {
            build.header(format!("{n}.h"), format!("{}{}int mark;\n#endif", guard(n), includes(n)));
        }
        let root = std::env::temp_dir();
        let package = Package {
            name: "t".into(),
            root: root.clone(),
            out_dir: root.clone(),
            is_cross: false,
            is_little_endian: true,
            jobs: 1,
        };
        let mut disk = Disk::new(&package);
        let candidates = crate::sources::discover::discover(
            build.source("main.cl", includes(60)),
            &mut disk,
            &mut |_| {},
        )
        .unwrap();
        let bundle = crate::sources::pack::pack(
            candidates,
            &clkernel_core::model::sources::Package { name: "t".into(), version: None },
            &mut disk,
            &Store { dir: root },
        )
        .unwrap();
        let unit = Program::open(&bundle.programs[0].manifest, &bundle.records)
            .unwrap()
            .unit(&Flags::default())
            .unwrap();
        assert_eq!(String::from_utf8_lossy(&unit.text).matches("int mark;").count(), 60);
    }
}
