//! Entries of every format version, and their keys.
//!
//! From version 2 on, an entry is a head record and then one record for each code, so that a load
//! checks and inflates only the code that it uses. In version 1, one record holds every code.

use super::{Flaw, Kind, LATEST, Record, id_of, seal, seal_compressed};
use crate::digest::Digest;
use crate::lists::joined;
use crate::model::{Code, CodeKind, Entry, Flags, Format, Label, Package, Signature, Summary};
use crate::wire::{Malformed, Reader, Wire};

/// Each code starts at a multiple of this, because drivers read SPIR-V as words.
const ALIGNMENT: usize = 8;

/// What a head says of one code. `len` and `checksum` are those of the code's record.
struct Slot {
    kind: CodeKind,
    len: u32,
    checksum: Digest,
}

crate::wire_struct!(Slot { kind, len, checksum });

impl Slot {
    fn padded_len(&self) -> usize {
        (self.len as usize).checked_next_multiple_of(ALIGNMENT).unwrap_or(usize::MAX)
    }
}

/// The digest of a compiler's whole input: this source with these flags.
pub fn input_digest(source: Digest, flags: &Flags) -> Digest {
    let defines = flags.defines.iter().map(|(name, value)| format!("#define {name} {value}\n"));
    Digest::of_values(
        "input",
        &[&source.0, joined(defines, "").as_bytes(), &flags.options.encode()],
    )
}

/// The name of this label's entry. No other function makes keys.
pub fn key(label: &Label) -> Digest {
    let (input, target) = (&label.input.0, &label.target.encode());
    let (revision, assertions) = (&label.revision.encode(), &label.assertions().encode());
    match label.revision {
        1 => Digest::of_values("key", &[input, target]),
        _ => Digest::of_values("key 2", &[input, revision, assertions, target]),
    }
}

/// An entry's bytes, in the latest format.
pub fn seal_entry(entry: &Entry<'_>) -> Vec<u8> {
    seal_as(&entry.label, &entry.kernels, &entry.codes)
}

/// [`seal_entry`] for an entry's parts.
#[allow(clippy::ptr_arg)] // a `Vec` has an encoding
pub fn seal_as(label: &Label, kernels: &Vec<Signature>, codes: &[Code<'_>]) -> Vec<u8> {
    let pad = |bytes: &mut Vec<u8>| bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
    let (mut slots, mut records, mut head) = (Vec::new(), Vec::new(), Vec::new());
    for Code { kind, bytes } in codes {
        // SPIR-V goes to the driver from where it lies.
        let seal = if kind.format == Format::SpirV { seal } else { seal_compressed };
        let record = seal(LATEST, Kind::Code, bytes);
        let checksum = Record::at_start_of(&record).map(|it| it.checksum).unwrap_or_default();
        slots.push(Slot { kind: kind.clone(), len: record.len() as u32, checksum });
        records.extend_from_slice(&record);
        pad(&mut records);
    }
    (label.input, label.revision).put(&mut head);
    label.target.put(&mut head);
    label.source.put(&mut head);
    label.package.put(&mut head);
    label.program.put(&mut head);
    label.variant.put(&mut head);
    label.recorded.put(&mut head);
    label.work_group_sizes.put(&mut head);
    slots.put(&mut head);
    label.notes.put(&mut head);
    kernels.put(&mut head);
    pad(&mut head);
    [seal(LATEST, Kind::Entry, &head), records].concat()
}

/// A label alone, which only [`peek_entry`] reads.
pub fn seal_label(label: &Label) -> Vec<u8> {
    seal_as(label, &Vec::new(), &[])
}

/// An entry's first record, read up to its kernels and not checked.
struct Head<'a> {
    record: Record<'a>,
    label: Label,
    /// None in version 1.
    slots: Vec<Slot>,
    rest: Reader<'a>,
}

