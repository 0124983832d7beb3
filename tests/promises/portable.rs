//! Portable code is used only where it behaves as the source does.

mod compare;
mod generate;
mod samples;
mod search;
