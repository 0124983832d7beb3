//! Loads the OpenCL programs that `clkernel-build` compiled during `cargo build`.
//!
//! ```no_run
//! # mod clkernel_runtime {
//! #     pub use ::clkernel_runtime::*;
//! #     macro_rules! stand_in { ($name:tt) => { Option::<::clkernel_runtime::Program>::None.unwrap() } }
//! #     pub(crate) use stand_in as program;
//! # }
//! # fn main() {}
//! # fn run(context: &clkernel_runtime::opencl3::context::Context) -> Result<(), clkernel_runtime::Error> {
//! let program = clkernel_runtime::program!("copy.cl").load(&context)?;
//! let kernel = program.kernel("copy")?; // an opencl3::kernel::Kernel
//! # Ok(()) }
//! ```
//!
//! For each device, [`Program::load`] takes the first of these that the driver accepts:
//!
//! 1. an embedded binary for exactly this source, these settings, this device and this driver;
//! 2. the same from the run-time [`Cache`];
//! 3. embedded portable code;
//! 4. the embedded source.
//!
//! [`Loaded::origin`] says which it was, and why each better one was passed over. The same goes
//! to the `log` crate under the target `clkernel`, and to standard error with `CLKERNEL_LOG=1`.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `CLKERNEL_LOG=1` | print one line for each program and device |
//! | `CLKERNEL_FORCE` | `source`: ignore every binary. `binary`: fail instead of building source. `embedded`: fail unless the executable holds machine code that fits |
//! | `CLKERNEL_SPECIALIZE` | `1` or `0`; see [`Program::specialize_at_launch`] |
//! | `CLKERNEL_CACHE`, `CLKERNEL_CACHE_DIR`, `CLKERNEL_CACHE_SIZE` | see [`Cache`] |
//! | `CLKERNEL_RECORD` | a folder to write this run's entries into, for `.prebuilt` |
//!
//! | Feature | Meaning |
//! |---|---|
//! | `ocl` | loads and typed launches take the `ocl` crate's objects |
//! | `bytemuck` | vectors and generated structs get the traits that are sound for them |
//! | `half` | `half::f16` stands for [`launch::Half`] |

#![deny(unsafe_code)]
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used, clippy::panic))]

mod cache;
mod devices;
mod embedded;
mod environment;
mod error;
#[allow(unsafe_code)]
mod hosts;
pub mod launch;
mod load;
mod loaded;
mod macros;
mod many;
mod origin;
mod program;
mod reason;
mod request;
mod tune;
mod whereabouts;

pub use cache::Cache;
pub use clkernel_core::model::{AddressSpace, Argument, DefineValue, DeviceInfo, Signature};
pub use devices::devices;
pub use error::{Error, ErrorKind};
pub use launch::Grid;
pub use loaded::Loaded;
pub use many::{Progress, load_all};
pub use opencl3;
pub use origin::{Origin, OriginKind};
pub use program::{Program, Programs};
pub use reason::{Reason, ReasonKind};
pub use tune::{Report, Row, Trial, Tuner};

/// What the macros and the generated code use. Not part of the interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::embedded::{ADAPTER, NO_ADAPTER, Site, Table, Words, fetch};

    pub use crate::program::{catalog, named};
    pub use clkernel_core::choose::{plan, plan_exact};
}
