//! From the builder's calls to a list of programs, each with its files and settings.

use super::disk::{Disk, slashed};
use crate::builder::{Build, Input, ProgramSettings};
use crate::error::Error;
use crate::plan::{self, BadPlan, Plan};
use crate::wording::some_of;
use clkernel_core::lists::sort_by;
use clkernel_core::model::Config;
use glob::{MatchOptions, Pattern};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// Something that may be a program.
pub struct Candidate {
    pub name: String,
    /// Its files' names on the [`Disk`].
    pub roots: Vec<String>,
    /// Whether a folder brought it along, so that it may be a fragment.
    pub is_implied: bool,
    pub config: Config,
    pub plan: Plan,
    pub computed_headers: Vec<String>,
    pub has_bindings: bool,
    /// The records of its layout assertions.
    pub assertions: Vec<Vec<u8>>,
}

#[derive(Debug, thiserror::Error)]
enum BadInput {
    #[error("{0} is joined from no files")]
    NothingJoined(String),
    #[error("two programs are named {name:?}: {} and {}; rename or `.exclude` one", files[0], files[1])]
    NamedTwice { name: String, files: [String; 2] },
    #[error("cannot read {}: {}", .0.display(), .1)]
    Unreadable(PathBuf, Box<dyn std::error::Error>),
    #[error("`.program({pattern:?}, ..)` matches no program; there are: {}", some_of(names, 50))]
    NoMatch { pattern: String, names: Vec<String> },
    #[error("{0}: {1}")]
    Settings(String, BadPlan),
}

impl From<BadInput> for Error {
    fn from(cause: BadInput) -> Self {
        Self::new(cause)
    }
}

/// Lists the candidates by name, and sets the disk's search paths.
pub fn discover(
    build: &Build,
    disk: &mut Disk,
    warn: &mut dyn FnMut(String),
) -> Result<Vec<Candidate>, Error> {
    let inputs =
        if build.inputs.is_empty() { vec![default_input(disk)] } else { build.inputs.clone() };
    let dirs = inputs
        .iter()
        .filter_map(|input| if let Input::Dir(dir) = input { Some(dir) } else { None });
    let mut dirs: Vec<&PathBuf> = dirs.collect();
    sort_by(&mut dirs, Ord::cmp);
    for path in &build.includes {
        if disk.resolve(path).exists() {
            disk.watch.add_way_to(disk.resolve(path));
            let name = disk.anchor(path)?;
            disk.search_paths.push(name);
        } else {
            disk.watch.add(disk.resolve(path));
            warn(format!("the search path {} does not exist", path.display()));
        }
    }
    for dir in &dirs {
        let name = disk.anchor(dir)?;
        disk.program_folders.push(name.clone());
        if !disk.search_paths.contains(&name) {
            disk.search_paths.push(name);
        }
    }
    for path in super::links::offered() {
        let name = disk.anchor(&path)?;
        if !disk.search_paths.contains(&name) {
            disk.search_paths.push(name);
        }
    }
    for (name, text) in &build.headers {
        disk.add_string(name, text)?;
    }

    let mut programs = Programs::default();
    for input in &inputs {
        match input {
            Input::Dir(_) => {}
            Input::File(path) => {
                let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
                programs.add(name, vec![named_file(disk, path)?], false, disk)?;
            }
            Input::Joined(name, paths) if paths.is_empty() => {
                return Err(BadInput::NothingJoined(name.clone()).into());
            }
            Input::Joined(name, paths) => {
                let roots: Vec<String> =
                    paths.iter().map(|path| named_file(disk, path)).collect::<Result<_, _>>()?;
                programs.parts.extend(roots.clone());
                programs.add(name.clone(), roots, false, disk)?;
            }
            Input::Text(name, text) => {
                programs.add(name.clone(), vec![disk.add_string(name, text)?], false, disk)?
            }
        }
    }
    let excludes: Vec<Matcher> =
        build.excludes.iter().map(|pattern| Matcher::new(pattern)).collect();
    for dir in dirs {
        for (name, root) in files_below(dir, &excludes, disk, warn)? {
            if !programs.parts.contains(&root) {
                programs.add(name, vec![root], true, disk)?;
            }
        }
    }
    Ok(configure(build, programs.by_name)?)
}

fn default_input(disk: &mut Disk) -> Input {
    let kernels = disk.resolve(Path::new("kernels"));
    disk.watch.add_optional(&kernels);
    Input::Dir(
        if kernels.is_dir() || !disk.resolve(Path::new("src")).is_dir() {
            "kernels"
        } else {
            "src"
        }
        .into(),
    )
}

#[derive(Default)]
struct Programs {
    by_name: BTreeMap<String, (Vec<String>, bool)>,
    /// The files of joined programs.
    parts: HashSet<String>,
}

impl Programs {
    fn add(
        &mut self,
        name: String,
        roots: Vec<String>,
        is_implied: bool,
        disk: &Disk,
    ) -> Result<(), BadInput> {
        let (first, _) = self.by_name.entry(name.clone()).or_insert((roots.clone(), is_implied));
        if *first == roots {
            return Ok(());
        }
        Err(BadInput::NamedTwice { name, files: [disk.shown(&first[0]), disk.shown(&roots[0])] })
    }
}

