//! Portable code in entries of format 1, which was let through by laxer rules than today's.

use super::source::TextFacts;
use crate::offline::left_out::LeftOutReason;
use clkernel_core::builtins;
use clkernel_core::model::{Code, Entry, Format, Target};
use clkernel_core::paste::Unit;

/// Why an entry of format 1 may not behave as `unit` does when it is built from source.
/// The IR that today's rules read is gone, so only the plainest code is kept.
pub fn doubt_about_format_1(entry: &Entry<'_>, unit: &Unit) -> Option<LeftOutReason> {
    let Target::Portable(_) = entry.label.target else { return None };
    // The options were checked by the same rule then.
    let source = TextFacts::read(unit, &[]);
    let is_sound = |code: &Code<'_>| match code.kind.format {
        Format::SpirV => !source.has_double_constants && is_plain_spirv(&code.bytes, entry),
        // No code with floating-point multiplies and adds was made.
        Format::Ptx | Format::Cubin => true,
        Format::CodeObject | Format::Native => {
            !source.has_floating_types && !source.has_double_constants
        }
    };
    let has_a_builtins_name = entry.kernels.iter().any(|kernel| builtins::is_builtin(&kernel.name));
    let is_sound = !has_a_builtins_name && entry.codes.iter().all(is_sound);
    source.doubt().or((!is_sound).then_some(LeftOutReason::EarlierRules))
}

/// Whether a module has no floating-point arithmetic, no call of a function or of the driver's
/// library, and no index into a vector that is not a small constant.
fn is_plain_spirv(module: &[u8], entry: &Entry<'_>) -> bool {
    const HEADER_WORDS: usize = 5;
    const EXT_INST: u32 = 12;
    const FUNCTION_CALL: u32 = 57;
    const VECTOR_EXTRACT_DYNAMIC: u32 = 77;
    const COMPOSITE_EXTRACT: u32 = 81;
    const FLOAT_ARITHMETIC: [u32; 8] = [129, 131, 133, 136, 140, 141, 142, 148];
    /// Images, and from the atomics on, except for control flow and lifetimes.
    const UNPROVEN: [std::ops::RangeInclusive<u32>; 3] = [86..=107, 227..=242, 259..=0xffff];
    let words: Vec<u32> =
        module.chunks_exact(4).map(|it| u32::from_le_bytes([it[0], it[1], it[2], it[3]])).collect();
    let (mut rest, mut calls) = (words.get(HEADER_WORDS..).unwrap_or_default(), 0);
    while let Some(first) = rest.first() {
        let Some((instruction, after)) = rest.split_at_checked((first >> 16).max(1) as usize)
        else {
            return false;
        };
        match first & 0xffff {
            EXT_INST | VECTOR_EXTRACT_DYNAMIC => return false,
            COMPOSITE_EXTRACT if instruction.last().is_some_and(|&index| index > 2) => {
                return false;
            }
            FUNCTION_CALL => calls += 1,
            opcode if FLOAT_ARITHMETIC.contains(&opcode) => return false,
            opcode if UNPROVEN.iter().any(|range| range.contains(&opcode)) => return false,
            _ => {}
        }
        rest = after;
    }
    // llvm-spirv 15 wraps each kernel in an entry point that calls it.
    calls == entry.kernels.len()
}
