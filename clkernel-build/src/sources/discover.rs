//! From the builder's calls to a list of programs, each with its files and settings.

use crate::builder::{Input, ProgramSettings};
use crate::sources::disk::{Disk, slashed};
use crate::{Build, Error};
use clkernel_core::model::flags::Flags;
use clkernel_core::model::settings::{Config, Setting};
use glob::{MatchOptions, Pattern};
use std::collections::BTreeMap;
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
    pub computed_headers: Vec<String>,
    pub has_bindings: bool,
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
    dirs.sort();
    for path in &build.includes {
        if disk.resolve(path).exists() {
            let name = disk.anchor(path)?;
            disk.search_paths.push(name);
        } else {
            disk.watch.add(disk.resolve(path));
            warn(format!("the search path {} does not exist", path.display()));
        }
    }
    for dir in &dirs {
        let name = disk.anchor(dir)?;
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
                return Err(Error::new(format!("{name} is joined from no files")));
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
    configure(build, programs.by_name)
}

fn default_input(disk: &mut Disk) -> Input {
    let kernels = disk.resolve(Path::new("kernels"));
    disk.watch.add(&kernels);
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
    parts: Vec<String>,
}

impl Programs {
    fn add(
        &mut self,
        name: String,
        roots: Vec<String>,
        is_implied: bool,
        disk: &Disk,
    ) -> Result<(), Error> {
        let (first, _) = self.by_name.entry(name.clone()).or_insert((roots.clone(), is_implied));
        if *first == roots {
            return Ok(());
        }
        let (a, b) = (disk.shown(&first[0]), disk.shown(&roots[0]));
        Err(Error::new(format!(
            "two programs are named {name:?}: {a} and {b}; rename or `.exclude` one"
        )))
    }
}

fn named_file(disk: &mut Disk, given: &Path) -> Result<String, Error> {
    let path = disk.resolve(given);
    disk.watch.add(&path);
    let unreadable = |why: String| Error::new(format!("cannot read {}: {why}", given.display()));
    fs::metadata(&path).map_err(|error| unreadable(error.to_string()))?;
    disk.anchor(given.parent().unwrap_or(Path::new("")))?;
    disk.file_name(&path).map_err(unreadable)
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
                let unreadable =
                    |why| Error::new(format!("cannot use {}: {why}", dir.join(&name).display()));
                found.push((name.clone(), disk.file_name(item.path()).map_err(unreadable)?));
            }
            Err(error) => {
                let path = error.path().unwrap_or(&top);
                let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                let shown = dir.join(name_of(path));
                if error.loop_ancestor().is_some() || path != top && !is_wanted(path) {
                    continue;
                } else if !path.is_symlink() {
                    return Err(Error::new(format!("cannot read {}: {cause}", shown.display())));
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
        Self { text: text.to_owned(), pattern: Pattern::new(text).ok() }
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
) -> Result<Vec<Candidate>, Error> {
    let particular: Vec<(Matcher, &ProgramSettings)> = build
        .particular
        .iter()
        .map(|(pattern, settings)| (Matcher::new(pattern), settings))
        .collect();
    if let Some((unused, _)) =
        particular.iter().find(|(matcher, _)| !programs.keys().any(|name| matcher.matches(name)))
    {
        let names = programs.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
        return Err(Error::new(format!(
            "`.program({:?}, ..)` matches no program; there are: {names}",
            unused.text
        )));
    }
    let candidate = |(name, (roots, is_implied)): (String, (Vec<String>, bool))| {
        let matching = particular
            .iter()
            .filter(|(matcher, _)| matcher.matches(&name))
            .map(|(_, settings)| *settings);
        let layers: Vec<&ProgramSettings> = [&build.common].into_iter().chain(matching).collect();
        let config = merge(&layers, build.share_nvidia)
            .map_err(|why| Error::new(format!("{name}: {why}")))?;
        let computed_headers =
            layers.iter().flat_map(|layer| layer.computed_headers.clone()).collect();
        let has_bindings = layers.iter().any(|layer| layer.has_bindings);
        Ok(Candidate { name, roots, is_implied, config, computed_headers, has_bindings })
    };
    programs.into_iter().map(candidate).collect()
}

fn merge(layers: &[&ProgramSettings], share_nvidia: bool) -> Result<Config, String> {
    let mut config = Config { share_nvidia, ..Config::default() };
    for layer in layers {
        config.settings.extend(layer.settings.clone());
        config.variants.extend(layer.variants.clone());
        config.source_only |= layer.source_only;
        for size in &layer.work_group_sizes {
            let narrow = size.map(|n| u32::try_from(n).unwrap_or(0));
            if narrow.contains(&0) {
                return Err(format!(
                    "the work-group size {size:?} is not valid; use 1 for a dimension that a launch lacks"
                ));
            }
            config.work_group_sizes.push(narrow);
        }
    }
    config.work_group_sizes.sort_unstable();
    config.work_group_sizes.dedup();

    let flags = |variant: &[Setting]| {
        Flags::resolve(config.settings.iter().chain(variant), |_| true)
            .map_err(|bad| bad.to_string())
    };
    let base = flags(&[])?;
    let resolved: Vec<Flags> =
        config.variants.iter().map(|variant| flags(variant)).collect::<Result<_, _>>()?;
    let has_defaults = resolved.iter().all(|variant| variant.defined().eq(base.defined()));
    let given = std::mem::take(&mut config.variants).into_iter().zip(resolved);
    let mut seen = Vec::new();
    for (variant, flags) in has_defaults.then(|| (Vec::new(), base)).into_iter().chain(given) {
        if !seen.contains(&flags) {
            seen.push(flags);
            config.variants.push(variant);
        }
    }
    Ok(config)
}
