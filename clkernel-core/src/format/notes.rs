//! An entry's notes: a list of names and values, so that a later release can add to it.

use crate::model::device_info::DeviceInfo;
use crate::model::entry::Notes;
use crate::wire::{Blob, Malformed, Reader, Wire};

crate::wire_struct!(DeviceInfo {
    name,
    vendor,
    platform,
    is_cpu,
    is_gpu,
    extensions,
    compute_units,
    max_work_group_size,
    max_work_item_sizes,
    local_memory,
    char_vector_width,
    short_vector_width,
    int_vector_width,
    long_vector_width,
    half_vector_width,
    float_vector_width,
    double_vector_width,
});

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
                for (name, Blob(value)) in reader.read::<Vec<(String, Blob)>>()? {
                    match name.as_str() {
                        $(stringify!($name) => notes.$name = Wire::decode(&value)?,)*
                        _ => {}
                    }
                }
                Ok(notes)
            }
        }
    };
}

notes!(extensions, answers, file, warnings, redefined, chosen);
