//! How the model's values are stored. Users' entries and keys are made of the first lists, so
//! their fields, order and tags can never change.

use crate::model::*;
use crate::wire::{Blob, Malformed, Reader, Wire};

crate::wire_struct! {
    Identity {
        platform, vendor, platform_version, device, device_version, driver_version, device_type,
        address_bits, architecture, il_versions, host, features, environment,
    }
    DeviceInfo {
        name, vendor, platform, is_cpu, is_gpu, extensions, compute_units, max_work_group_size,
        max_work_item_sizes, local_memory, char_vector_width, short_vector_width, int_vector_width,
        long_vector_width, half_vector_width, float_vector_width, double_vector_width,
    }
    Package { name, version }
    Tuned { search, lists, values, time }
    CodeKind { format, architecture }
    Argument { name, type_name, address_space }
    Header { name, angled }
    Link { folder, header, file }
    Alias { name, same_as }
}

crate::wire_enum! {
    Format { 0 => Native, 1 => Cubin, 2 => CodeObject, 3 => Ptx, 4 => SpirV }
    Target { 0 => Device(identity), 1 => Portable(family) }
    Scope { 0 => All, 1 => Vendor(part), 2 => Device(part) }
    Setting { 0 => Define(name, value), 1 => Option(flags, scope), 2 => Requires(name), 3 => Assertions(id) }
    AddressSpace { 0 => Unknown, 1 => Global, 2 => Local, 3 => Constant, 4 => Private }
}

// These are only in executables, which one release writes and reads.
crate::wire_struct! {
    Config { settings, variants, work_group_sizes, source_only, shares_code, has_device_variants, devices, tunables }
    Manifest { name, package, source, roots, headers, config, device_questions, past_guards, layouts }
    PastGuards { guards, source, headers }
    Headers { files, links, aliases, search_paths, absent }
    FileRef { name, text }
}

impl Wire for Signature {
    fn put(&self, out: &mut Vec<u8>) {
        self.name.put(out);
        self.arguments.put(out);
        self.required_work_group_size.map(|size| size.map(|n| n as u32)).put(out);
    }

    fn take(reader: &mut Reader<'_>) -> Result<Self, Malformed> {
        let (name, arguments) = reader.read()?;
        let required: Option<[u32; 3]> = reader.read()?;
        Ok(signature(name, arguments, required.map(|size| size.map(|n| n as usize))))
    }
}

/// A family is its format and a text such as `mtl-h 0x7d55 0x7dd5, driver 26.27.39122 or later`.
impl Wire for Family {
    fn put(&self, out: &mut Vec<u8>) {
        let mut text = self.ids.iter().fold(self.name.clone(), |text, id| text + " " + id);
        if let Some(release) = &self.release {
            text = text + DRIVER + release + if self.serves_later { LATER } else { "" };
        }
        (self.format, text).put(out);
    }

    fn take(reader: &mut Reader<'_>) -> Result<Self, Malformed> {
        let (format, text): (Format, String) = reader.read()?;
        let Some((gpu, release)) = text.split_once(DRIVER) else {
            return Ok(Self::new(format, &text));
        };
        let mut words = gpu.split(' ').map(str::to_owned);
        Ok(Self {
            format,
            name: words.next().unwrap_or_default(),
            ids: words.collect(),
            release: Some(release.strip_suffix(LATER).unwrap_or(release).to_owned()),
            serves_later: release.ends_with(LATER),
        })
    }
}

const DRIVER: &str = ", driver ";
const LATER: &str = " or later";

/// Notes are a list of names and values, so that a later release can add to it.
macro_rules! notes {
    ($($name:ident),*) => {
        impl Wire for Notes {
            fn put(&self, out: &mut Vec<u8>) {
                let (mut list, none) = (Vec::new(), Self::default());
                $(if self.$name != none.$name {
                    list.push((stringify!($name).to_owned(), Blob(self.$name.encode())));
                })*
                list.put(out);
            }

            fn take(reader: &mut Reader<'_>) -> Result<Self, Malformed> {
                let mut notes = Self::default();
                for _ in 0..reader.read::<u32>()? {
                    match (reader.read::<String>()?.as_str(), reader.blob()?) {
                        $((stringify!($name), value) => notes.$name = Wire::decode(value)?,)*
                        _ => {}
                    }
                }
                Ok(notes)
            }
        }
    };
}

notes!(extensions, answers, file, warnings, redefined, chosen, tuned);

impl Wire for Code<'static> {
    fn put(&self, out: &mut Vec<u8>) {
        self.kind.put(out);
        crate::wire::put_blob(&self.bytes, out);
    }

    fn take(reader: &mut Reader<'_>) -> Result<Self, Malformed> {
        Ok(Self { kind: reader.read()?, bytes: reader.blob()?.to_vec().into() })
    }
}
