//! From the files on disk to each program's records.

pub mod discover;
pub mod disk;
mod guess;
pub mod links;
pub mod pack;
mod reach;
