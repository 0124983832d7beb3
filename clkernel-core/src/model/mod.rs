//! The values that every part speaks of. They know no driver call.

mod device_info;
mod entry;
mod flags;
mod identity;
mod settings;
mod signature;
mod sources;
mod target;
mod tuning;

pub use device_info::*;
pub use entry::*;
pub use flags::*;
pub use identity::*;
pub use settings::*;
pub use signature::*;
pub use sources::*;
pub use target::*;
pub use tuning::*;
