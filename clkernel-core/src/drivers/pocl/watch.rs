//! Putting back deleted code, for launches that we do not see.
//!
//! PoCL opens a kernel's file again for each new shape. If the file is gone and there is no
//! bitcode, it aborts or skips the launch. A source build is exposed too, while it compiles.

use super::folder::Unpacked;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::thread::{self, Thread};
use std::time::Duration;
use std::{io, process};

/// Two of these pass before a file is back, which is less than any compile takes.
const TICK: Duration = Duration::from_millis(20);

/// The folders that the thread has yet to take up.
type Added = Arc<Mutex<Vec<Weak<Unpacked>>>>;

/// Has a thread keep this folder whole.
pub fn add(folder: Weak<Unpacked>) -> io::Result<()> {
    // The thread never takes this lock, so a `fork` does not find it held. The child starts its own.
    static HELPER: Mutex<Option<(u32, Added, Thread)>> = Mutex::new(None);
    let mut helper = HELPER.lock().unwrap_or_else(PoisonError::into_inner);
    let (_, added, thread) = match &mut *helper {
        Some(running) if running.0 == process::id() => running,
        stale => {
            std::mem::forget(stale.take());
            crate::os::stay_loaded();
            let added = Added::default();
            let (builder, shared) = (thread::Builder::new().name("clkernel".into()), added.clone());
            let thread = builder.spawn(move || run(&shared))?.thread().clone();
            stale.insert((process::id(), added, thread))
        }
    };
    added.lock().unwrap_or_else(PoisonError::into_inner).push(folder);
    thread.unpark();
    Ok(())
}

fn run(added: &Added) {
    // Each folder, and whether a file was missing at the last tick.
    let mut watched: Vec<(Weak<Unpacked>, bool)> = Vec::new();
    for tick in 0.. {
        if watched.is_empty() {
            thread::park();
        }
        thread::sleep(TICK);
        let new = std::mem::take(&mut *added.lock().unwrap_or_else(PoisonError::into_inner));
        watched.extend(new.into_iter().map(|folder| (folder, false)));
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
