//! Small crates that use clkernel as a user's would, built by cargo.

use crate::{Driver, Output, Run, cargo, cargo_config, copy_tree, scratch, targets, workspace};
use once_cell::sync::Lazy;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// A crate in a temporary folder. Its `main` is the probe's, over all of its programs.
pub struct Fixture {
    name: String,
    /// Its root.
    pub root: PathBuf,
    target: PathBuf,
    is_release: bool,
    folder: TempDir,
}

/// A copy of an executable, which needs none of its sources.
pub struct Executable {
    /// Where it is.
    pub path: PathBuf,
    keeps_pocls_cache: bool,
    folder: TempDir,
}

impl Fixture {
    /// A crate whose build.rs makes these calls on a `Build`. `name` is unique among the tests.
    pub fn new(name: &str, calls: &str) -> Self {
        Self::in_folder(name, "crate", calls)
    }

    /// The same, in a folder of this name.
    pub fn in_folder(name: &str, folder_name: &str, calls: &str) -> Self {
        let fixture = Self::in_target(name, folder_name, &targets::of_this_thread());
        fixture.calls(calls);
        fixture
    }

    /// A copy of one of the `examples`, as a crate of its own.
    pub fn example(name: &str) -> Self {
        let fixture = Self::new(name, "");
        copy_example(name, &fixture.root);
        fixture
    }

    pub(crate) fn in_target(name: &str, folder_name: &str, target: &Path) -> Self {
        let folder = scratch();
        fs::create_dir(folder.path().join(".cargo")).unwrap();
        fs::write(folder.path().join(".cargo/config.toml"), cargo_config()).unwrap();
        let fixture = Self {
            name: name.to_owned(),
            root: folder.path().join(folder_name),
            target: target.to_owned(),
            is_release: false,
            folder,
        };
        fixture.write("Cargo.toml", fixture.manifest(name) + PROFILE);
        fixture.write("Cargo.lock", fs::read(workspace().join("Cargo.lock")).unwrap());
        fixture.write("src/main.rs", "fn main() { probe::main(clkernel_runtime::programs!()) }\n");
        fixture.calls("");
        fixture
    }

    /// The manifest of a package that uses clkernel. It ends inside `[dependencies]`.
    pub fn manifest(&self, name: &str) -> String {
        let path = |folder| format!("{{ path = {:?} }}", workspace().join(folder));
        format!(
            "[package]\nname = {name:?}\nversion = \"0.1.0\"\nedition = \"2024\"\n\
             [build-dependencies]\nclkernel-build = {}\n\
             [dependencies]\nclkernel-runtime = {}\nprobe = {}\n",
            path("clkernel-build"),
            path("clkernel-runtime"),
            path("tests/probe"),
        )
    }

    /// Builds with `--release` from now on, in the target folder of release builds.
    pub fn release(mut self) -> Self {
        (self.is_release, self.target) = (true, targets::of_releases());
        self
    }

    /// Chooses between debug and release builds, in the same target folder.
    pub fn set_release(&mut self, is_release: bool) {
        self.is_release = is_release;
    }

    /// Replaces the calls in build.rs.
    pub fn calls(&self, calls: &str) -> &Self {
        let imports = "#[allow(unused_imports)]\nuse clkernel_build::{Build, Strictness, Target};";
        self.write(
            "build.rs",
            format!("{imports}\nfn main() {{ Build::new(){calls}.compile() }}\n"),
        )
    }

    /// Writes a file.
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    /// Replaces text in a file.
    pub fn edit(&self, path: &str, from: &str, to: &str) -> &Self {
        let text = fs::read_to_string(self.root.join(path)).unwrap();
        assert!(text.contains(from), "{from:?} is not in {path}");
        self.write(path, text.replacen(from, to, 1))
    }

    /// Writes `kernels/NAME`, whose kernel `k` writes `value`. `before` comes ahead of it.
    pub fn kernel(&self, name: &str, before: &str, value: &str) -> &Self {
        self.write(
            Path::new("kernels").join(name),
            format!("{before}\nkernel void k(global uint *out) {{ out[0] = {value}; }}\n"),
        )
    }

    /// A cargo command in the crate, with a store of the crate's own.
    pub fn cargo(&self, subcommand: &str, drivers: &[Driver]) -> Run {
        let run = cargo(&self.target, drivers).in_folder(&self.root);
        let run = run.env("CLKERNEL_STORE_DIR", self.store());
        run.arg(subcommand).args(self.is_release.then_some("--release"))
    }

    /// The store that its builds use.
    pub fn store(&self) -> PathBuf {
        self.folder.path().join("store")
    }

    /// Builds it, and asserts that this succeeds.
    #[track_caller]
    pub fn build(&self, drivers: &[Driver]) -> Output {
        self.cargo("build", drivers).ok()
    }

    /// Where cargo puts its executables.
    pub fn profile_folder(&self) -> PathBuf {
        self.target.join(if self.is_release { "release" } else { "debug" })
    }

