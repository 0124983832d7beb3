//! Running tasks in parallel, within cargo's jobserver where there is one.

use clkernel_core::lists::sort_by;
use jobserver::{Acquired, Client};
use once_cell::sync::Lazy;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

#[allow(unsafe_code)]
static JOBSERVER: Lazy<Option<Client>> = Lazy::new(|| {
    // SAFETY: the descriptors that cargo names are inherited and open. They are wrapped once,
    // and a static is never dropped, so they are not closed under another user such as `cc`.
    unsafe { Client::from_env() }
});

enum Event<T> {
    Token(Option<Acquired>),
    Done(usize, std::thread::Result<T>),
}

/// Runs `work` on each task, starting them in order, with at most `lanes` at once.
/// `on_done` runs on the calling thread. The results are in the tasks' order.
pub fn run_all<T: Sync, R: Send + 'static>(
    tasks: &[T],
    lanes: usize,
    work: impl Fn(&T) -> R + Sync,
    mut on_done: impl FnMut(&T, &R),
) -> Vec<R> {
    let (sender, events) = mpsc::channel();
    // This process holds one token already; at `-j1` no other ever comes.
    let extra = lanes.min(tasks.len()).saturating_sub(1);
    let tokens = sender.clone();
    let helper = JOBSERVER.clone().and_then(|client| {
        let forward = move |token: std::io::Result<Acquired>| {
            drop(token.map(|token| tokens.send(Event::Token(Some(token)))))
        };
        client.into_helper_thread(forward).ok()
    });
    let _ = sender.send(Event::Token(None));
    for _ in 0..extra {
        match &helper {
            Some(helper) => helper.request_token(),
            None => drop(sender.send(Event::Token(None))),
        }
    }

    let next = AtomicUsize::new(0);
    let mut results = Vec::new();
    std::thread::scope(|scope| {
        while results.len() < tasks.len() {
            match events.recv() {
                Ok(Event::Token(token)) => drop(scope.spawn(|| {
                    let _held = token;
                    loop {
                        let index = next.fetch_add(1, Ordering::Relaxed);
                        let Some(task) = tasks.get(index) else { break };
                        let result =
                            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(task)));
                        let _ = sender.send(Event::Done(index, result));
                    }
                })),
                Ok(Event::Done(index, Ok(result))) => {
                    on_done(&tasks[index], &result);
                    results.push((index, result));
                }
                Ok(Event::Done(_, Err(panic))) => std::panic::resume_unwind(panic),
                Err(_) => break,
            }
        }
    });
    sort_by(&mut results, |a, b| a.0.cmp(&b.0));
    results.into_iter().map(|(_, result)| result).collect()
}
