//! Every public item of clkernel-build in release 3232d7d, with its types spelled out.

use clkernel_build::{Build, DefineValue, Error, ProgramSettings, Strictness, Target};
use std::borrow::Cow;
use std::fmt::Debug;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};

fn plain<T: Clone + Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static>() {}
fn with_default<T: Default>() {}
fn equatable<T: Eq>() {}
fn ordered<T: Ord>() {}
fn copyable<T: Copy>() {}
fn error<T: std::error::Error>() {}

macro_rules! values {
    ($($kind:ty),*) => { [$(DefineValue::from(<$kind>::default())),*] };
}

fn settings(program: &mut ProgramSettings) -> &mut ProgramSettings {
    program
        .define("A", 1)
        .option("-w")
        .vendor_option("nvidia", "-DB=1")
        .device_option("none", "-DB=2")
        .work_group_size([1, 1, 1])
        .variant([("N", 2)])
        .computed_header("made.h")
}

fn main() {
    plain::<(Build, ProgramSettings, DefineValue, Error, Strictness, Target)>();
    with_default::<(Build, ProgramSettings, Strictness)>();
    equatable::<(DefineValue, Strictness)>();
    ordered::<Target>();
    copyable::<Strictness>();
    error::<Error>();
    let _ = values!(
        &str,
        String,
        Cow<'_, str>,
        bool,
        f32,
        f64,
        i8,
        i16,
        i32,
        i64,
        isize,
        u8,
        u16,
        u32,
        u64,
        usize
    );
    let _ = DefineValue::from(&String::new());
    let _ = [Strictness::Strict, Strictness::Normal, Strictness::Lenient];
    let targets =
        [Target::SpirV, Target::Ptx, Target::Nvidia("sm_90".into()), Target::Amd("gfx1030".into())];
    let _: (fn(), fn(&Build)) = (clkernel_build::compile, Build::compile);

    let mut unused: Build = Build::new();
    targets.into_iter().fold(&mut unused, Build::target).source_only();
    let kernel = "kernel void k(global uint *out) { *out = V; }";
    let result: Result<(), Error> = Build::default()
        .dir("kernels")
        .file(Path::new("loose/one.cl"))
        .source(String::from("made.cl"), kernel)
        .joined("joined.cl", [PathBuf::from("loose/one.cl")])
        .exclude("old/**")
        .include("loose")
        .header("made.h", "")
        .define("V", 42)
        .option("-cl-mad-enable")
        .vendor_option("nvidia", "-DV=0")
        .device_option("none", "-DV=0")
        .work_group_size([1, 1, 1])
        .variant(Vec::<(String, bool)>::new())
        .computed_header("made.h")
        .program("a.cl", settings)
        .program("made.cl", |program| program.source_only())
        .strictness(Strictness::Strict)
        .prebuilt("prebuilt")
        .share_nvidia()
        .try_compile();
    result.unwrap();
}
