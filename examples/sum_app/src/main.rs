use clkernel_runtime::opencl3::{context::Context, device::Device};
use sum_library::{Precision, Sum};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::new(clkernel_runtime::devices()?[0]);
    let (context, extensions) = (Context::from_device(&device)?, device.extensions()?);
    let values: Vec<f32> = (0..1000u16).map(|n| f32::from(n % 3)).collect();

    for precision in Precision::ALL {
        if precision.extension().is_some_and(|needed| !extensions.contains(needed)) {
            println!("{precision:?}: not on this device");
            continue;
        }
        let sum = Sum::load(&context, precision)?;
        let defines = sum.program.defines(device.id()).ok_or("no defines")?;
        let origin = sum.program.origin(device.id()).ok_or("no origin")?;
        println!("{precision:?}: sum {} with {defines:?}; {origin}", sum.of(&values)?);
    }
    Ok(())
}
