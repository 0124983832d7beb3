use clkernel_build::{Build, DeviceInfo, Strictness};

#[path = "src/tuning.rs"]
mod tuning;

fn main() {
    let mut build = Build::new();
    for precision in tuning::Precision::ALL {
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