fn named_file(disk: &mut Disk, given: &Path) -> Result<String, Error> {
    let path = disk.resolve(given);
    disk.watch.add(&path);
    let unreadable = |cause| BadInput::Unreadable(given.to_owned(), cause);
    fs::metadata(&path).map_err(|error| unreadable(error.into()))?;
    disk.anchor(given.parent().unwrap_or(Path::new("")))?;
    Ok(disk.file_name(&path).map_err(|error| unreadable(error.into()))?)
}

/// The `.cl` files below `dir`: each one's program name and disk name.
fn files_below(
    dir: &Path,
    excludes: &[Matcher],
    disk: &mut Disk,
    warn: &mut dyn FnMut(String),
) -> Result<Vec<(String, String)>, Error> {
    let top = fs::canonicalize(disk.resolve(dir)).unwrap_or_default();
    disk.watch.add(&top);
    disk.watch.add(disk.resolve(dir));
    let name_of = |path: &Path| slashed(path.strip_prefix(&top).unwrap_or(path));
    let is_wanted = |path: &Path| {
        // Editors' lock and backup files, and macOS's `._` companions, start like this.
        let is_litter = path
            .file_name()
            .is_some_and(|name| matches!(name.as_encoded_bytes(), [b'.', ..] | [b'~', b'$', ..]));
        let leads_back =
            || path.is_symlink() && fs::canonicalize(path).is_ok_and(|real| top.starts_with(real));
        let is_cargos = || path.join("CACHEDIR.TAG").exists();
        !is_litter
            && !excludes.iter().any(|exclude| exclude.matches_part_of(&name_of(path)))
            && !leads_back()
            && !is_cargos()
    };
    let is_program = |path: &Path| {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cl"))
    };
    let mut found = Vec::new();
    let walk = WalkDir::new(&top).follow_links(true).sort_by_file_name().into_iter();
    for item in walk.filter_entry(|item| item.depth() == 0 || is_wanted(item.path())) {
        match item {
            Ok(item) if item.file_type().is_dir() || !is_program(item.path()) => {}
            Ok(item) => {
                let name = name_of(item.path());
                let root = disk.file_name(item.path());
                let root =
                    root.map_err(|error| BadInput::Unreadable(dir.join(&name), error.into()))?;
                found.push((name, root));
            }
            Err(error) => {
                let path = error.path().unwrap_or(&top);
                let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                let shown = dir.join(name_of(path));
                if error.loop_ancestor().is_some() || path != top && !is_wanted(path) {
                    continue;
                } else if !path.is_symlink() {
                    return Err(BadInput::Unreadable(shown, cause.into()).into());
                } else if is_program(path) {
                    warn(format!(
                        "{} is a link that leads nowhere ({cause}), so it is no program",
                        shown.display()
                    ));
                }
            }
        }
    }
    Ok(found)
}

/// A name, or a glob pattern in which `*` stays within one folder.
struct Matcher {
    text: String,
    pattern: Option<Pattern>,
}

impl Matcher {
    fn new(text: &str) -> Self {
        let text = text.trim_start_matches("./").trim_end_matches('/');
        let pattern = Pattern::new(text).ok().filter(|_| text.contains(['*', '?', '[']));
        Self { text: text.to_owned(), pattern }
    }

    fn matches(&self, name: &str) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        name == self.text
            || self.pattern.as_ref().is_some_and(|pattern| pattern.matches_with(name, options))
    }

    fn matches_part_of(&self, name: &str) -> bool {
        self.matches(name)
            || !self.text.contains('/')
                && name.rsplit('/').next().is_some_and(|last| self.matches(last))
    }
}

fn configure(
    build: &Build,
    programs: BTreeMap<String, (Vec<String>, bool)>,
) -> Result<Vec<Candidate>, BadInput> {
    let mut layers: HashMap<&str, Vec<&ProgramSettings>> =
        programs.keys().map(|name| (name.as_str(), vec![&build.common])).collect();
    for (pattern, settings) in &build.particular {
        let matcher = Matcher::new(pattern);
        // A name is looked up, so that naming every program costs no more than listing them.
        let names: Vec<&String> = match matcher.pattern {
            Some(_) => programs.keys().filter(|name| matcher.matches(name)).collect(),
            None => Vec::from_iter(programs.get_key_value(&matcher.text).map(|(name, _)| name)),
        };
        if names.is_empty() {
            return Err(BadInput::NoMatch {
                pattern: matcher.text,
                names: programs.keys().cloned().collect(),
            });
        }
        names.into_iter().for_each(|name| layers.entry(name).or_default().push(settings));
    }
    let mut candidates = Vec::new();
    for (name, (roots, is_implied)) in &programs {
        let layers = &layers[name.as_str()];
        let (config, plan) = plan::merge(layers, build.share_nvidia)
            .map_err(|cause| BadInput::Settings(name.clone(), cause))?;
        candidates.push(Candidate {
            name: name.clone(),
            roots: roots.clone(),
            is_implied: *is_implied,
            config,
            plan,
            computed_headers: layers.iter().flat_map(|it| it.computed_headers.clone()).collect(),
            has_bindings: layers.iter().any(|layer| layer.has_bindings),
            assertions: Vec::new(),
        });
    }
    Ok(candidates)
}
