//! Loading many programs at once.

use crate::error::Error;
use crate::hosts::{AsContext, Handles};
use crate::loaded::Loaded;
use crate::program::Program;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

/// How far [`load_all`] has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// How many programs are finished, this one included.
    pub done: usize,
    /// How many there are.
    pub total: usize,
    /// The name of the one that has just finished.
    pub name: &'a str,
    /// What came of it.
    pub result: &'a Result<Loaded, Error>,
}

/// Loads programs in parallel, one for each processor at a time, and gives their results in
/// the same order. One failure does not stop the others.
///
/// `on_progress` runs on the calling thread after each program. No thread outlives the call.
///
/// ```no_run
/// # fn run(all: clkernel_runtime::Programs, context: &clkernel_runtime::opencl3::context::Context)
/// # -> Result<(), clkernel_runtime::Error> {
/// // all = programs!()
/// let results = clkernel_runtime::load_all(all.iter(), context, |progress| {
///     eprintln!("{}/{} {}", progress.done, progress.total, progress.name);
/// });
/// let loaded = results.into_iter().collect::<Result<Vec<_>, _>>()?;
/// # Ok(()) }
/// ```
pub fn load_all<Via>(
    programs: impl IntoIterator<Item = Program>,
    context: &(impl AsContext<Via> + ?Sized),
    mut on_progress: impl FnMut(Progress<'_>),
) -> Vec<Result<Loaded, Error>> {
    let programs: Vec<Program> = programs.into_iter().collect();
    let (handles, mut done, total) = (Handles::of(context), 0, programs.len());
    in_parallel(
        &programs,
        |program| Loaded::new(&program.0, &handles),
        |program, result| {
            done += 1;
            on_progress(Progress { done, total, name: program.name(), result });
        },
    )
}

/// How many loads run at once.
pub(crate) fn lanes() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Gives each item's result, in their order. `on_done` runs on the calling thread.
pub(crate) fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
    mut on_done: impl FnMut(&T, &R),
) -> Vec<R> {
    let (next, mut results) = (AtomicUsize::new(0), Vec::new());
    let work_on_next = || {
        let index = next.fetch_add(1, Ordering::Relaxed);
        items.get(index).map(|item| (index, item, work(item)))
    };
    std::thread::scope(|scope| {
        let (sender, finished) = mpsc::channel();
        for _ in 0..lanes().min(items.len()) {
            let sender = sender.clone();
            // Drivers' compilers expect the stack of a main thread.
            let thread = std::thread::Builder::new().name("clkernel".into()).stack_size(8 << 20);
            let _ = thread.spawn_scoped(scope, move || {
                std::iter::from_fn(work_on_next).try_for_each(|done| sender.send(done).ok())
            });
        }
        drop(sender);
        // If no thread could be started, this one does the work.
        for (index, item, result) in finished.into_iter().chain(std::iter::from_fn(work_on_next)) {
            on_done(item, &result);
            results.push((index, result));
        }
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
