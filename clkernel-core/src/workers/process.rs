//! The parent's side of one worker: starting it, watching it, ending it.

use super::protocol::{DONE, MARK, REPLY_FILE, Reply, Request, WORKER_VARIABLE};
use crate::drivers::pocl;
use crate::wire::Wire;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use tempfile::TempDir;

const STDERR_FILE: &str = "stderr";
/// A driver's own child can keep a dead worker's pipe open, so the process is polled too.
const POLL: Duration = Duration::from_millis(200);

/// Why a worker gave no reply.
#[derive(Debug)]
pub struct Fault {
    pub why: String,
    pub is_hang: bool,
}

impl From<String> for Fault {
    fn from(why: String) -> Self {
        Self { why, is_hang: false }
    }
}

/// What a worker sees that others do not.
#[derive(Clone, Copy, Default)]
pub struct Surroundings<'a> {
    /// The one `.icd` file to load.
    pub icd: Option<&'a Path>,
    /// PoCL's cache folder, if it is not to be empty and the worker's own.
    pub driver_cache: Option<&'a Path>,
    /// A launch shape for PoCL to compile.
    pub shape: Option<&'a str>,
}

pub struct Worker {
    child: Child,
    steps: Receiver<String>,
    timeout: Duration,
    folder: TempDir,
}

/// A private temporary folder. PoCL writes its path into binaries and cannot take every
/// character in it, so a `TMPDIR` that is personal or unusual is passed over.
pub fn scratch_folder() -> Result<TempDir, String> {
    let usual = std::env::temp_dir();
    let text = usual.to_string_lossy();
    let is_plain = usual.is_absolute()
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
    let personal = ["HOME", "USER", "LOGNAME"].map(crate::storage::cache::variable);
    let is_personal = personal.iter().flatten().any(|part| part.len() > 1 && text.contains(part));
    let create = |parent: &Path| tempfile::Builder::new().prefix("clkernel-").tempdir_in(parent);
    let neutral = Path::new("/tmp");
    let (first, second) = if cfg!(unix) && (is_personal || !is_plain) {
        (neutral, &*usual)
    } else {
        (&*usual, neutral)
    };
    create(first).or_else(|error| {
        create(second).map_err(|_| format!("cannot create a temporary folder: {error}"))
    })
}

impl Worker {
    pub fn start(surroundings: Surroundings<'_>, timeout: Duration) -> Result<Self, Fault> {
        let folder = scratch_folder()?;
        let started = command(folder.path(), surroundings).and_then(|mut command| command.spawn());
        let mut child = started.map_err(|error| format!("cannot start a worker: {error}"))?;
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
        Ok(Self { child, steps, timeout, folder })
    }

    /// Sends a request and waits for its reply. After a fault the worker is of no further use.
    pub fn ask(&mut self, request: &Request) -> Result<Reply, Fault> {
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
                    let why = format!(
                        "the driver hung in {step} for over {} s (CLKERNEL_TIMEOUT)",
                        self.timeout.as_secs_f64()
                    );
                    return Err(Fault { why, is_hang: true });
                }
                Err(RecvTimeoutError::Timeout) if matches!(self.child.try_wait(), Ok(None)) => {}
                Err(_) => return Err(self.crash(&step).into()),
            }
        }
        let reply = fs::read(self.folder.path().join(REPLY_FILE))
            .ok()
            .and_then(|bytes| Reply::decode(&bytes).ok());
        match reply.ok_or_else(|| "the worker's reply is unreadable".to_owned())? {
            Reply::Failed { why } => Err(why.into()),
            reply => Ok(reply),
        }
    }

    fn crash(&mut self, step: &str) -> String {
        let _ = self.child.kill();
        let status =
            self.child.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
        let output = fs::read(self.folder.path().join(STDERR_FILE)).unwrap_or_default();
        let output = String::from_utf8_lossy(&output);
        let last_words = output.lines().rfind(|line| !line.trim().is_empty());
        let last_words =
            last_words.map(|line| format!(": {:.300}", line.trim())).unwrap_or_default();
        format!("the driver crashed in {step} ({status}){last_words}")
    }
}

impl Drop for Worker {
    /// Killed, not asked: a driver's exit handlers can hang too.
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn command(folder: &Path, surroundings: Surroundings<'_>) -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.env(WORKER_VARIABLE, "1").current_dir(folder);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(File::create(folder.join(STDERR_FILE))?);
    for name in pocl::HARMFUL_VARIABLES {
        command.env_remove(name);
    }
    // Drivers' own caches would make the result depend on what ran before.
    let cache = folder.join("cache");
    fs::create_dir(&cache)?;
    command.env("XDG_CACHE_HOME", &cache).env("CUDA_CACHE_PATH", &cache);
    command.env(pocl::CACHE_VARIABLE, surroundings.driver_cache.unwrap_or(&cache));
    command.envs(surroundings.shape.map(|shape| (pocl::SHAPE_VARIABLE, shape)));
    if let Some(icd) = surroundings.icd {
        let vendors = folder.join("vendors");
        fs::create_dir(&vendors)?;
        fs::copy(icd, vendors.join("only.icd"))?;
        command.env("OCL_ICD_VENDORS", vendors);
    } else if let Some(relative) =
        std::env::var_os("OCL_ICD_VENDORS").map(PathBuf::from).filter(|path| path.exists())
    {
        // The worker has another current folder.
        command.env("OCL_ICD_VENDORS", std::path::absolute(relative)?);
    }
    Ok(command)
}
