//! What a build says: to the terminal, and to its log.

mod findings;
pub mod log;
mod screen;

pub use findings::Report;
