//! Tuning: the search, and what loads, `record` and builds do with its winner.

use clkernel_tests::Driver::{self, *};
use clkernel_tests::{Executable, Fixture, Output, command, files_in, scratch};
use expect_test::expect;
use once_cell::sync::Lazy;
use std::fs;

const CALLS: &str = r#".tunable("A", 1..=5).tunable("B", [1, 2]).bindings().prebuilt("prebuilt")"#;

/// With `A=2` it is wrong, and with `A=3` it does not compile.
const KERNEL: &str = "#if A == 3\n#error three is too odd\n#endif\n\
    #ifdef CRASH\n#if A == 4 && B == 1\n#pragma clang __debug crash\n#endif\n#endif\n\
    kernel void k(global uint *out) { out[0] = A == 2 ? 41 : 42; out[1] = A; out[2] = B; }\n";

fn fixture(name: &str) -> Fixture {
    let fixture = Fixture::new(name, CALLS);
    fixture.write("kernels/a.cl", KERNEL).write("src/main.rs", include_str!("tuning/main.rs"));
    fixture
}

/// The executable with its defaults' binary for Oclgrind, and an empty cache.
struct App(Executable, tempfile::TempDir);

impl App {
    fn new() -> Self {
        static BYTES: Lazy<Vec<u8>> = Lazy::new(|| fixture("tuning").ship(&[Oclgrind]).bytes());
        Self(Executable::from_bytes(&BYTES), scratch())
    }

    fn run(&self, arguments: &str) -> clkernel_tests::Run {
        self.on(Oclgrind, arguments)
    }

    fn on(&self, driver: Driver, arguments: &str) -> clkernel_tests::Run {
        self.0.on(driver, arguments).cache(self.1.path())
    }
}

fn report(output: &Output) -> String {
    let table = output
        .stdout
        .lines()
        .filter(|it| !["trial ", "a.cl on ", "= "].iter().any(|start| it.starts_with(start)));
    table.map(|it| format!("{it:.100}\n")).collect()
}

