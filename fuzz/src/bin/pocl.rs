//! PoCL's binary, and the changes that are made to it.

#![no_main]

use clkernel_core::drivers::pocl::binary::Binary;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    Binary::may_have_variables(data);
    let Ok(mut binary) = Binary::parse(data) else { return };
    assert_eq!(binary.to_bytes(), data);
    for file in binary.files() {
        assert!(file.path.starts_with('/') && !file.path.split('/').any(|part| part == ".."));
    }
    binary.without_generic_code();
    binary.remove_bitcode();
    binary.set_folder_name("ab/cd");
    binary.fill_in_preferred_multiple(8);
    assert_eq!(Binary::parse(&binary.to_bytes()).ok(), Some(binary));
});
