//! The one exact preprocessor. The bindings and the rules for offline code both read its result.

mod condition;
pub mod device;
mod expand;
mod input;
mod limits;
mod lines;
mod macros;
mod packing;
mod trace;

pub use expand::{Expanded, expand};
pub use input::{Input, Setup};
pub use limits::{Limit, PastLimit};
pub use lines::{Lexed, OneText};
pub use packing::{Pack, Packing};
pub use trace::{Cause, Influence, Trace};
