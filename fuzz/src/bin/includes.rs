//! The lexer, the include walk and the text that it gives.

#![no_main]

use clkernel_core::include::{self, Explorer, Mode, Unit};
use clkernel_core::lex::{self, Budget, Dialect, Directive, Environment, Lines, Macro};
use clkernel_fuzz::Tree;
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Default)]
struct Defined(HashMap<String, Arc<Macro>>);

impl Environment for Defined {
    fn definition(&mut self, name: &str) -> Option<Arc<Macro>> {
        self.0.get(name).cloned()
    }
}

/// Reads a text as a full preprocessor would, and returns the operands of its includes.
fn expand(text: &[u8], dialect: Dialect) -> Vec<String> {
    let (mut lines, mut defined) = (Lines::new(text, dialect).with_code(), Defined::default());
    let (budget, mut includes) = (&mut Budget::new(1 << 16), Vec::new());
    while lines.next_line().is_some() {
        match lines.directive() {
            Some(Directive::Define(it)) => drop(defined.0.insert(it.name.clone(), it)),
            Some(Directive::If(condition)) => drop(lex::evaluate(&condition, &mut defined, budget)),
            Some(Directive::Include(operand)) => includes.push(operand),
            Some(Directive::OtherInclude) => includes.push(lines.content().into_owned()),
            Some(_) => {}
            None => drop(lex::substitute(lines.tokens(), &mut |it| defined.definition(it), budget)),
        }
    }
    includes
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let dialect = if data.len() % 2 == 0 { Dialect::C } else { Dialect::Cpp };
    let (mut tree, roots) = (Tree::new(data), Tree::roots());
    let Ok(walk) = include::walk_as(dialect, &mut tree, "", &roots, Mode::Exact) else { return };
    let unit = Unit::new(walk);
    unit.changed_since(1);
    include::device_questions(unit.walk());
    for operand in expand(&unit.text, dialect) {
        assert!(operand.starts_with("<opencl-c"), "left for the driver: {operand}");
    }
    if let Ok(reach) = Explorer::default().reach(dialect, &mut tree, "", &roots) {
        include::has_kernel(&reach.walk);
        for (name, _) in unit.walk().files().skip(1) {
            assert!(reach.trace.files.contains(name), "{name} is pasted but not embedded");
        }
    }
});
