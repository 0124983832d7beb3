//! Compiles every Rust block of the READMEs and of `docs/`, in one crate. No block is run.
//!
//! | A block | Is compiled as |
//! |---|---|
//! | that starts with `// build.rs` | part of the build script, so against `clkernel-build` |
//! | that starts with `// src/NAME.rs`, other than `main` and `lib` | that file, and the module `NAME` |
//! | any other | part of the executable, so against `clkernel-runtime` |
//!
//! A block with an `fn main` is a whole file, and gets nothing from here. The others are function
//! bodies, which may use `?` and the names that [`BUILD_SCRIPT`] or [`EXECUTABLE`] gives them.
//!
//! The crate's programs are those in `manual/kernels`, and each C block that starts with
//! `// kernels/NAME`. rustc's messages name the page, and their line numbers are the page's.

use clkernel_tests::{Fixture, files_in, workspace};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// The languages that are not compiled. Any other is an error, so `rust,ignore` hides nothing.
const OTHER_LANGUAGES: [&str; 6] = ["c", "json", "sh", "text", "toml", "yaml"];

/// One of the crate's two targets.
struct Side {
    root: &'static str,
    /// The root's text ahead of the blocks' modules. Function bodies can use its items.
    items: &'static str,
    /// The variables of a function body.
    parameters: &'static str,
}

const BUILD_SCRIPT: Side = Side {
    root: "build.rs",
    items: r#"
        use clkernel_build::{Build, DeviceInfo, Strictness, Target};

        fn main() {
            Build::new()
                .program("sum.cl", |sum| sum.variant([("T", "float")]).variant([("T", "double")]))
                .bindings()
                .source_only()
                .compile();
        }
    "#,
    parameters: "",
};

const EXECUTABLE: Side = Side {
    root: "src/main.rs",
    items: r#"
        use clkernel_runtime::opencl3::{
            command_queue::CommandQueue, context::Context, event::Event, memory::Buffer,
            types::cl_device_id,
        };
        use clkernel_runtime::{launch::*, *};

        // A module for each program.
        bindings!();

        fn main() {}
    "#,
    parameters: "context: Context, queue: CommandQueue, device: cl_device_id, upload: Event, \
                 mut bodies: Buffer<sim::Body>, speeds: Buffer<f32>, count: u32, \
                 folder: std::path::PathBuf, text: String",
};

#[test]
fn every_rust_block_compiles() {
    let mut files = Files::default();
    for side in [BUILD_SCRIPT, EXECUTABLE] {
        files.add(side.root, format!("#![allow(unused, unexpected_cfgs)]{}\n", side.items));
    }
    for kernel in files_in(&workspace().join("tests/topics/manual/kernels")) {
        let name = kernel.file_name().unwrap().to_str().unwrap();
        files.add(&format!("kernels/{name}"), fs::read_to_string(&kernel).unwrap());
    }
    pages().iter().flat_map(|page| blocks(page)).for_each(|block| files.add_block(&block));

    let fixture = Fixture::new("manual", "");
    for (path, text) in files.0 {
        fixture.write(path, text);
    }
    // Not `check`: the other fixtures have built the dependencies already.
    fixture.build(&[]);
}

/// The README, each crate's, and the pages under `docs`.
fn pages() -> Vec<PathBuf> {
    let folders = fs::read_dir(workspace()).unwrap().map(|entry| entry.unwrap().path());
    let readmes = folders.chain([workspace().to_owned()]).map(|folder| folder.join("README.md"));
    let mut pages = files_in(&workspace().join("docs"));
    pages.retain(|file| file.extension().is_some_and(|extension| extension == "md"));
    assert!(!pages.is_empty(), "docs has no page");
    pages.extend(readmes.filter(|readme| readme.is_file()));
    pages
}

/// The text between two fences.
struct Block {
    page: String,
    /// The line of its opening fence.
    line: usize,
    language: String,
    text: String,
}

fn blocks(page: &Path) -> Vec<Block> {
    let text = fs::read_to_string(page).unwrap();
    let page = page.strip_prefix(workspace()).unwrap().display().to_string();
    let (mut blocks, mut open) = (Vec::new(), None::<Block>);
    for (line, number) in text.lines().zip(1..) {
        let is_fence = line.contains("```") || line.contains("~~~");
        match (&mut open, line.trim().strip_prefix("```")) {
            (None, Some(language)) => {
                let (page, language) = (page.clone(), language.to_owned());
                open = Some(Block { page, line: number, language, text: String::new() });
            }
            (Some(_), Some("")) => blocks.extend(open.take()),
            (Some(block), None) => block.text += &format!("{line}\n"),
            _ => assert!(!is_fence, "{page}:{number}: this fence neither opens nor closes a block"),
        }
    }
    assert!(open.is_none(), "{page}: the last block is not closed");
    blocks
}

/// The crate's files, by path.
#[derive(Default)]
struct Files(BTreeMap<String, String>);

impl Files {
    fn add(&mut self, path: &str, text: String) {
        assert!(self.0.insert(path.to_owned(), text).is_none(), "the manual has {path} twice");
    }

    fn add_block(&mut self, block: &Block) {
        let Block { page, line, language, text } = block;
        let file = text.trim_start().strip_prefix("// ").and_then(|rest| rest.lines().next());
        match (language.as_str(), file.unwrap_or_default()) {
            ("rust", "build.rs") => self.add_example(&BUILD_SCRIPT, block),
            ("rust", "src/main.rs" | "src/lib.rs") => self.add_example(&EXECUTABLE, block),
            ("rust", file) => match file.strip_prefix("src/").and_then(|it| it.strip_suffix(".rs"))
            {
                Some(name) => self.add_module(&EXECUTABLE, name, "\n".repeat(*line) + text),
                None => self.add_example(&EXECUTABLE, block),
            },
            ("c", file) if file.starts_with("kernels/") => self.add(file, text.clone()),
            (language, _) => assert!(
                OTHER_LANGUAGES.contains(&language),
                "{page}:{line}: the language {language:?} is not rust or one of {OTHER_LANGUAGES:?}"
            ),
        }
    }

    fn add_example(&mut self, side: &Side, Block { page, line, text, .. }: &Block) {
        let name = format!("{page}_{line}").replace(|it: char| !it.is_alphanumeric(), "_");
        let lines = "\n".repeat(*line) + text;
        let module = if text.contains("fn main(") {
            lines
        } else {
            let result = "Result<(), Box<dyn std::error::Error>>";
            format!("use super::*; fn example({}) -> {result} {{{lines}Ok(()) }}", side.parameters)
        };
        self.add_module(side, &name.to_lowercase(), module);
    }

    fn add_module(&mut self, side: &Side, name: &str, text: String) {
        let path = Path::new(side.root).with_file_name(format!("{name}.rs"));
        self.add(path.to_str().unwrap(), text);
        self.0.get_mut(side.root).unwrap().push_str(&format!("mod {name};\n"));
    }
}
