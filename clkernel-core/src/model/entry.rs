//! An entry: the code of one program, with one set of flags, for one target.

use super::{
    Defines, DeviceInfo, Format, Package, Setting, Signature, Target, Tuned, assertions, title,
};
use crate::digest::{Digest, Id};
use crate::lists::List;
use std::borrow::Cow;
use std::sync::Arc;

/// What an entry says of itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// The digest of source, defines and options.
    pub input: Digest,
    /// The revision of our rendering that turned the files into the driver's text.
    pub revision: u32,
    /// What it was compiled for.
    pub target: Target,
    /// The digest of the source and headers alone.
    pub source: Digest,
    /// The crate that the program belongs to; `None` for source made at run time.
    pub package: Option<Package>,
    /// The program's name.
    pub program: String,
    /// The variant's or the run's settings, on top of the program's own.
    pub variant: Vec<Setting>,
    /// Whether a run or a device asked for it, so that it need not be a fixed variant of build.rs.
    pub recorded: bool,
    /// The local sizes that it has specialised code for, sorted.
    pub work_group_sizes: Vec<[u32; 3]>,
    /// What else is known of its code.
    pub notes: Arc<Notes>,
}

/// What an entry says besides its key. The oldest entries say none of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Notes {
    /// The extensions of the device that made it, if other devices may take its code.
    pub extensions: Option<Vec<String>>,
    /// The device's macros that its source asks about, and whether it was compiled with each.
    pub answers: Vec<(String, bool)>,
    /// The name of its program's first file.
    pub file: Option<String>,
    /// The compiler's first warnings.
    pub warnings: Vec<String>,
    /// The defines that the source has given another value, with that value.
    pub redefined: Defines,
    /// What `defines_for` chose.
    pub chosen: Option<Chosen>,
    /// The search that chose some of its defines.
    pub tuned: Option<Arc<Tuned>>,
}

/// A device, and the defines that each `defines_for` function gave for it.
pub type Chosen = Arc<(DeviceInfo, Vec<Defines>)>;

impl Label {
    /// Its notes, to change.
    pub fn notes_mut(&mut self) -> &mut Notes {
        Arc::make_mut(&mut self.notes)
    }

    /// `blur.cl [R=2] on NVIDIA H100 (NVIDIA 580.159)`
    pub fn title(&self) -> String {
        format!("{} on {}", title(&self.program, &self.variant), self.target)
    }

    /// The layout assertions that its code was compiled with.
    pub fn assertions(&self) -> Option<Id> {
        assertions(&self.variant)
    }

    /// Whether this entry, which was found under one of `wanted`'s keys, leaves nothing to gain
    /// from compiling `wanted`.
    pub fn covers(&self, wanted: &Self) -> bool {
        wanted.assertions().is_none_or(|id| self.assertions() == Some(id))
            && wanted.work_group_sizes.iter().all(|size| self.work_group_sizes.contains(size))
    }
}

/// What a piece of code is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeKind {
    /// Its form.
    pub format: Format,
    /// The architecture that it is for, if that is not the target's own.
    pub architecture: Option<String>,
}

/// Bytes for a driver.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Code<'a> {
    /// What they are.
    pub kind: CodeKind,
    /// Never empty.
    pub bytes: Cow<'a, [u8]>,
}

impl Code<'_> {
    /// Code for the target's own architecture.
    pub fn new(format: Format, bytes: Vec<u8>) -> Self {
        Self { kind: CodeKind { format, architecture: None }, bytes: Cow::Owned(bytes) }
    }

    /// The same code, no longer tied to the bytes that it was read from.
    pub fn into_owned(self) -> Code<'static> {
        Code { kind: self.kind, bytes: Cow::Owned(self.bytes.into_owned()) }
    }
}

/// A whole entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    /// What it is.
    pub label: Label,
    /// Its kernels.
    pub kernels: Vec<Signature>,
    /// The same program in one or more forms, best first.
    pub codes: Vec<Code<'a>>,
}

impl Entry<'_> {
    /// The same entry, no longer tied to the bytes that it was read from.
    pub fn into_owned(self) -> Entry<'static> {
        let codes = self.codes.into_iter().map(Code::into_owned).list();
        Entry { label: self.label, kernels: self.kernels, codes }
    }
}

/// What can be read of an entry without touching its code: enough to choose, not to load.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    /// What it is.
    pub label: Label,
    /// The codes that it holds, best first.
    pub codes: Vec<CodeKind>,
    /// Differs between entries whose bytes do.
    pub id: Id,
}
