//! What is known about OpenCL C's built-in functions. A name that ends in `*` stands for all that
//! start so.

use crate::device_macros::is_listed;
use crate::lists::has;

/// OpenCL fixes their results to the bit, so every library gives the same.
const EXACT: &str = "abs abs_diff add_sat all any barrier bitselect ceil clamp clz copysign fabs \
    floor fmax fmin get_global_id get_global_offset get_global_size get_group_id get_local_id \
    get_local_size get_num_groups get_work_dim hadd isfinite isinf isnan max mem_fence min mul_hi \
    popcount read_mem_fence rhadd rint rotate select shuffle shuffle2 sub_sat trunc upsample \
    write_mem_fence vload2 vload3 vload4 vload8 vload16 vstore2 vstore3 vstore4 vstore8 vstore16 \
    llvm.lifetime.* llvm.memcpy.* llvm.memset.*";
const ATOMIC_OPERATIONS: &str = "add and cmpxchg dec inc max min or sub xchg xor";
/// With the exact ones, these give the same from SPIR-V as from source. The differential search
/// in the tests calls each.
const INTEGER_PRODUCTS: &str = "mad24 mad_hi mad_sat mul24";
const MATHEMATICS: &str = "acos acosh acospi asin asinh asinpi atan atan2 atan2pi atanh atanpi \
    cbrt cos cosh cospi cross degrees distance dot erf erfc exp exp10 exp2 expm1 fast_distance \
    fast_length fast_normalize fdim fma fmod fract frexp hypot ilogb ldexp length lgamma log log10 \
    log1p log2 logb mad maxmag minmag mix modf nextafter normalize pow pown powr radians remainder \
    rootn round rsqrt sign sin sincos sinh sinpi smoothstep sqrt step tan tanh tanpi tgamma \
    isequal isgreater isgreaterequal isless islessequal islessgreater isnormal isnotequal \
    isordered isunordered signbit";
/// These come as `native_` and `half_` too.
const APPROXIMATED: &str = "cos divide exp exp10 exp2 log log10 log2 powr recip rsqrt sin sqrt tan";
const OTHERS: &str = "amd_* arm_* async_work_group_* atomic_fetch_* atomic_compare_exchange_* \
    atomic_exchange* atomic_flag_* atomic_init atomic_load* atomic_store* atomic_work_item_fence \
    bit_reverse bitfield_* ctz dot_acc_sat* enqueue_kernel enqueue_marker get_default_queue \
    get_enqueued_* get_fence get_global_linear_id get_image_* get_kernel_* get_local_linear_id \
    get_max_sub_group_size get_num_sub_groups get_pipe_* get_sub_group_* intel_* lgamma_r nan \
    ndrange_* prefetch printf read_image* read_pipe remquo sub_group_* to_global to_local \
    to_private vload vload_half* vloada_half* vstore vstore_half* vstorea_half* wait_group_events \
    work_group_* write_image* write_pipe";
/// What an optimiser knows of the C library, besides the mathematics that OpenCL C has too.
const C_LIBRARY: &str = "atof atoi atol atoll bcmp bcopy bzero cabs calloc exit ffs ffsl ffsll fls \
    fprintf fputc fputs free fwrite htonl htons isascii isdigit labs llabs llrint llround lrint \
    lround malloc memccpy memchr memcmp memcpy memmove mempcpy memrchr memset nearbyint ntohl ntohs \
    putchar puts realloc roundeven scalbln scalbn snprintf sprintf stpcpy stpncpy strcat strchr \
    strcmp strcpy strcspn strdup strlen strncat strncmp strncpy strnlen strpbrk strrchr strspn \
    strstr strtod strtof strtol strtoul toascii wcslen";
const TYPES: &str = "char double float half int long short uchar uint ulong ushort";

fn is_in_after(prefixes: &[&str], list: &str, name: &str) -> bool {
    prefixes.iter().filter_map(|prefix| name.strip_prefix(prefix)).any(|rest| is_listed(list, rest))
}

/// Whether it names a scalar or a vector type.
pub fn is_type(name: &str) -> bool {
    is_listed(TYPES, name.trim_end_matches(|c: char| c.is_ascii_digit()))
}

fn is_conversion(name: &str) -> bool {
    let is_right = |rest: &str| {
        let mut parts = rest.split('_');
        parts.next().is_some_and(is_type)
            && parts.all(|part| is_listed("sat rte rtn rtp rtz", part))
    };
    name.strip_prefix("convert_").is_some_and(is_right)
}

/// Whether every library gives the same result.
pub fn is_exact(name: &str) -> bool {
    is_listed(EXACT, name)
        || is_in_after(&["atomic_", "atom_"], ATOMIC_OPERATIONS, name)
        || is_conversion(name) && !has(name, "_rt") && !has(name, "_half")
}

/// Whether a driver gives the same result from SPIR-V as from source, for integers.
pub fn survives_spirv(name: &str) -> bool {
    is_exact(name) || is_conversion(name) || is_listed(INTEGER_PRODUCTS, name)
}

/// Whether it names a function of the C library, such as `sqrtf` or `strlen`.
pub fn is_c_library(name: &str) -> bool {
    let is_mathematics = |stem: &str| {
        [C_LIBRARY, MATHEMATICS, EXACT, "nan remquo"].iter().any(|list| is_listed(list, stem))
    };
    is_listed(C_LIBRARY, name) || name.strip_suffix(['f', 'l']).is_some_and(is_mathematics)
}

/// Whether a driver may have a function or a macro of this name.
pub fn is_builtin(name: &str) -> bool {
    survives_spirv(name)
        || is_listed(MATHEMATICS, name)
        || is_listed(OTHERS, name)
        || is_in_after(&["native_", "half_"], APPROXIMATED, name)
        || name.strip_prefix("as_").is_some_and(is_type)
}
