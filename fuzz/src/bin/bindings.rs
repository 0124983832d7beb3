//! Any text gives a refusal, or bindings that are valid Rust.
#![no_main]

use clkernel_build::bindings::rust::{Module, Variant};
use clkernel_build::bindings::{assertions, declarations};
use clkernel_build::preprocess::{Input, Lexed};
use clkernel_fuzz::Tree;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let roots = Tree::roots();
    let input = Input::new(&roots, [].iter()).unwrap();
    if let Ok(program) = declarations::read(&input, &mut Tree::new(bytes), &mut Lexed::default()) {
        assertions::text(&program.interface, &program.macros);
        let base = Variant { defines: Vec::new(), interface: program.interface, assertions: [0; 12] };
        syn::parse_file(&Module::new(&base, &[]).unwrap().text().unwrap()).unwrap();
    }
});
