//! The short names of drivers, which messages and `vendor_option` use.

/// How each known driver's `CL_PLATFORM_NAME` starts, and its short name.
const DRIVER_NAMES: [(&str, &str); 6] = [
    ("Portable Computing Language", "PoCL"),
    ("NVIDIA CUDA", "NVIDIA"),
    ("Intel(R)", "Intel"),
    ("AMD Accelerated Parallel Processing", "AMD"),
    ("rusticl", "rusticl"),
    ("Oclgrind", "Oclgrind"),
];

/// The short name of a platform's driver, or else the platform's own.
pub fn driver_name(platform: &str) -> &str {
    DRIVER_NAMES
        .iter()
        .find(|(start, _)| platform.starts_with(start))
        .map_or(platform, |(_, name)| name)
}
