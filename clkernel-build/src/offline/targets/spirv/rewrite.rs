//! Changes to a module that make a driver read its SPIR-V as it would read the source.

use crate::offline::ir::{Instruction, MAY_FUSE, Module};
use std::collections::HashSet;
use std::fmt::Write;

/// SPIR-V cannot say "fuse if that is faster": its `mad` is rounded twice by PoCL, and its `fma` is
/// optimised by other rules. But PoCL and Intel turn an import named [`MAY_FUSE`] back into the
/// operation that their source builds use. This name, of the same length, gets it past `llvm-spirv`.
const DISGUISE: &str = "clkernel.fma.";
/// The work-item functions that take a dimension, and what they give past the last one.
const WORK_ITEM_FUNCTIONS: [(&str, u8); 7] = [
    ("_Z13get_global_idj", 0),
    ("_Z12get_local_idj", 0),
    ("_Z12get_group_idj", 0),
    ("_Z17get_global_offsetj", 0),
    ("_Z15get_global_sizej", 1),
    ("_Z14get_local_sizej", 1),
    ("_Z14get_num_groupsj", 1),
];

/// The module's text, ready for `llvm-spirv`.
pub fn before_translation(module: &Module<'_>) -> String {
    // A driver links its library by name, and from SPIR-V it no longer knows which names are the
    // program's.
    let helpers: HashSet<&str> =
        module.functions.iter().filter(|it| !it.is_kernel).map(|it| it.name).collect();
    let (mut text, mut bounded) = (String::new(), HashSet::new());
    for line in module.text.lines() {
        let named = line
            .split_once('@')
            .filter(|(before, _)| !before.is_empty() && !before.starts_with('!'));
        match named.and_then(|(before, rest)| Some((before, rest.split_once('(')?))) {
            Some((before, (name, rest))) if helpers.contains(name) => {
                // The translator drops the body of a function that is only `inline`.
                let before = before.replace("available_externally", "internal");
                let _ = writeln!(text, "{before}@own.{name}({rest}");
            }
            Some((before, (name, rest))) if name.starts_with(MAY_FUSE) => {
                let _ = writeln!(text, "{before}@{}({rest}", name.replace(MAY_FUSE, DISGUISE));
            }
            Some((before, (name, rest)))
                if Instruction::parse(line).is_some_and(may_be_past_the_end) =>
            {
                bounded.insert(name);
                let _ = writeln!(text, "{before}@bounded.{name}({rest}");
            }
            _ => text.extend([line, "\n"]),
        }
    }
    let used = WORK_ITEM_FUNCTIONS.iter().filter(|(name, _)| bounded.contains(name));
    text.extend(used.map(|&(name, past_the_end)| bounded_function(name, past_the_end)));
    text
}

/// SPIR-V has vectors of three where OpenCL C has functions, and reads past their end.
fn may_be_past_the_end(call: Instruction<'_>) -> bool {
    WORK_ITEM_FUNCTIONS.iter().any(|(name, _)| call.callee() == Some(name))
        && !matches!(call.values()[..], ["0" | "1" | "2"])
}

fn bounded_function(name: &str, past_the_end: u8) -> String {
    let mut text = format!("define internal spir_func i64 @bounded.{name}(i32 %d) {{\n");
    let mut otherwise = past_the_end.to_string();
    for d in 0..3 {
        let _ = writeln!(
            text,
            "  %value{d} = call spir_func i64 @{name}(i32 {d})\n  %is{d} = icmp eq i32 %d, {d}\n  \
             %chosen{d} = select i1 %is{d}, i64 %value{d}, i64 {otherwise}"
        );
        otherwise = format!("%chosen{d}");
    }
    text + &format!("  ret i64 {otherwise}\n}}\n")
}

/// Takes the [`DISGUISE`] off. Only names are touched, never the program's constants.
pub fn after_translation(mut spirv: Vec<u8>) -> Vec<u8> {
    const HEADER: usize = 20;
    const OP_NAME: u16 = 5;
    const OP_DECORATE: u16 = 71;
    let mut at = HEADER;
    while let Some(&[a, b, c, d]) = spirv.get(at..at + 4) {
        let (opcode, words) = (u16::from_le_bytes([a, b]), usize::from(u16::from_le_bytes([c, d])));
        let name_word = [(OP_NAME, 2), (OP_DECORATE, 3)].into_iter().find(|it| it.0 == opcode);
        let end = at + 4 * words.max(1);
        if let Some(name) = name_word.and_then(|(_, word)| spirv.get_mut(at + 4 * word..end))
            && name.starts_with(DISGUISE.as_bytes())
        {
            name[..MAY_FUSE.len()].copy_from_slice(MAY_FUSE.as_bytes());
        }
        at = end;
    }
    spirv
}

const _: () = assert!(DISGUISE.len() == MAY_FUSE.len());
