//! Any text gives a refusal, or bindings that are valid Rust.
#![no_main]

use clkernel_build::bindings::mentions::Mentions;
use clkernel_build::bindings::rust::{Module, Variant};
use clkernel_build::bindings::settled::Subject;
use clkernel_build::bindings::{assertions, declarations};
use clkernel_build::preprocess::{Input, Lexed};
use clkernel_fuzz::Tree;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let roots = Tree::roots();
    let input = Input::new(&roots, [].iter()).unwrap();
    if let Ok(program) = declarations::read(&input, &mut Tree::new(bytes), &mut Lexed::default()) {
        assertions::text(&program.interface, &program.macros);
        let mut mentions = Mentions::default();
        mentions.read(&format!("consts {}", String::from_utf8_lossy(bytes)));
        let (flags, varying) = (&Default::default(), &Default::default());
        let settled = Subject {
            roots: &roots,
            flags,
            varying,
            items: &program.items,
            taken: &[],
            effort: &Default::default(),
        }
        .settle(&mentions, &mut Tree::new(bytes));
        let base = Variant { interface: program.interface, settled, ..Variant::default() };
        syn::parse_file(
            &Module::new(&base, &[], &Default::default(), &mut Default::default()).text(),
        )
        .unwrap();
    }
});
