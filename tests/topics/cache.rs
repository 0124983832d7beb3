//! The run-time cache.

mod stress;

use crate::loading::answer;
use clkernel_tests::Driver::*;
use clkernel_tests::{Executable, Fixture, Run, command, files_in, scratch};
use expect_test::expect;
use once_cell::sync::Lazy;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// A program with no embedded binary, which writes `V`.
fn uncompiled() -> Executable {
    static BYTES: Lazy<Vec<u8>> = Lazy::new(|| {
        let fixture = Fixture::new("cache-uncompiled", r#".define("V", 42)"#);
        fixture.kernel("a.cl", "", "V");
        fixture.ship(&[]).bytes()
    });
    Executable::from_bytes(&BYTES)
}

fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

#[test]
fn a_miss_is_paid_once_where_that_pays() {
    let app = uncompiled();
    for driver in [Intel, Rusticl, Oclgrind] {
        let home = scratch();
        let run = || {
            app.on(driver, "run")
                .without("CLKERNEL_CACHE")
                .without("XDG_CACHE_HOME")
                .env("HOME", home.path())
                .ok()
        };
        run()
            .reads(expect![[r#"
                a.cl = 42 Source: built from source in [time] (no binary is embedded; not in the cache)
            "#]])
            .gave(1, 0);
        run().has("= 42 Cache").gave(0, 1);
        let folder = home.path().join(".cache/clkernel");
        let modes = [&folder, &files_in(&folder)[0]]
            .map(|path| fs::metadata(path).unwrap().permissions().mode() & 0o777);
        assert_eq!(modes, [0o700, 0o600]);
    }
    let cache = scratch();
    let unforced = app.on(Pocl3, "run").cache(cache.path()).ok();
    assert_eq!(
        (
            unforced.reads(expect![[r#"
                a.cl = 42 Source: built from source in [time] (no binary is embedded; not in the cache; not cached: PoCL keeps its own cache, and an export can cost twenty source builds)
            "#]]).count("export"),
            files_in(cache.path()).len()
        ),
        (0, 0)
    );
}

#[test]
fn a_real_driver_update_never_gets_the_old_entry() {
    let (app, cache) = (uncompiled(), scratch());
    for (driver, entries) in [(Pocl6, 1), (Pocl7, 2)] {
        let run = || app.on(driver, "run").cache(cache.path()).env("CLKERNEL_CACHE", "always").ok();
        run().has("= 42 Source").gave(1, 0);
        run().has("= 42 Cache").gave(0, 1);
        assert_eq!(files_in(cache.path()).len(), entries);
    }
}

#[test]
fn a_damaged_or_refused_entry_is_replaced() {
    let (app, cache, other) = (uncompiled(), scratch(), scratch());
    let run = || app.on(Oclgrind, "run").cache(cache.path());
    run().ok();
    app.on(Oclgrind, "run --define=V=7").cache(other.path()).ok();
    let file = &files_in(cache.path())[0];
    let sound = fs::read(file).unwrap();
    let flipped = |at: usize| [&sound[..at], &[sound[at] ^ 16], &sound[at + 1..]].concat();
    let anothers = fs::read(&files_in(other.path())[0]).unwrap();
    let longer = [&sound[..], b"x"].concat();
    for damaged in [
        Vec::new(),
        sound[..30].to_vec(),
        sound[..sound.len() - 1].to_vec(),
        flipped(0),
        flipped(sound.len() / 2),
        longer,
        anothers,
    ] {
        fs::write(file, damaged).unwrap();
        run().ok().has("= 42 Source").has("the cached entry is damaged").gave(1, 0);
        run().ok().has("= 42 Cache");
    }
    for fault in ["refuse-create", "refuse-build", "refuse-kernel"] {
        let refused = run().faults(fault).ok();
        assert_eq!(
            refused.has("= 42 Source").has("the driver refused").gave(1, 1).count("export"),
            1,
            "it is written anew"
        );
        run().ok().has("= 42 Cache");
    }
    // A writer that was stopped half-way leaves only a temporary file, which holds nobody up.
    fs::rename(file, file.with_extension("1-0-0.clktmp")).unwrap();
    run().ok().has("= 42 Source");
    run().ok().has("= 42 Cache");
}

#[test]
fn an_unusable_cache_costs_only_a_source_build() {
    let (app, place) = (uncompiled(), scratch());
    chmod(place.path(), 0o755);
    let at_home = || app.on(Oclgrind, "run").without("CLKERNEL_CACHE").without("XDG_CACHE_HOME");
    at_home().without("HOME").ok().reads(expect![[r#"
        a.cl = 42 Source: built from source in [time] (no binary is embedded; there is no home folder for the cache; set CLKERNEL_CACHE_DIR)
    "#]]);
    let file = place.path().join("file");
    fs::write(&file, "mine").unwrap();
    at_home().env("HOME", &file).ok().reads(expect![[r#"
        a.cl = 42 Source: built from source in [time] (no binary is embedded; the cache [tmp]/file/.cache/clkernel is not usable: Not a directory (os error 20))
    "#]]);
    at_home().cache(&file).ok().reads(expect![[r#"
        a.cl = 42 Source: built from source in [time] (no binary is embedded; the cache [tmp]/file is not usable: it is not a folder)
    "#]]);
    assert_eq!(fs::read_to_string(file).unwrap(), "mine");
    let read_only = place.path().join("read-only");
    fs::create_dir(&read_only).unwrap();
    chmod(&read_only, 0o555);
    at_home()
        .env("HOME", &read_only)
        .unprivileged()
        .ok()
        .reads(expect![[r#"
            a.cl = 42 Source: built from source in [time] (no binary is embedded; not in the cache; the cache [tmp]/read-only/.cache/clkernel is not usable: Permission denied (os error 13))
        "#]]);

    // A limit on file sizes fails a write as a full disk does.
    let full = place.path().join("full");
    let limited = clkernel_tests::Run::new("sh", &[Oclgrind])
        .args(["-c", "trap '' XFSZ; ulimit -f 1; exec \"$0\" run"]);
    limited
        .arg(&app.path)
        .cache(&full)
        .ok()
        .reads(expect![[r#"
            a.cl = 42 Source: built from source in [time] (no binary is embedded; not in the cache; not cached: the cache [tmp]/full is not usable: File too large (os error 27))
        "#]]);
    assert_eq!(files_in(&full).len(), 0, "no temporary file is left");

    at_home()
        .env("CLKERNEL_CACHE", "no")
        .ok()
        .reads(expect![[r#"
            a.cl = 42 Source: built from source in [time] (no binary is embedded; the cache is not used, because CLKERNEL_CACHE="no" is not understood; use `on`, `off` or `always`)
        "#]]);
    at_home().env("CLKERNEL_CACHE_SIZE", "big").ok().reads(expect![[r#"
        a.cl = 42 Source: built from source in [time] (no binary is embedded; the cache is not used, because CLKERNEL_CACHE_SIZE="big" is not understood; use bytes, or a size such as `800K`, `200M` or `2G`)
    "#]]);
    at_home()
        .cache(&full)
        .faults("refuse-export")
        .ok()
        .reads(expect![[r#"
            a.cl = 42 Source: built from source in [time] (no binary is embedded; not in the cache; not cached: clGetProgramInfo failed with CL_OUT_OF_RESOURCES (-5))
        "#]]);
}

#[test]
fn what_others_can_write_to_is_not_used() {
    let (app, cache) = (uncompiled(), scratch());
    let run = || app.on(Oclgrind, "run").cache(cache.path());
    run().ok();
    for (path, private) in [(cache.path(), 0o700), (&files_in(cache.path())[0], 0o600)] {
        for shared in [0o020, 0o002] {
            chmod(path, private | shared);
            run().ok().has("= 42 Source").has("other users can write to it").gave(1, 0);
        }
        chmod(path, private);
        run().ok().has("= 42 Cache");
    }
}

#[test]
fn a_devices_name_never_becomes_a_path() {
    let (app, place) = (uncompiled(), scratch());
    let cache = place.path().join("a/cache");
    for name in ["../../up/and:away", "C:\\x", &"n".repeat(300), &"n".repeat(301)] {
        for origin in ["= 42 Source", "= 42 Cache"] {
            app.on(Oclgrind, "run").cache(&cache).env("LAYER_DEVICE", name).ok().has(origin);
        }
    }
    let files = files_in(place.path());
    assert!(
        files.len() == 4 && files.iter().all(|file| file.parent() == Some(&cache)),
        "{files:?}"
    );
}

#[test]
fn code_sets_the_cache_and_the_environment_overrides_it() {
    let (app, from_code, from_outside) = (uncompiled(), scratch(), scratch());
    let run = |more: &str| {
        app.on(Oclgrind, &format!("run --cache-dir={} {more}", from_code.path().display()))
            .without("CLKERNEL_CACHE")
    };
    let counts = || (files_in(from_code.path()).len(), files_in(from_outside.path()).len());
    run("").env("CLKERNEL_CACHE", "off").ok().reads(expect![[r#"
        a.cl = 42 Source: built from source in [time] (no binary is embedded; the cache is off)
    "#]]);
    run("--cache-off").ok().reads(expect![[r#"
        a.cl = 42 Source: built from source in [time] (no binary is embedded; the cache is off)
    "#]]);
    run("").env("CLKERNEL_FORCE", "source").ok();
    run("--cache-size=10").ok().reads(expect![[r#"
        a.cl = 42 Source: built from source in [time] (no binary is embedded; not in the cache; not cached: its [size] exceed the cache's limit)
    "#]]);
    assert_eq!(counts(), (0, 0));
    run("").ok();
    run("").cache(from_outside.path()).ok().has("Source");
    assert_eq!(counts(), (1, 1));
    run("").env("CLKERNEL_FORCE", "binary").ok().has("= 42 Cache");
    run("").env("CLKERNEL_CACHE", "on").env("CLKERNEL_CACHE_SIZE", "200M").ok().has("= 42 Cache");
}

#[test]
fn eviction_takes_the_least_recently_used_and_only_our_files() {
    let (app, cache) = (uncompiled(), scratch());
    app.on(Oclgrind, "run --define=V=1").cache(cache.path()).ok();
    let limit = fs::metadata(&files_in(cache.path())[0]).unwrap().len() * 5 / 2;
    let run = |value: u32| {
        app.on(Oclgrind, &format!("run --define=V={value} --cache-size={limit}"))
            .cache(cache.path())
            .ok()
    };
    let foreign = [
        "notes.txt".to_owned(),
        format!("{}.clkcache", "f".repeat(64)),
        format!("{}.clkernel", "f".repeat(64)),
    ];
    for name in &foreign {
        fs::write(cache.path().join(name), "not ours").unwrap();
        fs::File::open(cache.path().join(name))
            .unwrap()
            .set_modified(std::time::UNIX_EPOCH)
            .unwrap();
    }
    for (value, origin) in
        [(2, "Source"), (1, "Cache"), (3, "Source"), (1, "Cache"), (3, "Cache"), (2, "Source")]
    {
        run(value).has(&format!("= {value} {origin}"));
    }
    assert!(foreign.iter().all(|name| cache.path().join(name).exists()));
    assert_eq!(files_in(cache.path()).len(), 5);
}

#[test]
fn a_changed_header_is_seen_with_every_cache_on() {
    let (fixture, caches) = (Fixture::new("cache-header", ""), scratch());
    fixture
        .kernel("a.cl", "#include \"outer.h\"", "V")
        .write("kernels/outer.h", "#include \"inner.h\"");
    for value in [1, 2] {
        fixture.write("kernels/inner.h", format!("#define V {value}")).build(&[]);
        for driver in [Pocl3, Intel] {
            let run = fixture.executable();
            run.on(driver, "run")
                .without("CLKERNEL_CACHE")
                .env("XDG_CACHE_HOME", caches.path())
                .ok()
                .has(&format!("= {value} Source"));
        }
    }
}

#[test]
fn what_was_built_from_portable_code_does_not_outlive_it() {
    let (fixture, cache) = (Fixture::new("drivers-outlives", ".target(Target::SpirV)"), scratch());
    fixture.kernel("a.cl", "", "42").build(&[]);
    let run = || fixture.executable().on(Intel, "run").cache(cache.path()).ok();
    run().has("= 42 Portable");
    run().has("= 42 Cache");
    fixture.calls("").build(&[]);
    run().has("= 42 Source");
}

#[test]
fn an_export_does_not_spoil_the_programs_variables() {
    let fixture = Fixture::new("fallback-variables", r#".option("-cl-std=CL3.0")"#);
    fixture.kernel("a.cl", "global int counter = 41;", "++counter");
    let app = fixture.ship(&[]);
    for driver in [Pocl6, Pocl7] {
        let (cache, recorded) = (scratch(), scratch());
        for origin in ["= 42 Source", "= 42 Cache"] {
            app.on(driver, "run --cache-always").cache(cache.path()).ok().has(origin);
        }
        app.on(driver, "run").env("CLKERNEL_RECORD", recorded.path()).ok().has("= 42 Source");
    }
}

#[test]
fn an_export_that_crashes_does_so_at_most_once() {
    let (app, cache, folder) = (uncompiled().keeping_pocls_cache(), scratch(), scratch());
    let runs: [&dyn Fn() -> Run; 2] =
        [&|| app.on(Pocl3, "run --cache-always").cache(cache.path()), &|| {
            app.on(Pocl3, "run").env("CLKERNEL_RECORD", folder.path()).env("CLKERNEL_LOG", "1")
        }];
    for run in runs {
        assert_eq!(run().faults("crash-export").output().code, None);
        run().faults("crash-export").ok().has("= 42 Source").has("an earlier export crashed");
    }
    // The command exports in a worker, so the run itself is safe.
    let record = command(&[Pocl3]).arg("record").arg(&app.path).arg("--out").arg(folder.path());
    record
        .args(["--", "run"])
        .faults("crash-export")
        .fails()
        .has("= 42 Source")
        .has("the driver crashed");
}

#[test]
fn a_refused_kernel_leads_to_the_cache_and_a_driver_that_refuses_its_exports_is_asked_twice() {
    let (app, cache) = (answer("fallback-refused", &[Oclgrind]), scratch());
    let run = || app.on(Oclgrind, "run").cache(cache.path()).faults("first-kernel").ok();
    run().has("= 42 Source");
    run().has("= 42 Cache").gave(0, 2);

    for fault in ["refuse-create", "refuse-kernel"] {
        let cache = scratch();
        let run = || app.on(Oclgrind, "run --define=X=1").cache(cache.path()).faults(fault).ok();
        assert_eq!([(); 4].map(|()| run().has("= 42 Source").count("export")), [1, 1, 0, 0]);
    }
}
