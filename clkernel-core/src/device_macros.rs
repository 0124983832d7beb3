//! The one table of the macros that come with a device's compiler.

/// What decides whether a macro is defined, and as what.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decider<'a> {
    /// The standard: every device defines it, with this meaning.
    Standard(&'static str),
    /// Whether the device has this extension.
    Extension(&'a str),
    /// The OpenCL version of the device, or `-cl-std`.
    Version,
    /// An optional feature of the device that is no extension.
    Feature,
    /// The compiler: it is one of its own.
    Compiler,
    /// Some driver's header has such names, and so have many programs.
    Ambiguous,
}

/// Where no literal spells a value alike everywhere, the name stands for itself.
const STANDARD: &str = "CL_VERSION_1_0=100 CL_VERSION_1_1=110 CL_VERSION_1_2=120 CHAR_BIT=8 \
    CHAR_MAX=127 CHAR_MIN=(-128) SCHAR_MAX=127 SCHAR_MIN=(-128) UCHAR_MAX=255 SHRT_MAX=32767 \
    SHRT_MIN=(-32768) USHRT_MAX=65535 INT_MAX=2147483647 INT_MIN=(-2147483647-1) \
    UINT_MAX=0xffffffff LONG_MAX=0x7fffffffffffffffL LONG_MIN=(-0x7fffffffffffffffL-1) \
    ULONG_MAX=0xffffffffffffffffUL FLT_DIG=6 FLT_MANT_DIG=24 FLT_RADIX=2 FLT_MAX_10_EXP=38 \
    FLT_MIN_10_EXP=(-37) FLT_MAX_EXP=128 FLT_MIN_EXP=(-125) FLT_MAX=0x1.fffffep127f \
    FLT_MIN=0x1p-126f FLT_EPSILON=0x1p-23f MAXFLOAT=0x1.fffffep127f M_E_F=2.718281828f \
    M_LOG2E_F=1.442695041f M_LOG10E_F=0.4342944819f M_LN2_F=0.6931471806f M_LN10_F=2.302585093f \
    M_PI_F=3.141592654f M_PI_2_F=1.570796327f M_PI_4_F=0.7853981634f M_1_PI_F=0.3183098862f \
    M_2_PI_F=0.6366197724f M_2_SQRTPI_F=1.128379167f M_SQRT2_F=1.414213562f \
    M_SQRT1_2_F=0.7071067812f INFINITY HUGE_VALF NAN FP_ILOGB0 FP_ILOGBNAN CLK_LOCAL_MEM_FENCE \
    CLK_GLOBAL_MEM_FENCE kernel_exec __kernel_exec";

/// The first row that lists a name decides. A word that ends in `*` stands for all that start so.
const ROWS: [(Option<Decider<'static>>, &str); 8] = [
    // Keywords, what every preprocessor has, our own names, and other languages' compilers'.
    (
        None,
        "_Alignof _Bool _Pragma _Static_assert __FAST_RELAXED_MATH__ __FILE__ __FILE_NAME__ \
         __INCLUDE_LEVEL__ __LINE__ __VA_ARGS__ __VA_OPT__ __alignof __alignof__ __attribute \
         __attribute__ __builtin_offsetof __builtin_types_compatible_p __const __constant \
         __cplusplus __func__ __generic __global __inline __inline__ __kernel __local __private \
         __read_only __restrict __restrict__ __typeof __typeof__ __volatile __write_only \
         cl_mem_fence_flags __clkernel* __CLKERNEL* __CUDACC* __NVCC* __HCC* __HIP* __HLSL* \
         __METAL* __SYCL*",
    ),
    (
        Some(Decider::Extension("cl_khr_fp16")),
        "HALF_DIG HALF_EPSILON HALF_MA* HALF_MIN* HALF_RADIX M_E_H M_LOG2E_H M_LOG10E_H M_LN2_H \
         M_LN10_H M_PI_H M_PI_2_H M_PI_4_H M_1_PI_H M_2_PI_H M_2_SQRTPI_H M_SQRT2_H M_SQRT1_2_H",
    ),
    (
        Some(Decider::Extension("cl_khr_fp64")),
        "DBL_DIG DBL_EPSILON DBL_MA* DBL_MIN* DBL_RADIX HUGE_VAL M_E M_LOG2E M_LOG10E M_LN2 M_LN10 \
         M_PI M_PI_2 M_PI_4 M_1_PI M_2_PI M_2_SQRTPI M_SQRT2 M_SQRT1_2",
    ),
    (Some(Decider::Version), "CL_VERSION_* __OPENCL_*"),
    (
        Some(Decider::Feature),
        "CL_DEVICE_* FP_FAST_FMA* __EMBEDDED_PROFILE__ __ENDIAN_LITTLE__ __IMAGE_SUPPORT__ __opencl_c_*",
    ),
    // These guard drivers' own headers.
    (
        Some(Decider::Ambiguous),
        "_KERNEL_C_H _KERNEL_CONSTANTS_H _KERNEL_RENAMES_H _OPENCL_H_ _OPENCL_BASE_H_",
    ),
    (Some(Decider::Compiler), "__* _LP64 CL_* CLANG_* CLK_* DBL_* FLT_* HALF_* LLVM_* M_* POCL*"),
    (
        Some(Decider::Ambiguous),
        "_* ALIGN4 ALIGN8 AMD_* ATOMIC_* FP_* IMG_R* IMG_W* INTEL* INTTYPE MAX_EXTENDED_* \
         MAX_KERNEL_* MAX_WORK_DIM NULL NV_* SPIR_* WIN32 cl_* i386 inline linux pocl* static typeof unix",
    ),
];
/// The rows up to this one list names that only look like include guards.
const LAST_EXACT_ROW: usize = 5;

/// What decides a macro of this name. `None` if no device's compiler has a say in it.
pub fn decider(name: &str) -> Option<Decider<'_>> {
    let meaning = |row: &'static str| match row.strip_prefix(name)? {
        "" => Some(row),
        rest => rest.strip_prefix('='),
    };
    if let Some(meaning) = STANDARD.split(' ').find_map(meaning) {
        return Some(Decider::Standard(meaning));
    }
    let row = ROWS.iter().position(|(_, list)| is_listed(list, name));
    // An extension's name has a vendor in it, and the host's `cl_float4` has not.
    let rest = name.strip_prefix("cl_").or_else(|| name.strip_prefix("cles_"));
    match row {
        Some(row @ ..=LAST_EXACT_ROW) => ROWS[row].0,
        _ if rest.is_some_and(|rest| rest.contains('_')) => Some(Decider::Extension(name)),
        row => ROWS[row.filter(|_| !is_named_like_a_guard(name))?].0,
    }
}

