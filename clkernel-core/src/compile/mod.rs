//! Building source, loading code and exporting: the one way that workers and the runtime do each.

mod code;
mod export;
mod source;

pub use code::{DeviceCode, Executable, Refusal, from_code};
pub use export::{ExportError, Exporter, signatures};
pub use source::{BuildFailure, from_source};
