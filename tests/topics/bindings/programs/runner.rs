//! Loads and launches programs twice: through their bindings, and with plain OpenCL calls.
//!
//! Each argument is a program's name, its kernel, the options that stand for build.rs, and its
//! run-time defines, apart by `|`. Each gets two lines, plain's and ours.

use clkernel_runtime::launch::{Local, Raw, vectors::*};
use clkernel_runtime::opencl3::{self, command_queue::CommandQueue, context::Context};
use clkernel_runtime::opencl3::{event::Event, kernel::*, memory::Buffer};
use clkernel_runtime::{Error, Loaded, Program};
use std::cell::RefCell;
use std::mem::MaybeUninit;

/// A program's name, the program, whether its bindings take what was loaded, and its launch.
type Entry = (&'static str, fn() -> Program, Accept, fn(Loaded, &Call) -> probe::Result<Event>);
type Accept = fn(Loaded) -> Result<Loaded, Error>;

// `PROGRAMS`, and a module for each.
include!("programs.rs");

const OUTPUTS: usize = 512;
/// Any floating-point number made of these bytes fits a `long`.
static PATTERN: [u8; 1 << 16] = [0x41; 1 << 16];

enum Argument {
    Value(Vec<MaybeUninit<u8>>),
    Buffer(Buffer<MaybeUninit<u8>>),
    Local,
}

/// Makes the arguments of a typed launch, and keeps them for the plain one.
struct Call<'a> {
    context: &'a Context,
    queue: &'a CommandQueue,
    out: Buffer<i64>,
    sizes: Vec<i64>,
    given: RefCell<Vec<Argument>>,
}

fn bytes_of<T>(value: &T) -> &[MaybeUninit<u8>] {
    // SAFETY: any byte is a `MaybeUninit`.
    unsafe { std::slice::from_raw_parts((&raw const *value).cast(), size_of::<T>()) }
}

impl Call<'_> {
    fn out(&self) -> Raw<'_> {
        clkernel_runtime::launch::cast(&self.out)
    }

    fn keep(&self, bytes: &[MaybeUninit<u8>]) {
        self.given.borrow_mut().push(Argument::Value(bytes.to_vec()));
    }

    fn value<T: Copy>(&self, value: T) -> T {
        self.keep(bytes_of(&value));
        value
    }

    fn raw_value(&self, index: usize) -> Raw<'_> {
        let size = self.sizes[index] as usize;
        self.keep(&bytes_of(&PATTERN)[..size]);
        Raw::value(&PATTERN[..size])
    }

    fn buffer(&self, start: &[MaybeUninit<u8>]) -> Raw<'_> {
        // The kernel reaches four elements at most, whatever their type is in Rust.
        let room = 4 * *self.sizes.iter().max().unwrap() as usize;
        let mut bytes = start.to_vec();
        bytes.resize(room.max(start.len()), MaybeUninit::new(PATTERN[0]));
        let buffer = probe::buffer(self.context, &bytes).unwrap();
        let raw = Raw::mem(opencl3::memory::ClMem::get(&buffer));
        self.given.borrow_mut().push(Argument::Buffer(buffer));
        raw
    }

    fn local(&self) -> usize {
        self.given.borrow_mut().push(Argument::Local);
        1
    }

    /// Launches a plain kernel with the same arguments, in the order that they were made.
    fn repeat(&self, kernel: &Kernel) -> probe::Result<Vec<i64>> {
        for (index, argument) in (1..).zip(self.given.borrow().iter()) {
            // SAFETY: each pointer is to that many bytes.
            unsafe {
                match argument {
                    Argument::Value(bytes) => {
                        set_kernel_arg(kernel.get(), index, bytes.len(), bytes.as_ptr().cast())
                            .map_err(opencl3::error_codes::ClError)
                    }
                    Argument::Buffer(buffer) => kernel.set_arg(index, buffer),
                    Argument::Local => kernel.set_arg_local_buffer(index, 64),
                }
            }?;
        }
        run_plain(kernel, self.context, self.queue)
    }
}

fn run_plain(kernel: &Kernel, context: &Context, queue: &CommandQueue) -> probe::Result<Vec<i64>> {
    let (out, one) = (probe::buffer(context, &[0i64; OUTPUTS])?, [1].as_ptr());
    // SAFETY: the kernel's first parameter is `out`, and all buffers have room.
    unsafe {
        kernel.set_arg(0, &out)?;
        queue.enqueue_nd_range_kernel(kernel.get(), 1, std::ptr::null(), one, one, &[])?;
    }
    probe::read(queue, &out, OUTPUTS)
}

fn line(values: probe::Result<Vec<i64>>) -> String {
    match values {
        Ok(values) => {
            let len = values.iter().rposition(|value| *value != 0).map_or(0, |last| last + 1);
            values[..len].iter().fold("ran".to_owned(), |line, value| format!("{line} {value}"))
        }
        Err(error) => format!("failed {:?}", error.to_string()),
    }
}

fn compare(case: &str, context: &Context, queue: &CommandQueue) -> probe::Result<[String; 2]> {
    let [name, kernel, built_with, defines] = case.split('|').collect::<Vec<_>>()[..] else {
        return Err("not a case".into());
    };
    let &(_, program, accept, launch) =
        PROGRAMS.iter().find(|it| it.0 == name).ok_or("no program")?;
    let (mut program, mut options) = (program(), built_with.to_owned());
    for define in defines.split_whitespace() {
        let (name, value) = define.split_once('=').ok_or("not a define")?;
        program = if name.starts_with("-D") {
            program.option(define)
        } else {
            program.define(name, value)
        };
        options += &format!(" -D{}", define.trim_start_matches("-D"));
    }
    let text = std::fs::read_to_string(format!("kernels/{name}.cl"))?;
    let plain = opencl3::program::Program::create_and_build_from_source(context, &text, &options);
    let (plain, loaded) = match (plain, program.load(context).and_then(accept)) {
        (Ok(plain), Ok(loaded)) => (plain, loaded),
        (plain, loaded) => {
            let outcomes = [plain.err(), loaded.err().map(|error| error.to_string())];
            return Ok(
                outcomes.map(|it| it.map_or("built".into(), |why| format!("refused {why:?}")))
            );
        }
    };
    let sizes = run_plain(&Kernel::create(&plain, "sizes")?, context, queue)?;
    let out = probe::buffer(context, &[0i64; OUTPUTS])?;
    let call = Call { context, queue, out, sizes, given: RefCell::default() };
    let ours = launch(loaded, &call).and_then(|_| probe::read(queue, &call.out, OUTPUTS));
    // PoCL renames a kernel that has a built-in function's name.
    let mut names = plain.kernel_names().split(';');
    let plain = match names.find(|name| name.trim_start_matches("_cl_") == kernel) {
        Some(name) => line(call.repeat(&Kernel::create(&plain, name)?)),
        None => "absent".to_owned(),
    };
    Ok([plain, line(ours)])
}

fn main() -> probe::Result {
    let context = probe::context()?;
    let queue = probe::queue(&context, context.default_device())?;
    for case in std::env::args().skip(1) {
        compare(&case, &context, &queue)?.iter().for_each(|line| println!("> {line}"));
    }
    Ok(())
}
