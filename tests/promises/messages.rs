//! A message names the real cause, and nothing is left behind.

use clkernel_tests::Driver::*;
use clkernel_tests::{Fixture, Run, command, scratch};
use expect_test::expect;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

/// Waits for something that another process does. Only a failure takes long.
#[track_caller]
fn eventually(what: &str, is_so: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < Duration::from_secs(60), "{what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// The processes whose environment names this folder.
fn processes_with(folder: &Path) -> Vec<String> {
    let names = fs::read_dir("/proc")
        .unwrap()
        .map(|process| process.unwrap().file_name().into_string().unwrap());
    let has_it = |name: &String| {
        String::from_utf8_lossy(&fs::read(format!("/proc/{name}/environ")).unwrap_or_default())
            .contains(&*folder.to_string_lossy())
    };
    names.filter(has_it).collect()
}

#[test]
fn a_miss_says_what_differs_and_a_repeated_option_is_none() {
    let fixture = Fixture::new(
        "messages-miss",
        r#".option("-cl-mad-enable").variant([("N", 1)]).variant([("N", 2)])"#,
    );
    fixture.kernel("a.cl", "", "N");
    let app = fixture.ship(&[Oclgrind]);
    let runs = ["--option=-cl-mad-enable", "--option=-w"]
        .map(|option| app.on(Oclgrind, &format!("run --define=N=2 {option}")));
    expect![[r#"
        a.cl = 2 Embedded: loaded embedded binary in [time]
        a.cl = 2 Source: built from source in [time] (embedded binary is for other defines or options (N=2): it has [], this load has [-w]; the cache is off)
    "#]].assert_eq(&runs.map(|run| run.ok().snapshot()).concat());
}

#[test]
fn many_entries_for_other_drivers_give_a_short_reason() {
    let fixture = Fixture::new("messages-many", r#".prebuilt("prebuilt")"#);
    fixture.kernel("a.cl", "", "42").build(&[]);
    let app = fixture.executable();
    for version in 0..6 {
        app.on(Oclgrind, "load")
            .env("LAYER_DRIVER", format!("{version}.0"))
            .env("CLKERNEL_RECORD", fixture.root.join("prebuilt"))
            .ok();
    }
    expect![[r#"
        a.cl = 42 Source: built from source in [time] (embedded binary is for driver 0.0, this is Oclgrind 21.10; embedded binary is for driver 1.0, this is Oclgrind 21.10; embedded binary is for driver 2.0, this is Oclgrind 21.10; and 3 more like these; the cache is off)
    "#]].assert_eq(&fixture.ship(&[]).on(Oclgrind, "run").ok().snapshot());
}

#[test]
fn a_filled_cache_does_not_pass_for_an_embedded_binary() {
    let (fixture, cache) = (Fixture::new("messages-force", ""), scratch());
    fixture.kernel("a.cl", "", "42");
    let app = fixture.ship(&[Oclgrind]);
    let run = |arguments| app.on(Oclgrind, arguments).cache(cache.path());
    run("run --define=X=1").ok();
    run("run").env("CLKERNEL_FORCE", "embedded").ok().has("= 42 Embedded");
    expect![[r#"
        error: a.cl: CLKERNEL_FORCE=embedded, and no binary is usable on Oclgrind Simulator (Oclgrind 21.10): embedded binary is for other defines or options: it has [], this load has [X=1]; CLKERNEL_FORCE=embedded
        kind=NoBinary code=None log=None
    "#]]
        .assert_eq(&run("run --define=X=1").env("CLKERNEL_FORCE", "embedded").fails().snapshot());
}

#[test]
fn a_full_folder_a_crash_and_a_hang_are_each_named() {
    let fixture = Fixture::new("messages-causes", "");
    fixture.kernel("a.cl", "", "42");
    let (app, out) = (fixture.ship(&[]), scratch());
    let capture = |run: Run| run.arg("capture").arg(&app.path).arg("--out").arg(out.path());
    // A limit on file sizes fails a write as a full disk does.
    let limited = Run::new("sh", &[Pocl3])
        .args(["-c", "trap '' XFSZ; ulimit -f 8; exec \"$0\" \"$@\""])
        .arg(clkernel_tests::command_path());
    let runs = [
        capture(limited).env("TMPDIR", "/tmp").without("OPENCL_LAYERS"),
        capture(command(&[Oclgrind])).faults("last-words,crash-build"),
        command(&[Oclgrind]).arg("devices").faults("hang-list").env("CLKERNEL_TIMEOUT", "5"),
    ];
    expect![[r#"
        wrote 0 entries to [tmp]
        compiling a.cl on [cpu] (PoCL 3.1+debian)
        [1/1] a.cl on [cpu] (PoCL 3.1+debian): failed
        cannot write to the temporary folder /tmp: File too large (os error 27); make room there, or set TMPDIR
        error: 1 of 1 compiles failed; CLKERNEL_DEVICES leaves a device out
        wrote 0 entries to [tmp]
        compiling a.cl on Oclgrind Simulator (Oclgrind 21.10)
        [1/1] a.cl on Oclgrind Simulator (Oclgrind 21.10): failed
        the driver crashed in clBuildProgram (signal: 11 (SIGSEGV))
          | the cause
          | #1 a frame
          | the last line
        error: 1 of 1 compiles failed; CLKERNEL_DEVICES leaves a device out
        warning: cannot list the devices: the driver hung in clGetDeviceIDs for over [time] (CLKERNEL_TIMEOUT)
        error: no OpenCL device: no driver gave an answer; see the warnings above
    "#]].assert_eq(&runs.map(|run| run.fails().snapshot()).concat());

    let into_a_full_disk =
        Run::new("sh", &[]).args(["-c", "exec \"$0\" inspect \"$1\" >/dev/full"]);
    let output = into_a_full_disk.arg(clkernel_tests::command_path()).arg(&app.path).fails();
    assert_eq!(output.has("cannot write the output: No space left").code, Some(1));
}

#[test]
fn an_interrupted_or_terminated_build_leaves_no_folder_and_no_worker() {
    let fixture = Fixture::new("messages-leftovers", "");
    fixture.kernel("a.cl", "", "42").build(&[]);
    // Ctrl-C reaches cargo's whole process group; `kill` reaches cargo alone.
    for (signal, group) in [("-INT", "-"), ("-TERM", "")] {
        let (temporary, log) = (scratch(), scratch());
        let (count, calls) =
            (|| fs::read_dir(temporary.path()).unwrap().count(), log.path().join("calls"));
        let build = fixture.cargo("build", &[Pocl3]).faults("hang-build").env("LAYER_LOG", &calls);
        let mut build = build.env("TMPDIR", temporary.path()).in_a_group_of_its_own();
        let mut cargo = build.spawn();
        while !fs::read_to_string(&calls).is_ok_and(|calls| calls.contains("build")) {
            assert!(cargo.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(50));
        }
        assert!(count() > 0);
        Run::new("kill", &[]).args([signal, "--", &format!("{group}{}", cargo.id())]).ok();
        cargo.wait().unwrap();
        eventually("the workers end", || processes_with(temporary.path()).is_empty());
        assert_eq!(count(), 0);
    }
}