/// Whether some driver replaces a `-D` of this name with another value, by its header or its own
/// options.
pub fn may_be_replaced(name: &str, value: &str) -> bool {
    let are_one = "cl_khr_* __opencl_c_* __ENDIAN_LITTLE__ __IMAGE_SUPPORT__";
    let others = "__OPENCL_VERSION__ __OPENCL_C_VERSION__ ATOMIC_FLAG_INIT CLK_* MAX_WORK_DIM NULL";
    match (name.strip_prefix("CL_VERSION_"), decider(name)) {
        (Some(version), _) => version.replace('_', "") + "0" != value,
        _ if is_listed(are_one, name) => !matches!(value, "" | "1"),
        (_, Some(Decider::Standard(_))) => true,
        (_, Some(Decider::Extension(extension))) => extension != name,
        _ => is_listed(others, name),
    }
}

/// Whether the name is spelled as only compilers and drivers spell theirs.
pub fn looks_predefined(name: &str) -> bool {
    decider(name).is_some_and(|decider| decider != Decider::Ambiguous)
}

/// Whether a list of words, apart by spaces, has this name. `start*` has all that start so.
pub fn is_listed(list: &str, name: &str) -> bool {
    let has = |word: &str| word.strip_suffix('*').map_or(word == name, |it| name.starts_with(it));
    list.split(' ').any(has)
}

fn is_named_like_a_guard(name: &str) -> bool {
    let bare = name.trim_end_matches('_').to_ascii_uppercase();
    let ends = ["_H", "_HH", "_HPP", "_CL", "_CLH", "_INC", "_INCLUDED", "_GUARD"];
    ends.iter().any(|end| bare.ends_with(end))
}

#[cfg(test)]
mod tests {
    use super::Decider::*;
    use super::*;

    #[test]
    fn each_kind_of_name_has_its_decider() {
        for (names, expected) in [
            ("M_PI_F", Some(Standard("3.141592654f"))),
            ("M_PI DBL_MAX cl_khr_fp64", Some(Extension("cl_khr_fp64"))),
            ("M_PI_H HALF_MAX", Some(Extension("cl_khr_fp16"))),
            ("__OPENCL_VERSION__ CL_VERSION_2_0", Some(Version)),
            ("__IMAGE_SUPPORT__ __opencl_c_fp64", Some(Feature)),
            ("__clang_major__ _LP64 __NV_CL_C_VERSION", Some(Compiler)),
            ("linux NV_FAST cl_float4 _OPENCL_H_", Some(Ambiguous)),
            ("TILE __UTIL_H__ _TYPES_CL __global __CUDACC__ __NVCC__ cl_mem_fence_flags", None),
        ] {
            names.split(' ').for_each(|name| assert_eq!(decider(name), expected, "{name}"));
        }
    }
}
