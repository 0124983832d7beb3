//! `arguments` prints the driver's argument info; `layouts` prints what each probe computes.

mod all {
    clkernel_runtime::bindings!();
}

use clkernel_runtime::Program;
use clkernel_runtime::opencl3::{context::Context, kernel::*};

/// Optimising would take most of the time, and changes no layout.
const OPTIONS: &str = "-cl-kernel-arg-info -cl-opt-disable";

fn main() -> probe::Result {
    let context = probe::context()?;
    if std::env::args().nth(1).as_deref() == Some("arguments") {
        // These loads are typed, so the driver checks the layout assertions too.
        let programs: Vec<Program> = vec![/* programs */];
        return programs.into_iter().try_for_each(|program| arguments(program, &context));
    }
    let mut probes =
        clkernel_runtime::programs!().iter().filter(|it| it.name().ends_with(".probe"));
    probes.try_for_each(|program| layouts(program, &context))
}

fn arguments(program: Program, context: &Context) -> probe::Result {
    let loaded = program.option(OPTIONS).load(context)?;
    for signature in loaded.signatures() {
        let kernel = loaded.kernel(&signature.name)?;
        print!("{}|{}", loaded.name(), signature.name);
        for index in 0..kernel.num_args()? {
            let space = match kernel.get_arg_address_qualifier(index)? {
                CL_KERNEL_ARG_ADDRESS_GLOBAL => "global",
                CL_KERNEL_ARG_ADDRESS_CONSTANT => "constant",
                CL_KERNEL_ARG_ADDRESS_LOCAL => "local",
                _ => "private",
            };
            let reads = kernel.get_arg_access_qualifier(index)? == CL_KERNEL_ARG_ACCESS_READ_ONLY
                || kernel.get_arg_type_qualifier(index)? & u64::from(CL_KERNEL_ARG_TYPE_CONST) != 0;
            let access = if reads { "reads" } else { "writes" };
            print!(
                "|{}|{space}|{access}|{}",
                kernel.get_arg_name(index)?,
                kernel.get_arg_type_name(index)?
            );
        }
        println!();
    }
    Ok(())
}

fn layouts(program: Program, context: &Context) -> probe::Result {
    let kernel = program.option(OPTIONS).load(context)?.kernel("probe")?;
    let (queue, out) = (
        probe::queue(context, context.default_device())?,
        probe::buffer(context, &vec![0u64; 1 << 16])?,
    );
    // SAFETY: the kernel takes one buffer, and writes fewer numbers than that holds.
    unsafe {
        ExecuteKernel::new(&kernel).set_arg(&out).set_global_work_size(1).enqueue_nd_range(&queue)
    }?;
    let numbers = probe::read(&queue, &out, 1 << 16)?;
    numbers[1..=numbers[0] as usize].iter().for_each(|number| println!("{number}"));
    Ok(())
}
