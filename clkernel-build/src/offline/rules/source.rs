//! What a program's text and options leave to the driver. No tool is needed to tell.

use crate::offline::left_out::LeftOutReason;
use crate::preprocess::device::Device;
use crate::preprocess::{Expanded, Lexed, OneText, Setup, expand};
use clkernel_core::builtins;
use clkernel_core::device_macros::{Decider, decider, is_listed};
use clkernel_core::lex::{Token, spellings};
use clkernel_core::lists::sorted;
use clkernel_core::paste::Unit;
use std::collections::HashSet;

/// Options that mean the same to clang as to any driver.
#[rustfmt::skip]
const SAFE_OPTIONS: [&str; 8] = [
    "-w", "-Werror", "-cl-std=CL1.1", "-cl-std=CL1.2", "-cl-std=CL2.0", "-cl-std=CL3.0",
    "-cl-kernel-arg-info", "-cl-single-precision-constant",
];
/// Not `noinline`: Intel's CPU runtime then returns a `float3` wrongly, and not alike both ways.
#[rustfmt::skip]
const SAFE_ATTRIBUTES: [&str; 8] = [
    "aligned", "always_inline", "opencl_unroll_hint", "packed", "reqd_work_group_size",
    "unused", "vec_type_hint", "work_group_size_hint",
];
/// How the pragmas start that change no result, or change it alike everywhere.
#[rustfmt::skip]
const SAFE_PRAGMAS: [&[&str]; 8] = [
    &["OPENCL", "EXTENSION"], &["OPENCL", "FP_CONTRACT", "OFF"], &["unroll"], &["nounroll"],
    &["clang", "diagnostic"], &["GCC", "diagnostic"], &["once"], &["message"],
];

/// What a program's text says.
pub struct TextFacts {
    /// Whether it has a floating-point type or constant.
    pub has_floating_point: bool,
    /// Whether it has more of floating point than constants such as `1.0f`.
    pub has_floating_types: bool,
    /// Whether it has a constant such as `0.1` or `M_PI`.
    pub has_double_constants: bool,
    needs_a_device: Option<LeftOutReason>,
    other_doubt: Option<LeftOutReason>,
}

impl TextFacts {
    pub fn read(unit: &Unit, options: &[String]) -> Self {
        Self::of_text(&unit.text, options, &|name| {
            unit.layout.path_words.iter().any(|word| word == name)
        })
    }

    fn of_text(text: &[u8], options: &[String], is_path_word: &dyn Fn(&str) -> bool) -> Self {
        let (setup, device) = (Setup { is_whole: true, ..Setup::default() }, Device::default());
        let expanded = expand(
            &[String::new()],
            &setup,
            &device,
            None,
            &mut OneText::new(text),
            &mut Lexed::default(),
        );
        let limit = expanded.as_ref().err().map(|past| past.limit.to_string());
        let program: Expanded = expanded.unwrap_or_default();
        let (code, attribute) = without_attribute_names(&program.tokens);
        let words: HashSet<&str> = code.iter().map(|token| &*token.text).collect();
        let words = sorted(words.into_iter().collect());

        let asked = program.asked.iter().map(String::as_str);
        let is_own = |name: &str| program.macros.contains_key(name) || is_path_word(name);
        let asked = asked.filter(|name| may_be_predefined(name, is_own(name)));
        let used = words.iter().copied().filter(|name| is_device_value(name) && !is_assembly(name));
        let macros = sorted(asked.chain(used).map(String::from).collect());
        let needs_a_device = options
            .iter()
            .find(|option| !SAFE_OPTIONS.contains(&option.as_str()))
            .map(|option| LeftOutReason::Option(option.clone()))
            .or_else(|| (!macros.is_empty()).then_some(LeftOutReason::DeviceMacros(macros)))
            .or_else(|| program.missing_header.clone().map(LeftOutReason::DriversHeader))
            .or_else(|| {
                words.iter().any(|word| is_assembly(word)).then_some(LeftOutReason::Assembly)
            });

        let mut pragmas = program.pragmas.iter().cloned();
        let reserved = words.iter().find(|name| is_reserved(name));
        let other_doubt = limit
            .or(program.error.as_ref().map(ToString::to_string))
            .map(LeftOutReason::Macros)
            .or(attribute)
            .or_else(|| pragmas.find(|text| !is_safe_pragma(text)).map(LeftOutReason::Pragma))
            .or_else(|| reserved.map(|name| LeftOutReason::ReservedName((*name).to_owned())));

        Self {
            has_floating_point: words.iter().any(|word| is_floating(word)),
            has_floating_types: words
                .iter()
                .any(|word| is_floating(word) && !is_floating_literal(word)),
            has_double_constants: words.iter().any(|word| is_double_constant(word)),
            needs_a_device,
            other_doubt,
        }
    }

