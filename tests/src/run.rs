//! Running a command on chosen drivers, with their caches empty and the layer in front of them.

use crate::drivers::{Driver, layer};
use crate::output::Output;
use std::ffi::OsStr;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Instant;
use tempfile::TempDir;

/// A command that has not run yet.
pub struct Run {
    command: Command,
    folder: TempDir,
}

impl Run {
    /// `program`, seeing only these drivers, with no run-time cache.
    pub fn new(program: impl AsRef<OsStr>, drivers: &[Driver]) -> Self {
        let (mut command, folder) = (Command::new(program), crate::scratch());
        for (name, _) in std::env::vars_os() {
            let is_ours = |start| name.to_string_lossy().starts_with(start);
            if [
                "CLKERNEL_",
                "POCL_",
                "OCL_",
                "CARGO_PKG_",
                "CARGO_MANIFEST_",
                "CARGO_TARGET_",
                "OUT_DIR",
                "LD_LIBRARY_PATH",
            ]
            .into_iter()
            .any(is_ours)
            {
                command.env_remove(name);
            }
        }
        command
            .env("OCL_ICD_VENDORS", vendors(drivers))
            .env("RUSTICL_ENABLE", "llvmpipe")
            .env("LP_CL", "1");
        command
            .env("XDG_CACHE_HOME", folder.path())
            .env("CUDA_CACHE_PATH", folder.path())
            .env("CLKERNEL_CACHE", "off");
        command
            .env("OPENCL_LAYERS", layer())
            .env("LAYER_LOG", folder.path().join("calls"))
            .env("CARGO_TERM_COLOR", "never")
            .env_remove("RUST_BACKTRACE");
        command.current_dir(folder.path());
        Self { command, folder }
    }

    /// A temporary folder that lasts as long as the run.
    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Adds arguments.
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    /// Adds one argument.
    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    /// Sets a variable.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Unsets a variable.
    pub fn without(mut self, name: &str) -> Self {
        self.command.env_remove(name);
        self
    }

    /// Sets the current folder.
    pub fn in_folder(mut self, folder: &Path) -> Self {
        self.command.current_dir(folder);
        self
    }

    /// Turns the run-time cache on, in this folder.
    pub fn cache(self, folder: &Path) -> Self {
        self.without("CLKERNEL_CACHE").env("CLKERNEL_CACHE_DIR", folder)
    }

    /// Starts it as a shell starts a job, so that a signal can reach it with its children.
    pub fn in_a_group_of_its_own(mut self) -> Self {
        use std::os::unix::process::CommandExt;
        // A background job inherits an ignored SIGINT, and so would the command.
        let interruptible = || {
            // SAFETY: `signal` may be called between `fork` and `exec`.
            unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
            Ok(())
        };
        // SAFETY: the closure allocates nothing and takes no lock.
        unsafe { self.command.process_group(0).pre_exec(interruptible) };
        self
    }

    /// Has another command start it, which gets it as its last arguments.
    pub fn through(mut self, program: &str, arguments: &[&str]) -> Self {
        let mut outer = Command::new(program);
        outer.args(arguments).arg(self.command.get_program()).args(self.command.get_args());
        for (name, value) in self.command.get_envs() {
            match value {
                Some(value) => outer.env(name, value),
                None => outer.env_remove(name),
            };
        }
        outer.current_dir(self.command.get_current_dir().unwrap());
        self.command = outer;
        self
    }

    /// Lays the libraries of an unpacked Debian release over the machine's, for this command alone.
    pub fn with_libraries_of(self, root: &Path) -> Self {
        assert!(root.exists(), "{} is absent; run scripts/setup", root.display());
        let script = r#"mount -t overlay overlay -o "ro,lowerdir=$0/usr/lib:/usr/lib" /usr/lib && exec "$@""#;
        self.through(
            "unshare",
            &["--map-root-user", "--mount", "sh", "-c", script, root.to_str().unwrap()],
        )
    }

    /// Has the layer inject faults.
    pub fn faults(self, faults: &str) -> Self {
        self.env("LAYER_FAULTS", faults)
    }

    /// Runs it as a user with no rights, if this process is root's, which ignores permissions.
    pub fn unprivileged(mut self) -> Self {
        use std::os::unix::{fs::MetadataExt, fs::chown, process::CommandExt};
        const NOBODY: u32 = 65534;
        if fs::metadata(self.folder.path()).unwrap().uid() == 0 {
            chown(self.folder.path(), Some(NOBODY), None).unwrap();
            // The checkout may be closed to that user.
            let own_vendors = self.folder.path().join("vendors");
            let vendors = self
                .command
                .get_envs()
                .find(|(name, _)| *name == "OCL_ICD_VENDORS")
                .and_then(|(_, value)| value);
            crate::copy_tree(Path::new(vendors.unwrap()), &own_vendors);
            self.command
                .uid(NOBODY)
                .env("OCL_ICD_VENDORS", own_vendors)
                .env_remove("OPENCL_LAYERS");
        }
        self
    }

    /// Starts it, with its output piped. Keep this value while it runs.
    pub fn spawn(&mut self) -> Child {
        self.command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    /// Runs it to its end.
    pub fn output(mut self) -> Output {
        let started = Instant::now();
        let output = self.spawn().wait_with_output().unwrap();
        let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
        let calls = fs::read_to_string(self.folder.path().join("calls")).unwrap_or_default();
        Output {
            took: started.elapsed(),
            code: output.status.code(),
            text: format!("{stdout}{}", String::from_utf8_lossy(&output.stderr)),
            stdout,
            calls: calls.lines().map(str::to_owned).collect(),
        }
    }

    /// Runs it, and asserts that it succeeds.
    #[track_caller]
    pub fn ok(self) -> Output {
        let output = self.output();
        assert_eq!(output.code, Some(0), "{}", output.text);
        output
    }

    /// Runs it, and asserts that it fails in good order: no signal, no panic.
    #[track_caller]
    pub fn fails(self) -> Output {
        let output = self.output();
        assert!(
            output.code.is_some_and(|code| code != 0),
            "exit {:?}: {}",
            output.code,
            output.text
        );
        output.lacks("panicked");
        output
    }
}

/// A vendors folder for these drivers. It never changes, so cargo sees no change in it.
fn vendors(drivers: &[Driver]) -> PathBuf {
    let libraries: Vec<String> = drivers.iter().map(|driver| driver.library()).collect();
    let name = BuildHasherDefault::<DefaultHasher>::default().hash_one(&libraries);
    let link = crate::fixtures_folder().join("vendors").join(format!("{name:016x}"));
    if !link.exists() {
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        let fresh = tempfile::tempdir_in(link.parent().unwrap()).unwrap();
        for (index, library) in libraries.iter().enumerate() {
            fs::write(fresh.path().join(format!("{index}.icd")), library).unwrap();
        }
        // Of several threads, the first to make the link wins.
        if symlink(fresh.path().file_name().unwrap(), &link).is_ok() {
            let _ = fresh.keep();
        }
    }
    link
}
