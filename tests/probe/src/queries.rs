//! What other binding crates do with a loaded program's raw handles.

use crate::{Result, flag, value, value_on};
use clkernel_runtime::Loaded;
use clkernel_runtime::opencl3::context::Context;
use clkernel_runtime::opencl3::kernel::Kernel;
use clkernel_runtime::opencl3::program::{self, Program};
use std::collections::BTreeSet;

/// One line for each query that a binary and a source build should answer alike.
pub fn print(loaded: &Loaded, context: &Context) -> Result {
    let device = context.default_device();
    for name in [program::CL_PROGRAM_NUM_DEVICES, program::CL_PROGRAM_NUM_KERNELS] {
        println!("program {name:#x}: {:?}", program::get_program_info(loaded.as_raw(), name));
    }
    // rusticl lists them in another order in each process.
    let names: String =
        program::get_program_info(loaded.as_raw(), program::CL_PROGRAM_KERNEL_NAMES)
            .map_err(|code| code.to_string())?
            .into();
    println!("kernel names: {:?}", names.split(';').collect::<BTreeSet<_>>());
    for name in [
        program::CL_PROGRAM_BUILD_STATUS,
        program::CL_PROGRAM_BINARY_TYPE,
        program::CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE,
    ] {
        println!(
            "build {name:#x}: {:?}",
            program::get_program_build_info(loaded.as_raw(), device, name)
        );
    }
    for signature in loaded.signatures() {
        let (name, kernel) = (&signature.name, loaded.kernel(&signature.name)?);
        println!("{name} name and arguments: {:?} {:?}", kernel.function_name(), kernel.num_args());
        println!("{name} largest group: {:?}", kernel.get_work_group_size(device));
        println!("{name} required group: {:?}", kernel.get_compile_work_group_size(device));
        println!("{name} preferred multiple: {:?}", kernel.get_work_group_size_multiple(device));
        println!("{name} local memory: {:?}", kernel.get_local_mem_size(device));
        println!("{name} private memory: {:?}", kernel.get_private_mem_size(device));
        println!("{name} attributes: {:?}", kernel.attributes());
        println!(
            "{name} argument info: {:?} {:?}",
            kernel.get_arg_name(0),
            kernel.get_arg_type_name(0)
        );
    }
    Ok(())
}

/// Runs `k` of the raw program.
pub fn run_raw(loaded: &Loaded, context: &Context) -> Result {
    let own = clkernel_runtime::opencl3::kernel::create_kernel(loaded.as_raw(), c"k")
        .map_err(|code| code.to_string())?;
    println!("raw = {}", value(&Kernel::new(own), context, context.default_device())?);
    Ok(())
}

/// Tries to build the raw program again. Runs its `k`, and then that of its export.
pub fn export(loaded: &Loaded, context: &Context) -> Result {
    let _ = program::build_program(
        loaded.as_raw(),
        context.devices(),
        c"-DAGAIN",
        None,
        std::ptr::null_mut(),
    );
    run_raw(loaded, context)?;
    let (device, raw) = (context.default_device(), loaded.as_raw());
    let binaries = program::get_program_info(raw, program::CL_PROGRAM_BINARIES)
        .map_err(|code| code.to_string())?;
    let copy =
        Program::create_and_build_from_binary(context, &[&binaries.to_vec_vec_uchar()[0]], "")?;
    println!("exported = {}", value(&Kernel::create(&copy, "k")?, context, device)?);
    let own = loaded.kernel("k")?;
    println!("own = {}", value(&own, context, device)?);
    let binaries = program::get_program_info(own.program()?, program::CL_PROGRAM_BINARIES)
        .map_err(|code| code.to_string())?;
    let copy =
        Program::create_and_build_from_binary(context, &[&binaries.to_vec_vec_uchar()[0]], "")?;
    println!("its program's export = {}", value(&Kernel::create(&copy, "k")?, context, device)?);
    Ok(())
}

/// Launches `k`, deletes a folder, and a moment later launches it in another shape.
pub fn after_deletion(loaded: &Loaded, context: &Context) -> Result {
    let (device, kernel) = (context.default_device(), loaded.kernel("k")?);
    println!("{} = {}", loaded.name(), value_on(&kernel, context, device, 1024)?);
    std::fs::remove_dir_all(flag("folder").ok_or("--folder is missing")?)?;
    std::thread::sleep(std::time::Duration::from_secs(1));
    println!("{} = {}", loaded.name(), value_on(&kernel, context, device, 1000)?);
    Ok(())
}
