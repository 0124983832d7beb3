//! The target folders that fixtures are built in.
//!
//! cargo locks a target folder for a whole build, so each thread has one of its own. The
//! dependencies are compiled once, in a folder that the others start as copies of.

use crate::{Driver, Fixture, Run, fixtures_folder, workspace};
use once_cell::sync::Lazy;
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Every build script hashes and compresses, which is most of its time unless these are optimised.
const OPTIMISED: &str = "[profile.dev.package]\nsha2.opt-level = 2\nminiz_oxide.opt-level = 2\n";

static OPTIMISES: AtomicBool = AtomicBool::new(true);

/// The folders that this process has claimed, and that no thread uses.
static IDLE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Has this process's debug builds optimise nothing, as a user's do. Call it before any build.
pub fn optimise_no_dependency() {
    OPTIMISES.store(false, Relaxed);
}

/// What a `.cargo/config.toml` needs for a build to use the compiled dependencies.
pub fn cargo_config() -> &'static str {
    if OPTIMISES.load(Relaxed) { OPTIMISED } else { "" }
}

/// cargo, building in `target`. Debug information is most of a link's time.
pub fn cargo(target: &Path, drivers: &[Driver]) -> Run {
    let run = Run::new(env!("CARGO"), drivers).env("CARGO_TARGET_DIR", target);
    let run = run.without("CARGO_INCREMENTAL").env("CARGO_PROFILE_DEV_INCREMENTAL", "false");
    run.env("CARGO_PROFILE_DEV_DEBUG", "false")
}

/// A thread's use of a folder, which another thread takes over when this one ends.
struct Lease(PathBuf);

impl Drop for Lease {
    fn drop(&mut self) {
        IDLE.lock().unwrap().push(self.0.clone());
    }
}

/// The calling thread's folder.
pub(crate) fn of_this_thread() -> PathBuf {
    thread_local! {
        static LEASE: Lease = {
            let idle = IDLE.lock().unwrap().pop();
            Lease(idle.unwrap_or_else(claim))
        };
    }
    LEASE.with(|lease| lease.0.clone())
}

/// Takes the first folder that no process has, until this one ends.
fn claim() -> PathBuf {
    let try_one = |number: u32| {
        let target = fixtures_folder().join(format!("thread-{number}"));
        std::mem::forget(lock(&target, libc::LOCK_NB)?);
        Some(target)
    };
    let target = (0..).find_map(try_one).unwrap();
    copy_builds(with_dependencies(), &target);
    target
}

/// The one folder of release builds, which are too few to compile their dependencies twice.
pub(crate) fn of_releases() -> PathBuf {
    static TARGET: Lazy<PathBuf> = Lazy::new(|| copy_of_dependencies("optimised"));
    TARGET.clone()
}

/// The folder that has a debug build of `cargo-clkernel`.
pub(crate) fn with_the_command() -> &'static Path {
    static TARGET: Lazy<PathBuf> = Lazy::new(|| {
        let target = copy_of_dependencies("command");
        let _lock = lock(&target, 0);
        let build = cargo(&target, &[]).in_folder(workspace()).configured();
        build.args(["build", "--package", "cargo-clkernel"]).ok();
        target
    });
    &TARGET
}

/// Fills a new target folder with the dependencies of the libraries and of the command.
pub fn seed_target(target: &Path) {
    copy_builds(with_the_command(), target);
}

/// The folder that has a debug build and a check of a fixture's dependencies.
fn with_dependencies() -> &'static Path {
    static TARGET: Lazy<PathBuf> = Lazy::new(|| {
        let target = fixtures_folder().join("dependencies");
        let _lock = lock(&target, 0);
        let fixture = Fixture::in_target("dependencies", "crate", &target);
        fixture.kernel("a.cl", "", "1").build(&[]);
        fixture.cargo("check", &[]).ok();
        target
    });
    &TARGET
}

fn copy_of_dependencies(name: &str) -> PathBuf {
    let target = fixtures_folder().join(name);
    let _lock = lock(&target, 0);
    copy_builds(with_dependencies(), &target);
    target
}

/// Copies the debug builds that `to` lacks, with their times, by which cargo judges them.
/// Links would not do: cargo rewrites some of its files in place.
fn copy_builds(from: &Path, to: &Path) {
    let _lock = lock(from, 0);
    fs::create_dir_all(to).unwrap();
    let mut copy = Command::new("cp");
    copy.args(["--archive", "--update", "--remove-destination"]).arg(from.join("debug")).arg(to);
    assert!(copy.status().unwrap().success());
}

/// Keeps other processes from a folder while the file is open. `None` if `flags` forbid waiting.
fn lock(target: &Path, flags: i32) -> Option<File> {
    fs::create_dir_all(target).unwrap();
    let file = File::create(target.with_extension("lock")).unwrap();
    // SAFETY: the descriptor is open.
    if unsafe { libc::flock(file.as_raw_fd(), libc::LOCK_EX | flags) } == 0 {
        return Some(file);
    }
    let error = std::io::Error::last_os_error();
    assert_eq!(error.kind(), std::io::ErrorKind::WouldBlock, "cannot lock {target:?}: {error}");
    None
}

impl Run {
    /// Gives [`cargo_config`] to a cargo that reads no fixture's configuration.
    pub fn configured(self) -> Self {
        let file = self.folder().join("config.toml");
        fs::write(&file, cargo_config()).unwrap();
        self.arg("--config").arg(file)
    }
}
