//! PoCL's binary, in its format versions 9 to 12. Integers are little-endian.
//!
//! | Part | Bytes |
//! |---|---|
//! | header | `poclbin\0`, `u64` device, `u32` version, `u32` kernels, `u64` flags, `u32` root entries, 41 bytes of folder name, and with flag 2 the `u64` size of its variables |
//! | root entry | `u64` length, then files |
//! | kernel | `u64` length of all of it, `u64` length of its files, its description, then files |
//! | file | a path and the contents, each behind a `u32` length |

use crate::lists::{List, joined};
use crate::wire::{Malformed, Reader, Wire, put_blob};
use std::borrow::Cow;

const MAGIC: [u8; 8] = *b"poclbin\0";
const HAS_VARIABLE_SIZE: u64 = 2;
/// The path of the bitcode, from the program's folder.
pub const BITCODE: &str = "/program.bc";
/// A file of ours, which lists the kernels that need code for their shape, one on each line.
const SENSITIVE: &str = "/sensitive-kernels";
/// The longest name of the program's folder.
pub const FOLDER_NAME_LEN: usize = 40;
/// The kernel that initialises program-scope variables.
const INITIALIZER: &str = "pocl.gvar.init";

/// A file that a load unpacks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File<'a> {
    /// From the program's folder; it starts with `/` and stays inside.
    pub path: &'a str,
    /// Its contents.
    pub bytes: Cow<'a, [u8]>,
}

/// One kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel<'a> {
    /// Its name.
    pub name: &'a str,
    description: Vec<u8>,
    /// Its machine code, for each shape.
    pub files: Vec<File<'a>>,
}

/// A binary's parts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binary<'a> {
    header: Header,
    /// The bitcode, and the code that initialises variables.
    pub root: Vec<Vec<File<'a>>>,
    /// The kernels.
    pub kernels: Vec<Kernel<'a>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Header {
    device: u64,
    version: u32,
    kernels: u32,
    flags: u64,
    root_entries: u32,
    folder_name: [u8; FOLDER_NAME_LEN + 1],
    variable_bytes: Option<u64>,
}

impl Header {
    fn put(&self, out: &mut Vec<u8>) {
        MAGIC.put(out);
        self.device.put(out);
        self.version.put(out);
        self.kernels.put(out);
        self.flags.put(out);
        self.root_entries.put(out);
        self.folder_name.put(out);
        self.variable_bytes.iter().for_each(|bytes| bytes.put(out));
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, Malformed> {
        if reader.read::<[u8; 8]>()? != MAGIC {
            return Err(Malformed);
        }
        let (device, version, kernels) = (reader.read()?, reader.read()?, reader.read()?);
        let (flags, root_entries, folder_name): (u64, _, _) =
            (reader.read()?, reader.read()?, reader.read()?);
        let variable_bytes = (flags & HAS_VARIABLE_SIZE != 0).then(|| reader.read()).transpose()?;
        Ok(Self { device, version, kernels, flags, root_entries, folder_name, variable_bytes })
    }
}

impl<'a> Binary<'a> {
    /// Takes a binary apart. [`Binary::to_bytes`] gives the same bytes back.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let mut reader = Reader::new(bytes);
        let header = Header::read(&mut reader)?;
        if !(9..=12).contains(&header.version) {
            return Err(Malformed);
        }
        let (mut root, mut kernels) = (Vec::new(), Vec::new());
        for _ in 0..header.root_entries {
            let len = reader.read()?;
            root.push(files(reader.bytes(len)?)?);
        }
        for _ in 0..header.kernels {
            kernels.push(kernel(&mut reader)?);
        }
        reader.finish()?;
        Ok(Self { header, root, kernels })
    }

    /// Puts it together.
    pub fn to_bytes(&self) -> Vec<u8> {
        let len = |files: &[File<'_>]| {
            files.iter().map(|file| 8 + file.path.len() + file.bytes.len()).sum::<usize>()
        };
        let put_files = |files: &[File<'_>], out: &mut Vec<u8>| {
            for file in files {
                put_blob(file.path.as_bytes(), out);
                put_blob(&file.bytes, out);
            }
        };
        let mut out = Vec::new();
        self.header.put(&mut out);
        out.reserve(self.files().into_iter().map(|file| file.bytes.len() + 512).sum());
        for files in &self.root {
            (len(files) as u64).put(&mut out);
            put_files(files, &mut out);
        }
        for Kernel { description, files, .. } in &self.kernels {
            ((16 + description.len() + len(files)) as u64).put(&mut out);
            (len(files) as u64).put(&mut out);
            out.extend(description);
            put_files(files, &mut out);
        }
        out
    }

