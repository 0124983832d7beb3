//! What passes between a worker and its parent. Both are one executable, so nothing is frozen.
//!
//! Requests go to the worker's standard input, each behind its length. Drivers print what they
//! like, so a reply is a file in the worker's folder, and only marked lines of output count.

use crate::drivers::Architectures;
use crate::installation::Absence;
use crate::model::device_info::DeviceInfo;
use crate::model::identity::Identity;
use crate::wire::Blob;

/// Set in a worker's environment.
pub const WORKER_VARIABLE: &str = "CLKERNEL_INTERNAL_WORKER";
/// Starts a line that names the driver call being entered, or says [`DONE`].
pub const MARK: &str = "@clkernel-worker ";
pub const DONE: &str = "done";
pub const REPLY_FILE: &str = "reply";

#[allow(clippy::large_enum_variant)] // one is alive at a time
pub enum Request {
    List,
    /// List the GPUs that can be compiled for without being there.
    ListOffline,
    /// Build `text` and make the entry of this sealed label, after loading the entry `seed` into
    /// the driver's own cache.
    Compile {
        label: Blob,
        text: Blob,
        options: String,
        seed: Option<Blob>,
        architectures: Architectures,
    },
    /// Build `text`, and export nothing.
    Check {
        device: Identity,
        text: Blob,
        options: String,
    },
    /// Load one code of an entry, and create its kernels.
    Load {
        entry: Blob,
        code: usize,
        options: String,
    },
    /// Turn PTX into machine code.
    Assemble {
        ptx: Blob,
        capability: u32,
    },
}
crate::wire_enum!(Request {
    0 => List,
    1 => Compile { label, text, options, seed, architectures },
    2 => Check { device, text, options },
    3 => Load { entry, code, options },
    4 => Assemble { ptx, capability },
    5 => ListOffline,
});

/// A device, as a worker sees it.
pub struct Listed {
    pub identity: Identity,
    pub info: DeviceInfo,
    pub macros: Vec<String>,
    pub driver_files: Vec<String>,
}
crate::wire_struct!(Listed { identity, info, macros, driver_files });

pub enum Reply {
    Devices {
        devices: Vec<Listed>,
        absences: Vec<Absence>,
    },
    /// There is no entry if there is no kernel.
    Compiled {
        log: String,
        entry: Option<Blob>,
        remarks: Vec<String>,
    },
    /// The compiler says that the program is at fault.
    Rejected {
        log: String,
    },
    Done,
    /// Empty if there is no assembler.
    Assembled {
        code: Blob,
    },
    NoContext {
        why: String,
    },
    Failed {
        why: String,
    },
}
crate::wire_enum!(Reply {
    0 => Devices { devices, absences },
    1 => Compiled { log, entry, remarks },
    2 => Rejected { log },
    3 => Done,
    4 => NoContext { why },
    5 => Failed { why },
    6 => Assembled { code },
});

crate::wire_enum!(Architectures { 0 => Own, 1 => All, 2 => Named { names } });
crate::wire_enum!(Absence { 0 => NoLoader, 1 => NoDriver { folder }, 2 => DriverFails { icd, why }, 3 => NoDevice { platform }, 4 => RegisteredDriverFails { library, why } });
crate::wire_struct!(Identity {
    platform,
    vendor,
    platform_version,
    device,
    device_version,
    driver_version,
    device_type,
    address_bits,
    architecture,
    il_versions,
    host,
    features,
    environment,
});
