//! Which names the crate's Rust code uses.
//!
//! A constant that a run-time define can change makes a load with that define fail. So it is
//! generated only for a crate that names it, and a crate that only sets the define loses nothing.

use crate::cargo::Package;
use crate::cargo::watch::Watch;
use std::collections::HashSet;
use walkdir::WalkDir;

const FOLDERS: [&str; 4] = ["src", "tests", "examples", "benches"];

#[derive(Default)]
pub struct Mentions {
    /// Every word that is not the start of a string.
    words: HashSet<String>,
    /// The words that follow `consts::`.
    pub paths: HashSet<String>,
    /// The names of the crate's own modules, constants and types.
    pub own: HashSet<String>,
}

impl Mentions {
    pub fn of(package: &Package, watch: &mut Watch) -> Self {
        let mut mentions = Self::default();
        let below = FOLDERS.map(|folder| WalkDir::new(package.root.join(folder)));
        let walks = below.into_iter().chain([WalkDir::new(&package.root).max_depth(1)]);
        for file in
            walks.flat_map(|walk| walk.follow_links(true)).flatten().map(|it| it.into_path())
        {
            if file.extension().is_some_and(|it| it == "rs")
                && file != package.root.join("build.rs")
            {
                mentions.read(&std::fs::read_to_string(&file).unwrap_or_default());
            }
        }
        // The script runs again for a change in `src` anyway.
        FOLDERS[1..].iter().for_each(|folder| watch.add_optional(package.root.join(folder)));
        mentions
    }

    pub fn read(&mut self, text: &str) {
        let mut before = "";
        for word in text
            .split(|c: char| !c.is_alphanumeric() && !"_\"".contains(c))
            .filter(|it| !it.is_empty())
        {
            let is_stds = word == "consts" && ["f16", "f32", "f64", "env"].contains(&before);
            if before == "consts" {
                self.paths.insert(word.to_owned());
            } else if ["mod", "const", "static", "struct", "enum", "union"].contains(&before) {
                self.own.insert(word.to_owned());
            }
            if !is_stds && !self.words.contains(word) {
                self.words.insert(word.to_owned());
            }
            before = if is_stds { "" } else { word };
        }
    }

    pub fn has_constants(&self) -> bool {
        self.words.contains("consts")
    }

    /// Whether the crate uses this name, and may mean a kernel's.
    pub fn has(&self, name: &str) -> bool {
        let is_ours = self.paths.contains(name) && !self.own.contains("consts");
        self.words.contains(name) && (is_ours || !self.own.contains(name))
    }
}

#[test]
fn a_name_that_the_crate_defines_itself_is_not_a_kernels() {
    let has_tile = |text| {
        let mut mentions = Mentions::default();
        mentions.read(text);
        mentions.has("TILE")
    };
    assert!(
        has_tile("use a::consts::{N, TILE};")
            && has_tile("const TILE: usize = a::consts::TILE as _;")
    );
    assert!(!has_tile("p.define(\"TILE\", 4)") && !has_tile("struct TILE;"));
    assert!(!has_tile("mod consts { pub const TILE: u8 = 4; } p.define(\"TILE\", consts::TILE)"));
}
