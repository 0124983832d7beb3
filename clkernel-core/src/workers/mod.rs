//! Running drivers in worker processes, so that one that crashes or hangs takes nothing with it.
//!
//! A worker is this same executable, started again with a variable that [`serve_if_asked`] spots.

mod job;
mod pool;
mod probe;
mod process;
mod protocol;
mod serve;

pub use job::{Job, Outcome, Runner};
pub use pool::run_all;
pub use probe::{Found, Selection, Survey, icd_files, icd_folder, survey};
pub use process::scratch_folder;
pub use serve::serve_if_asked;

use std::time::Duration;

/// Reads `CLKERNEL_TIMEOUT`: how long one driver call may take.
pub fn parse_timeout(value: Option<&str>) -> Result<Duration, String> {
    // Honest exports take minutes.
    let value = value.unwrap_or("600");
    let seconds = value.trim().parse::<f64>().ok().filter(|seconds| *seconds > 0.0);
    seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or_else(|| {
        format!("CLKERNEL_TIMEOUT={value:?} is not understood; use a number of seconds above 0, such as 600")
    })
}
