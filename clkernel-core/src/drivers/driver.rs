//! What the rest of the code needs to know of a driver.

use crate::cl::{Device, ProgramHandle};
use crate::model::{Code, CodeKind, Entry, Family, Format, Identity, Label, Signature, Summary};
use std::borrow::Cow;
use std::cmp::Ordering;
use std::path::PathBuf;
use std::sync::Arc;

/// One of a driver's own errors.
pub type Problem = Arc<dyn std::error::Error + Send + Sync>;

/// A driver's environment variables. Each list is of words apart by spaces.
#[derive(Clone, Copy)]
pub struct Variables {
    /// How their names start. Any list of those that change compiled code would be short, so each
    /// is part of the key unless it is harmless.
    pub prefixes: &'static str,
    /// How the names start that are known to change no compiled code.
    pub harmless: &'static str,
    /// Those known to change the code or the list of devices. cargo can watch only whole names.
    pub watched: &'static str,
    /// Those that name its own cache folder.
    pub cache: &'static str,
    /// Those that would spoil an export.
    pub spoil_exports: &'static str,
    /// Those that a key lists after the others, in this order, as stored keys do.
    pub last: &'static str,
}

impl Variables {
    /// Whether a variable of this name is part of the key.
    pub fn is_in_key(&self, name: &str) -> bool {
        let is_start = |start: &str| match name.get(..start.len()) {
            Some(own) if crate::os::VARIABLES_IGNORE_CASE => own.eq_ignore_ascii_case(start),
            own => own == Some(start),
        };
        let starts_with = |starts: &str| starts.split_ascii_whitespace().any(is_start);
        starts_with(self.prefixes) && !starts_with(self.harmless)
    }
}

/// A driver's configuration file.
pub struct Configuration {
    /// Where it is, or would be.
    pub file: PathBuf,
    /// Its settings that are part of the key, as `NAME=value`.
    pub settings: Vec<String>,
}

/// What a driver exported.
pub struct Export<'a> {
    /// The binary.
    pub binary: Vec<u8>,
    /// The program that it is of.
    pub program: &'a ProgramHandle,
    /// The device.
    pub device: Device,
    /// What that is.
    pub identity: &'a Identity,
    /// The options that it was built with.
    pub options: &'a str,
}

/// An export, in the forms that are kept.
#[derive(Default)]
pub struct Exported {
    pub kernels: Vec<Signature>,
    /// Best first.
    pub codes: Vec<Code<'static>>,

    /// The device's extensions, if other devices may take the code.
    pub extensions: Option<Vec<String>>,
    /// Whether the program no longer runs as it should.
    pub breaks_the_program: bool,
}

impl Exported {
    pub fn into_entry(self, mut label: Label) -> Entry<'static> {
        label.notes_mut().extensions = self.extensions;
        Entry { label, kernels: self.kernels, codes: self.codes }
    }
}

crate::wire_struct!(Exported { kernels, codes, extensions, breaks_the_program });

/// What a load is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// First launches that wait for no compiler, unless they would then run slower.
    FastStart,
    /// Launches that never wait for a compiler.
    NeverCompile,
    /// Launches that the driver may compile code for, and exports.
    Specialized,
    /// Putting the binary where the driver's next export of the same source finds it.
    Recording,
}

/// What happens at the first launch of each shape, on a driver that could compile then.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Launches {
    /// The binary's code serves every launch.
    NeverCompile,
    /// Nothing, but a typed kernel that keeps running moves to a program that the driver specialises.
    CompileLater,
    /// The same, and the sensitive kernels come from that program at once unless they are typed.
    CompileSomeUntyped,
    /// The driver compiles, because that was asked for.
    CompileAsAsked,
    /// The driver compiles, because we cannot keep it from that.
    Compile,
}

/// A binary as the driver is to get it.
pub struct Prepared<'a> {
    /// The bytes.
    pub bytes: Cow<'a, [u8]>,
    /// What its launches will do, if the driver could compile for them.
    pub launches: Option<Launches>,
    /// What the driver will read from the disk later.
    pub files: Option<Arc<dyn LaunchFiles>>,
    /// The kernels that run much slower unless the driver compiles for their launch's shape.
    pub sensitive: Vec<String>,
}

impl<'a> Prepared<'a> {
    /// The binary as it is.
    pub fn untouched(bytes: &'a [u8]) -> Self {
        Self { bytes: Cow::Borrowed(bytes), launches: None, files: None, sensitive: Vec::new() }
    }
}

/// Files that a driver opens only when a kernel is launched.
pub trait LaunchFiles: Send + Sync {
    /// Makes sure that this kernel's are still there.
    fn restore(&self, kernel: &str) -> Result<(), Problem>;

    /// Whether they hold this kernel's code for a named, required or recorded size.
    fn has_specialized_code(&self, kernel: &str) -> bool;

    /// Makes their program safe for calls that we do not see.
    fn hand_out(self: Arc<Self>, program: &ProgramHandle, device: Device) -> Result<(), Problem>;

    /// Removes those that only this load would have used.
    fn discard(&self);
}

/// Why a device's code is not offered to another.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotShared {
    #[error("is for {theirs}, this is {ours}")]
    Architecture { theirs: String, ours: String },
    #[error("is not offered to the earlier driver {0}")]
    EarlierDriver(String),
    #[error("is for a device that may differ in `{0}`, which the source asks about")]
    Answer(String),
}

