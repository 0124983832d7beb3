//! What passes between a worker and its parent.
//!
//! Requests go to the worker's standard input, each behind its length. Drivers print what they
//! like, so a reply is a file in the worker's folder, and only marked lines of output count.

use crate::model::entry::Code;
use crate::model::identity::Identity;
use crate::model::signature::Signature;
use crate::wire::Blob;

/// Set in a worker's environment.
pub const WORKER_VARIABLE: &str = "CLKERNEL_INTERNAL_WORKER";
/// Starts a line that names the driver call being entered, or says [`DONE`].
pub const MARK: &str = "@clkernel-worker ";
pub const DONE: &str = "done";
pub const REPLY_FILE: &str = "reply";

pub enum Request {
    /// List the devices.
    Probe,
    /// Build `text` and export it, after loading `seed` into the driver's own cache.
    Compile { device: Identity, text: Blob, options: String, seed: Option<Code<'static>> },
    /// Load code and create its kernels.
    Load { device: Identity, code: Code<'static>, options: String, kernels: Vec<Signature> },
}
crate::wire_enum!(Request {
    0 => Probe,
    1 => Compile { device, text, options, seed },
    2 => Load { device, code, options, kernels },
});

pub enum Reply {
    Devices {
        devices: Vec<Identity>,
    },
    /// `codes` is empty if there is no kernel.
    Compiled {
        log: String,
        kernels: Vec<Signature>,
        codes: Vec<Code<'static>>,
        max_work_group_size: u64,
    },
    /// The compiler found fault with the program.
    Rejected {
        log: String,
    },
    Loaded,
    Failed {
        why: String,
    },
}
crate::wire_enum!(Reply {
    0 => Devices { devices },
    1 => Compiled { log, kernels, codes, max_work_group_size },
    2 => Rejected { log },
    3 => Loaded,
    4 => Failed { why },
});