    /// A copy of the executable that was built last.
    pub fn executable(&self) -> Executable {
        Executable::copy_of(&self.profile_folder().join(&self.name))
    }

    /// Builds it, then deletes its sources.
    #[track_caller]
    pub fn ship(self, drivers: &[Driver]) -> Executable {
        self.build(drivers);
        self.executable()
    }

    /// The `OUT_DIR`s of its builds.
    pub fn out_dirs(&self) -> Vec<PathBuf> {
        self.artifacts("build")
            .into_iter()
            .map(|folder| folder.join("out"))
            .filter(|out| out.exists())
            .collect()
    }

    /// Its compiled build script.
    pub fn script_path(&self) -> PathBuf {
        let mut scripts =
            self.artifacts("build").into_iter().map(|folder| folder.join("build-script-build"));
        scripts.find(|path| path.exists()).unwrap()
    }

    /// A run of its build script without cargo.
    pub fn script(&self, out_dir: &Path, drivers: &[Driver]) -> Run {
        let run = Run::new(self.script_path(), drivers).env("CARGO_PKG_NAME", &self.name);
        run.env("CARGO_MANIFEST_DIR", &self.root).env("OUT_DIR", out_dir)
    }

    /// What cargo keeps of this crate in one of a profile's folders.
    fn artifacts(&self, kind: &str) -> Vec<PathBuf> {
        let names = [self.name.clone(), self.name.replace('-', "_")];
        let is_own = |path: &PathBuf| {
            let file = path.file_name().unwrap().to_string_lossy();
            file.rsplit_once('-').is_some_and(|(name, _)| names.iter().any(|own| own == name))
        };
        let listed = fs::read_dir(self.profile_folder().join(kind)).into_iter().flatten().flatten();
        listed.map(|found| found.path()).filter(is_own).collect()
    }
}

/// So that the next fixture of this name starts clean.
impl Drop for Fixture {
    fn drop(&mut self) {
        for path in
            ["build", "deps", ".fingerprint"].into_iter().flat_map(|kind| self.artifacts(kind))
        {
            let _ = fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path));
        }
        let _ = fs::remove_file(self.profile_folder().join(&self.name));
    }
}

/// Copies one of the `examples` to `root`, as a workspace of its own with the checkout's lock file.
pub fn copy_example(name: &str, root: &Path) {
    copy_tree(&workspace().join("examples").join(name), root);
    let manifest = fs::read_to_string(root.join("Cargo.toml")).unwrap();
    let manifest = manifest.replace("../..", workspace().to_str().unwrap()) + "\n[workspace]\n";
    fs::write(root.join("Cargo.toml"), manifest).unwrap();
    fs::copy(workspace().join("Cargo.lock"), root.join("Cargo.lock")).unwrap();
}

/// A release build is as users ship it.
const PROFILE: &str = "\n[workspace]\n[profile.release]\nlto = true\nstrip = true\n";

impl Executable {
    /// Copies an executable.
    pub fn copy_of(original: &Path) -> Self {
        let folder = scratch();
        fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o755)).unwrap();
        let path = folder.path().join("app");
        // By another process: a file that this one had open for writing while another thread
        // forked could not be run ("text file busy").
        assert!(
            std::process::Command::new("cp").args([original, &path]).status().unwrap().success()
        );
        Self { path, keeps_pocls_cache: false, folder }
    }

    /// An executable with these bytes. Tests share one as bytes, since a `static` is never dropped.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let draft = tempfile::NamedTempFile::new().unwrap();
        fs::write(&draft, bytes).unwrap();
        fs::set_permissions(&draft, fs::Permissions::from_mode(0o755)).unwrap();
        Self::copy_of(draft.path())
    }

    /// A copy with its bytes changed.
    pub fn altered(&self, change: impl FnOnce(&mut Vec<u8>)) -> Self {
        let mut bytes = self.bytes();
        change(&mut bytes);
        Self::from_bytes(&bytes)
    }

    /// Its bytes.
    pub fn bytes(&self) -> Vec<u8> {
        fs::read(&self.path).unwrap()
    }

    /// Has its runs share one cache of PoCL's, where that is not what is tested. A first build of
    /// any text takes PoCL seconds.
    pub fn keeping_pocls_cache(self) -> Self {
        Self { keeps_pocls_cache: true, ..self }
    }

    /// A run on one driver. The arguments are apart by spaces.
    pub fn on(&self, driver: Driver, arguments: &str) -> Run {
        let run = Run::new(&self.path, &[driver]).args(arguments.split_whitespace());
        if !self.keeps_pocls_cache {
            return run;
        }
        run.env("POCL_CACHE_DIR", self.folder.path().join(format!("{driver:?}")))
    }
}

/// A run of `cargo-clkernel`.
pub fn command(drivers: &[Driver]) -> Run {
    Run::new(command_path(), drivers)
}

/// `cargo-clkernel`, which is built on first use.
pub fn command_path() -> &'static Path {
    static BUILT: Lazy<PathBuf> =
        Lazy::new(|| targets::with_the_command().join("debug/cargo-clkernel"));
    &BUILT
}
