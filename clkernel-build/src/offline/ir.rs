//! The little that we read of LLVM's textual IR, as clang writes it.

use clkernel_core::model::{AddressSpace, Signature, argument, signature};
use std::collections::HashMap;

/// What clang makes of `a * b + c`: a compiler may round it once or twice.
const MAY_FUSE: &str = "llvm.fmuladd.";
/// From version 21 on, clang gives each kernel a twin with this prefix, which holds its body.
pub const TWIN: &str = "__clang_ocl_kern_imp_";

/// A module. Names are without their `@`.
pub struct Module<'a> {
    pub text: &'a str,
    /// The functions that it defines.
    pub functions: Vec<Function<'a>>,
    /// The functions that it calls and does not define.
    pub declared: Vec<&'a str>,
    pub variables: Vec<Variable<'a>>,
}

/// A variable outside any stack frame.
pub struct Variable<'a> {
    pub name: &'a str,
    /// Its linkage, address space, type and value.
    pub rest: &'a str,
}

pub struct Function<'a> {
    pub name: &'a str,
    pub is_kernel: bool,
    pub body: Vec<Instruction<'a>>,
}

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub opcode: &'a str,
    /// What follows the opcode.
    pub rest: &'a str,
}

impl<'a> Module<'a> {
    pub fn parse(text: &'a str) -> Self {
        let (mut functions, mut declared, mut variables) = (Vec::new(), Vec::new(), Vec::new());
        for line in text.lines() {
            if let Some(instruction) = Instruction::parse(line) {
                if let Some(Function { body, .. }) = functions.last_mut() {
                    body.push(instruction);
                }
            } else if let Some((name, rest)) =
                line.strip_prefix('@').and_then(|it| it.split_once(" = "))
            {
                variables.push(Variable { name, rest });
            } else if let Some((name, _)) = name_and_list(line) {
                if line.starts_with("define ") {
                    let is_kernel =
                        line.contains("!kernel_arg_addr_space") && !name.starts_with(TWIN);
                    functions.push(Function { name, is_kernel, body: Vec::new() });
                } else if line.starts_with("declare ") {
                    declared.push(name);
                }
            }
        }
        Self { text, functions, declared, variables }
    }

    /// The functions that it calls and does not define, as the source spells them.
    pub fn externals(&self) -> impl Iterator<Item = &'a str> {
        self.declared.iter().copied().map(demangle)
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction<'a>> {
        self.functions.iter().flat_map(|function| &function.body)
    }

    /// Whether it has floating-point operations that a compiler could fuse.
    pub fn multiplies_and_adds(&self) -> bool {
        let has = |opcode| self.instructions().any(|it| it.opcode == opcode);
        self.declared.iter().any(|name| name.starts_with(MAY_FUSE))
            || has("fmul") && (has("fadd") || has("fsub"))
    }
}

impl<'a> Function<'a> {
    pub fn callees(&self) -> impl Iterator<Item = &'a str> {
        self.body.iter().filter_map(Instruction::callee)
    }
}

impl<'a> Instruction<'a> {
    /// `None` for any other line, and for the arms of a `switch`.
    pub fn parse(line: &'a str) -> Option<Self> {
        let line = line.strip_prefix("  ").filter(|line| !line.starts_with([' ', ']']))?;
        let assigned = line.split_once(" = ").filter(|_| line.starts_with('%'));
        let rest = assigned.map_or(line, |(_, rest)| rest).trim_start_matches("tail ");
        let (opcode, rest) = rest.split_once(' ').unwrap_or((rest, ""));
        Some(Self { opcode, rest })
    }

    pub fn callee(&self) -> Option<&'a str> {
        (self.opcode == "call").then(|| Some(name_and_list(self.rest)?.0))?
    }

    /// Its keywords, types and names.
    pub fn words(&self) -> impl Iterator<Item = &'a str> {
        self.rest.split(|c: char| " ,*()[]<>{}".contains(c))
    }

    /// The last argument of a call, without its type.
    pub fn last_value(&self) -> &'a str {
        let list = self.rest.rsplit_once(')').map_or("", |(list, _)| list);
        list.rsplit(' ').next().unwrap_or(list)
    }
}

/// For `… @name(a, b) …`, the name and all that follows its parenthesis.
fn name_and_list(line: &str) -> Option<(&str, &str)> {
    line.split_once('@')?.1.split_once('(')
}

/// `_Z3maxii` is `max`.
pub fn demangle(name: &str) -> &str {
    let plain = name.strip_prefix("_Z").and_then(|rest| {
        let (digits, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        rest.get(..digits.parse().ok()?)
    });
    plain.unwrap_or(name)
}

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
        Some(signature(name_and_list(line)?.0.to_owned(), arguments.collect(), required))
    };
    let definitions = module.lines().filter(|line| line.starts_with("define "));
    definitions.filter_map(kernel).filter(|kernel| !kernel.name.starts_with(TWIN)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &str = r#"
@table = internal addrspace(2) constant [2 x float] zeroinitializer
define spir_kernel void @scale(float addrspace(1)* %0, i32 %1) #0 !kernel_arg_addr_space !1 !kernel_arg_type !2 !kernel_arg_name !3 !reqd_work_group_size !10 {
  %3 = fdiv float %a, %b, !fpmath !7
  %4 = load float addrspace(1)*, float addrspace(1)** %p, align 8
  %5 = load float, ptr addrspace(3) %q, align 4
  %6 = load float, float addrspace(2)* getelementptr ([2 x float], [2 x float] addrspace(2)* @table, i64 0)
  %7 = phi <2 x float> [ %x, %8 ], [ <float 1.0, float 2.0>, %9 ]
  %8 = bitcast i32 addrspace(1)* %y to ptr addrspace(1)
  call spir_func void @f(<2 x i32> <i32 1, i32 2>, %struct.S* byval(%struct.S) %z) #2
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
        let module = Module::parse(MODULE);
        assert_eq!(module.externals().collect::<Vec<_>>(), ["get_global_id", "printf"]);
        let opcodes: Vec<&str> = module.instructions().map(|it| it.opcode).collect();
        assert_eq!(opcodes, ["fdiv", "load", "load", "load", "phi", "bitcast", "call"]);
        let call = module.instructions().last().unwrap();
        assert_eq!((call.callee(), call.last_value()), (Some("f"), "%z"));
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
            let module = Module::parse(&text);
            assert!(module.externals().count() <= 2);
            assert!(module.instructions().all(|it| it.rest.contains(it.last_value())));
        }
    }
}
