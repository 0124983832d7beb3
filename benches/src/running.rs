//! How fast kernels run once they keep running, against a source build.

use crate::goal;
use clkernel_tests::Driver::{Intel, Pocl3, Pocl5, Pocl7};
use clkernel_tests::suites;

/// The kernels with barriers or local memory end so.
const WORK_AS_A_GROUP: [&str; 4] = ["gemm", "transpose", "reduce", "_hblur"];

pub fn against_source() {
    let fixture = suites::running("bench-running", "");
    let drivers = [Pocl3, Pocl5, Pocl7, Intel];
    fixture.build(&drivers);
    let (app, folder) = (fixture.executable(), fixture.root.join("kernels"));
    for driver in drivers {
        let run = app.on(
            driver,
            &format!("running {} --side=256 --plain-option=-DUNKNOWN=1", suites::RUNNING),
        );
        // One thread is steadier than several.
        let run =
            run.arg(format!("--folder={}", folder.display())).env("POCL_MAX_PTHREAD_COUNT", "1");
        let output = run.env("CLKERNEL_FORCE", "binary").without("OPENCL_LAYERS").ok().stdout;
        let [mut typed, mut grouped, mut other] = [const { Vec::new() }; 3];
        for line in output.lines() {
            let words: Vec<&str> = line.split(' ').collect();
            let ratio = |index: usize| Some((words.get(index)?.parse::<f64>().unwrap(), words[0]));
            let is_grouped = WORK_AS_A_GROUP.iter().any(|end| words[0].ends_with(end));
            if is_grouped { &mut grouped } else { &mut other }.extend(ratio(2));
            typed.extend(ratio(3));
        }
        println!("{driver:?}:");
        for (what, ratios) in [("typed", typed), ("untyped with barriers or local memory", grouped)]
        {
            let (figure, worst) = summary(ratios);
            goal(&format!("{what}, at worst 1.1x the time"), figure, worst <= 1.1);
        }
        println!("         other untyped: {}", summary(other).0);
    }
}

/// The worst three and the geometric mean, and the worst alone.
fn summary(mut ratios: Vec<(f64, &str)>) -> (String, f64) {
    ratios.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mean =
        (ratios.iter().map(|(ratio, _)| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    let worst: String =
        ratios[..3].iter().map(|(ratio, name)| format!("{name} {ratio:.2}x, ")).collect();
    (format!("{worst}mean {mean:.2}x of {}", ratios.len()), ratios[0].0)
}
