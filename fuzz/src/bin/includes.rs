//! The lexer, the include walk, the text that it gives, and the preprocessor on that text.
#![no_main]

use clkernel_build::prebuilt::changed_since;
use clkernel_build::preprocess::device::Device;
use clkernel_build::preprocess::{Lexed, OneText, Setup, expand};
use clkernel_build::reach::{Explorer, Usage};
use clkernel_core::lex::{Dialect, Directive, Lines};
use clkernel_core::paste;
use clkernel_fuzz::Tree;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let dialect = if data.len() % 2 == 0 { Dialect::C } else { Dialect::Cpp };
    let (mut tree, roots, mut usage) = (Tree::new(data), Tree::roots(), Usage::default());
    let Ok(walk) = paste::walk(dialect, &mut tree, "", &roots) else { return };
    let text = paste::render(&walk).text;
    changed_since(&walk, 1);
    usage.device_questions(&walk);
    let mut lines = Lines::new(&text, dialect);
    while lines.next_line().is_some() {
        match lines.directive() {
            Some(Directive::Include(operand)) if operand.starts_with("<opencl-c") => {}
            Some(it @ (Directive::Include(_) | Directive::OtherInclude)) => {
                panic!("left for the driver: {it:?}")
            }
            _ => {}
        }
    }
    let setup = Setup { is_whole: true, dialect, ..Setup::default() };
    let _ = expand(
        &roots,
        &setup,
        &Device::default(),
        None,
        &mut OneText::new(&text),
        &mut Lexed::default(),
    );
    if let Ok(reach) = Explorer::default().reach(dialect, &mut tree, "", &roots) {
        usage.has_kernel(&reach.walk);
        for (name, _) in walk.files().skip(1) {
            assert!(reach.trace.files.contains(name), "{name} is pasted but not embedded");
        }
    }
});
