//! One file for each subcommand.

pub mod cache;
pub mod capture;
pub mod check;
pub mod devices;
pub mod inspect;
pub mod record;
