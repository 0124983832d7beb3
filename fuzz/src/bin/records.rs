//! Entries, and the records of a program.

#![no_main]

use clkernel_core::format::{self, config, sources};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let bytes = &clkernel_fuzz::with_checksums(data);
    let _ = (format::peek_entry(bytes), format::open_code(bytes, data.len() % 3));
    let _ = (sources::peek_name(bytes), sources::open_text(bytes));
    if let Ok(entry) = format::open_entry(bytes) {
        format::key(&entry.label);
        assert_eq!(
            format::open_entry(&format::seal_entry(&entry)).map(|it| it.codes),
            Ok(entry.codes)
        );
    }
    if let Ok(manifest) = sources::open_manifest(bytes) {
        assert_eq!(sources::open_manifest(&sources::seal_manifest(&manifest)), Ok(manifest));
    }
    if let Ok(headers) = sources::open_headers(bytes) {
        assert_eq!(sources::open_headers(&sources::seal_headers(&headers)), Ok(headers));
    }
    if let Ok(settings) = config::open(bytes) {
        assert_eq!(config::open(&config::seal(&settings)), Ok(settings));
    }
});
