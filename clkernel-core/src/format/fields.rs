//! How the model's values are stored. Users' entries and keys are made of the first lists, so
//! their fields, order and tags can never change.

use crate::model::*;
use crate::wire::{Malformed, Reader, Wire, put_blob};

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
    fn blank() -> Self {
        signature(String::new(), Vec::new(), None)
    }

    fn put(&self, out: &mut Vec<u8>) {
        self.name.put(out);
        self.arguments.put(out);
        self.required_work_group_size.map(|size| size.map(|n| n as u32)).put(out);
    }

    fn fill(&mut self, reader: &mut Reader<'_>) -> Result<(), Malformed> {
        self.name.fill(reader)?;
        self.arguments.fill(reader)?;
        let required: Option<[u32; 3]> = reader.read()?;
        self.required_work_group_size = required.map(|size| size.map(|n| n as usize));
        Ok(())
    }
}

/// A family is its format and a text such as `mtl-h 0x7d55 0x7dd5, driver 26.27.39122 or later`.
impl Wire for Family {
    fn blank() -> Self {
        Self::new(Format::Native, "")
    }

    fn put(&self, out: &mut Vec<u8>) {
        let mut text = self.ids.iter().fold(self.name.clone(), |text, id| text + " " + id);
        if let Some(release) = &self.release {
            text = text + DRIVER + release + if self.serves_later { LATER } else { "" };
        }
        (self.format, text).put(out);
    }

    fn fill(&mut self, reader: &mut Reader<'_>) -> Result<(), Malformed> {
        self.format.fill(reader)?;
        let text = reader.text()?;
        // The first comma is the one before the release.
        let Some((gpu, release)) = text
            .split_once(',')
            .and_then(|(gpu, rest)| Some((gpu, rest.strip_prefix(&DRIVER[1..])?)))
        else {
            self.name.push_str(text);
            return Ok(());
        };
        let mut words = gpu.split(' ');
        self.name.push_str(words.next().unwrap_or_default());
        words.for_each(|id| self.ids.push(id.to_owned()));
        self.release = Some(release.strip_suffix(LATER).unwrap_or(release).to_owned());
        self.serves_later = release.ends_with(LATER);
        Ok(())
    }
}

const DRIVER: &str = ", driver ";
const LATER: &str = " or later";

/// Notes are a list of names and values, so that a later release can add to it.
macro_rules! notes {
    ($($name:ident),*) => {
        impl Wire for Notes {
            fn blank() -> Self {
                Self::default()
            }
            fn put(&self, out: &mut Vec<u8>) {
                put_named(&[$((stringify!($name), &|out| self.$name.put(out))),*], out);
            }
            fn fill(&mut self, reader: &mut Reader<'_>) -> Result<(), Malformed> {
                for _ in 0..reader.read::<u32>()? {
                    let (name, mut value) = (reader.text()?, Reader::new(reader.blob()?));
                    match name {
                        $(stringify!($name) => self.$name.fill(&mut value)?,)*
                        _ => continue,
                    }
                    value.finish()?;
                }
                Ok(())
            }
        }
    };
}

type Put<'a> = &'a dyn Fn(&mut Vec<u8>);

/// Leaves out each empty value, whose encoding is all zeros.
fn put_named(values: &[(&str, Put<'_>)], out: &mut Vec<u8>) {
    let (mut count, mut list) = (0_u32, Vec::new());
    for (name, put) in values {
        let mut value = Vec::new();
        put(&mut value);
        if value.iter().any(|&byte| byte != 0) {
            put_blob(name.as_bytes(), &mut list);
            put_blob(&value, &mut list);
            count += 1;
        }
    }
    count.put(out);
    out.append(&mut list);
}

notes!(extensions, answers, file, warnings, redefined, chosen, tuned);

impl Wire for Code<'static> {
    fn blank() -> Self {
        Self::new(Format::Native, Vec::new())
    }

    fn put(&self, out: &mut Vec<u8>) {
        self.kind.put(out);
        put_blob(&self.bytes, out);
    }

    fn fill(&mut self, reader: &mut Reader<'_>) -> Result<(), Malformed> {
        self.kind.fill(reader)?;
        self.bytes = reader.blob()?.to_vec().into();
        Ok(())
    }
}
