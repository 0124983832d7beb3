//! The parent's side of one worker: starting it, watching it, ending it.

use super::fault::Fault;
use super::protocol::{DONE, MARK, REPLY_FILE, Reply, WORKER_VARIABLE, WorkerRequest};
use super::scratch::{Scratch, scratch_folder};
use crate::drivers;
use clkernel_core::drivers::pocl::SHAPE_VARIABLE;
use clkernel_core::installation::LOADER_VARIABLES;
use clkernel_core::wire::Wire;
use clkernel_core::{env, os};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Once;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

/// Says how many seconds one driver call may take.
pub const TIMEOUT_VARIABLE: &str = "CLKERNEL_TIMEOUT";
const STDERR_FILE: &str = "stderr";
/// A driver's own child can keep a dead worker's pipe open, so the process is polled too.
const POLL: Duration = Duration::from_millis(200);
/// A crash report has this many lines from each end of the driver's output.
const REPORTED_LINES: usize = 6;

/// How long one driver call may take. An export can take minutes with nothing wrong.
pub fn timeout() -> Result<Duration, env::NotUnderstood> {
    let parse = |value: &str| {
        Duration::try_from_secs_f64(value.trim().parse().ok()?)
            .ok()
            .filter(|limit| !limit.is_zero())
    };
    let given = env::parsed(TIMEOUT_VARIABLE, "a number of seconds above 0, such as 600", parse)?;
    Ok(given.unwrap_or(Duration::from_secs(600)))
}

/// Ends this process, and so its workers, once its parent is gone. A cargo that is terminated
/// leaves its build scripts running.
pub fn end_with_parent() {
    static STARTED: Once = Once::new();
    let Some(parent) = os::parent_process() else { return };
    STARTED.call_once(|| {
        std::thread::spawn(move || {
            while os::parent_process() == Some(parent) {
                std::thread::sleep(POLL);
            }
            os::exit_at_once(1)
        });
    });
}

/// What a worker sees that others do not.
#[derive(Clone, Copy, Default)]
pub struct WorkerSetup<'a> {
    /// The one `.icd` file to load.
    pub icd: Option<&'a str>,
    /// The driver's own cache folder, if it is not to be empty and the worker's own.
    pub driver_cache: Option<&'a Path>,
    /// The launch shape that its exports are to add.
    pub shape: Option<&'a str>,
    /// Whether its code is for other machines, and so must not follow this one's settings.
    pub is_offline: bool,
}

pub struct Worker {
    child: Child,
    steps: Receiver<String>,
    timeout: Duration,
    /// How many requests it has been sent.
    pub served: usize,
    folder: Scratch,
}

impl Worker {
    pub fn start(setup: WorkerSetup<'_>, timeout: Duration) -> Result<Self, Fault> {
        let folder = scratch_folder()?;
        let mut command =
            Command::new(std::env::current_exe().map_err(|error| Fault::Start(error.into()))?);
        set_up(&mut command, folder.path(), setup).map_err(|error| folder.no_room(error))?;
        let mut child = command.spawn().map_err(|error| Fault::Start(error.into()))?;
        let (sender, steps) = mpsc::channel();
        if let Some(output) = child.stdout.take() {
            std::thread::spawn(move || {
                let lines = BufReader::new(output).split(b'\n').map_while(Result::ok);
                let mut marked = lines.filter_map(|line| {
                    Some(String::from_utf8(line).ok()?.strip_prefix(MARK)?.to_owned())
                });
                marked.try_for_each(|step| sender.send(step))
            });
        }
        Ok(Self { child, steps, timeout, served: 0, folder })
    }

    /// Sends a request and waits for its reply. After a fault the worker is of no further use.
    pub fn ask(&mut self, request: &WorkerRequest) -> Result<Reply, Fault> {
        self.served += 1;
        self.exchange(request).map_err(|fault| self.folder.check_room().err().unwrap_or(fault))
    }

    fn exchange(&mut self, request: &WorkerRequest) -> Result<Reply, Fault> {
        let request = request.encode();
        if let Some(input) = &mut self.child.stdin {
            // If this fails the worker is dead, and the loop below says how it died.
            let _ = input
                .write_all(&(request.len() as u64).to_le_bytes())
                .and_then(|()| input.write_all(&request));
        }
        let (mut step, mut since) = ("start-up".to_owned(), Instant::now());
        while step != DONE {
            match self.steps.recv_timeout(POLL.min(self.timeout)) {
                Ok(next) => (step, since) = (next, Instant::now()),
                Err(RecvTimeoutError::Timeout) if since.elapsed() > self.timeout => {
                    return Err(Fault::Hung { step, limit: self.timeout });
                }
                Err(RecvTimeoutError::Timeout) if matches!(self.child.try_wait(), Ok(None)) => {}
                Err(_) => return Err(self.crash(step)),
            }
        }
        let bytes = fs::read(self.folder.path().join(REPLY_FILE)).unwrap_or_default();
        match Reply::decode(&bytes).map_err(|_| Fault::Garbled)? {
            Reply::NoContext(why) => Err(Fault::NoContext(why)),
            Reply::Failed(why) => Err(Fault::Reported(why)),
            reply => Ok(reply),
        }
    }

    fn crash(&mut self, step: String) -> Fault {
        let _ = self.child.kill();
        let status =
            self.child.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
        let output = fs::read(self.folder.path().join(STDERR_FILE)).unwrap_or_default();
        let output = String::from_utf8_lossy(&output);
        let lines = output.lines().map(str::trim_end).filter(|line| !line.is_empty());
        let mut output: Vec<String> = lines.map(|line| format!("{line:.300}")).collect();
        // The cause comes first and the last words last, often with a stack trace between them.
        if output.len() > 2 * REPORTED_LINES {
            output.splice(REPORTED_LINES..output.len() - REPORTED_LINES, ["...".to_owned()]);
        }
        Fault::Crashed { step, status, output }
    }
}

impl Drop for Worker {
    /// Killed, not asked: a driver's exit handlers can hang too.
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn set_up(command: &mut Command, folder: &Path, setup: WorkerSetup<'_>) -> io::Result<()> {
    command.env(WORKER_VARIABLE, "1").current_dir(folder);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(File::create(folder.join(STDERR_FILE))?);
    command.envs(LOADER_VARIABLES.iter().filter_map(|name| Some((name, from_anywhere(name)?))));
    // Drivers' own caches would make the result depend on what ran before.
    let cache = folder.join("cache");
    fs::create_dir(&cache)?;
    command.env("XDG_CACHE_HOME", &cache);
    drivers::use_cache_for_exports(command, setup.driver_cache.unwrap_or(&cache));
    command.envs(setup.shape.map(|shape| (SHAPE_VARIABLE, shape)));
    if setup.is_offline {
        drivers::remove_settings(command);
    }
    if let Some(icd) = setup.icd {
        let vendors = folder.join("vendors");
        fs::create_dir(&vendors)?;
        fs::copy(icd, vendors.join(Path::new(icd).file_name().unwrap_or_default()))?;
        command.env("OCL_ICD_VENDORS", vendors);
    }
    Ok(())
}

/// A variable's paths, so that they mean the same in the worker's current folder. A bare name that
/// is not here is left for the loader to search for.
fn from_anywhere(name: &str) -> Option<OsString> {
    let anchored = |path: PathBuf| {
        std::path::absolute(&path).ok().filter(|whole| whole.exists()).unwrap_or(path)
    };
    std::env::join_paths(std::env::split_paths(&env::os(name)?).map(anchored)).ok()
}
