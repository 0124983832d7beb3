//! cargo's protocol: what it tells a build script, and the directives that we print.

mod directives;
pub mod drivers;
mod links;
mod package;
pub mod watch;
mod workspace;

pub use directives::Cargo;
pub use package::Package;
pub use workspace::Workspace;
