//! What survives the way into SPIR-V and out again. Whatever is not named here is in doubt.

use crate::offline::assurance::builtins;
use crate::offline::doubt::Doubt;
use crate::offline::ir::{MAY_FUSE, Module, TWIN, demangle};
use std::collections::HashSet;

#[rustfmt::skip]
const INSTRUCTIONS: [&str; 47] = [
    "add", "addrspacecast", "alloca", "and", "ashr", "bitcast", "br", "call", "extractelement",
    "fadd", "fcmp", "fdiv", "fmul", "fneg", "fpext", "fptosi", "fptoui", "fptrunc", "fsub",
    "getelementptr", "icmp", "insertelement", "inttoptr", "load", "lshr", "mul", "or", "phi",
    "ptrtoint", "ret", "sdiv", "select", "sext", "shl", "shufflevector", "sitofp", "srem", "store",
    "sub", "switch", "trunc", "udiv", "uitofp", "unreachable", "urem", "xor", "zext",
];
/// The only built-ins that `llvm-spirv` replaces with floating-point arithmetic. Intel's own fuse
/// with a built-in that adds to their result, and the plain product does not.
const SCALAR_DOTS: [&str; 2] = ["_Z3dotff", "_Z3dotdd"];

pub fn check(module: &Module<'_>) -> Result<(), Doubt> {
    if let Some(unknown) = module.instructions().find(|it| !INSTRUCTIONS.contains(&it.opcode)) {
        return Err(Doubt::Unproven(unknown.opcode.to_owned()));
    }
    if module.instructions().any(|it| it.words().any(|word| word == "half")) {
        return Err(Doubt::Half);
    }
    if let Some(name) = module.externals().find(|name| !builtins::survives_spirv(name)) {
        return Err(Doubt::Unproven(name.to_owned()));
    }
    if module.declared.iter().any(|name| SCALAR_DOTS.contains(name)) {
        return Err(Doubt::ScalarDot);
    }
    let is_other_image =
        |name: &&&str| name.contains("ocl_image") && !name.contains("ocl_image2d_ro");
    if let Some(name) = module.declared.iter().find(is_other_image) {
        return Err(Doubt::Unproven(demangle(name).to_owned()));
    }
    if let Some(variable) =
        module.variables.iter().find(|it| it.rest.contains("addrspace(1) global"))
    {
        return Err(Doubt::Variable(variable.name.to_owned()));
    }
    check_three_components(module)?;
    check_kernel_calls(module)
}

/// Which products Intel fuses inside a built-in depends on what its optimiser sees of the operands.
/// Of those that come from a vector of three, it sees different things in source and in SPIR-V.
fn check_three_components(module: &Module<'_>) -> Result<(), Doubt> {
    let has_three = ["<3 x float>", "<3 x double>"].iter().any(|it| module.text.contains(it));
    let may_fuse = |name: &&str| !builtins::is_exact(name) && !name.starts_with(MAY_FUSE);
    match module.externals().find(may_fuse) {
        Some(name) if has_three => Err(Doubt::ThreeComponents(name.to_owned())),
        _ => Ok(()),
    }
}

/// PoCL crashes at the launch if the kernel that is called has `local` variables.
fn check_kernel_calls(module: &Module<'_>) -> Result<(), Doubt> {
    let kernels: HashSet<&str> =
        module.functions.iter().filter(|it| it.is_kernel).map(|it| it.name).collect();
    for function in &module.functions {
        let mut called = function.callees().map(|name| name.trim_start_matches(TWIN));
        if let Some(kernel) = called.find(|name| kernels.contains(name) && *name != function.name) {
            return Err(Doubt::KernelCall(kernel.to_owned()));
        }
    }
    Ok(())
}

/// Whether a result may depend on how a driver fuses, divides or approximates. Those are known to
/// be the same from SPIR-V as from source only on the drivers that the tests compare.
pub fn depends_on_rounding(module: &Module<'_>) -> bool {
    module.multiplies_and_adds()
        || module.instructions().any(|it| it.opcode == "fdiv")
        || module.externals().any(|name| !builtins::is_exact(name))
}
