//! The rules that decide, for every target, whether a program's code is in doubt.

mod format_1;
mod functions;
mod preprocess;
mod source;
mod steps;

pub use format_1::doubt_about_format_1;
pub use source::Source;
pub use steps::with_clang;
