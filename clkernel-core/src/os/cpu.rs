//! The host's instruction set.

use once_cell::sync::Lazy;

/// What [`instruction_set`] gives where it cannot tell. No CPU binary fits such a host.
pub const UNKNOWN: &str = "unknown";

/// The architecture and its extensions, such as `x86_64 sse3 avx2`.
///
/// The list of names is part of the key: adding one orphans every stored CPU entry.
pub fn instruction_set() -> &'static str {
    static SET: Lazy<String> = Lazy::new(|| match extensions() {
        Some(names) => format!("{} {}", std::env::consts::ARCH, names.join(" ")),
        None => UNKNOWN.to_owned(),
    });
    &SET
}

#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
fn extensions() -> Option<Vec<&'static str>> {
    #[cfg(target_arch = "x86")]
    use std::arch::x86::__cpuid_count;
    #[cfg(target_arch = "x86_64")]
    use std::arch::x86_64::__cpuid_count;

    // SAFETY: every x86 processor that Rust targets has CPUID. Newer compilers call it safe.
    #[allow(unused_unsafe)]
    let cpuid = |leaf, sub| unsafe { __cpuid_count(leaf, sub) };
    let (basic, extended) = (cpuid(1, 0), cpuid(0x8000_0001, 0));
    let seven = (cpuid(0, 0).eax >= 7).then(|| cpuid(7, 0));
    let seven_one = seven.is_some_and(|leaf| leaf.eax >= 1).then(|| cpuid(7, 1));
    let (b, c, d) = seven.map_or((0, 0, 0), |leaf| (leaf.ebx, leaf.ecx, leaf.edx));
    let (a1, d1) = seven_one.map_or((0, 0), |leaf| (leaf.eax, leaf.edx));

    // Only what a compiler may emit. Bits that microcode or a hypervisor flips are left out.
    #[rustfmt::skip]
    let bits = [
        ("sse3", basic.ecx, 0), ("pclmul", basic.ecx, 1), ("ssse3", basic.ecx, 9),
        ("fma", basic.ecx, 12), ("cx16", basic.ecx, 13), ("sse4.1", basic.ecx, 19),
        ("sse4.2", basic.ecx, 20), ("movbe", basic.ecx, 22), ("popcnt", basic.ecx, 23),
        ("aes", basic.ecx, 25), ("avx", basic.ecx, 28), ("f16c", basic.ecx, 29),
        ("lzcnt", extended.ecx, 5), ("sse4a", extended.ecx, 6), ("prefetchw", extended.ecx, 8),
        ("xop", extended.ecx, 11), ("fma4", extended.ecx, 16), ("tbm", extended.ecx, 21),
        ("bmi1", b, 3), ("avx2", b, 5), ("bmi2", b, 8), ("avx512f", b, 16), ("avx512dq", b, 17),
        ("adx", b, 19), ("avx512ifma", b, 21), ("avx512pf", b, 26), ("avx512er", b, 27),
        ("avx512cd", b, 28), ("sha", b, 29), ("avx512bw", b, 30), ("avx512vl", b, 31),
        ("avx512vbmi", c, 1), ("avx512vbmi2", c, 6), ("gfni", c, 8), ("vaes", c, 9),
        ("vpclmul", c, 10), ("avx512vnni", c, 11), ("avx512bitalg", c, 12),
        ("avx512popcnt", c, 14), ("avx512vp2intersect", d, 8), ("amx-bf16", d, 22),
        ("avx512fp16", d, 23), ("amx-tile", d, 24), ("amx-int8", d, 25),
        ("sha512", a1, 0), ("avxvnni", a1, 4), ("avx512bf16", a1, 5), ("cmpccxadd", a1, 7),
        ("amx-fp16", a1, 21), ("avxifma", a1, 23), ("avxvnniint8", d1, 4),
        ("avxneconvert", d1, 5), ("avxvnniint16", d1, 10), ("avx10", d1, 19), ("apx", d1, 21),
        // The wide registers also need the operating system to save them.
        ("os-ymm", u32::from(is_x86_feature_detected!("avx")), 0),
        ("os-zmm", u32::from(is_x86_feature_detected!("avx512f")), 0),
    ];
    let present = bits.into_iter().filter(|(_, register, bit)| register >> bit & 1 == 1);
    Some(present.map(|(name, ..)| name).collect())
}

#[cfg(target_arch = "aarch64")]
fn extensions() -> Option<Vec<&'static str>> {
    macro_rules! detect {
        ($($name:tt)*) => { [$(($name, std::arch::is_aarch64_feature_detected!($name))),*] };
    }
    let all = detect!("neon" "fp16" "fhm" "bf16" "i8mm" "dotprod" "rdm" "fcma" "jsconv" "frintts"
        "lse" "lse2" "rcpc" "rcpc2" "crc" "aes" "sha2" "sha3" "sm4" "flagm" "paca" "sve" "sve2"
        "sve2-bitperm" "f32mm" "f64mm");
    Some(all.into_iter().filter_map(|(name, present)| present.then_some(name)).collect())
}

#[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
fn extensions() -> Option<Vec<&'static str>> {
    None
}
