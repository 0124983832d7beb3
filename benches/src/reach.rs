//! What each vendor's target keeps of real code bases with no GPU, and what that costs.

use clkernel_tests::{Driver, Fixture, Run, amd, command, intel_gpu, suites};
use serde_json::Value;

/// A vendor, its target for one GPU, and a build that has its tools.
type Way = (&'static str, &'static str, fn(&Fixture) -> Run);

const WAYS: [Way; 3] = [
    ("AMD", r#"Amd("gfx1100".into())"#, |fixture| amd::build(fixture, None)),
    ("Intel", r#"IntelGpu("bmg-g21".into())"#, intel_gpu::current::build),
    ("NVIDIA", r#"Nvidia("sm_86".into())"#, |fixture| {
        fixture.cargo("build", &[]).env("CUDA_PATH", Driver::prefix("ptxas"))
    }),
];

/// The executable's bytes, its programs, and how many of those have an entry.
fn contents(fixture: &Fixture) -> (usize, usize, usize) {
    let app = fixture.executable();
    let report = command(&[]).args(["inspect", "--json"]).arg(&app.path).ok();
    let report: Value = serde_json::from_str(&report.stdout).unwrap();
    let programs = report["programs"].as_array().unwrap();
    let kept = programs.iter().filter(|it| it["variants"][0]["entries"][0].is_object());
    (app.bytes().len(), programs.len(), kept.count())
}

pub fn table() {
    println!(
        "  {:12}{:8}{:>18}{:>10}{:>12}",
        "code base", "vendor", "programs kept", "build", "added"
    );
    const PLACE: &str = "/* the target */";
    for (name, fixture) in suites::real("bench-reach", PLACE) {
        let script = std::fs::read_to_string(fixture.root.join("build.rs")).unwrap();
        fixture.write("build.rs", script.replace(PLACE, ".source_only()")).build(&[]);
        let (bare, programs, _) = contents(&fixture);
        for (vendor, target, build) in WAYS {
            let call = format!(".target(clkernel_build::Target::{target})");
            let took = build(fixture.write("build.rs", script.replace(PLACE, &call)))
                .without("OPENCL_LAYERS")
                .ok()
                .took;
            let (bytes, _, kept) = contents(&fixture);
            let share =
                format!("{kept} of {programs}, {:3.0}%", 100.0 * kept as f64 / programs as f64);
            let added = bytes.saturating_sub(bare) as f64 / 1e3;
            println!(
                "  {name:12}{vendor:8}{share:>18}{:>8.1} s{added:>9.0} KB",
                took.as_secs_f64()
            );
        }
    }
}
