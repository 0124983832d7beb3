//! What cargo tells every build script. It reruns the script by itself when any of that changes.

use clkernel_core::{env, model};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};
use walkdir::{DirEntry, WalkDir};

/// The crate that is being built.
pub struct Package {
    pub name: String,
    pub root: PathBuf,
    pub out_dir: PathBuf,
    pub is_cross: bool,
    pub jobs: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum NotCargo {
    #[error("{0} is not set; call clkernel_build from build.rs")]
    Unset(&'static str),
    #[error("cannot open {name} ({}): {error}", path.display())]
    Folder { name: &'static str, path: PathBuf, error: io::Error },
}

impl Package {
    pub fn from_env() -> Result<Self, NotCargo> {
        let folder = |name| {
            let path = env::path(name).ok_or(NotCargo::Unset(name))?;
            fs::canonicalize(&path).map_err(|error| NotCargo::Folder { name, path, error })
        };
        let processors = || std::thread::available_parallelism().map_or(1, usize::from);
        Ok(Self {
            name: env::text("CARGO_PKG_NAME").unwrap_or_default(),
            root: folder("CARGO_MANIFEST_DIR")?,
            out_dir: folder("OUT_DIR")?,
            is_cross: env::text("HOST") != env::text("TARGET"),
            jobs: env::text("NUM_JOBS")
                .and_then(|jobs| jobs.parse().ok())
                .unwrap_or_else(processors),
        })
    }

    /// How entries name this build. The features follow the version, as in `1.2.0+default.wide`,
    /// because they may choose other programs and defines.
    pub fn identity(&self) -> model::Package {
        let features = env::text("CARGO_CFG_FEATURE");
        let suffix = features.map(|features| format!("+{}", features.replace(',', ".")));
        let version = env::text("CARGO_PKG_VERSION").map(|it| it + &suffix.unwrap_or_default());
        model::Package { name: self.name.clone(), version }
    }

    /// The time of a file that cargo keeps about the script's run, in either of its layouts.
    fn time_of(&self, name: &str) -> Option<SystemTime> {
        let places =
            [self.out_dir.with_file_name(name), self.out_dir.with_file_name("run").join(name)];
        places.iter().find_map(|path| fs::metadata(path).ok()?.modified().ok())
    }

    /// When cargo started the script, by the clock of the file system. `None` if it was not cargo.
    pub fn started(&self) -> Option<SystemTime> {
        self.time_of("invoked.timestamp")
    }

    /// The files whose change makes rustc compile the crate. cargo cannot see a kernel that is
    /// replaced by an older one, so the script runs then too. What it writes itself is left out.
    pub fn rust_files(&self) -> impl Iterator<Item = PathBuf> {
        let (started, last_end) = (self.started(), self.time_of("root-output"));
        let last_start = self.time_of("output").or_else(|| self.time_of("stdout"));
        let is_given = move |file: &DirEntry| {
            let time = file.metadata().ok().and_then(|it| it.modified().ok());
            file.file_type().is_file()
                && time <= started
                && !(last_start < time && time <= last_end)
        };
        let is_read = |file: &DirEntry| {
            file.path().extension().is_some_and(|it| it == "rs") || file.file_name() == "Cargo.toml"
        };
        let walks = [WalkDir::new(self.root.join("src")), WalkDir::new(&self.root).max_depth(1)];
        let files = walks.into_iter().flat_map(|walk| walk.follow_links(true)).flatten();
        files.filter(is_read).filter(is_given).map(DirEntry::into_path)
    }

    /// The folder that all profiles and targets share: cargo's `target`, if it can be told.
    pub fn shared_dir(&self) -> &Path {
        // OUT_DIR is target[/editor][/triple]/profile/build/package[/hash]/out.
        let build = self.out_dir.ancestors().skip(2).take(2).find(|dir| dir.ends_with("build"));
        let Some(mut shared) = build.and_then(|build| build.ancestors().nth(2)) else {
            return &self.out_dir;
        };
        if env::text("TARGET").is_some_and(|triple| shared.ends_with(triple)) {
            shared = shared.parent().unwrap_or(shared);
        }
        // Backup tools leave a CACHEDIR.TAG in any folder, so only cargo's own file counts.
        let is_target = |dir: &&Path| {
            dir.join(".rustc_info.json").is_file() && !dir.join("Cargo.toml").exists()
        };
        shared.parent().filter(is_target).unwrap_or(shared)
    }
}