#[test]
fn the_fastest_right_setting_wins_and_later_loads_take_it() {
    let app = App::new();
    app.run("load")
        .ok()
        .has("= [42, 1, 1] Embedded false")
        .has("with the default values")
        .gave(0, 1);
    let tuned = app.run("tune").ok();
    tuned
        .has("the winner")
        .times(2, "gives another result")
        .times(2, "does not compile: three is too odd");
    expect![[r#"
        A  B        time    speed
        4  2     10.00ms    8.90×  the winner
        4  1     59.00ms    1.51×
        1  2     88.00ms    1.01×
        1  1     89.00ms    1.00×  the defaults
        2  1  passed over: gives another result than the defaults
        3  1  passed over: does not compile: three is too odd
        5  1  passed over: its trial fails: a.cl: cannot launch `k` on the grid [1048576] with the local siz
        2  2  passed over: gives another result than the defaults
        3  2  passed over: does not compile: three is too odd
        5  2  passed over: its trial fails: a.cl: cannot launch `k` on the grid [1048576] with the local siz
    "#]].assert_eq(&report(&tuned));
    app.run("load").ok().has("= [42, 4, 2] Cache true").has("; tuned: A=4 B=2").gave(0, 1);
    app.run("load --define=B=1").ok().has("= [42, 4, 1] Source true").has("; tuned: A=4\n");
    app.run("load --define=OTHER=1").ok().has("= [42, 1, 1] Source false");
    app.run("load").env("CLKERNEL_FORCE", "embedded").ok().has("= [42, 1, 1] Embedded false");
    command(&[])
        .args(["cache", "list"])
        .cache(app.1.path())
        .ok()
        .has("tuned values: A=4 B=2")
        .lacks("damaged");

    app.run("tune --best=1,2").ok().has("= [42, 1, 2]");
    app.run("tune --best=1,1").ok().has("nothing clearly beats").has("= [42, 1, 1] Embedded true");
    app.run("tune --define=B=2").ok().has("5 of 5 settings").has("= [42, 4, 2]");
    app.run("load").ok().has("= [42, 1, 1]");
    app.0
        .on(Oclgrind, "tune")
        .ok()
        .has("only this process will know")
        .has("= [42, 4, 2] Source true");
}

#[test]
fn a_setting_that_crashed_is_left_out_from_then_on() {
    let app = App::new();
    assert_eq!(app.run("tune --abort-at=4,2").output().code, None);
    for _ in 0..2 {
        let again = app.run("tune --abort-at=4,2").ok();
        again.lacks("trial 4,2").has("crashed or hung").has("= [42, 4, 1]");
    }
}

#[test]
fn a_setting_that_crashes_the_compiler_is_found_among_its_batch() {
    let app = App::new();
    let runs = [(); 3].map(|()| app.run("tune --define=CRASH=1").output());
    assert_eq!(runs.each_ref().map(|it| it.code), [None, None, Some(0)]);
    runs[2].times(1, "crashed or hung").has("10 of 10 settings").has("= [42, 4, 2]");
}

#[test]
fn an_interrupted_search_goes_on_where_it_stopped() {
    let (app, whole) = (App::new(), App::new().run("tune").ok());
    let trials = Vec::from_iter(whole.stdout.lines().filter(|it| it.starts_with("trial ")));
    // The second trial of the winner, which has run well once.
    let stop = trials.iter().position(|it| *it == "trial 4,2").unwrap() + 2;
    let cut = app.run(&format!("tune --abort-after={stop}")).output();
    cut.has("trial 2,1");
    let rest = app.run("tune").ok();
    rest.lacks("trial 2,1").lacks("crashed").has("10 of 10 settings").has("= [42, 4, 2]");
    assert!(rest.count("source") < whole.count("source"));
}

#[test]
fn a_budget_ends_the_search_and_loses_no_earlier_winner() {
    let app = App::new();
    app.run("tune --budget=0").ok().has("1 of 10 settings").has("the budget ran out");
    app.run("tune").ok().lacks("budget");
    app.run("tune --budget=0").ok().has("2 of 10 settings").has("= [42, 4, 2]");
}

#[test]
fn two_processes_take_turns() {
    let app = App::new();
    let mut runs = [app.run("tune"), app.run("tune")];
    for child in runs.each_mut().map(clkernel_tests::Run::spawn) {
        let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
        assert!(
            output.contains("= [42, 4, 2]")
                && output.contains("10 of 10")
                && !output.contains("crashed"),
            "{output}"
        );
    }
    app.run("load").ok().has("= [42, 4, 2] Cache true");
}

#[test]
fn values_outlive_a_driver_update_and_serve_no_other_device() {
    let app = App::new();
    app.on(Pocl6, "tune --define=B=2").ok();
    app.on(Pocl6, "load --define=B=2").ok().has("= [42, 4, 2] Cache true").gave(0, 1);
    app.on(Pocl7, "load --define=B=2").ok().has("= [42, 4, 2] Source true");
    app.on(Pocl7, "load --define=B=2")
        .env("LAYER_DEVICE", "another")
        .ok()
        .has("= [42, 1, 2] Source false");
}

#[test]
fn a_damaged_record_costs_only_the_tuning() {
    let app = App::new();
    app.run("tune").ok();
    for file in files_in(app.1.path()) {
        let mut bytes = fs::read(&file).unwrap();
        bytes.last_mut().into_iter().for_each(|it| *it ^= 1);
        fs::write(file, bytes).unwrap();
    }
    app.run("load")
        .ok()
        .has("= [42, 1, 1] Embedded false")
        .has("the best values are not used")
        .gave(0, 1);
    app.run("tune").ok().has("= [42, 4, 2]");
    // With no binary of the winner, a load that may not compile has the defaults.
    let run = app.run("load --define=B=1").env("CLKERNEL_FORCE", "binary").ok();
    run.has("= [42, 1, 1] Embedded false").has("the best values are not used");
}

#[test]
fn a_recorded_winner_ships_until_the_kernel_or_the_lists_change() {
    let fixture = fixture("tuning-record");
    let (folder, build) = (fixture.root.join("prebuilt"), || fixture.build(&[]));
    build();
    let record = |driver, best: &str| {
        let app = fixture.executable();
        let record = command(&[driver]).arg("record").arg(&app.path).arg("--out").arg(&folder);
        record.args(["--", "tune", best]).ok();
    };
    record(Pocl7, "--best=4,2");
    record(Intel, "--best=4,1");
    record(Intel, "--best=1,2");
    build().lacks("warning");
    let app = fixture.executable();
    let strictly = |driver| app.on(driver, "load").env("CLKERNEL_FORCE", "embedded").ok();
    strictly(Pocl7).has("= [42, 4, 2] Embedded true").gave(0, 1);
    strictly(Intel).has("= [42, 1, 2] Embedded true").gave(0, 1);
    app.on(Intel, "load").env("LAYER_DRIVER", "later").ok().has("= [42, 1, 2] Source true");
    fixture
        .cargo("build", &[])
        .env("CLKERNEL_PRUNE", "1")
        .ok()
        .times(1, "a later search chose other values");

    let damaged = app.altered(|bytes| {
        let places = Vec::from_iter(
            (0..bytes.len() - 9).filter(|&at| bytes[at..].starts_with(b"\x05\0\0\0tuned")),
        );
        places.into_iter().for_each(|at| bytes[at + 60] ^= 1);
    });
    damaged.on(Intel, "load").ok().has("= [42, 1, 1] Source false").has("damaged");

    fixture.calls(&CALLS.replace("1..=5", "1..=6"));
    build().times(2, "its tunable defines or their values have changed").has("tune again");
    fixture.calls(CALLS).edit("kernels/a.cl", "41", "40");
    build().times(2, "its source or a header has changed").has("tune again");
    fixture.executable().on(Intel, "load").ok().has("= [42, 1, 1] Source false");
}

#[test]
fn a_tunable_value_may_name_a_header_and_is_never_a_constant() {
    let fixture = Fixture::new(
        "tuning-headers",
        r#".tunable("WAY", ["\"slow.h\"", "\"fast.h\"", "\"absent.h\""]).tunable("T", [4, 8]).bindings()"#,
    );
    fixture.write("kernels/slow.h", "#define V 1\n").write("kernels/fast.h", "#define V 2\n");
    fixture
        .kernel("a.cl", "#include WAY\n#define TWICE (2 * T)\n#define FIXED 3", "V")
        .build(&[])
        .lacks("warning");
    fixture.executable().on(Oclgrind, "run --define=WAY=\"fast.h\"").ok().has("= 2 Source");
    let main = "clkernel_runtime::bindings!();\nfn main() { let _ = (a::consts::FIXED, a::consts::TWICE, a::consts::T, a::consts::V); }";
    let output = fixture.write("src/main.rs", main).cargo("check", &[]).fails();
    output
        .times(3, "cannot find value")
        .has("`consts::TWICE` is left out, because the device, tuning or");
}
