//! Raw handles join clkernel to any other binding, here the `ocl` crate.

use ocl::{Buffer, Context, Kernel, Platform, Queue};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // `ocl` panics where there is no driver; this says what to install.
    clkernel_runtime::devices()?;
    let first = |platform| Some((platform, ocl::Device::first(platform).ok()?));
    let (platform, device) =
        Platform::list().into_iter().find_map(first).ok_or("no OpenCL device")?;
    let context = Context::builder().platform(platform).devices(device).build()?;
    let raw_device = device.as_core().as_raw();

    let scale = clkernel_runtime::program!("scale.cl").define("T", "int");
    // SAFETY: `context` and its device are alive.
    let loaded = unsafe { scale.load_raw(context.as_core().as_ptr(), &[raw_device]) }?;
    // SAFETY: the handle is valid while `loaded` is, and `ocl` takes a reference of its own.
    let program =
        ocl::Program::from(unsafe { ocl::core::Program::from_raw_copied_ptr(loaded.as_raw()) });

    let queue = Queue::new(&context, device, None)?;
    let data = Buffer::<i32>::builder()
        .queue(queue.clone())
        .len(4)
        .copy_host_slice(&[1, 2, 3, 4])
        .build()?;
    let mut builder = Kernel::builder();
    // `ocl` checks arguments against information that drivers forget after a binary load.
    // SAFETY: they are the kernel's: `loaded.signature("scale")` says so.
    unsafe { builder.disable_arg_type_check() };
    let kernel = builder
        .program(&program)
        .name("scale")
        .queue(queue)
        .global_work_size(4)
        .arg(&data)
        .arg(10)
        .build()?;
    // SAFETY: there is one work-item for each element.
    unsafe { kernel.enq() }?;

    let mut result = vec![0; 4];
    data.read(&mut result).enq()?;
    println!("{result:?}; {}", loaded.origin(raw_device).ok_or("no origin")?);
    Ok(())
}
