//! What a program can reach and use, on any device and under any run-time defines.

mod explore;
mod selection;
mod usage;

pub use explore::{Explorer, Reach, Trace};
pub use usage::{Usage, device_questions};
