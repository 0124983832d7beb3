//! The questions that the rest of the code asks of a driver. The defaults describe one that
//! does what the OpenCL specification says.

use crate::cl::{Device, Program};
use crate::model::device_info::DeviceInfo;
use crate::model::entry::{Code, CodeKind, Label, Summary};
use crate::model::identity::Identity;
use crate::model::signature::Signature;
use crate::model::target::{Format, Gpu};
use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

/// One of a driver's own errors.
pub type Problem = Arc<dyn std::error::Error + Send + Sync>;

/// A driver's environment variables.
#[derive(Clone, Copy, Default)]
pub struct Variables {
    /// How their names start. Any list of those that change compiled code would be short, so each
    /// is part of the key unless it is harmless.
    pub prefixes: &'static [&'static str],
    /// How the names start that are known to change no compiled code.
    pub harmless: &'static [&'static str],
    /// Those known to change the code or the list of devices. cargo can watch only whole names.
    pub watched: &'static [&'static str],
    /// Those that name its own cache folder.
    pub cache: &'static [&'static str],
    /// Those that would spoil an export.
    pub spoil_exports: &'static [&'static str],
}

impl Variables {
    /// Whether a variable of this name is part of the key.
    pub fn is_in_key(&self, name: &str) -> bool {
        let is_start = |start: &&str| match name.get(..start.len()) {
            Some(own) if crate::os::VARIABLES_IGNORE_CASE => own.eq_ignore_ascii_case(start),
            own => own == Some(start),
        };
        let starts_with = |starts: &[&str]| starts.iter().any(is_start);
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

/// Which other architectures an export is to make machine code for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Architectures {
    /// None.
    #[default]
    Own,
    /// Every one that the driver knows.
    All,
    /// These.
    Named {
        /// `sm_75`, `gfx1100`
        names: Vec<String>,
    },
}

/// What a driver exported.
pub struct Export<'a> {
    /// The binary.
    pub binary: Vec<u8>,
    /// The program that it is of.
    pub program: &'a Program,
    /// The device.
    pub device: Device,
    /// What that is.
    pub identity: &'a Identity,
    /// The options that it was built with.
    pub options: &'a str,
    /// The other architectures to serve.
    pub architectures: &'a Architectures,
}

/// An export, in the forms that are kept.
#[derive(Default)]
pub struct Exported {
    /// Best first.
    pub codes: Vec<Code<'static>>,
    /// The forms that could not be made.
    pub remarks: Vec<Problem>,
    /// The device's extensions, if other devices may take the code.
    pub extensions: Option<Vec<String>>,
    /// Whether the program no longer runs as it should.
    pub spoiled_the_program: bool,
}

/// One more export, which adds to the binary what a variable asks for.
pub struct ExportPass {
    /// The variable.
    pub variable: &'static str,
    /// Its value, which also names the pass in messages.
    pub value: String,
}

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
    pub sensitive: BTreeSet<String>,
}

impl<'a> Prepared<'a> {
    /// The binary as it is.
    pub fn untouched(bytes: &'a [u8]) -> Self {
        Self {
            bytes: Cow::Borrowed(bytes),
            launches: None,
            files: None,
            sensitive: BTreeSet::new(),
        }
    }
}

/// Files that a driver opens only when a kernel is launched.
pub trait LaunchFiles: Send + Sync {
    /// Makes sure that this kernel's are still there.
    fn restore(&self, kernel: &str) -> Result<(), Problem>;

    /// Whether they hold this kernel's code for a named, required or recorded size.
    fn has_specialized_code(&self, kernel: &str) -> bool;

    /// Makes their program safe for calls that we do not see.
    fn hand_out(self: Arc<Self>, program: &Program, device: Device) -> Result<(), Problem>;

    /// Removes those that only this load would have used.
    fn discard(&self);
}

/// Why a device's code is not offered to another.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)] // the messages say it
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

