//! What passes between a worker and its parent. Both are one executable, so nothing is frozen.
//!
//! Requests go to the worker's standard input, each behind its length. Drivers print what they
//! like, so a reply is a file in the worker's folder, and only marked lines of output count.

use super::survey::LocalDevice;
use crate::drivers::Architectures;
use clkernel_core::drivers::Exported;
use clkernel_core::installation::Absence;
use clkernel_core::model::{Code, Identity, Signature};
use clkernel_core::wire::Blob;
use std::sync::Arc;

/// Set in a worker's environment.
pub const WORKER_VARIABLE: &str = "CLKERNEL_INTERNAL_WORKER";
/// Starts a line that names the driver call being entered, or says [`DONE`].
pub const MARK: &str = "@clkernel-worker ";
pub const DONE: &str = "done";
pub const REPLY_FILE: &str = "reply";

pub enum WorkerRequest {
    /// List the machine's devices, or the GPUs that can be compiled for without being there.
    List { is_offline: bool },
    /// Build `text`, after loading `seed` into the driver's own cache. Export it if there are
    /// `architectures`.
    Build {
        device: Arc<Identity>,
        text: Blob,
        options: String,
        seed: Option<Code<'static>>,
        architectures: Option<Architectures>,
    },
    /// Load code, and create its kernels.
    Load { device: Arc<Identity>, code: Code<'static>, kernels: Vec<Signature>, options: String },
    /// Turn PTX into machine code.
    Assemble { ptx: Blob, capability: u32 },
}

pub enum Reply {
    Devices {
        devices: Vec<LocalDevice>,
        absences: Vec<Absence>,
    },
    /// There is no export if there is no kernel.
    Built {
        log: String,
        export: Option<Exported>,
        remarks: Vec<String>,
    },
    /// The compiler's log, which says that the program is at fault.
    Rejected(String),
    Loaded,
    /// `None` if there is no assembler.
    Assembled(Option<Blob>),
    NoContext(String),
    Failed(String),
}

clkernel_core::wire_enum! {
    WorkerRequest {
        0 => List { is_offline },
        1 => Build { device, text, options, seed, architectures },
        2 => Load { device, code, kernels, options },
        3 => Assemble { ptx, capability },
    }
    Reply {
        0 => Devices { devices, absences },
        1 => Built { log, export, remarks },
        2 => Rejected(log),
        3 => Loaded,
        4 => Assembled(code),
        5 => NoContext(why),
        6 => Failed(why),
    }
}
