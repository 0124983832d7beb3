//! Running drivers in worker processes, so that one that crashes or hangs takes nothing with it.
//!
//! A worker is this same executable, started again with a variable that [`serve_if_asked`] spots.

#[allow(unsafe_code)]
mod constructor;
mod fault;
mod job;
mod outcome;
mod parallel;
mod pool;
mod process;
mod protocol;
mod scratch;
mod selection;
mod serve;
mod survey;

pub use constructor::serve_if_worker;
pub use fault::Fault;
pub use job::{Job, Runner, assemble};
pub use outcome::Outcome;
pub use parallel::run_all;
pub use process::{TIMEOUT_VARIABLE, end_with_parent, timeout};
pub use scratch::{Scratch, scratch_folder};
pub use selection::{NoMatch, Selection};
pub use serve::serve_if_asked;
pub use survey::{LocalDevice, Survey, Unlisted, survey, survey_offline};
