//! Time from `load` until each kernel of `mix.cl` has finished one launch.

use crate::goal;
use clkernel_tests::Driver::{self, *};
use clkernel_tests::{Executable, scratch, suites};

const MAIN: [Driver; 4] = [Pocl3, Pocl5, Pocl7, Intel];

/// Each way's median in milliseconds. A way is `name` or `name:Origin`, which is then asserted.
fn compare<const N: usize>(
    app: &Executable,
    driver: Driver,
    ways: [&str; N],
    more: &str,
) -> [f64; N] {
    let names = ways.map(|way| way.split(':').next().unwrap()).join(",");
    let output =
        app.on(driver, &format!("compare --ways={names} {more}")).without("OPENCL_LAYERS").ok();
    println!("{driver:?}: {}", output.stdout.trim().replace(" by-hand", "").replace('\n', "; "));
    let mut lines = output.stdout.lines();
    ways.map(|way| {
        let line = lines.next().unwrap();
        assert!(
            way.split_once(':').is_none_or(|(_, origin)| line.ends_with(origin)),
            "{line} is not {way}"
        );
        line.split(' ').nth(1).unwrap().parse().unwrap()
    })
}

fn faster(than: &str, baseline: f64, ours: f64, least: f64) {
    goal(
        &format!("at least {least}x faster than {than}"),
        format!("{:.1}x", baseline / ours),
        baseline / ours >= least,
    );
}

fn within(of: &str, baseline: f64, ours: f64, factor: f64, slack: f64) {
    goal(
        &format!("at most {factor}x + {slack} ms of {of}"),
        format!("{:.2}x", ours / baseline),
        ours <= factor * baseline + slack,
    );
}

/// The README's one-line build.rs, and launches that it has not been told of.
pub fn embedded() {
    let (app, folder) = (suites::mix("bench-embedded", "").ship(&MAIN), scratch());
    let launches = [
        ("no local size", ""),
        ("local size 32", "--local=32"),
        ("an offset on a prime grid", "--offset=3 --global=1021"),
    ];
    for driver in MAIN {
        // The best binary is the one that clkernel gives the driver.
        let best = folder.path().join("best");
        app.on(driver, "load").env("LAYER_COPY", &best).ok();
        for (name, launch) in launches {
            println!("{name}:");
            let more = format!("--runs=21 --slow-runs=3 --best={} {launch}", best.display());
            let [ours, by_hand, cold] =
                compare(&app, driver, ["clkernel:Embedded", "best", "source"], &more);
            faster("cold source", cold, ours, if driver == Pocl5 { 200.0 } else { 50.0 });
            within("the best binary, loaded by hand", by_hand, ours, 1.1, 1.0);
        }
        // Intel has no cache of its own, so its warm build is as slow as its cold one.
        if driver != Intel {
            let [ours, _, warm] = compare(
                &app,
                driver,
                ["clkernel:Embedded", "source", "warm"],
                "--runs=11 --slow-runs=1",
            );
            faster("warm source", warm, ours, 1.0);
        }
    }
}

pub fn cache() {
    let (app, embedded) =
        (suites::mix("bench-cache", "").ship(&[]), suites::mix("bench-cache", "").ship(&[Intel]));
    for driver in [Pocl3, Pocl7] {
        let [first, cold, second, warm] = compare(
            &app,
            driver,
            ["first:Source", "source", "second", "warm"],
            "--runs=21 --slow-runs=7",
        );
        within("cold source, at the first start", cold, first, 1.1, 0.0);
        within("warm source, at the second", warm, second, 1.1, 2.0);
    }
    let more =
        format!("--runs=41 --slow-runs=7 --crowd=5000 --embedded={}", embedded.path.display());
    let [first, cold, second, hit] = compare(
        &app,
        Intel,
        ["first:Source", "source", "second:Cache", "embedded:Embedded"],
        &more,
    );
    within("cold source, at the first start", cold, first, 1.1, 0.0);
    // Intel has no cache of its own: `embedded` shows that its warm build is as slow as its cold.
    within("source, at the second", cold, second, 1.1, 2.0);
    within("an embedded hit, at the second, among 5,000 entries", hit, second, 1.3, 0.0);
}

/// What writing the cache costs and saves on each driver: the reason for each one's default.
pub fn export() {
    let app = suites::mix("bench-export", "").ship(&[]);
    for driver in [Pocl3, Pocl7, Rusticl, Oclgrind] {
        compare(
            &app,
            driver,
            ["source", "warm", "first:Source", "second:Cache"],
            "--runs=3 --cache-always",
        );
    }
}
