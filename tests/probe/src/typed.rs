//! For a fixture's own `main`: typed launches that print how they ended, so that one run shows all
//! of a test's cases.

use crate::{Result, buffer, queue, read, value};
use clkernel_runtime::Error;
use clkernel_runtime::opencl3::{command_queue::CommandQueue, context::Context, event::Event};
use clkernel_runtime::opencl3::{kernel::Kernel, memory::Buffer, program::Program};

/// Prints `NAME = VALUE`, the first word that the launch writes, or `NAME failed: ERROR`.
pub fn launch(
    name: &str,
    context: &Context,
    launch: impl FnOnce(&CommandQueue, &mut Buffer<u32>) -> std::result::Result<Event, Error>,
) {
    let run = || {
        let queue = queue(context, context.default_device())?;
        let mut out = buffer(context, &[0u32; 16])?;
        launch(&queue, &mut out)?;
        Ok(read(&queue, &out, 1)?[0])
    };
    print(name, run());
}

/// The same as `plain NAME`, for `k` in `kernels/NAME` as `clBuildProgram` builds it.
pub fn plain(name: &str, context: &Context) {
    let run = || {
        let text = std::fs::read_to_string(format!("kernels/{name}"))?;
        let program = Program::create_and_build_from_source(context, &text, "-I kernels")?;
        value(&Kernel::create(&program, "k")?, context, context.default_device())
    };
    print(&format!("plain {name}"), run());
}

fn print(name: &str, result: Result<u32>) {
    match result {
        Ok(value) => println!("{name} = {value}"),
        Err(error) => println!("{name} failed: {error}"),
    }
}
