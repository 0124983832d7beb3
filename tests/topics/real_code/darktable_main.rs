//! `bloom` runs darktable's `bloom_mix`, a screen blend, and checks it against the CPU.

use clkernel_runtime::opencl3::{kernel::ExecuteKernel, types::CL_BLOCKING};

const SIDE: usize = 16;

fn main() -> probe::Result {
    if std::env::args().nth(1).as_deref() != Some("bloom") {
        probe::main(clkernel_runtime::programs!());
        return Ok(());
    }
    let context = probe::context()?;
    let (program, device) =
        (clkernel_runtime::program!("bloom.cl").load(&context)?, context.default_device());
    let pixels = |step: usize| -> Vec<f32> {
        (0..SIDE * SIDE * 4).map(|i| (i * step % 100) as f32).collect()
    };
    let (a, b, mut blended) = (pixels(7), pixels(13), pixels(0));
    let images = [
        probe::image(&context, &a)?,
        probe::image(&context, &b)?,
        probe::image(&context, &blended)?,
    ];
    let (kernel, queue) = (program.kernel("bloom_mix")?, probe::queue(&context, device)?);
    // SAFETY: the arguments are the kernel's, and the read blocks.
    unsafe {
        let mut launch = ExecuteKernel::new(&kernel);
        launch
            .set_arg(&images[0])
            .set_arg(&images[1])
            .set_arg(&images[2])
            .set_arg(&(SIDE as i32))
            .set_arg(&(SIDE as i32));
        launch.set_global_work_sizes(&[SIDE, SIDE]).enqueue_nd_range(&queue)?;
        let (origin, region) = ([0; 3], [SIDE, SIDE, 1]);
        queue.enqueue_read_image(
            &images[2],
            CL_BLOCKING,
            origin.as_ptr(),
            region.as_ptr(),
            0,
            0,
            blended.as_mut_ptr().cast(),
            &[],
        )?;
    }
    for (i, got) in blended.into_iter().enumerate() {
        let expected = if i % 4 == 0 { a[i] + b[i] - a[i] * b[i] / 100.0 } else { a[i] };
        assert!((got - expected).abs() < 1e-3, "at {i}: {got} is not {expected}");
    }
    println!("agrees: {:?}", program.origin(device).unwrap().kind());
    Ok(())
}