    /// Why not even clang's errors would say anything about this program.
    pub fn needs_a_device(&self) -> Option<LeftOutReason> {
        self.needs_a_device.clone()
    }

    /// Whether a later release of a compiler would give the same results.
    pub fn suits_any_compiler(&self) -> bool {
        self.doubt().is_none() && !self.has_floating_point
    }

    /// Why two compilers may read this program differently.
    pub fn doubt(&self) -> Option<LeftOutReason> {
        self.needs_a_device().or_else(|| self.other_doubt.clone())
    }
}

/// Whether a driver may define a name that a condition asks about, while the program has not.
/// `is_own` says whether the program goes on to define it, or spells a header's path with it.
fn may_be_predefined(name: &str, is_own: bool) -> bool {
    decider(name).is_some()
        || builtins::is_builtin(name)
        || builtins::is_type(name)
        || is_listed("__LINE__ __INCLUDE_LEVEL__", name)
        || !is_own && name.starts_with(char::is_lowercase) && !is_listed("true false defined", name)
}

/// Whether a name in the program's code may be a macro whose value is up to the device.
fn is_device_value(name: &str) -> bool {
    match decider(name) {
        None | Some(Decider::Standard(_)) => false,
        Some(Decider::Extension(extension)) => extension == name,
        Some(Decider::Version | Decider::Feature) => true,
        Some(_) if name.starts_with("__") => {
            name.ends_with("__") || name.contains(char::is_uppercase)
        }
        Some(_) => is_listed("POCL_* LLVM_* CLANG_* linux unix", name),
    }
}

/// Whether C keeps a name for the compiler, and compilers differ in it.
fn is_reserved(name: &str) -> bool {
    let is_kept = |rest: &str| {
        rest.starts_with(|c: char| c == '_' || c.is_uppercase()) || rest.starts_with("cl_")
    };
    name.strip_prefix('_').is_some_and(is_kept) && decider(name).is_some()
}

/// The tokens that are not the names of attributes, and the first attribute that is in doubt.
fn without_attribute_names(tokens: &[Token]) -> (Vec<&Token>, Option<LeftOutReason>) {
    let (mut code, mut doubt) = (Vec::new(), None);
    // How deep in the parentheses of an `__attribute__` a token is. Names are at depth 2.
    let mut depth: Option<usize> = None;
    for token in tokens {
        match (&*token.text, depth) {
            ("__attribute__" | "__attribute", None) => depth = Some(0),
            ("(", Some(outer)) => depth = Some(outer + 1),
            (")", Some(inner)) => depth = inner.checked_sub(1).filter(|&outer| outer > 0),
            (name, Some(2)) if token.is_identifier() => {
                if !SAFE_ATTRIBUTES.contains(&name.trim_matches('_')) {
                    doubt.get_or_insert_with(|| LeftOutReason::Attribute(name.to_owned()));
                }
            }
            // `[[` can only begin an attribute of the newer form.
            ("[", _) if code.last().is_some_and(|last: &&Token| last.is("[")) => {
                doubt.get_or_insert_with(|| LeftOutReason::Attribute("[[…]]".to_owned()));
            }
            _ => code.push(token),
        }
    }
    (code, doubt)
}

