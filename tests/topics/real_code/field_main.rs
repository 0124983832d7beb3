//! Multiplies field elements on the device, and checks them against the CPU.

use clkernel_runtime::opencl3::kernel::ExecuteKernel;

const P: u128 = (1 << 61) - 1;

fn main() -> probe::Result {
    let context = probe::context()?;
    let (program, device) =
        (clkernel_runtime::program!("field.cl").load(&context)?, context.default_device());
    let elements: Vec<u64> =
        (1..=256u128).map(|i| (i * 0x9e37_79b9_7f4a_7c15 % P) as u64).collect();
    let factor: u128 = 0x123_4567_89ab_cdef;
    // The kernel multiplies in Montgomery form, which divides by 2^64.
    let montgomery = ((factor << 64) % P) as u64;
    let (kernel, queue) =
        (program.kernel("Mersenne_mul_by_field")?, probe::queue(&context, device)?);
    let buffer = probe::buffer(&context, &elements)?;
    // SAFETY: the arguments are the kernel's, and there is an element for each work-item.
    unsafe {
        let mut launch = ExecuteKernel::new(&kernel);
        launch
            .set_arg(&buffer)
            .set_arg(&256u32)
            .set_arg(&montgomery)
            .set_global_work_size(256)
            .enqueue_nd_range(&queue)?;
    }
    let expected: Vec<u64> =
        elements.iter().map(|&element| (u128::from(element) * factor % P) as u64).collect();
    assert_eq!(probe::read(&queue, &buffer, 256)?, expected);
    println!("agrees: {:?}", program.origin(device).unwrap().kind());
    Ok(())
}
