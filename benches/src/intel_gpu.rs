//! Load and kernel creation on Intel's GPU driver, from `ocloc`'s code and from source.

use crate::{goal, median};
use clkernel_tests::{Executable, Fixture, intel_gpu, suites};

const TARGET: &str = r#".target(Target::IntelGpu("tgllp".into()))"#;
/// Prints the milliseconds that all programs take, then each one's origin.
const MAIN: &str = r#"fn main() {
    let context = probe::context().unwrap();
    let (started, mut origins) = (std::time::Instant::now(), Vec::new());
    for program in clkernel_runtime::programs!().iter() {
        let loaded = program.load(&context).unwrap();
        for kernel in loaded.signatures() {
            loaded.kernel(&kernel.name).unwrap();
        }
        origins.push(loaded.origin(context.default_device()).unwrap().kind());
    }
    println!("{} {origins:?}", started.elapsed().as_secs_f64() * 1e3);
}
"#;

/// The median of `runs` fresh processes, in milliseconds.
fn time(app: &Executable, origin: &str, programs: usize, runs: usize) -> f64 {
    let sample = |_| {
        let run = intel_gpu::on(app, "tgllp", "").without("OPENCL_LAYERS");
        let output =
            if origin == "Source" { run.env("CLKERNEL_FORCE", "source") } else { run }.ok();
        output.times(programs, origin).stdout.split(' ').next().unwrap().parse().unwrap()
    };
    median((0..runs).map(sample))
}

fn compare(name: &str, fixture: &Fixture, programs: usize, source_runs: usize) {
    intel_gpu::build(fixture.write("src/main.rs", MAIN)).ok();
    let app = fixture.executable();
    let source = time(&app, "Source", programs, source_runs);
    let ours = time(&app, "Portable", programs, 9);
    goal(
        &format!("{name} loads at least 100x faster than from source"),
        format!("{ours:.1} ms against {source:.0} ms, {:.0}x", source / ours),
        source >= 100.0 * ours,
    );
}

pub fn load() {
    compare("mix.cl", &suites::mix("bench-intel-gpu", TARGET), 1, 3);
    let darktable = suites::darktable("bench-intel-gpu");
    darktable.calls(&format!(r#".option("-w -DUNKNOWN=1"){TARGET}"#));
    compare("darktable", &darktable, 36, 1);
}
