//! Whether portable code is sure to give a source build's results. Each error completes
//! "left out, because …".

use super::ir;
use clkernel_core::include::{Unit, device_macros};

/// Options that mean the same to clang as to any driver.
const SAFE_OPTIONS: [&str; 8] = [
    "-w",
    "-Werror",
    "-cl-std=CL1.1",
    "-cl-std=CL1.2",
    "-cl-std=CL2.0",
    "-cl-std=CL3.0",
    "-cl-kernel-arg-info",
    "-cl-single-precision-constant",
];

/// Built-ins whose results OpenCL fixes to the bit, so that libclc's equal NVIDIA's.
#[rustfmt::skip]
const EXACT_BUILTINS: [&str; 43] = [
    "get_work_dim", "get_global_id", "get_global_size", "get_global_offset", "get_local_id",
    "get_local_size", "get_group_id", "get_num_groups", "barrier", "mem_fence", "read_mem_fence",
    "write_mem_fence", "abs", "abs_diff", "add_sat", "sub_sat", "hadd", "rhadd", "clamp", "clz",
    "popcount", "mul_hi", "max", "min", "rotate", "upsample", "any", "all", "select",
    "bitselect", "shuffle", "shuffle2", "fabs", "floor", "ceil", "trunc", "rint", "copysign",
    "isnan", "isinf", "isfinite", "fmin", "fmax",
];

/// What holds for every target.
pub fn check_source(unit: &Unit, options: &str) -> Result<(), String> {
    if let Some(option) = options.split_whitespace().find(|option| !SAFE_OPTIONS.contains(option)) {
        return Err(format!("the effect of `{option}` is up to each driver"));
    }
    let macros: Vec<String> = device_macros(unit.walk()).into_iter().collect();
    if macros.is_empty() {
        Ok(())
    } else {
        Err(format!("the source uses the device's own macros: {}", macros.join(", ")))
    }
}

fn check_no_assembly(module: &str) -> Result<(), String> {
    let has_assembly = module.lines().any(|line| line.contains("call ") && line.contains(" asm "));
    if has_assembly { Err("it has inline assembly".into()) } else { Ok(()) }
}

pub fn check_for_spirv(module: &str) -> Result<(), String> {
    if ir::externals(module).any(|name| name.starts_with("llvm.fmuladd") && name.ends_with("f16")) {
        return Err("drivers differ in whether they fuse `half` multiplies and adds".into());
    }
    check_no_assembly(module)
}

pub fn check_for_ptx(module: &str) -> Result<(), String> {
    check_no_assembly(module)?;
    let has = |name| ir::instructions(module, name).next().is_some();
    if ir::externals(module).any(|name| name.starts_with("llvm.fmuladd"))
        || has("fmul") && (has("fadd") || has("fsub"))
    {
        return Err("NVIDIA's compiler and clang may fuse its floating-point multiplies and adds differently".into());
    }
    if ir::instructions(module, "fdiv").any(|line| !line.contains("double")) {
        return Err("NVIDIA's compiler and clang round `float` division differently".into());
    }
    if let Some(name) = ir::externals(module).find(|name| !is_exact(name)) {
        return Err(format!("libclc's `{name}` may not give the results of NVIDIA's"));
    }
    let kernels = ir::kernels(module);
    let mut types =
        kernels.iter().flat_map(|kernel| &kernel.arguments).map(|argument| &argument.type_name);
    match types
        .find(|name| name.starts_with("image") && name.ends_with("_t") || *name == "sampler_t")
    {
        Some(name) => Err(format!("libclc has no `{name}` for NVIDIA")),
        None => Ok(()),
    }
}

fn is_exact(name: &str) -> bool {
    const FAMILIES: [&str; 8] = [
        "llvm.lifetime.",
        "llvm.memcpy.",
        "llvm.memset.",
        "atomic_",
        "atom_",
        "convert_",
        "vload",
        "vstore",
    ];
    let has_a_catch = name.contains("_half")
        || name.contains("_rt")
        || name.contains("fetch")
        || name.contains("explicit");
    EXACT_BUILTINS.contains(&name)
        || FAMILIES.iter().any(|family| name.starts_with(family)) && !has_a_catch
}
