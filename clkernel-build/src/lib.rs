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
//!     .program("sum.cl", |sum| sum.variant([("T", "float")]).variant([("T", "double")]))
//!     .prebuilt("prebuilt")
//!     .compile();
//! ```
//!
//! Drivers run in worker processes, so one that crashes or hangs costs only its own binaries.
//! With no OpenCL library or device, only the source and prebuilt entries are embedded, and
//! clang checks the programs if it is installed.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `CLKERNEL_DEVICES` | `all` (default), `none`, `gpu`, `cpu`, or part of a platform's or device's name |
//! | `CLKERNEL_TIMEOUT` | seconds that one driver call may take; 600 by default |
//! | `CLKERNEL_STRICTNESS` | `strict`, `normal` or `lenient`, in place of [`Build::strictness`] |
//! | `CLKERNEL_BUILD_LOG=1` | one line for each program and device |
//! | `CLKERNEL_PREBUILT_DIR` | a folder of prebuilt entries for every crate of the build |
//! | `CLKERNEL_PRUNE` | `1` deletes stale and damaged prebuilt entries; `all` also those of this crate's other versions and features |
//! | `CLKERNEL_STORE_DIR` | where compiled programs are kept between builds; `target/clkernel` by default |
//! | `CLKERNEL_CLANG`, `CLKERNEL_LIBCLC`, `CLKERNEL_OCLOC` | the tools for a [`Target`], if they are not found |

#![deny(unsafe_code)]

// From the ground up: a module uses only those above it. `cargo-clkernel` and the fuzz targets use
// the hidden ones, which are no part of the interface.
mod wording;

mod error;

#[doc(hidden)]
pub mod drivers;

#[doc(hidden)]
pub mod reach;

#[doc(hidden)]
pub mod preprocess;

#[doc(hidden)]
pub mod workers;

mod cargo;

mod variant;

mod offline;

mod builder;

mod environment;

mod plan;

mod emit;

mod sources;

mod devices;

#[doc(hidden)]
pub mod bindings;

#[doc(hidden)]
pub mod prebuilt;

mod jobs;

mod verdict;

#[doc(hidden)]
pub mod editor;

mod report;

mod pipeline;

mod compile;

pub use builder::{Build, ProgramSettings, Strictness};
pub use clkernel_core::model::{DefineValue, DeviceInfo};
pub use compile::compile;
pub use error::{Error, ErrorKind};
pub use offline::Target;
pub use variant::{VariantDefines, VariantSettings};
