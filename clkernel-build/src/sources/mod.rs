//! From the files on disk to each program's records.

pub mod discover;
pub mod disk;
pub mod pack;
mod reach;