impl<'a> Head<'a> {
    fn read(bytes: &'a [u8]) -> Result<Self, Flaw> {
        let record = Some(Record::at_start_of(bytes)?).filter(|it| it.is(Kind::Entry));
        let record = record.ok_or(Malformed)?;
        let (mut rest, is_first) = (Reader::new(record.unchecked_body()?), record.version == 1);
        let mut label = Label {
            input: rest.read()?,
            revision: if is_first { 1 } else { rest.read()? },
            target: rest.read()?,
            source: rest.read()?,
            package: match is_first {
                true => Some(Package { name: rest.read()?, version: None }),
                false => rest.read()?,
            },
            program: rest.read()?,
            variant: rest.read()?,
            recorded: rest.read()?,
            work_group_sizes: rest.read()?,
            notes: Default::default(),
        };
        let slots = if is_first { Vec::new() } else { rest.read()? };
        if record.version >= 3 {
            label.notes_mut().fill(&mut rest)?;
        }
        Ok(Self { record, label, slots, rest })
    }
}

/// The entry at the start of `bytes`, unchecked; more bytes may follow it.
pub fn entry_at_start_of(bytes: &[u8]) -> Result<&[u8], Flaw> {
    let Head { record, slots, .. } = Head::read(bytes)?;
    let len = slots.iter().map(Slot::padded_len).fold(record.bytes.len(), usize::saturating_add);
    bytes.get(..len).ok_or(Flaw::Short)
}

/// Reads an entry's description without checking it: good for choosing, not for loading.
pub fn peek_entry(bytes: &[u8]) -> Result<Summary, Flaw> {
    let Head { record, label, slots, mut rest } = Head::read(bytes)?;
    let mut codes: Vec<CodeKind> = slots.iter().map(|slot| slot.kind.clone()).collect();
    if record.version == 1 {
        rest.read::<Vec<Signature>>()?;
        codes = codes_of_version_1(&mut rest)?.iter().map(|code| code.kind.clone()).collect();
    }
    Ok(Summary { label, codes, id: id_of(bytes) })
}

/// Checks and reads a whole entry.
pub fn open_entry(bytes: &[u8]) -> Result<Entry<'_>, Flaw> {
    open_codes(bytes, None)
}

/// Checks and reads an entry with only its code of this index.
pub fn open_code(bytes: &[u8], index: usize) -> Result<Entry<'_>, Flaw> {
    open_codes(bytes, Some(index))
}

fn open_codes(bytes: &[u8], only: Option<usize>) -> Result<Entry<'_>, Flaw> {
    Record::at_start_of(bytes)?.verify()?;
    let Head { record, label, slots, mut rest } = Head::read(bytes)?;
    let (kernels, mut codes) = (rest.read()?, Vec::new());
    if record.version == 1 {
        codes = codes_of_version_1(&mut rest)?;
        if let Some(index) = only {
            codes = vec![codes.get(index).cloned().ok_or(Flaw::Missing)?];
        }
    }
    rest.align(ALIGNMENT)?;
    rest.finish()?;
    let mut after = Reader::new(&bytes[record.bytes.len()..]);
    for (index, slot) in slots.iter().enumerate() {
        let stored = after.bytes(slot.padded_len()).map_err(|_| Flaw::Short)?;
        if only.is_none_or(|wanted| wanted == index) {
            let (record, padding) = stored.split_at(slot.len as usize);
            // The head's checksum covers this one, which covers every byte of the record.
            let record = Record::of_kind(Kind::Code, record).ok();
            let record = record
                .filter(|it| it.checksum == slot.checksum && padding.iter().all(|&byte| byte == 0));
            codes.push(Code {
                kind: slot.kind.clone(),
                bytes: record.ok_or(Flaw::Checksum)?.body()?,
            });
        }
    }
    after.finish()?;
    if codes.is_empty() || codes.iter().any(|code| code.bytes.is_empty()) {
        return Err(Flaw::Malformed);
    }
    Ok(Entry { label, kernels, codes })
}

fn codes_of_version_1<'a>(body: &mut Reader<'a>) -> Result<Vec<Code<'a>>, Malformed> {
    let mut codes = Vec::new();
    for _ in 0..body.read::<u32>()? {
        let (format, len): (Format, u32) = body.read()?;
        body.align(ALIGNMENT)?;
        let bytes = body.bytes(len as usize)?.into();
        codes.push(Code { kind: CodeKind { format, architecture: None }, bytes });
    }
    Ok(codes)
}
