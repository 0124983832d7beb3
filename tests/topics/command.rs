//! `cargo-clkernel`. The uses of `capture` and `record` are in `prebuilt.rs`.

use crate::records::find_record;
use clkernel_core::format::Kind;
use clkernel_tests::Driver::*;
use clkernel_tests::{Fixture, Run, command, files_in, scratch};
use expect_test::expect;
use serde_json::{Value, json};

#[test]
fn help_teaches_and_exit_codes_tell_failures_apart() {
    command(&[])
        .args(["clkernel", "--help"])
        .ok()
        .has("capture target/release/app --out prebuilt")
        .has("Exit codes");
    command(&[]).args(["clkernel", "--version"]).ok().has("cargo-clkernel 0.");
    assert_eq!(
        command(&[])
            .arg("capture")
            .fails()
            .reads(expect![[r#"
                error: the following required arguments were not provided:
                  --out <DIR>
                  <EXECUTABLE>

                Usage: cargo-clkernel capture --out <DIR> <EXECUTABLE>

                For more information, try '--help'.
            "#]])
            .code,
        Some(2)
    );
    assert_eq!(command(&[]).arg("devices").env("CLKERNEL_TIMEOUT", "x").fails().code, Some(2));
    assert_eq!(
        command(&[]).arg("devices").fails().has("apt install pocl-opencl-icd").code,
        Some(3)
    );
    command(&[Pocl7, Oclgrind])
        .arg("devices")
        .ok()
        .has("(PoCL 7.1)")
        .has("Oclgrind Simulator")
        .has("instruction set")
        .has("SPIR-V_1.0");
}

#[test]
fn inspect_shows_what_is_embedded_and_what_would_load() {
    let fixture = Fixture::new("command-inspect", r#".variant([("N", 1)]).variant([("N", 2)])"#);
    fixture.kernel("a.cl", "", "N");
    let (app, cache) = (fixture.ship(&[Oclgrind]), scratch());
    app.on(Intel, "run --define=N=2").cache(cache.path()).ok();
    let inspect = || command(&[Oclgrind, Intel]).cache(cache.path()).arg("inspect").arg(&app.path);
    inspect()
        .ok()
        .has("command-inspect  a.cl [N=1]  Oclgrind Simulator")
        .has("KiB")
        .has("another platform")
        .gave(0, 0);

    let report: Value = serde_json::from_str(&inspect().arg("--json").ok().stdout).unwrap();
    let variants = report["programs"][0]["variants"].as_array().unwrap();
    let origins = |variant: &Value| {
        variant["would_load"]
            .as_array()
            .unwrap()
            .iter()
            .map(|load| load["origin"].clone())
            .collect()
    };
    assert_eq!(
        variants.iter().map(origins).collect::<Vec<Value>>(),
        [json!(["embedded", "source"]), json!(["embedded", "cache"])]
    );
    assert_eq!(
        (&variants[1]["settings"], &variants[1]["entries"][0]["kernels"]),
        (&json!("N=2"), &json!(["k(global uint* out)"]))
    );

    let cached = |action| command(&[]).cache(cache.path()).args(["cache", action]).ok();
    std::fs::write(cache.path().join("notes.txt"), "mine").unwrap();
    cached("list")
        .reads(expect![[r#"
            CRATE  PROGRAM  FOR  SIZE  LAST USED
            command-inspect  a.cl [N=2]  [cpu] (Intel [version])  [size]  0 min ago
            1 entry, [size], in [tmp]
        "#]])
        .has("(Intel 20");
    command(&[]).cache(cache.path()).arg("cache").ok().has("1 entry");
    cached("clear").reads(expect![[r#"
        deleted 1 entry from [tmp]
    "#]]);
    cached("list").reads(expect![[r#"
        0 entries, [size], in [tmp]
    "#]]);
    assert_eq!(files_in(cache.path()).len(), 1);
}

#[test]
fn a_file_that_is_not_ours_or_is_damaged_gets_a_clear_message() {
    let fixture = Fixture::new("command-damage", "");
    fixture.kernel("a.cl", "", "42").kernel(
        "wide.cl",
        "#ifndef cl_khr_fp64\n#error needs double\n#endif",
        "42",
    );
    let (app, out) = (fixture.ship(&[Oclgrind]), scratch());
    let both = |path: &std::path::Path, message: &str| {
        assert_eq!(
            command(&[])
                .arg("inspect")
                .arg(path)
                .fails()
                .has(message)
                .has(&path.to_string_lossy())
                .code,
            Some(1)
        );
        command(&[Oclgrind])
            .arg("capture")
            .arg(path)
            .arg("--out")
            .arg(out.path())
            .fails()
            .has(message)
            .gave(0, 0);
    };
    both("/bin/sh".as_ref(), "holds no clkernel program");
    both(out.path(), "not a plain file");
    both(&out.path().join("absent"), "No such file");
    for kind in [Kind::Entry, Kind::Manifest, Kind::Text, Kind::Config] {
        let record = find_record(&app.bytes(), kind);
        both(&app.altered(|bytes| bytes[record.end - 1] ^= 1).path, "its checksum does not match");
        both(&app.altered(|bytes| bytes.truncate(record.end - 1)).path, "it is cut short");
    }
    assert_eq!(files_in(out.path()).len(), 0);

    // What does compile is kept, and the exit code still tells.
    let partial =
        command(&[Rusticl]).arg("capture").arg(&app.path).arg("--out").arg(out.path()).fails();
    partial.has("--> kernels/wide.cl:2").has("wrote 1 entry").has("1 of 2 compiles failed");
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
