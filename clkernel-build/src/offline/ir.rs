//! The little that we read of LLVM's textual IR: kernels' signatures, and what a module calls.

use clkernel_core::model::signature::{AddressSpace, Signature, argument, signature};
use std::collections::HashMap;

/// The kernels, from the metadata that `-cl-kernel-arg-info` attaches.
pub fn kernels(module: &str) -> Vec<Signature> {
    let nodes: HashMap<&str, &str> =
        module.lines().filter_map(|line| line.strip_suffix('}')?.split_once(" = !{")).collect();
    let kernel = |line: &str| {
        let node = |name: &str| {
            nodes.get(line.split_once(&format!("!{name} "))?.1.split(' ').next()?).copied()
        };
        let numbers = |node: &str| -> Vec<usize> {
            node.split(',')
                .filter_map(|item| item.trim().strip_prefix("i32 ")?.parse().ok())
                .collect()
        };
        let strings = |name| -> Vec<String> {
            node(name).unwrap_or("").split('"').skip(1).step_by(2).map(str::to_owned).collect()
        };
        let spaces =
            numbers(node("kernel_arg_addr_space")?).into_iter().map(|number| match number {
                0 => AddressSpace::Private,
                1 => AddressSpace::Global,
                2 => AddressSpace::Constant,
                3 => AddressSpace::Local,
                _ => AddressSpace::Unknown,
            });
        let named = strings("kernel_arg_name").into_iter().zip(strings("kernel_arg_type"));
        let arguments =
            named.zip(spaces).map(|((name, type_name), space)| argument(name, type_name, space));
        let required = node("reqd_work_group_size").and_then(|node| numbers(node).try_into().ok());
        Some(signature(function_name(line)?.to_owned(), arguments.collect(), required))
    };
    let definitions = module.lines().filter(|line| line.starts_with("define "));
    // From version 21 on, clang gives each kernel a twin that other kernels call.
    definitions
        .filter_map(kernel)
        .filter(|kernel| !kernel.name.starts_with("__clang_ocl_kern_imp_"))
        .collect()
}

fn function_name(line: &str) -> Option<&str> {
    Some(line.split_once('@')?.1.split_once('(')?.0)
}

/// The names of the functions that the module calls and does not define, as the source spells them.
pub fn externals(module: &str) -> impl Iterator<Item = &str> {
    module
        .lines()
        .filter(|line| line.starts_with("declare "))
        .filter_map(function_name)
        .map(demangle)
}

/// `_Z3maxii` is `max`.
fn demangle(name: &str) -> &str {
    let plain = name.strip_prefix("_Z").and_then(|rest| {
        let (digits, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        rest.get(..digits.parse().ok()?)
    });
    plain.unwrap_or(name)
}

/// The lines with an instruction of this name.
pub fn instructions<'a>(module: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    module.lines().filter(move |line| {
        line.split_once(" = ").is_some_and(|(_, rest)| rest.split(' ').next() == Some(name))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &str = r#"
define spir_kernel void @scale(float addrspace(1)* %0, i32 %1) #0 !kernel_arg_addr_space !1 !kernel_arg_type !2 !kernel_arg_name !3 !reqd_work_group_size !10 {
  %3 = fdiv float %a, %b
}
define spir_func i32 @helper(i32 %0) #1 {
declare spir_func i64 @_Z13get_global_idj(i32)
declare spir_func i32 @printf(i8*, ...)
!1 = !{i32 1, i32 0}
!2 = !{!"float*", !"uint"}
!3 = !{!"data", !"n"}
!10 = !{i32 8, i32 2, i32 1}
"#;

    #[test]
    fn reads_kernels_calls_and_instructions() {
        let [kernel] = &kernels(MODULE)[..] else { panic!("one kernel") };
        assert_eq!(kernel.to_string(), "scale(global float* data, uint n)");
        assert_eq!(kernel.required_work_group_size, Some([8, 2, 1]));
        assert_eq!(externals(MODULE).collect::<Vec<_>>(), ["get_global_id", "printf"]);
        assert_eq!(
            (instructions(MODULE, "fdiv").count(), instructions(MODULE, "fmul").count()),
            (1, 0)
        );
    }

    #[test]
    fn a_mangled_module_never_gives_more_than_it_has() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..2000 {
            let mut text = MODULE.to_owned();
            for _ in 0..rng.usize(1..6) {
                let at = rng.usize(..text.len());
                text.drain(at..(at + rng.usize(1..9)).min(text.len()));
            }
            assert!(kernels(&text).iter().all(|kernel| kernel.arguments.len() <= 2));
            assert!(externals(&text).count() <= 2);
        }
    }
}
