//! Any text gives a refusal, or bindings that are valid Rust.

#![no_main]

// The front end is private to clkernel-build, and needs nothing else of it.
#[allow(dead_code, unused_imports)]
#[path = "../../../clkernel-build/src/bindings"]
mod bindings {
    pub mod assertions;
    pub mod front;
    pub mod model;
    pub mod rust;
}

use bindings::front::{self, Files, Input, Lexed};
use bindings::rust::{Module, Variant};
use clkernel_core::include::{File, Header};
use std::sync::Arc;

/// One file, which `#include "self"` finds.
struct Text(Arc<File>);

impl Files for Text {
    fn find(&mut self, _: &str, header: &Header) -> Option<String> {
        (header.name == "self").then(|| header.name.clone())
    }

    fn open(&mut self, _: &str) -> Option<Arc<File>> {
        Some(self.0.clone())
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (roots, mut text) = (["self".to_owned()], Text(Arc::new(File::parse(bytes.to_vec()))));
    let input = Input::new(&roots, [].iter()).unwrap();
    if let Ok(program) = front::read(&input, &mut text, &mut Lexed::default()) {
        bindings::assertions::text(&program.interface, &program.macros);
        let base =
            Variant { defines: Vec::new(), interface: program.interface, assertions: [0; 12] };
        syn::parse_file(&Module::new(&base, &[]).unwrap().text().unwrap()).unwrap();
    }
});
