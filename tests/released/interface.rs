//! Every public item, flag and variable of release 3232d7d, and what that release has written.

use clkernel_tests::Driver::*;
use clkernel_tests::{Fixture, Run, command, files_in, fixture_target, scratch, workspace};
use expect_test::expect;
use std::fs;

/// Has a fixture use the release's own crates, which git has.
fn with_the_releases_crates(fixture: &Fixture) {
    let checkout = fixture_target().join("release-3232d7d");
    if !checkout.exists() {
        fs::create_dir_all(fixture_target()).unwrap();
        let fresh = tempfile::tempdir_in(fixture_target()).unwrap();
        let unpack = Run::new("bash", &[])
            .args(["-c", "set -o pipefail; git archive 3232d7d | tar -xC \"$0\""]);
        unpack.arg(fresh.path()).in_folder(workspace()).ok();
        // Another test may have been quicker.
        let _ = fs::rename(fresh.path(), &checkout);
    }
    let manifest = fs::read_to_string(fixture.root.join("Cargo.toml")).unwrap();
    fixture.write(
        "Cargo.toml",
        manifest.replace(workspace().to_str().unwrap(), checkout.to_str().unwrap()),
    );
}

fn every_item(name: &str) -> Fixture {
    let fixture = Fixture::new(name, "");
    fixture
        .write("build.rs", include_str!("every_item/build.rs"))
        .write("src/main.rs", include_str!("every_item/main.rs"));
    fixture
        .kernel("a.cl", "", "V")
        .write("loose/one.cl", "kernel void k(global uint *out) { *out = V; }");
    fixture
}

#[test]
fn a_program_that_uses_every_item_builds_with_the_release_and_today() {
    let (then, now) = (every_item("released-then"), every_item("released-now"));
    with_the_releases_crates(&then);
    for fixture in [then, now] {
        fixture.build(&[Oclgrind]).lacks("warning");
        fixture.executable().on(Oclgrind, "").ok().has("4 programs");
    }
}

#[test]
fn every_variable_and_flag_keeps_its_meaning() {
    let (fixture, folder) = (Fixture::new("released-variables", ".target(Target::Ptx)"), scratch());
    fixture.kernel("a.cl", "", "42");
    let [store, cache, recorded, captured] =
        ["store", "cache", "recorded", "captured"].map(|name| folder.path().join(name));
    let build = fixture
        .cargo("build", &[Oclgrind, Pocl3])
        .env("CLKERNEL_DEVICES", "oclgrind")
        .env("CLKERNEL_TIMEOUT", "300");
    let build =
        build.env("CLKERNEL_LOG", "1").env("CLKERNEL_PRUNE", "1").env("CLKERNEL_STORE_DIR", &store);
    let built = build.env("CLKERNEL_CLANG", "clang-15").env("CLKERNEL_LIBCLC", "/usr/lib/clc").ok();
    built.gave(1, 1).has("a.cl on Oclgrind").has("a.cl on PTX");
    assert!(!files_in(&store).is_empty());

    let app = fixture.executable();
    let run = |mode: &str| {
        app.on(Oclgrind, "run --define=X=1")
            .env("CLKERNEL_CACHE_DIR", &cache)
            .env("CLKERNEL_CACHE", mode)
    };
    run("always")
        .env("CLKERNEL_CACHE_SIZE", "200M")
        .env("CLKERNEL_LOG", "1")
        .ok()
        .has("= 42 Source")
        .has("clkernel: a.cl on");
    run("on").env("CLKERNEL_FORCE", "binary").ok().has("= 42 Cache");
    run("on").env("CLKERNEL_FORCE", "source").ok().has("= 42 Source");
    run("off").env("CLKERNEL_RECORD", &recorded).ok().has("= 42 Source");
    assert_eq!(files_in(&recorded).len(), 1);

    let tool = |words: &str| command(&[Oclgrind]).cache(&cache).args(words.split(' '));
    tool("clkernel --version").ok().has("cargo-clkernel 0.");
    tool("devices").ok().has("Oclgrind Simulator");
    tool("capture --out").arg(&captured).arg(&app.path).ok().has("wrote 1 entry");
    tool("record --out")
        .arg(&captured)
        .arg(&app.path)
        .args(["--", "run", "--define=X=2"])
        .ok()
        .has("wrote 1 entry");
    assert_eq!(files_in(&captured).len(), 2);
    tool("inspect").arg(&app.path).ok().has("embedded");
    for (words, said) in
        [("cache", "2 entries"), ("cache list", "2 entries"), ("cache clear", "deleted 2 entries")]
    {
        tool(words).ok().has(said);
    }
}

#[test]
fn what_the_release_built_and_stored_is_still_used() {
    let calls = r#".prebuilt("prebuilt").option("-w").option("-w").strictness(Strictness::Strict)"#;
    let sources = |fixture: &Fixture| {
        fixture
            .kernel("a.cl", "#include \"v.h\"", "V")
            .write("kernels/v.h", "#ifndef V\n#define V 42\n#endif");
    };
    let (then, cache) = (Fixture::new("released-stored", calls), scratch());
    sources(&then);
    with_the_releases_crates(&then);
    let old = then.ship(&[Oclgrind]);

    let listed = command(&[Oclgrind]).args(["inspect", "--json"]).arg(&old.path).ok();
    expect![[r#"
        {
          "damage": [],
          "programs": [
            {
              "crate": "released-stored",
              "name": "a.cl",
              "source_bytes": 0,
              "variants": [
                {
                  "entries": [
                    {
                      "bytes": 0,
                      "formats": [
                        "binary"
                      ],
                      "kernels": [
                        "k(global uint* out)"
                      ],
                      "key": "[key]",
                      "recorded": false,
                      "target": "Oclgrind Simulator (Oclgrind 21.10)"
                    }
                  ],
                  "settings": "",
                  "would_load": [
                    {
                      "device": "Oclgrind Simulator (Oclgrind 21.10)",
                      "origin": "embedded",
                      "reasons": []
                    }
                  ]
                }
              ]
            }
          ]
        }
    "#]]
    .assert_eq(
        &regex_lite::Regex::new(r#"(_?bytes": )\d+"#)
            .unwrap()
            .replace_all(&listed.snapshot(), "${1}0"),
    );

    let now = Fixture::new("released-stored", calls);
    sources(&now);
    let folder = now.root.join("prebuilt");
    command(&[Intel]).arg("capture").arg(&old.path).arg("--out").arg(&folder).ok();
    for driver in [Pocl3, Pocl7] {
        old.on(driver, "load").env("CLKERNEL_RECORD", &folder).ok();
        old.on(driver, "load --define=V=7 --cache-always").cache(cache.path()).ok();
    }
    let stored =
        || files_in(&folder).into_iter().map(|file| fs::read(file).unwrap()).collect::<Vec<_>>();
    let before = stored();
    now.build(&[]).lacks("warning");
    let new = now.executable();
    new.on(Intel, "run").ok().has("= 42 Embedded");
    for driver in [Pocl3, Pocl7] {
        for (define, result) in [("", "= 42 Embedded"), ("--define=V=7", "= 7 Cache")] {
            let own = scratch();
            let run = new.on(driver, &format!("run --local=3 {define}")).cache(cache.path());
            run.env("POCL_CACHE_DIR", own.path()).ok().has(result).gave(0, 1);
            assert!(
                files_in(own.path()).iter().all(|file| !file.to_string_lossy().contains("3-1-1")),
                "no launch compiles"
            );
        }
    }
    command(&[Pocl3]).arg("capture").arg(&new.path).arg("--out").arg(&folder).ok().gave(0, 0);
    assert!(stored() == before);
}
