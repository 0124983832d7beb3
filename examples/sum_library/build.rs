use clkernel_build::{Build, DeviceInfo, Strictness};

#[path = "src/per_device.rs"]
mod per_device;

fn main() {
    let mut build = Build::new();
    for precision in per_device::Precision::ALL {
        build.variant_with(|variant| {
            if let Some(extension) = precision.extension() {
                variant.requires(extension);
            }
            variant.defines_for(move |device| precision.defines(device))
        });
    }
    // For strangers. The author sets CLKERNEL_STRICTNESS=strict in .cargo/config.toml.
    build.strictness(Strictness::Lenient).compile();
}
