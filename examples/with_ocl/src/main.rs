//! With the feature `ocl`, loads and typed launches take that crate's own objects.

mod sim {
    clkernel_runtime::bindings!("sim.cl");
}

use clkernel_runtime::Grid;
use ocl::{Buffer, Context, Device, Kernel, Platform, Queue};

const COUNT: usize = 1000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // `ocl` panics where there is no driver; this says what to install.
    clkernel_runtime::devices()?;
    let first = |platform| Some((platform, Device::first(platform).ok()?));
    let (platform, device) =
        Platform::list().into_iter().find_map(first).ok_or("no OpenCL device")?;
    let context = Context::builder().platform(platform).devices(device).build()?;
    let queue = Queue::new(&context, device, None)?;

    let mut all = vec![sim::Body { position: [0.0; 3].into(), mass: 1.0 }; COUNT];
    let mut bodies =
        Buffer::builder().queue(queue.clone()).len(COUNT).copy_host_slice(&all).build()?;
    let speeds =
        Buffer::builder().queue(queue.clone()).len(COUNT).copy_host_slice(&[2.0; COUNT]).build()?;

    let kernels = sim::load(&context)?;
    let grid = Grid::new([COUNT]).local([sim::consts::GROUP as usize]).round_up();
    // SAFETY: both buffers hold `COUNT` items.
    let moved: ocl::Event =
        unsafe { kernels.drift(&queue, grid, &mut bodies, &speeds, 0.5, COUNT as u32) }?;

    // Code that has its own `Kernel::builder` changes only how it makes the program.
    let again = Kernel::builder()
        .program(&kernels.to_ocl())
        .name("drift")
        .queue(queue)
        .global_work_size(COUNT)
        .arg(&bodies)
        .arg(&speeds)
        .arg(1.0_f32)
        .arg(COUNT as u32)
        .build()?;
    // SAFETY: as above.
    unsafe { again.cmd().ewait(&moved).enq() }?;

    bodies.read(&mut all).enq()?;
    assert!(all.iter().all(|body| body.position == [3.0, 0.0, 0.0].into()));
    println!(
        "moved {COUNT} bodies; {}",
        kernels.origin(device.as_core().as_raw()).ok_or("no origin")?
    );
    Ok(())
}
