//! Putting back deleted code, for launches that we do not see.
//!
//! PoCL opens a kernel's file again for each new shape. If the file is gone and there is no
//! bitcode, it aborts or skips the launch. A source build is exposed too, while it compiles.

use super::folder::Unpacked;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Mutex, PoisonError, Weak};
use std::time::Duration;
use std::{io, process, thread};

/// Two of these pass before a file is back, which is less than any compile takes.
const TICK: Duration = Duration::from_millis(20);

/// Has a thread keep this folder whole.
pub fn add(folder: Weak<Unpacked>) -> io::Result<()> {
    // The thread takes no lock of ours, so a `fork` finds none held. The child starts its own.
    static HELPER: Mutex<Option<(u32, Sender<Weak<Unpacked>>)>> = Mutex::new(None);
    let mut helper = HELPER.lock().unwrap_or_else(PoisonError::into_inner);
    let (_, sender) = match &mut *helper {
        Some(running) if running.0 == process::id() => running,
        stale => {
            std::mem::forget(stale.take());
            crate::os::stay_loaded();
            let (sender, receiver) = channel();
            thread::Builder::new().name("clkernel".into()).spawn(move || run(&receiver))?;
            stale.insert((process::id(), sender))
        }
    };
    sender.send(folder).map_err(|_| io::Error::other("the helper thread has ended"))
}

fn run(added: &Receiver<Weak<Unpacked>>) {
    // Each folder, and whether a file was missing at the last tick.
    let mut watched: Vec<(Weak<Unpacked>, bool)> = Vec::new();
    for tick in 0.. {
        let first = if watched.is_empty() { added.recv().ok() } else { None };
        thread::sleep(TICK);
        watched.extend(first.into_iter().chain(added.try_iter()).map(|folder| (folder, false)));
        watched.retain_mut(|(folder, is_damaged)| {
            let Some(folder) = folder.upgrade() else { return false };
            // The tick in between lets an `rm -r` finish.
            if std::mem::take(is_damaged) {
                let _ = folder.mend();
            } else {
                *is_damaged = !folder.has_file(tick);
            }
            true
        });
        watched.shrink_to_fit();
    }
}
