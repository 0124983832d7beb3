//! Every public item of clkernel-runtime in release 3232d7d, with its types spelled out.

use clkernel_runtime::opencl3::types::{cl_device_id, cl_program};
use clkernel_runtime::opencl3::{context::Context, kernel::Kernel};
use clkernel_runtime::{
    AddressSpace, Argument, Cache, DefineValue, Error, ErrorKind, Loaded, Origin, OriginKind,
};
use clkernel_runtime::{Program, Programs, Progress, Signature, load_all, program, programs};
use std::fmt::{Debug, Display};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::time::Duration;

fn plain<T: Clone + Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static>() {}
fn equatable<T: Eq>() {}
fn hashable<T: std::hash::Hash>() {}
fn copyable<T: Copy>() {}
fn shown(_: &impl Display) {}

const CONSTANT: Program = program!("a.cl");
static STATIC: Program = program!("made.cl",);
const ALL: Programs = programs!();
const CACHE: Cache = Cache::new();

fn main() -> probe::Result {
    if std::env::args().len() > 1 {
        probe::main(ALL);
        return Ok(());
    }
    plain::<(Program, Programs, Loaded, Origin, OriginKind, Error, ErrorKind, Cache, DefineValue)>(
    );
    plain::<(Signature, Argument, AddressSpace, Progress<'static>)>();
    equatable::<(OriginKind, ErrorKind, Signature, Argument, AddressSpace, DefineValue)>();
    copyable::<(Programs, OriginKind, ErrorKind, AddressSpace, Progress<'static>)>();
    hashable::<OriginKind>();
    let _ = [OriginKind::Embedded, OriginKind::Cache, OriginKind::Portable, OriginKind::Source];
    let _ =
        [AddressSpace::Unknown, AddressSpace::Local, AddressSpace::Constant, AddressSpace::Private];
    let _ = [
        ErrorKind::Build,
        ErrorKind::NoBinary,
        ErrorKind::InvalidInput,
        ErrorKind::Driver,
        ErrorKind::Damaged,
    ];
    let _ = [Cache::default(), CACHE.dir("cache").max_size(1 << 20).always_write()];

    let context: Context = probe::context()?;
    let device: cl_device_id = context.default_device();
    let loaded: Loaded = CONSTANT.define("N", 2).cache(Cache::off()).load(&context)?;
    let (name, _, _): (&'static str, Kernel, cl_program) =
        (loaded.name(), loaded.kernel("k")?, loaded.as_raw());
    let origin: &Origin = loaded.origin(device).unwrap();
    let (kind, reasons, _): (OriginKind, &[String], Duration) =
        (origin.kind(), origin.reasons(), origin.elapsed());
    assert_eq!((name, kind, reasons), ("a.cl", OriginKind::Embedded, &[][..]));
    let (signature, all): (&Signature, &[Signature]) =
        (loaded.signature("k").unwrap(), loaded.signatures());
    let Signature { name, arguments, required_work_group_size, .. } = signature;
    assert_eq!((&**name, *required_work_group_size, all.len()), ("k", None::<[usize; 3]>, 1));
    let Argument { name, type_name, address_space, .. } = &arguments[0];
    assert_eq!((&**name, &**type_name, *address_space), ("out", "uint*", AddressSpace::Global));
    shown(origin);
    shown(signature);

    let error: Error = loaded.kernel("absent").unwrap_err();
    let parts: (ErrorKind, &str, Option<&str>, Option<i32>) =
        (error.kind(), error.program(), error.build_log(), error.opencl_code());
    assert_eq!(parts, (ErrorKind::UnknownKernel, "a.cl", None, None));
    assert_eq!(ALL.get("absent").unwrap_err().kind(), ErrorKind::UnknownProgram);
    // SAFETY: the context is alive.
    let raw = unsafe { STATIC.clone().option("-w").load_raw(context.get(), &[device]) }?;
    assert_eq!(
        (raw.origin(device).unwrap().kind(), STATIC.name()),
        (OriginKind::Source, "made.cl")
    );
    let results: Vec<Result<Loaded, Error>> =
        load_all(ALL.iter(), &context, |progress: Progress<'_>| {
            let Progress { done, total, name, result, .. } = progress;
            assert!(done <= total && result.as_ref().unwrap().name() == name);
        });
    println!("{} programs", results.len());
    Ok(())
}