/// A question of sharing: may the code that one device made serve another?
pub struct Sharing<'a> {
    /// The device that made it.
    pub made_on: &'a Identity,
    /// The other device.
    pub here: &'a Identity,
    /// What it made.
    pub entry: &'a Summary,
    /// The device's macros that the source uses.
    pub questions: &'a [String],
    /// Gives the other device's extensions.
    pub extensions: &'a dyn Fn() -> Vec<String>,
}

/// Why a device does not take a family's code.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unfit {
    #[error("it is for 64-bit devices")]
    AddressBits,
    #[error("{0} changes what the driver compiles")]
    DriverSettings(String),
    #[error("this device takes no IL")]
    NoIl,
    #[error("this device takes {0}")]
    OtherIl(String),
    #[error("such code may not give a source build's results, and is no longer used")]
    Withdrawn,
    #[error("it is not used in a context of unequal devices")]
    NotAlone,
    #[error("this device is {0}")]
    Architecture(String),
    #[error("this driver is {0}")]
    Release(String),
    #[error("this device differs in `{0}`, which the source asks about")]
    Answer(String),
    #[error("this is another kind of device")]
    OtherKind,
}

impl Unfit {
    /// The code is for another GPU than this device.
    pub fn other_gpu(device: &Identity) -> Self {
        match &device.architecture {
            none if none.is_empty() => Self::OtherKind,
            // Such a name has the device's settings too.
            start if device.device.starts_with(start) => Self::Architecture(device.device.clone()),
            architecture => Self::Architecture(architecture.clone()),
        }
    }

    /// Whether the release `ours` takes a family's code. `compare` gives `None` for releases that
    /// never take each other's.
    pub fn check_release(
        family: &Family,
        ours: String,
        compare: fn(&str, &str) -> Option<Ordering>,
    ) -> Result<(), Self> {
        match family.release.as_ref().and_then(|theirs| compare(&ours, theirs)) {
            Some(Ordering::Equal) => Ok(()),
            Some(Ordering::Greater) if family.serves_later => Ok(()),
            _ => Err(Self::Release(ours)),
        }
    }
}

/// The indices of the codes that another device may use, best first.
pub type Shared = Result<Vec<usize>, NotShared>;

/// How one driver is treated.
pub struct Driver {
    /// Its short name, as [`Identity::driver_name`] gives it.
    pub name: &'static str,
    pub variables: Variables,
    /// What to do when it lists no device.
    pub no_device_advice: &'static str,
    /// Why the run-time cache is not written unless forced.
    pub why_not_to_cache: Option<&'static str>,
    /// Whether its header has a macro for each built-in function.
    pub renames_builtins: bool,
    /// Whether two threads may build at once.
    pub builds_in_parallel: bool,
    /// Whether it compiles for each launch's shape, and an export copies its own cache folder. Such
    /// a binary holds whatever was compiled there before, and making it can crash.
    pub compiles_at_launch: bool,
    /// Whether it takes SPIR-V 1.0 when it lists only later versions.
    pub takes_earlier_spirv: bool,
    /// The options that it reads when a binary is loaded, once for all devices of a program.
    pub options_read_at_load: &'static [&'static str],
    /// The configuration file that steers this device's compiler.
    pub configuration: fn(Device) -> Option<Configuration>,
    /// What tells this device from others of its name.
    pub architecture: fn(Device) -> Option<String>,
    /// The part of a device's name that an update of the driver leaves alone.
    pub hardware: fn(&str) -> &str,
    /// What tells its compiler from others, if that is a library which its version does not name.
    pub compiler: fn() -> Option<&'static str>,
    /// The names of the devices that a family's code is for, if its own compiler made that.
    pub device_of: fn(&Family) -> Option<Identity>,

    /// Whether a stored entry's code may run slower than a source build, and a new one's would not.
    pub is_slower_than_source: fn(&Label, &[CodeKind]) -> bool,
    /// Turns an exported binary into the forms that are kept.
    pub finish: fn(Export<'_>) -> Result<Exported, Problem>,
    /// Whether one program can hold both binaries, each for a device of its own.
    pub check_joinable: fn(&[u8], &[u8]) -> Result<(), Problem>,
    /// Makes code ready for a load.
    pub prepare:
        for<'a> fn(&'a Code<'a>, Device, &Identity, Purpose) -> Result<Prepared<'a>, Problem>,
    /// The options with which it treats this binary as it does the source build that gave it.
    pub options_for_loading: fn(&[u8]) -> Option<&'static str>,
}

/// A driver that does what the OpenCL specification says.
pub const PLAIN: Driver = Driver {
    name: "unknown",
    variables: Variables {
        prefixes: "",
        harmless: "",
        watched: "",
        cache: "",
        spoil_exports: "",
        last: "",
    },
    no_device_advice: "check that its hardware is there and that this user may use it",
    why_not_to_cache: None,
    renames_builtins: false,
    builds_in_parallel: true,
    compiles_at_launch: false,
    takes_earlier_spirv: false,
    options_read_at_load: &[],
    configuration: |_| None,
    architecture: |_| None,
    hardware: |name| name,
    compiler: || None,
    device_of: |_| None,

    is_slower_than_source: |_, _| false,
    finish: |it| {
        Ok(Exported { codes: vec![Code::new(Format::Native, it.binary)], ..Exported::default() })
    },
    check_joinable: |_, _| Ok(()),
    prepare: |code, _, _, _| Ok(Prepared::untouched(&code.bytes)),
    options_for_loading: |_| None,
};
