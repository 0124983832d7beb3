//! What the outcomes mean for the build. Nothing here reads a file or calls a driver.

mod finding;
mod judge;
#[cfg(test)]
mod tests;

pub use finding::{FaultKey, Finding, Message, Rejection};
pub use judge::{Evidence, judge};