/// How one driver is treated.
pub trait Driver: Sync {
    /// Its short name, as [`Identity::driver_name`] gives it.
    fn name(&self) -> &'static str;

    /// Its environment variables.
    fn variables(&self) -> Variables {
        Variables::default()
    }

    /// The configuration file that steers this device's compiler.
    fn configuration(&self, _device: Device) -> Option<Configuration> {
        None
    }

    /// What tells this device from others of its name.
    fn architecture(&self, _device: Device) -> Option<String> {
        None
    }

    /// What to do when it lists no device.
    fn no_device_advice(&self) -> &'static str {
        "check that its hardware is there and that this user may use it"
    }

    /// Why the run-time cache is not written unless forced.
    fn why_not_to_cache(&self) -> Option<&'static str> {
        None
    }

    /// Whether its header has a macro for each built-in function.
    fn renames_builtins(&self) -> bool {
        false
    }

    /// Whether two threads may build at once.
    fn builds_in_parallel(&self) -> bool {
        true
    }

    /// What tells its compiler from others, if that is a library which its version does not name.
    fn compiler(&self) -> Option<&'static str> {
        None
    }

    /// Whether the device is this GPU.
    fn is_the_gpu(&self, _device: &Identity, _gpu: &Gpu) -> bool {
        false
    }

    /// The device's driver, as [`Gpu::release`] names one.
    fn release(&self, device: &Identity) -> String {
        device.driver_version.clone()
    }

    /// How one release stands to another. `None` if neither takes the other's code.
    fn compare_releases(&self, _ours: &str, _theirs: &str) -> Option<Ordering> {
        None
    }

    /// The options with which it treats this binary as it does the source build that gave it.
    fn options_for_loading(&self, _code: &[u8]) -> Option<&'static str> {
        None
    }

    /// The indices of the codes that another device of this driver may use, best first.
    /// `None` if the driver never shares.
    fn share(&self, _sharing: &Sharing<'_>) -> Option<Result<Vec<usize>, NotShared>> {
        None
    }

    /// Whether its exports can hold code for other architectures.
    fn makes_other_architectures(&self) -> bool {
        false
    }

    /// Whether source that uses this name of the compiler's can tell its architecture by it.
    fn is_about_the_architecture(&self, _question: &str) -> bool {
        false
    }

    /// Whether a stored entry's code may run slower than a source build, and a new one's would not.
    fn is_slower_than_source(&self, _label: &Label, _codes: &[CodeKind]) -> bool {
        false
    }

    /// The options that it reads when a binary is loaded, once for all devices of a program.
    fn options_read_at_load(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether an export compiles, and then copies the driver's own cache folder. Such a binary
    /// holds whatever was compiled there before, and making it can crash where running does not.
    fn exports_its_cache(&self) -> bool {
        false
    }

    /// The further exports that add code for these local sizes and the kernels' required ones.
    fn export_passes(
        &self,
        _sizes: &[[u32; 3]],
        _kernels: &[Signature],
        _device: &DeviceInfo,
    ) -> Vec<ExportPass> {
        Vec::new()
    }

    /// Turns an exported binary into the forms that are kept.
    fn finish(&self, export: Export<'_>) -> Result<Exported, Problem> {
        Ok(Exported {
            codes: vec![Code::new(Format::Native, export.binary)],
            ..Exported::default()
        })
    }

    /// Whether one program can hold both codes, each for a device of its own.
    fn check_joinable(&self, _first: &Code<'_>, _second: &Code<'_>) -> Result<(), Problem> {
        Ok(())
    }

    /// Makes code ready for a load.
    fn prepare<'a>(
        &self,
        code: &'a Code<'a>,
        _device: Device,
        _identity: &Identity,
        _purpose: Purpose,
    ) -> Result<Prepared<'a>, Problem> {
        Ok(Prepared::untouched(&code.bytes))
    }
}
