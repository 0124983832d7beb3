//! Load and kernel creation on AMD's and Intel's GPU drivers, from portable code and from source.

use crate::{goal, median};
use clkernel_tests::{Executable, Fixture, Run, amd, intel_gpu, suites};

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

struct Vendor {
    target: &'static str,
    build: fn(&Fixture) -> Run,
    run: fn(&Executable) -> Run,
    /// How many times faster than from source a load is to be.
    goal: f64,
}

impl Vendor {
    /// The median of `runs` fresh processes, in milliseconds. Each has an empty cache of ours.
    fn time(&self, app: &Executable, origin: &str, programs: usize, runs: usize) -> f64 {
        let sample = |_| {
            let run = (self.run)(app).without("OPENCL_LAYERS").without("CLKERNEL_CACHE");
            let output =
                if origin == "Source" { run.env("CLKERNEL_FORCE", "source") } else { run }.ok();
            output.times(programs, origin).stdout.split(' ').next().unwrap().parse().unwrap()
        };
        median((0..runs).map(sample))
    }

    fn compare(&self, name: &str, fixture: &Fixture, programs: usize, source_runs: usize) {
        (self.build)(fixture.write("src/main.rs", MAIN)).ok();
        let app = fixture.executable();
        let source = self.time(&app, "Source", programs, source_runs);
        let ours = self.time(&app, "Portable", programs, 9);
        goal(
            &format!("{name} loads at least {}x faster than from source", self.goal),
            format!("{ours:.1} ms against {source:.0} ms, {:.0}x", source / ours),
            source >= self.goal * ours,
        );
    }

    fn darktable(&self) {
        let darktable = suites::darktable("bench-gpu-driver");
        darktable.calls(&format!(".option({:?}){}", suites::DARKTABLE_OPTIONS, self.target));
        self.compare("darktable", &darktable, 36, 1);
    }
}

pub fn intel() {
    let target = r#".target(Target::IntelGpu("tgllp".into()))"#;
    let vendor = Vendor {
        target,
        build: intel_gpu::build,
        run: |app| intel_gpu::on(app, "tgllp", ""),
        goal: 100.0,
    };
    vendor.compare("mix.cl", &suites::mix("bench-gpu-driver", target), 1, 3);
    vendor.darktable();
}

pub fn amd() {
    let target = r#".target(Target::Amd("gfx1100".into()))"#;
    Vendor {
        target,
        build: |fixture| amd::build(fixture, None),
        run: |app| amd::on(app, "gfx1100", ""),
        goal: 200.0,
    }
    .darktable();
}
