//! Entries, and the records of a program.

#![no_main]

use clkernel_core::format::{self, Kind, open_value, seal_value};
use clkernel_core::model::{Config, Headers, Manifest};
use clkernel_core::paste::Layout;
use clkernel_core::wire::Wire;

fn reads_back<T: Wire>(kind: Kind, bytes: &[u8]) {
    if let Ok(value) = open_value::<T>(kind, bytes) {
        assert_eq!(
            open_value::<T>(kind, &seal_value(kind, &value)).map(|it| it.encode()),
            Ok(value.encode())
        );
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let bytes = &clkernel_fuzz::with_checksums(data);
    let _ = (format::peek_entry(bytes), format::open_code(bytes, data.len() % 3));
    format::peek_name(bytes);
    if let Ok(entry) = format::open_entry(bytes) {
        format::key(&entry.label);
        assert_eq!(
            format::open_entry(&format::seal_entry(&entry)).map(|it| it.codes),
            Ok(entry.codes)
        );
    }
    reads_back::<Manifest>(Kind::Manifest, bytes);
    reads_back::<Headers>(Kind::Headers, bytes);
    reads_back::<Config>(Kind::Config, bytes);
    reads_back::<Layout>(Kind::Layout, bytes);
});
