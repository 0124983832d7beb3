//! The search for records in an executable, and what the command does with those that it finds.

#![no_main]

use cargo_clkernel::scan::scan;
use clkernel_core::model::Flags;
use clkernel_core::program::{EmbeddedProgram, paste};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    for bytes in [data, &clkernel_fuzz::with_checksums(data)] {
        let contents = scan(bytes);
        for manifest in &contents.manifests {
            if let Ok(program) = EmbeddedProgram::open(manifest, &contents.records, Some(paste)) {
                let _ = (program.verify_files(), program.unit(&Flags::default()));
            }
        }
    }
});
