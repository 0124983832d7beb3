//! Compiles a crate's OpenCL kernels during `cargo build`, on the build machine's devices, and
//! embeds the binaries and their source for `clkernel-runtime` to load.
//!
//! The whole of a build.rs's `main`, for every `.cl` under `kernels/`, or under `src/` if there
//! is no `kernels/`:
//!
//! ```no_run
//! clkernel_build::compile();
//! ```
//!
//! [`Build`] has the settings:
//!
//! ```no_run
//! clkernel_build::Build::new()
//!     .dir("kernels")
//!     .include("vendor/include")
//!     .define("RADIUS", 4)
//!     .work_group_size([16, 16, 1])
//!     .program("sum.cl", |sum| sum.variant([("T", "float")]).variant([("T", "double")]))
//!     .prebuilt("prebuilt")
//!     .compile();
//! ```
//!
//! Drivers run in worker processes, so one that crashes or hangs costs only its own binaries.
//! With no OpenCL library or device, and on docs.rs, only the source is embedded.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `CLKERNEL_DEVICES` | `all` (default), `none`, `gpu`, `cpu`, or part of a platform's or device's name |
//! | `CLKERNEL_TIMEOUT` | seconds that one driver call may take; 600 by default |
//! | `CLKERNEL_LOG=1` | one line for each program and device |
//! | `CLKERNEL_PRUNE=1` | delete stale and damaged prebuilt entries |
//! | `CLKERNEL_STORE_DIR` | where compiled programs are kept between builds; `target/clkernel` by default |
//! | `CLKERNEL_CLANG`, `CLKERNEL_LIBCLC` | the tools for a [`Target`], if they are not found |

#![deny(unsafe_code)]

mod bindings;
mod builder;
mod cargo;
mod emit;
mod error;
mod jobs;
mod offline;
mod pipeline;
mod prebuilt;
mod sources;
mod verdict;
#[allow(unsafe_code)]
mod worker_entry;

pub use builder::{Build, ProgramSettings, Strictness};
pub use clkernel_core::model::settings::DefineValue;
pub use error::Error;
pub use offline::Target;

/// Compiles and embeds every `.cl` under `kernels/`, or under `src/` if there is no `kernels/`.
/// The same as `Build::new().compile()`.
pub fn compile() {
    Build::new().compile();
}
