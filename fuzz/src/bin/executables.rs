//! The search for records in an executable, and what the command does with those that it finds.

#![no_main]

use clkernel_core::format::scan::scan;
use clkernel_core::model::flags::Flags;
use clkernel_core::program::Program;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    for bytes in [data, &clkernel_fuzz::with_checksums(data)] {
        let contents = scan(bytes);
        for manifest in &contents.manifests {
            if let Ok(program) = Program::open(manifest, &contents.records) {
                let _ = (program.verify_files(), program.unit(&Flags::default()));
            }
        }
    }
});