    /// Every file.
    pub fn files(&self) -> Vec<&File<'a>> {
        let mut all = Vec::new();
        self.root.iter().for_each(|files| all.extend(files));
        self.kernels.iter().for_each(|kernel| all.extend(&kernel.files));
        all
    }

    /// Whether the program has program-scope variables.
    pub fn has_variables(&self) -> bool {
        self.header.variable_bytes.is_some_and(|bytes| bytes > 0)
    }

    /// The same for a binary of any release; true if that cannot be told.
    pub fn may_have_variables(bytes: &[u8]) -> bool {
        let header = Header::read(&mut Reader::new(bytes));
        !header.is_ok_and(|header| header.variable_bytes.unwrap_or(0) == 0)
    }

    /// A kernel that some launch would have no code for.
    pub fn without_generic_code(&self) -> Option<String> {
        let is_generic = |file: &File<'_>| {
            file.path.split('/').nth(2) == Some("0-0-0")
                && file.path.ends_with(".so")
                && !file.bytes.is_empty()
        };
        if self.has_variables() && !self.root.iter().flatten().any(is_generic) {
            return Some(INITIALIZER.to_owned());
        }
        let bare = self.kernels.iter().find(|kernel| !kernel.files.iter().any(is_generic));
        bare.map(|kernel| kernel.name.to_owned())
    }

    /// Whether both have the same kernels, with the same arguments, arrays and attributes.
    pub fn describes_kernels_as(&self, other: &Self) -> bool {
        self.kernels
            .iter()
            .map(|it| &it.description)
            .eq(other.kernels.iter().map(|it| &it.description))
    }

    /// The bitcode, unless it was taken out.
    pub fn bitcode(&self) -> Option<&[u8]> {
        self.root.iter().flatten().find(|file| file.path == BITCODE).map(|file| &*file.bytes)
    }

    /// Notes which kernels need code for their shape.
    pub fn set_sensitive_kernels(&mut self, names: &[&str]) {
        self.root.iter_mut().for_each(|files| files.retain(|file| file.path != SENSITIVE));
        let bytes = (joined(names, "\n") + "\n").into_bytes().into();
        if let Some(files) = self.root.first_mut() {
            files.push(File { path: SENSITIVE, bytes });
        }
    }

    /// The kernels that need code for their shape. With no note, all do if any has a barrier.
    pub fn sensitive_kernels(&self) -> Vec<String> {
        if let Some(note) = self.root.iter().flatten().find(|file| file.path == SENSITIVE) {
            return String::from_utf8_lossy(&note.bytes)
                .split_terminator('\n')
                .filter(|name| !name.is_empty())
                .map(str::to_owned)
                .list();
        }
        let has_barrier =
            self.bitcode().is_some_and(|it| it.windows(7).any(|word| word == b"barrier"));
        self.kernels.iter().filter(|_| has_barrier).map(|it| it.name.to_owned()).list()
    }

    /// Takes the bitcode out, and our note about it. Another file takes its place, since PoCL 3.1 asserts that there is one.
    pub fn remove_bitcode(&mut self) {
        // Each file costs a load about a twentieth of its time.
        self.root.iter_mut().for_each(|files| files.retain(|file| file.path != SENSITIVE));
        for file in self.root.iter_mut().flatten().filter(|file| file.path == BITCODE) {
            *file = File { path: "/no-bitcode", bytes: Cow::Borrowed(b"\n") };
        }
    }

    /// Names the folder that it unpacks into. PoCL also tells loaded code apart by this name.
    pub fn set_folder_name(&mut self, name: &str) {
        let padded = name.bytes().take(FOLDER_NAME_LEN).chain(std::iter::repeat(0));
        self.header.folder_name.iter_mut().zip(padded).for_each(|(byte, new)| *byte = new);
    }

    /// PoCL 7 exports 0 as a kernel's preferred multiple where its source build gives the
    /// device's, and a host that rounds its grid by that divides by zero.
    pub fn fill_in_preferred_multiple(&mut self, multiple: u32) {
        for kernel in self.kernels.iter_mut().filter(|_| self.header.version >= 11) {
            if let Ok(Some(at)) = preferred_multiple_at(&kernel.description)
                && let Some(field @ [0, 0, 0, 0]) = kernel.description.get_mut(at..at + 4)
            {
                field.copy_from_slice(&multiple.to_le_bytes());
            }
        }
    }
}

fn files(bytes: &[u8]) -> Result<Vec<File<'_>>, Malformed> {
    let (mut reader, mut files) = (Reader::new(bytes), Vec::new());
    while !reader.is_at_end() {
        let path = reader.text()?;
        let is_a_name = |part: &str| !matches!(part, "" | "." | "..") && !part.contains('\0');
        if !path.strip_prefix('/').is_some_and(|inside| inside.split('/').all(is_a_name)) {
            return Err(Malformed);
        }
        files.push(File { path, bytes: Cow::Borrowed(reader.blob()?) });
    }
    Ok(files)
}

fn kernel<'a>(reader: &mut Reader<'a>) -> Result<Kernel<'a>, Malformed> {
    let (len, files_len): (usize, usize) = reader.read()?;
    let description_len = len.checked_sub(16).and_then(|rest| rest.checked_sub(files_len));
    let description = reader.bytes(description_len.ok_or(Malformed)?)?;
    let name = Reader::new(description.get(4..).ok_or(Malformed)?).text()?;
    Ok(Kernel { name, description: description.to_vec(), files: files(reader.bytes(files_len)?)? })
}

/// Where the preferred multiple is in a description of version 11 or 12, if it has one.
fn preferred_multiple_at(description: &[u8]) -> Result<Option<usize>, Malformed> {
    const HAS_WORK_GROUP_FIELDS: u32 = 2;
    const HAS_SUB_GROUP_FIELDS: u32 = 4;
    let mut reader = Reader::new(description);
    let (_arguments_len, _name, _arguments) =
        (reader.read::<u32>()?, reader.blob()?, reader.read::<u32>()?);
    let (locals, _required_size) = (reader.read::<u32>()?, reader.bytes(24)?);
    reader.bytes((locals as usize).checked_mul(8).ok_or(Malformed)?)?;
    let (_attributes, _argument_info, flags) =
        (reader.blob()?, reader.read::<u32>()?, reader.read::<u32>()?);
    let sub_group_fields = if flags & HAS_SUB_GROUP_FIELDS == 0 { 0 } else { 8 };
    // It follows the largest work-group size.
    Ok((flags & HAS_WORK_GROUP_FIELDS != 0).then_some(reader.position() + sub_group_fields + 4))
}
