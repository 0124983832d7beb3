//! `scripts/bench [NAME...]`: prints each figure beside its goal. `docs/benchmarks.md` has the method.

mod checking;
mod code_bases;
mod cost;
mod gpu_drivers;
mod growth;
mod launches;
mod reach;
mod running;
mod start_up;
mod tuning;

use probe::median;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

static MISSED: AtomicBool = AtomicBool::new(false);

/// Prints a figure, and whether it meets its goal.
fn goal(what: &str, figure: String, is_met: bool) {
    MISSED.fetch_or(!is_met, Ordering::Relaxed);
    println!("  {:6} {what}: {figure}", if is_met { "met" } else { "MISSED" });
}

fn main() -> ExitCode {
    clkernel_tests::optimise_no_dependency();
    let all: Vec<(&str, fn())> = vec![
        ("cost", cost::against_plain_opencl3),
        ("embedded", start_up::embedded),
        ("cache", start_up::cache),
        ("running", running::against_source),
        ("intel-gpu", gpu_drivers::intel),
        ("amd", gpu_drivers::amd),
        ("reach", reach::table),
        ("export", start_up::export),
        ("launches", launches::launches),
        ("bindings", launches::generating),
        ("constants", launches::constants),
        ("tuning", tuning::beside_kernel_tuner),
        ("darktable", code_bases::darktable),
        ("hashcat", code_bases::hashcat),
        ("checking", checking::nano_vanity),
        ("growth", growth::tenfold),
    ];
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    if let [command, folder] = &wanted[..]
        && command == "gpu-kit"
    {
        clkernel_tests::gpu_kit::build(&std::path::absolute(folder).unwrap());
        return ExitCode::SUCCESS;
    }
    if let Some(unknown) = wanted.iter().find(|name| !all.iter().any(|(known, _)| known == name)) {
        eprintln!(
            "no benchmark is named {unknown:?}; there are: {}",
            all.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ")
        );
        return ExitCode::from(2);
    }
    for (name, run) in all
        .into_iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name))
    {
        println!("== {name}");
        run();
    }
    if MISSED.load(Ordering::Relaxed) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
