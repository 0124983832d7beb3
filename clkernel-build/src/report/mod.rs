//! What a build says: to the terminal, to its log, and to an editor.

pub mod editor;
mod findings;
pub mod log;
mod screen;

pub use findings::Report;
