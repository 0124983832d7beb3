//! Which names are the driver's to define, judged by their spelling.

use super::builtins;

/// OpenCL defines these on some devices only, or with a value that depends on the device.
#[rustfmt::skip]
const STANDARD: [&str; 7] = [
    "cl_khr", "cl_ext_", "cles_", "CL_VERSION_", "CL_DEVICE_", "FP_FAST_FMA", "__opencl_c_",
];
const VENDORS: [&str; 8] =
    ["cl_amd_", "cl_APPLE_", "cl_arm_", "cl_clang_", "cl_img_", "cl_intel_", "cl_nv_", "cl_qcom_"];
/// How the other macros of compilers and of drivers' headers start.
#[rustfmt::skip]
const PREFIXES: [&str; 24] = [
    "_", "cl_", "AMD_", "ATOMIC_", "CL_", "CLANG_", "CLK_", "DBL_", "FLT_", "FP_", "HALF_", "HUGE_",
    "IMG_R", "IMG_W", "INTEL", "LLVM_", "M_", "NV_", "POCL", "SPIR_", "MAX_KERNEL_", "MAX_WORK_DIM",
    "MAX_EXTENDED_", "pocl",
];
#[rustfmt::skip]
const NAMES: [&str; 33] = [
    "ALIGN4", "ALIGN8", "CHAR_BIT", "CHAR_MAX", "CHAR_MIN", "INFINITY", "INTTYPE", "INT_MAX",
    "INT_MIN", "LONG_MAX", "LONG_MIN", "MAXFLOAT", "NAN", "NULL", "SCHAR_MAX", "SCHAR_MIN",
    "SHRT_MAX", "SHRT_MIN", "UCHAR_MAX", "UINT_MAX", "ULONG_MAX", "USHRT_MAX", "_KERNEL_C_H",
    "_KERNEL_CONSTANTS_H", "_KERNEL_RENAMES_H", "i386", "inline", "kernel_exec", "linux", "static",
    "typeof", "unix", "WIN32",
];
/// Reserved names that mean the same to every compiler, under the options that are allowed.
#[rustfmt::skip]
const SAME_EVERYWHERE: [&str; 33] = [
    "_Alignof", "_Bool", "_Pragma", "_Static_assert", "__FAST_RELAXED_MATH__", "__FILE__",
    "__FILE_NAME__", "__INCLUDE_LEVEL__", "__LINE__", "__alignof", "__alignof__", "__attribute",
    "__attribute__", "__builtin_offsetof", "__builtin_types_compatible_p", "__const", "__constant",
    "__cplusplus", "__func__", "__generic", "__global", "__inline", "__inline__", "__kernel",
    "__local", "__private", "__read_only", "__restrict", "__restrict__", "__typeof", "__typeof__",
    "__volatile", "__write_only",
];

fn starts_with_any(name: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| name.starts_with(start))
}

/// Whether it is a keyword that every compiler has, or a macro of the text that we render.
fn is_settled(name: &str) -> bool {
    SAME_EVERYWHERE.contains(&name) || name.to_lowercase().starts_with("__clkernel")
}

/// Whether a name in the program's code may be a macro whose value is up to the device.
pub fn is_device_value(name: &str) -> bool {
    let is_predefined =
        name.starts_with("__") && (name.ends_with("__") || name.contains(char::is_uppercase));
    let is_drivers =
        starts_with_any(name, &["POCL_", "LLVM_", "CLANG_"]) || ["linux", "unix"].contains(&name);
    !is_settled(name)
        && (is_predefined
            || is_drivers
            || starts_with_any(name, &STANDARD)
            || starts_with_any(name, &VENDORS))
}

/// Whether C keeps a name for the compiler.
pub fn is_reserved(name: &str) -> bool {
    let rest = name.strip_prefix('_');
    rest.is_some_and(|rest| {
        rest.starts_with(|c: char| c == '_' || c.is_uppercase()) || rest.starts_with("cl_")
    }) && !is_settled(name)
}

/// Whether a driver may define a name that a condition asks about, while the program has not.
/// `is_own` says whether the program goes on to define it, or spells a header's path with it.
pub fn may_be_predefined(name: &str, is_own: bool) -> bool {
    if is_settled(name) && !["__LINE__", "__INCLUDE_LEVEL__"].contains(&name)
        || ["true", "false", "defined"].contains(&name)
    {
        false
    } else if NAMES.contains(&name) || builtins::is_builtin(name) || builtins::is_type(name) {
        true
    } else if is_own && is_include_guard(name) {
        false
    } else {
        starts_with_any(name, &PREFIXES) || name.starts_with(char::is_lowercase) && !is_own
    }
}

fn is_include_guard(name: &str) -> bool {
    const ENDINGS: [&str; 8] = ["_H", "_HH", "_HPP", "_CL", "_CLH", "_INC", "_INCLUDED", "_GUARD"];
    let name = name.trim_matches('_').to_uppercase();
    // `M_PI_H` is a constant of type `half`, and the others guard drivers' own headers.
    ENDINGS.iter().any(|ending| name.ends_with(ending))
        && !starts_with_any(&name, &["M_", "CLC_", "OPENCL_H", "OPENCL_BASE_", "POCL"])
}
