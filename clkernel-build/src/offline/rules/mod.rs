//! The rules that decide, for every target, whether a program's code is in doubt.

mod format_1;
mod functions;

mod source;
mod steps;

pub use format_1::doubt_about_format_1;
pub use source::TextFacts;
pub use steps::with_clang;
