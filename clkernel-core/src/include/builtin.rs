//! The macros and headers that come with a device's compiler.

/// Whether clang brings a header of this name for OpenCL.
pub fn is_compilers_header(name: &str) -> bool {
    matches!(name, "opencl-c.h" | "opencl-c-base.h")
}

/// Whether OpenCL itself gives some devices a macro of this name.
pub fn is_standard_macro(name: &str) -> bool {
    const STARTS: [&str; 10] = [
        "cl_",
        "cles_",
        "CL_VERSION_",
        "CL_DEVICE_",
        "FP_FAST_FMA",
        "__opencl_c_",
        "__OPENCL_",
        "__IMAGE_SUPPORT__",
        "__ENDIAN_LITTLE__",
        "__EMBEDDED_PROFILE__",
    ];
    name != "cl_mem_fence_flags" && STARTS.iter().any(|start| name.starts_with(start))
}

/// Whether the name is spelled like those that compilers and drivers define.
pub fn looks_predefined(name: &str) -> bool {
    const STARTS: [&str; 10] =
        ["__", "CL_", "CLK_", "POCL", "LLVM_", "CLANG_", "M_", "FLT_", "DBL_", "HALF_"];
    const GUARD_ENDS: [&str; 6] = ["_H", "_CL", "_HPP", "_INC", "_INCLUDED", "_GUARD"];
    let is_guard = || {
        let bare = name.trim_end_matches('_').to_ascii_uppercase();
        GUARD_ENDS.iter().any(|end| bare.ends_with(end))
    };
    is_standard_macro(name) || STARTS.iter().any(|start| name.starts_with(start)) && !is_guard()
}