fn is_safe_pragma(text: &str) -> bool {
    let words: Vec<&str> = spellings(text).map(|(word, _)| word).take(3).collect();
    SAFE_PRAGMAS.iter().any(|start| words.starts_with(start))
}

fn is_assembly(word: &str) -> bool {
    ["asm", "__asm", "__asm__", "__volatile__"].contains(&word)
}

fn is_floating_literal(word: &str) -> bool {
    let is_number = word.trim_start_matches('.').starts_with(|c: char| c.is_ascii_digit());
    let marks: &[char] = if word.starts_with("0x") || word.starts_with("0X") {
        &['p', 'P']
    } else {
        &['.', 'e', 'E']
    };
    is_number && word.contains(marks)
}

fn is_double_constant(word: &str) -> bool {
    is_floating_literal(word) && !word.ends_with(['f', 'F'])
        || (word.starts_with("M_") || word.starts_with("DBL_")) && !word.ends_with("_F")
        || word == "HUGE_VAL"
}

fn is_floating(word: &str) -> bool {
    const PARTS: [&str; 10] = [
        "float", "double", "half", "imagef", "imageh", "FLT_", "FLOAT", "HUGE_VAL", "INFINITY",
        "NAN",
    ];
    is_floating_literal(word)
        || word.starts_with("M_")
        || word.starts_with("DBL_")
        || word == "nan"
        || PARTS.iter().any(|part| word.contains(part))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_driver_may_read_otherwise_is_in_doubt() {
        let texts = [
            "#ifndef _UTIL_H_\n#define _UTIL_H_\n#ifndef real\n#define real int\n#endif\n#endif",
            "#define __mine 1\n#if __mine && !defined USE_FAST\n__mine\n#else\n__x86_64__\n#endif",
            "#undef __x86_64__\n#ifdef __x86_64__\n#endif\n__attribute__((__packed__, aligned(8)))",
            "#ifndef __x86_64__\n#define __x86_64__ 0\n#endif\n__x86_64__",
            "#ifndef max\n#define max(a, b) a\n#endif\n#if INT_MAX > 1\n#endif",
            "#define CAT(a, b) a##b\nCAT(FP_, FAST_FMAF) CAT(_, _clang_major__)",
            "#pragma push_macro(\"linux\")\n#undef linux\n#pragma pop_macro(\"linux\")\n#if linux\n#endif",
            "#if __has_builtin(x)\n#endif",
            "#if (0, 1)\n#endif",
            "#define OVER __attribute__((aligned(4), overloadable))\nOVER int f(int);",
            "[[clang::overloadable]] int f(int);",
            "#pragma unroll 4\n_Pragma(\"clang fp reassociate(on)\")",
            "__builtin_clz(1)",
            "__asm__ __volatile__(\"\");",
        ];
        let verdict = |text: &str| {
            let doubt = TextFacts::of_text(text.as_bytes(), &[], &|_| false).doubt();
            doubt.map_or("none".to_owned(), |doubt| doubt.to_string()) + "\n"
        };
        expect_test::expect![[r#"
            none
            none
            none
            the source uses the device's own macros: __x86_64__
            the source uses the device's own macros: max
            the source uses the device's own macros: FP_FAST_FMAF, __clang_major__
            the source uses the device's own macros: linux
            the source uses the device's own macros: __has_builtin, x
            its macros cannot be followed: an expression cannot be read at `,`
            the effect of the attribute `overloadable` is up to each driver
            the effect of the attribute `[[…]]` is up to each driver
            the effect of `#pragma clang fp reassociate(on)` is up to each driver
            the meaning of `__builtin_clz` is up to each compiler
            it has inline assembly
        "#]]
        .assert_eq(&texts.map(verdict).concat());
    }
}
