//! From the files on disk to each program's records.

pub mod discover;
pub mod disk;
#[cfg(test)]
mod header_trees;
pub mod pack;
mod reach;
mod text;
