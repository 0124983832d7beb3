//! The values that every part speaks of. They know no stored format and no driver call.

pub mod device_info;
pub mod entry;
pub mod flags;
pub mod identity;
pub mod settings;
pub mod signature;
pub mod sources;
pub mod target;
