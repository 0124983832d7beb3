//! What PoCL's generic code costs once a kernel is running, against code for the launch's shape.

use crate::goal;
use clkernel_tests::Driver::{Pocl3, Pocl7};
use clkernel_tests::{suites, workspace};

/// darktable's programs that have picture filters which the probe can give arguments to.
const PROGRAMS: &str =
    "basecurve bloom blendop dwt extended guided_filter highpass negadoctor sharpen soften";

pub fn steady_state() {
    let mut fixture = suites::darktable("bench-generic");
    fixture.set_release(false);
    let files: String =
        PROGRAMS.split(' ').map(|name| format!(r#".file("kernels/{name}.cl")"#)).collect();
    let barriers = workspace().join("benches/barriers.cl");
    fixture.calls(&format!(r#".option("-w -DUNKNOWN=1"){files}.file({barriers:?})"#));
    let app = fixture.ship(&[Pocl3, Pocl7]);
    for driver in [Pocl3, Pocl7] {
        // darktable lets the driver choose most local sizes. One thread is steadier than several.
        let run = |arguments: &str| {
            app.on(driver, arguments)
                .env("POCL_MAX_PTHREAD_COUNT", "1")
                .without("OPENCL_LAYERS")
                .ok()
                .stdout
        };
        let times = run(&format!("steady {}.cl", PROGRAMS.replace(' ', ".cl ")))
            + &run("steady barriers.cl --local=8");
        let mut ratios: Vec<(f64, &str)> = times
            .lines()
            .map(|line| {
                let [name, generic, specialised] = line.split(' ').collect::<Vec<_>>()[..] else {
                    panic!("{line}")
                };
                (generic.parse::<f64>().unwrap() / specialised.parse::<f64>().unwrap(), name)
            })
            .collect();
        ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
        println!(
            "{driver:?}: {}",
            ratios
                .iter()
                .map(|(ratio, name)| format!("{name} {ratio:.2}"))
                .collect::<Vec<_>>()
                .join(", ")
        );
        let mean =
            (ratios.iter().map(|(ratio, _)| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
        goal(
            "generic code takes at most 1.1x the time, in the geometric mean",
            format!("{mean:.2}x over {} kernels", ratios.len()),
            mean <= 1.1,
        );
    }
}
