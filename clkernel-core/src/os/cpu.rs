//! The host's instruction set.

use crate::lists::joined;
use once_cell::sync::Lazy;

/// What [`instruction_set`] gives where it cannot tell. No CPU binary fits such a host.
pub const UNKNOWN: &str = "unknown";

/// The architecture and its extensions, such as `x86_64 sse3 avx2`.
///
/// The list of names is part of the key: adding one orphans every stored CPU entry.
pub fn instruction_set() -> &'static str {
    static SET: Lazy<String> = Lazy::new(|| match extensions() {
        Some(names) => format!("{} {}", std::env::consts::ARCH, joined(names, " ")),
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
    let registers = [
        (basic.ecx, "sse3:0 pclmul:1 ssse3:9 fma:12 cx16:13 sse4.1:19 sse4.2:20 movbe:22 popcnt:23 \
            aes:25 avx:28 f16c:29"),
        (extended.ecx, "lzcnt:5 sse4a:6 prefetchw:8 xop:11 fma4:16 tbm:21"),
        (b, "bmi1:3 avx2:5 bmi2:8 avx512f:16 avx512dq:17 adx:19 avx512ifma:21 avx512pf:26 \
            avx512er:27 avx512cd:28 sha:29 avx512bw:30 avx512vl:31"),
        (c, "avx512vbmi:1 avx512vbmi2:6 gfni:8 vaes:9 vpclmul:10 avx512vnni:11 \
            avx512bitalg:12 avx512popcnt:14"),
        (d, "avx512vp2intersect:8 amx-bf16:22 avx512fp16:23 amx-tile:24 amx-int8:25"),
        (a1, "sha512:0 avxvnni:4 avx512bf16:5 cmpccxadd:7 amx-fp16:21 avxifma:23"),
        (d1, "avxvnniint8:4 avxneconvert:5 avxvnniint16:10 avx10:19 apx:21"),
        // The wide registers also need the operating system to save them.
        (u32::from(is_x86_feature_detected!("avx")), "os-ymm:0"),
        (u32::from(is_x86_feature_detected!("avx512f")), "os-zmm:0"),
    ];
    let mut names = Vec::new();
    for (register, bits) in registers {
        for (name, bit) in bits.split(' ').filter_map(|it| it.split_once(':')) {
            if register >> bit.parse::<u32>().ok()? & 1 == 1 {
                names.push(name);
            }
        }
    }
    Some(names)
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
